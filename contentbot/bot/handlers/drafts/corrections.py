"""Editing a message in Telegram changes the draft that it went to."""

import re
from dataclasses import astuple, replace

from django.db import transaction

from contentbot.bot import routes
from contentbot.bot.chat import Chat, Question
from contentbot.bot.handlers.drafts import unclear
from contentbot.bot.inbox.incoming import Incoming
from contentbot.bot.models import UserMessage
from publishing.drafts import edit
from publishing.drafts.selection import Selection, find
from publishing.models import Draft
from publishing.text.dividers import divide
from tenants.errors import InvalidInput

_CONTEXT_WORDS = 2
# The answers that decide what goes out or when, other than a part's text. None of them costs anything.
_ANSWERED_AGAIN = ("take_own_text", "take_alt_text", "take_option", "take_time")


def mends_answer(chat: Chat, incoming: Incoming) -> bool:
    """Whether this edits an answer that was refused, to a question that is still open."""
    message, question = _find(chat, incoming), chat.question
    if not (message and question and question.asked_after is not None) or message.draft_id or incoming.file:
        return False
    content = message.unseal()
    is_changed = content["text"] != incoming.written_out and not content["text"].startswith("/")
    if is_changed and content["asked_after"] == question.asked_after and "about" not in content:
        message.amend(text=incoming.written_out)
        chat.message = message
    return chat.message is not None


def receive(chat: Chat, incoming: Incoming) -> None:
    message = _find(chat, incoming)
    if message is None:
        chat.say("edit_ignored")
        return
    content, text = message.unseal(), incoming.written_out
    has_new_file = bool(incoming.file and incoming.file.unique_id != content["file"])
    # Telegram also reports edits that change nothing to be seen.
    if text == content["text"] and not has_new_file:
        return
    message.amend(text=text, answer=text, file=incoming.file and incoming.file.unique_id)
    if "whole" in content:
        whole = content["whole"].removesuffix(content["text"]) + text
        message.amend(whole=whole, answer=whole)
    is_undecided = "about" in content and not content["is_used"]
    if message.draft_id:
        draft = find(chat.id, message.draft_id)
        if has_new_file:
            _await_confirmation(chat, draft)
            chat.say("edit_ignored", is_file=True)
        if text != content["text"]:
            _correct(chat, message, draft, old=content["text"], new=text)
    elif is_undecided or not _answer_again(chat, message):
        chat.say("edit_ignored", is_undecided=is_undecided)


def _answer_again(chat: Chat, message: UserMessage) -> bool:
    """If the message answered a question about a draft, put the new answer in its place and return True."""
    content = message.unseal()
    if "question" not in content or (question := Question(*content["question"])).name not in _ANSWERED_AGAIN:
        return False
    if not (draft := find(chat.id, question.state["draft_id"])).is_at_rest:
        return False
    # A time is consent, so it covers only the draft as it was shown, and as scheduling then left it.
    changes = draft.revision - question.state["revision"]
    if question.name == "take_time" and changes > _is_scheduled(draft):
        return False
    _await_confirmation(chat, draft)
    state = question.state | {"draft_id": draft.number, "revision": find(chat.id, draft.number).revision}
    message.amend(question=astuple(replace(question, state=state)))
    try:
        with transaction.atomic():
            routes.answers[question.name](chat, content["answer"], **state)
    except InvalidInput as error:
        chat.say("draft", draft_id=draft.number, news="edit_refused", note=str(error))
    return True


def _find(chat: Chat, incoming: Incoming) -> UserMessage | None:
    return UserMessage.objects.for_chat(chat.id).filter(message_id=incoming.message_id or 0).first()


def _correct(chat: Chat, message: UserMessage, draft: Selection, *, old: str, new: str) -> None:
    parts = {position: piece.text for position, piece in draft.unsent.items() if draft.is_at_rest}
    if len(divide(old)) > 1 and dict(enumerate(divide(old))) == parts:
        edit.retype(chat.id, draft.number, draft.revision, texts=divide(new))
        chat.say("draft", draft_id=draft.number, news="edit_taken")
    elif found := _corrected(parts, message.position, old=old, new=new):
        edit.edit_part(chat.id, draft.number, draft.revision, position=found[0], text=found[1])
        chat.say("draft", draft_id=draft.number, news="edit_taken")
    else:
        _await_confirmation(chat, draft)
        unclear.ask_what_for(chat, message, why="edit", draft_id=draft.number)


def _corrected(parts: dict[int, str], position: int, *, old: str, new: str) -> tuple[int, str] | None:
    """Find the one place for an edit, in a draft that may have been joined, split or changed since."""
    if parts.get(position) == old:
        return position, new
    if position in parts and not old:
        return position, f"{parts[position]}\n\n{new}"
    for before, after in ((old, new), _changed_words(old, new)):
        pattern = re.compile(rf"(?<!\w){re.escape(before)}(?!\w)")
        places = [(at, match) for at, text in parts.items() for match in pattern.finditer(text)] if before else []
        if len(places) == 1:
            at, match = places[0]
            return at, (parts[at][: match.start()] + after + parts[at][match.end() :]).strip()
    return None


def _changed_words(old: str, new: str) -> tuple[str, str]:
    """Return the stretch that differs, before and after, with a few words on each side to know it by."""
    before, after = re.split(r"(\s+)", old), re.split(r"(\s+)", new)
    same_start = _count_same(before, after)
    same_end = _count_same(before[same_start:][::-1], after[same_start:][::-1])
    start, end = (max(same - 2 * _CONTEXT_WORDS, 0) for same in (same_start, same_end))
    return "".join(before[start : len(before) - end]).strip(), "".join(after[start : len(after) - end]).strip()


def _count_same(first: list[str], second: list[str]) -> int:
    differing = (index for index, (one, other) in enumerate(zip(first, second, strict=False)) if one != other)
    return next(differing, min(len(first), len(second)))


def _is_scheduled(draft: Selection) -> bool:
    return any(delivery.status in Draft.QUEUED for delivery in draft.chosen)


def _await_confirmation(chat: Chat, draft: Selection) -> None:
    """The user has had second thoughts, so what they agreed to must not go out unasked."""
    if draft.is_at_rest and _is_scheduled(draft):
        with edit.changing(chat.id, draft.number, draft.revision):
            pass
