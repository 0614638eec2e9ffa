"""A question stays on the user's screen until it is answered, whatever they do meanwhile."""

from contextlib import suppress
from dataclasses import replace

from django.db.models import QuerySet

from contentbot.bot import routes
from contentbot.bot.chat import Chat, Question
from contentbot.bot.handlers.setup import onboarding
from contentbot.bot.inbox.incoming import Incoming
from contentbot.bot.outbox.members import UNASKED
from publishing.drafts.selection import find
from publishing.models import Draft
from tenants.models import Notice


def asks_for_words(question: Question) -> bool:
    return question.name in routes.answers and question.name != UNASKED


def current(chat: Chat, incoming: Incoming) -> Question | None:
    """Return the question that this update may answer or interrupt."""
    question = chat.unanswered_question()
    if question and question.is_aside and not _is_still_asked(chat, question):
        question = None
    is_words = not (incoming.command or incoming.press_id or incoming.is_new_post)
    if question and chat.is_in_group and is_words:
        # Several conversations go on there at once, so only a reply says which one this belongs to.
        return replace(question, is_aside=False) if is_reply_to(chat, question, incoming) else None
    if step := onboarding.current_question(chat):
        if question is None:
            return replace(step, is_aside=True)
        if question.name == step.name and all(
            question.state.get(name) == step.state.get(name) for name in ("field", "service")
        ):
            return replace(question, is_aside=False)
    return question


def keep(chat: Chat, question: Question, incoming: Incoming) -> None:
    """Keep a question that this update did not answer, unless the update settled it or asked another."""
    command, _ = incoming.command or ("", "")
    if command == "cancel" or chat.is_forgotten or not asks_for_words(question) or chat.unanswered_question():
        return
    if incoming.press_id and incoming.message_id and incoming.message_id == message_asking(chat, question):
        return
    if command == "help":
        chat.reopen(question)
    elif question.asked_after is not None:
        chat.set_aside(question)


def is_reply_to(chat: Chat, question: Question, incoming: Incoming) -> bool:
    """In a group, each message that comes while a question is open asks for the reply, such as one about a bad one."""
    if not incoming.replies_to:
        return False
    if chat.is_in_group and not question.is_aside:
        return _since(chat, question).filter(message_id=incoming.replies_to).exists()
    return incoming.replies_to == message_asking(chat, question)


def message_asking(chat: Chat, question: Question) -> int | None:
    return _since(chat, question).order_by("pk").values_list("message_id", flat=True).first()


def _since(chat: Chat, question: Question) -> QuerySet[Notice]:
    if question.asked_after is None:
        return chat.answers.none()
    return chat.answers.filter(pk__gt=question.asked_after).exclude(kind="erase")


def _is_still_asked(chat: Chat, question: Question) -> bool:
    with suppress(Draft.DoesNotExist):
        if "draft_id" in question.state and find(chat.id, question.state["draft_id"]).status in Draft.FINISHED:
            return False
    return asks_for_words(question)
