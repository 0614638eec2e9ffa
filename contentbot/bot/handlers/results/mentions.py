"""Mentions, and answering other people's posts."""

import io
from dataclasses import asdict

from contentbot.bot import routes
from contentbot.bot.chat import Chat
from contentbot.bot.client import telegram
from contentbot.bot.handlers.drafts import files
from contentbot.bot.handlers.drafts.cards import acts_once, refresh
from contentbot.bot.inbox.incoming import File, Incoming
from contentbot.bot.models import UserMessage
from contentbot.bot.screens.mentions import UNANSWERED, page_of, unanswered_page
from publishing.mentions import answering, inboxes, replies
from publishing.mentions.answering import Stance
from publishing.mentions.collecting import MENTIONS
from publishing.models import Mention
from publishing.writer.drafting import require_hearing
from tenants.clients.llm.model import Attachment
from tenants.context import Context
from tenants.llm.model_choice import has_model
from tenants.models import Notice


@routes.command("mentions")
def list_unanswered(chat: Chat, _: str) -> None:
    first = unanswered_page(chat.id, 1)
    if first["ids"]:
        chat.say(UNANSWERED, **first)
    else:
        chat.say("inboxes")


@routes.button("unanswered")
def turn_unanswered(chat: Chat, page: int) -> None:
    chat.show(UNANSWERED, **unanswered_page(chat.id, page))
    chat.carry_on()


@routes.button("dismiss")
def dismiss(chat: Chat, mention_id: int, page: int, is_dismissed: bool) -> None:
    replies.dismiss(chat.id, mention_id, is_dismissed=is_dismissed)
    chat.show(UNANSWERED, **unanswered_page(chat.id, page), dismissed_id=is_dismissed and mention_id)
    chat.carry_on()


@routes.button("inboxes")
def list_inboxes(chat: Chat) -> None:
    chat.say("inboxes")


@routes.button("inbox")
def switch_inbox(chat: Chat, connection_id: int, is_on: bool) -> None:
    inboxes.set_wants_mentions(chat.user, connection_id, is_on=is_on)
    chat.show("inboxes")


@routes.button("mentions")
def turn_page(chat: Chat, group_id: int, page: int) -> None:
    if not Mention.objects.for_chat(chat.id).filter(group=group_id).exclude(author="").exists():
        raise Mention.DoesNotExist
    chat.show(MENTIONS, group=group_id, page=page)
    chat.carry_on()


@routes.button("answer")
def start_answer(chat: Chat, mention_id: int) -> None:
    mention = answering.answerable(chat.user, mention_id)
    if draft := answering.answer_to(mention):
        chat.say("draft", draft_id=draft.pk)
        return
    colleague = replies.take(mention)
    if chat.user.is_team:
        chat.show_again()
    if has_model(chat.user) and not colleague:
        chat.later(suggest_answer, mention_id=mention_id)
    else:
        chat.expect(take_answer, mention_id=mention_id)
        chat.say("ask_answer", author=mention.author, colleague_id=colleague and colleague.pk)


@routes.job("suggest_answer")
def suggest_answer(chat: Chat, context: Context, *, mention_id: int) -> None:
    chat.show("draft", draft_id=answering.suggest_answer(context, mention_id).pk)


@routes.answer("take_answer")
def take_answer(chat: Chat, text: str, *, mention_id: int) -> None:
    draft = answering.draft_answer(chat.user, mention_id, text)
    chat.show("draft", draft_id=draft.pk)
    if chat.message:
        chat.message.went_to(draft.pk, draft.parts.count() - 1)


def receive(chat: Chat, incoming: Incoming) -> bool:
    """If this is a reply to a message of mentions, draft the answer or ask whose it is, and return True."""
    message, file = chat.message, incoming.file
    if not (incoming.replies_to and message) or (file and not file.is_media and file.kind != "voice"):
        return False
    notice = Notice.objects.for_chat(chat.id).filter(message_id=incoming.replies_to).order_by("pk").last()
    if not (notice and notice.kind in (MENTIONS, UNANSWERED) and (page := page_of(chat.id, **notice.data))):
        return False
    first = _sent_with(message)[0]
    if first.draft_id:
        return False  # The rest of an album goes where its first file went.
    chat.question = None
    if file:
        files.check_length(file)
        message.amend(files=[asdict(each) for each in (file, *incoming.more_files)])
    if first != message:
        return True
    if len(page) > 1 and any(map(answering.can_answer, page)):
        chat.say("which_mention", message_id=message.message_id, **notice.data)
    else:
        _answer_with(chat, message, page[0].pk)
    return True


@routes.button("answer_with")
def answer_with(chat: Chat, mention_id: int, message_id: int) -> None:
    chat.message = message = UserMessage.objects.for_chat(chat.id).get(message_id=message_id)
    if message.draft_id:
        chat.show("draft", draft_id=message.draft_id)
    else:
        _answer_with(chat, message, mention_id)


@routes.job("hear_answer")
def hear_answer(chat: Chat, context: Context, *, mention_id: int, message_id: int) -> None:
    require_hearing(context)
    message = UserMessage.objects.for_chat(chat.id).get(message_id=message_id)
    (file,) = _files_of(message)
    telegram().download(file.id, note := io.BytesIO())
    draft = answering.answer_aloud(context, mention_id, Attachment(note.getvalue(), file.mime or "audio/ogg"))
    message.went_to(draft.pk, 0)
    chat.show("draft", draft_id=draft.pk)


def _answer_with(chat: Chat, message: UserMessage, mention_id: int) -> None:
    """Make the answer of what the user sent: words, a voice note, or files and their caption."""
    messages = _sent_with(message)
    text = "\n\n".join(dict.fromkeys(filter(None, (each.unseal()["text"] for each in messages))))
    sent = [file for each in messages for file in _files_of(each)]
    if not sent:
        take_answer(chat, text, mention_id=mention_id)
    elif sent[0].kind == "voice":
        answering.answerable(chat.user, mention_id)
        chat.later(hear_answer, mention_id=mention_id, message_id=message.message_id)
    else:
        draft = answering.draft_answer(chat.user, mention_id, text)
        for each in messages:
            each.went_to(draft.pk, 0)
        if asking := chat.take_replaceable():
            chat.erase(asking)
        set_id = message.message_id if message.album or sent[1:] else None
        files.attach_later(chat, sent, draft_id=draft.pk, position=0, set_id=set_id)


def _sent_with(message: UserMessage) -> list[UserMessage]:
    """List the messages of its album so far, or it alone."""
    if not message.album:
        return [message]
    return list(UserMessage.objects.for_chat(message.chat_id).filter(album=message.album).order_by("message_id"))


def _files_of(message: UserMessage) -> list[File]:
    return [File(**fields) for fields in message.unseal().get("files", ())]


@routes.button("stance")
@acts_once
def switch_stance(chat: Chat, draft_id: int, revision: int, stance: Stance) -> None:
    answering.set_stance(chat.user, draft_id, revision, stance)
    refresh(chat, draft_id)
