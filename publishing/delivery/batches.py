"""One question about many drafts.

A batch is a set of holds. Any change to a draft closes its hold, so an answer covers only the drafts that were
asked about, as they were then.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from functools import cache

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from publishing.delivery import states
from publishing.delivery.stoppages import forget_problem_if_last
from publishing.drafts import rights
from publishing.drafts.cards import outdate_cards
from publishing.drafts.checks import check_variants
from publishing.drafts.rights import Right
from publishing.drafts.selection import locked
from publishing.models import Attempt, Delivery, Draft, Hold, Part
from publishing.schedule import scheduling
from publishing.schedule.consent import give_consent
from publishing.schedule.slots import next_free_slot
from tenants.context import Context
from tenants.errors import InvalidInput
from tenants.events import Event, announce
from tenants.models import Connection, Tenant
from tenants.outbox import notify

MOST_ASKED_SINGLY = 3


class BatchAnswer(StrEnum):
    """The values travel in buttons, so they never change."""

    SEND_NOW = "send"
    NEXT_SLOTS = "slots"
    KEEP_TIMES = "keep"
    UNSCHEDULE = "drafts"


@dataclass
class Answered:
    count: int = 0
    obstacle: str = ""


def untouched(chat_id: int) -> QuerySet[Delivery]:
    """The scheduled deliveries of which nothing is, or may be, out. Any other needs a question of its own."""
    sent = Part.objects.for_chat(chat_id).exclude(remote_id="").values("delivery")
    unsure = Attempt.objects.for_chat(chat_id).filter(outcome=Attempt.Outcome.UNKNOWN).values("part__delivery")
    scheduled = Delivery.objects.for_chat(chat_id).filter(status=Draft.Status.SCHEDULED)
    return scheduled.exclude(pk__in=sent).exclude(pk__in=unsure)


@transaction.atomic
def hold_together(chat_id: int, deliveries: QuerySet[Delivery], reason: Hold.Reason, detail: str = "") -> int:
    """Hold these scheduled deliveries under one question, if they are many. Returns how many were held."""
    ids = dict(deliveries.select_for_update().order_by("scheduled_at", "pk").values_list("pk", "draft"))
    if len(ids) <= MOST_ASKED_SINGLY:
        return 0
    own = Delivery.objects.for_chat(chat_id)
    own.filter(pk__in=ids).update(status=Draft.Status.HELD, **states.OUT_OF_QUEUE)
    for connection in Connection.objects.for_chat(chat_id).filter(pk__in=own.filter(pk__in=ids).values("connection")):
        forget_problem_if_last(connection, leaving=())
    holds = (Hold(delivery_id=pk, draft_id=draft_id, reason=reason, detail=detail) for pk, draft_id in ids.items())
    hold_ids = [hold.pk for hold in Hold.objects.for_chat(chat_id).bulk_create(holds)]
    ask_together(chat_id, hold_ids)
    announce(chat_id, Event.HELD, *hold_ids)
    outdate_cards(chat_id, draft__in=own.filter(pk__in=ids).values("draft"))
    return len(ids)


def ask_together(chat_id: int, hold_ids: Sequence[int]) -> None:
    Hold.objects.for_chat(chat_id).filter(pk__in=hold_ids).update(batch=hold_ids[0])
    notify(chat_id, "batch", batch=hold_ids[0])


def still_open(chat_id: int, batch: int) -> QuerySet[Hold]:
    return Hold.objects.for_chat(chat_id).filter(batch=batch, resolved_at=None).order_by("pk")


def answer_batch(context: Context, batch: int, answer: BatchAnswer) -> Answered:
    """Apply the answer to each draft that can take it. The others stay held."""
    tenant, answered = context.tenant, Answered()
    holds = still_open(tenant.chat_id, batch)
    if answer == BatchAnswer.KEEP_TIMES:
        holds = holds.filter(delivery__scheduled_at__gt=timezone.now())
    free_slots = cache(lambda connection: _free_slots(tenant, connection))
    for asked in holds:
        if not context.deadline.remaining:
            answered.obstacle = "That is all I could do at once."
            break
        try:
            with locked(tenant.chat_id, asked.number) as selection:
                if not (held := [each for each in selection.chosen if states.open_hold(each) == asked]):
                    continue
                if answer == BatchAnswer.UNSCHEDULE:
                    rights.require(Right.UNSCHEDULE, selection)
                    states.back_to_draft(held[0])
                else:
                    # Before a slot is used up.
                    check_variants(selection.variants(held))
                    at = timezone.now()
                    if answer == BatchAnswer.NEXT_SLOTS:
                        at = next(free_slots(selection.account_of(held[0])))
                    elif answer == BatchAnswer.KEEP_TIMES:
                        at = held[0].scheduled_at or at
                    give_consent(tenant, selection, at, among=held)
        except InvalidInput as obstacle:
            answered.obstacle = answered.obstacle or str(obstacle)
        else:
            answered.count += 1
    return answered


def _free_slots(tenant: Tenant, connection: Connection) -> Iterator[datetime]:
    taken = scheduling.taken_times(tenant.chat_id, on=[connection])
    slots, at = scheduling.slots_of(tenant, connection), timezone.now()
    while True:
        yield (at := next_free_slot(slots, zone=tenant.zone, after=at, taken=taken).at)
