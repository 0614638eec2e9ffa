"""The buttons that decide whether and when a draft goes out."""

from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Literal

from django.utils import timezone

from contentbot.bot import routes
from contentbot.bot.chat import Chat
from contentbot.bot.handlers.drafts.cards import acts_once, refresh
from contentbot.bot.handlers.schedule import times
from publishing.delivery import batches, holds
from publishing.delivery.takedown import can_take_down, take_down
from publishing.drafts.deleting import delete_draft, undelete
from publishing.drafts.selection import Stale, find
from publishing.schedule import scheduling
from publishing.schedule.times import parse_when, readings_of_when
from tenants.context import Context
from tenants.parsing.clock import reading_named


@routes.button("open")
def open_draft(chat: Chat, draft_id: int) -> None:
    chat.say("draft", draft_id=find(chat.id, draft_id).number)


@routes.button("menu")
def open_menu(
    chat: Chat, draft_id: int, revision: int, menu: Literal["main", "parts", "take_down", "accounts", "send_on", "more"]
) -> None:
    find(chat.id, draft_id, revision)
    refresh(chat, draft_id, menu=menu)


@routes.button("publish")
@acts_once
def publish(chat: Chat, draft_id: int, revision: int) -> None:
    scheduling.schedule(chat.user, draft_id, revision)
    refresh(chat, draft_id, awaits_outcome=True)


@routes.button("slot")
@acts_once
def take_next_slot(chat: Chat, draft_id: int, revision: int) -> None:
    slot = scheduling.next_slot(chat.user, draft_id=draft_id)
    scheduling.schedule_in_next_slots(chat.user, draft_id, revision)
    refresh(chat, draft_id, note=slot.notice)


@routes.button("schedule")
def ask_for_time(chat: Chat, draft_id: int, revision: int, week: int = 0, day: int = 0, minute: int = 0) -> None:
    find(chat.id, draft_id, revision)
    chat.expect(take_time, draft_id=draft_id, revision=revision)
    refresh(chat, draft_id, menu="schedule", when={"week": week, "day": day, "minute": minute})


@routes.button("at")
@acts_once
def schedule_at(chat: Chat, draft_id: int, revision: int, timestamp: int) -> None:
    find(chat.id, draft_id, revision)
    scheduling.schedule_ahead(chat.user, draft_id, revision, at=datetime.fromtimestamp(timestamp, UTC))
    refresh(chat, draft_id)


@routes.answer("take_time")
def take_time(chat: Chat, text: str, *, draft_id: int, revision: int, readings: Sequence[str] = ()) -> None:
    text = reading_named(text, readings)
    if meanings := readings_of_when(text, zone=chat.user.zone, now=timezone.now()):
        chat.expect(take_time, draft_id=draft_id, revision=revision, readings=list(meanings))
        times.ask_about_post(chat, list(meanings.values()), draft_id=draft_id, revision=revision)
        return
    when = parse_when(text, zone=chat.user.zone, now=timezone.now())
    scheduling.schedule(chat.user, draft_id, revision, at=when.at)
    refresh(chat, draft_id, note=when.notice)


@routes.button("unschedule")
@acts_once
def unschedule(chat: Chat, draft_id: int, revision: int) -> None:
    scheduling.unschedule(chat.id, draft_id, revision)
    refresh(chat, draft_id)


@routes.button("resolve")
@acts_once
def resolve(chat: Chat, hold_id: int, answer: holds.Answer, draft_id: int = 0) -> None:
    number = holds.resolve(chat.user, hold_id, answer, draft_id=draft_id)
    refresh(chat, number, awaits_outcome=answer != holds.Answer.KEEP_TIME)


@routes.button("batch")
def open_batch(chat: Chat, batch: int, page: int) -> None:
    chat.show("batch", batch=batch, page=page)


@routes.button("batch_answer")
def start_answering(chat: Chat, batch: int, answer: batches.BatchAnswer) -> None:
    # There may be thousands, which is too slow for a handler.
    chat.later(answer_batch, batch=batch, answer=answer.value)


@routes.job("answer_batch")
def answer_batch(chat: Chat, context: Context, *, batch: int, answer: str) -> None:
    answered = batches.answer_batch(context, batch, batches.BatchAnswer(answer))
    chat.show("batch", batch=batch, answer=answer, done=answered.count, obstacle=answered.obstacle)


@routes.button("delete")
@acts_once
def delete(chat: Chat, draft_id: int, revision: int) -> None:
    delete_draft(chat.id, draft_id, revision)
    refresh(chat, draft_id)


@routes.button("undelete")
@acts_once
def bring_back(chat: Chat, draft_id: int, revision: int) -> None:
    undelete(chat.id, draft_id, revision)
    chat.show("draft", draft_id=draft_id)


@routes.button("take_down")
@acts_once
def start_taking_down(chat: Chat, draft_id: int, revision: int) -> None:
    if not any(map(can_take_down, find(chat.id, draft_id, revision).chosen)):
        raise Stale(draft_id)
    chat.later(delete_posts, draft_id=draft_id)


@routes.job("take_down")
def delete_posts(chat: Chat, context: Context, *, draft_id: int) -> None:
    take_down(context, draft_id)
    refresh(chat, draft_id)
