"""Asking for review, suggesting a time, approving and sending back."""

from collections.abc import Sequence
from datetime import UTC, datetime

from django.utils import timezone

from contentbot.bot import routes
from contentbot.bot.chat import Chat
from contentbot.bot.handlers.drafts.cards import acts_once, refresh
from contentbot.bot.handlers.schedule import times
from publishing.drafts.selection import find
from publishing.reviews import reviewing
from publishing.schedule.times import parse_when, readings_of_when
from tenants.parsing.clock import reading_named


@routes.command("reviews")
def list_reviews(chat: Chat, _: str) -> None:
    chat.say("reviews")


@routes.button("reviews")
def turn_page(chat: Chat, page: int) -> None:
    (chat.show if page else chat.say)("reviews", page=page or 1)


@routes.button("ask_review")
@acts_once
def ask_for_review(chat: Chat, draft_id: int, revision: int) -> None:
    chat.show_instead(reviewing.ask_for_review(chat.user, draft_id, revision))


@routes.button("suggest")
def ask_for_time(chat: Chat, draft_id: int, revision: int, week: int = 0, day: int = 0, minute: int = 0) -> None:
    find(chat.id, draft_id, revision)
    chat.expect(take_time, draft_id=draft_id, revision=revision)
    refresh(chat, draft_id, menu="schedule", is_suggesting=True, when={"week": week, "day": day, "minute": minute})


@routes.button("suggest_at")
@acts_once
def suggest(chat: Chat, draft_id: int, revision: int, timestamp: int) -> None:
    at = datetime.fromtimestamp(timestamp, UTC)
    chat.show_instead(reviewing.ask_for_review(chat.user, draft_id, revision, at=at))


@routes.answer("take_suggested_time")
def take_time(chat: Chat, text: str, *, draft_id: int, revision: int, readings: Sequence[str] = ()) -> None:
    text, zone, now = reading_named(text, readings), chat.user.zone, timezone.now()
    if meanings := readings_of_when(text, zone=zone, now=now):
        chat.expect(take_time, draft_id=draft_id, revision=revision, readings=list(meanings))
        times.ask_about_post(chat, list(meanings.values()), draft_id=draft_id, revision=revision, action="suggest_at")
        return
    at = parse_when(text, zone=zone, now=now).at
    chat.show_instead(reviewing.ask_for_review(chat.user, draft_id, revision, at=at if at > now else None))


@routes.button("approve")
@acts_once
def approve(chat: Chat, draft_id: int, revision: int) -> None:
    reviewing.approve(chat.user, draft_id, revision)
    refresh(chat, draft_id, news="approved", awaits_outcome=True)


@routes.button("send_back")
def ask_for_note(chat: Chat, draft_id: int, revision: int) -> None:
    find(chat.id, draft_id, revision)
    chat.expect(take_note, draft_id=draft_id, revision=revision)
    chat.say("ask_note")


@routes.answer("take_note")
def take_note(chat: Chat, text: str, *, draft_id: int, revision: int) -> None:
    chat.show_instead(reviewing.send_back(chat.user, draft_id, revision, note=text))
