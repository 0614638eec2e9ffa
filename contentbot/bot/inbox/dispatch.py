"""Deciding what one update means. No network call is made from here: that is for jobs."""

from django.db import InterfaceError, OperationalError, transaction

from contentbot.bot import routes
from contentbot.bot.chat import Chat, Question
from contentbot.bot.failures import explain
from contentbot.bot.handlers.accounts import adding, bluesky, mastodon
from contentbot.bot.handlers.drafts import corrections, files, replies, unclear, writing
from contentbot.bot.handlers.results import mentions
from contentbot.bot.handlers.setup import keys, models, onboarding
from contentbot.bot.handlers.sources import numbers
from contentbot.bot.inbox import questions
from contentbot.bot.inbox.incoming import Incoming
from contentbot.bot.models import UserMessage
from contentbot.bot.outbox.markup import units
from contentbot.bot.outbox.messages import MAX_MESSAGE_UNITS
from publishing.drafts.selection import Stale
from tenants.actors import acting_as
from tenants.errors import InvalidInput
from tenants.keys.keytext import holds_own_secret
from tenants.models import Tenant

# Commands and answers that want a hidden link's address without its words, and those that want only the words.
_WANT_ADDRESSES = ("take_mastodon_address", "watch", "why", "take_handles", "take_why_link", "take_server_address")
_WANT_WORDS = ("start", "video", "take_script")
_TAKE_KEYS = (
    "take_mastodon_code",
    "take_key",
    "take_pin",
    "take_server_address",
    "take_server_model",
    "take_server_key",
    "take_bluesky_password",
)


def dispatch(chat: Chat, incoming: Incoming) -> None:
    question = None
    try:
        question = questions.current(chat, incoming)
        is_secret = erase_if_secret(chat, incoming, question)
        if incoming.kind == "message" and not is_secret and not chat.is_private:
            chat.message = _record(chat, incoming, question)
        # A failure undoes the whole turn, so a question that was answered badly stays open.
        with transaction.atomic(), acting_as(chat.actor):
            chat.question = question
            if question:
                chat.close_question()
            is_answered = _take_secret(chat, incoming) if is_secret else _route(chat, incoming)
            if question and not is_answered:
                questions.keep(chat, question, incoming)
    except (InterfaceError, OperationalError):
        raise
    except Exception as error:
        explain(chat, error)
        if incoming.press_id and chat.question and isinstance(error, InvalidInput) and not isinstance(error, Stale):
            chat.reopen(chat.question)
        elif question and not chat.question:
            questions.keep(chat, question, incoming)


def erase_if_secret(chat: Chat, incoming: Incoming, question: Question | None) -> bool:
    if incoming.is_new_post or (incoming.kind == "edited_message" and _is_recorded(chat, incoming)):
        question = None  # It was written for something else.
    # A key in a group was taken out before the update was stored.
    is_secret = not incoming.is_in_group and holds_secret(incoming, question)
    if is_secret and incoming.message_id:
        chat.erase(incoming.message_id)
    return is_secret


def holds_secret(incoming: Incoming, question: Question | None) -> bool:
    return any(taker.holds_secret(incoming, question) for taker in (keys, models, bluesky, mastodon, adding))


def asks_for_key(question: Question) -> bool:
    field = adding.asked_for(question)
    return field.is_secret if field else question.name in _TAKE_KEYS


def _is_recorded(chat: Chat, incoming: Incoming) -> bool:
    return UserMessage.objects.for_chat(chat.id).filter(message_id=incoming.message_id or 0).exists()


def _record(chat: Chat, incoming: Incoming, question: Question | None) -> UserMessage:
    content = {
        "text": incoming.written_out,
        # A rich message can be longer, and is never cut.
        "length": units(incoming.text) if len(incoming.text) <= MAX_MESSAGE_UNITS else 0,
        "sent_at": incoming.sent_at,
        "file": incoming.file and incoming.file.unique_id,
        "asked_after": question and question.asked_after,
    }
    fields = {"album": incoming.album[:64], "sealed": UserMessage.seal(chat.id, content)}
    return UserMessage.objects.for_chat(chat.id).update_or_create(message_id=incoming.message_id or 0, defaults=fields)[
        0
    ]


def _take_secret(chat: Chat, incoming: Incoming) -> bool:
    if holds_own_secret(incoming.written_out):
        chat.interrupt()
        chat.carry_on()
        chat.say("own_secret_deleted")
        return False
    if chat.is_private and (not chat.question or chat.question.is_aside):
        # It may be the team's or the member's own, and either wrong guess would post to someone else's account.
        has_own_chat = Tenant.objects.filter(pk=incoming.user_id).exists()
        chat.say("late_key", has_own_chat=has_own_chat)
        return has_own_chat
    was_awaited = chat.question is not None and asks_for_key(chat.question)
    if not any(taker.receive(chat, incoming.text) for taker in (adding, bluesky, mastodon, models)):
        keys.receive(chat, incoming.text)
    return was_awaited


def _route(chat: Chat, incoming: Incoming) -> bool:
    """Hand the update to its handler, and say whether it was taken as the answer to the chat's question."""
    if incoming.kind == "edited_message":
        if corrections.mends_answer(chat, incoming):
            return _receive_text(chat, incoming)
        chat.interrupt()
        chat.carry_on()
        corrections.receive(chat, incoming)
    elif incoming.kind == "callback_query":
        chat.interrupt()
        if press := routes.parse_press(incoming.button_data):
            handler, args = press
            handler(chat, *args)
        else:
            chat.say("gone")
    elif incoming.command:
        name, _ = incoming.command
        _, *rest = _text_for(name, incoming).split(maxsplit=1)
        chat.interrupt()
        routes.commands.get(name, _unknown_command)(chat, "".join(rest).strip())
    elif incoming.is_new_post:
        chat.interrupt()
        if incoming.file:
            files.receive(chat, incoming, incoming.file)
        else:
            writing.receive(chat, incoming.written_out, hidden_links=incoming.hidden_links)
    elif incoming.file:
        return not mentions.receive(chat, incoming) and files.receive(chat, incoming, incoming.file)
    elif incoming.text.strip():
        return _receive_text(chat, incoming)
    else:
        chat.interrupt()
        chat.carry_on()
        chat.say("unsupported")
    return False


def _receive_text(chat: Chat, incoming: Incoming) -> bool:
    question, text = chat.question, incoming.written_out
    if not chat.user.is_team and writing.join_cut_paste(chat):
        return False
    is_reply_to_question = bool(question and (chat.user.is_team or questions.is_reply_to(chat, question, incoming)))
    if not is_reply_to_question and any(taker.receive(chat, incoming) for taker in (mentions, numbers, replies)):
        return False
    if question is None or not questions.asks_for_words(question):
        if chat.is_in_group and chat.message:
            writing.offer_to_draft(chat, chat.message)
        else:
            writing.receive(chat, text, hidden_links=incoming.hidden_links)
        return False
    answer = _text_for(question.name, incoming)
    if onboarding.take_typed_skip(chat, question, answer):
        return True
    unclear.note_question(chat, question, answer)
    if question.is_aside and not is_reply_to_question:
        unclear.ask_if_answer(chat, question)
    else:
        routes.answers[question.name](chat, answer, **question.state)
    return True


def _text_for(name: str, incoming: Incoming) -> str:
    if name in _WANT_ADDRESSES:
        return incoming.addresses
    return incoming.text if name in _WANT_WORDS else incoming.written_out


def _unknown_command(chat: Chat, _: str) -> None:
    chat.say("unknown_command")
