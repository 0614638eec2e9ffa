"""A question stays on the user's screen until it is answered, whatever they do meanwhile."""

from contextlib import suppress
from dataclasses import replace

from contentbot.bot import routes
from contentbot.bot.chat import Chat, Question
from contentbot.bot.handlers.setup import onboarding
from contentbot.bot.inbox.incoming import Incoming
from publishing.drafts.selection import find
from publishing.models import Draft
from tenants.models import Notice

# This only holds a place. Nothing on screen asks for words.
_UNASKED = "take_more_media"


def asks_for_words(question: Question) -> bool:
    return question.name in routes.answers and question.name != _UNASKED


def current(chat: Chat) -> Question | None:
    """Return the question that the next message may answer."""
    question = chat.unanswered_question()
    if question and question.is_aside and not _is_still_asked(chat, question):
        question = None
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


def message_asking(chat: Chat, question: Question) -> int | None:
    if question.asked_after is None:
        return None
    later = Notice.objects.for_chat(chat.id).filter(pk__gt=question.asked_after, is_answer=True).exclude(kind="erase")
    return later.order_by("pk").values_list("message_id", flat=True).first()


def _is_still_asked(chat: Chat, question: Question) -> bool:
    with suppress(Draft.DoesNotExist):
        if "draft_id" in question.state and find(chat.id, question.state["draft_id"]).status in Draft.FINISHED:
            return False
    return asks_for_words(question)
