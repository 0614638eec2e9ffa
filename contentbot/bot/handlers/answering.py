"""Mentions, and answering other people's posts."""

from contentbot.bot import routes
from contentbot.bot.chat import Chat
from contentbot.bot.handlers.cards import acts_once, refresh
from contentbot.bot.incoming import Incoming
from contentbot.bot.models import UserMessage
from contentbot.bot.screens.mentions import page_of
from publishing import answering, inboxes
from publishing.answering import Stance
from publishing.mentions import MENTIONS
from publishing.models import Mention
from tenants.context import Context
from tenants.model_choice import has_model
from tenants.models import Notice


@routes.command("mentions")
def list_inboxes(chat: Chat, _: str) -> None:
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
    elif has_model(chat.user):
        chat.later(suggest_answer, mention_id=mention_id)
    else:
        chat.expect(take_answer, mention_id=mention_id)
        chat.say("ask_answer", author=mention.author)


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
    """If these words are a reply to a message of mentions, draft the answer or ask whose it is, and return True."""
    notice = Notice.objects.for_chat(chat.id).filter(message_id=incoming.replies_to or 0).order_by("pk").last()
    if not (incoming.replies_to and notice and notice.kind == MENTIONS and chat.message):
        return False
    chat.question = None
    page = page_of(chat.id, **notice.data)
    if len(page) == 1:
        take_answer(chat, incoming.written_out, mention_id=page[0].pk)
    elif page:
        chat.say("which_mention", message_id=chat.message.message_id, **notice.data)
    return bool(page)


@routes.button("answer_with")
def answer_with(chat: Chat, mention_id: int, message_id: int) -> None:
    chat.message = message = UserMessage.objects.for_chat(chat.id).get(message_id=message_id)
    if message.draft_id:
        chat.show("draft", draft_id=message.draft_id)
    else:
        take_answer(chat, message.unseal()["text"], mention_id=mention_id)


@routes.button("stance")
@acts_once
def switch_stance(chat: Chat, draft_id: int, revision: int, stance: Stance) -> None:
    answering.set_stance(chat.user, draft_id, revision, stance)
    refresh(chat, draft_id)
