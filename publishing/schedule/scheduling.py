"""Giving a draft its time, and the queue that results."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from datetime import datetime

from django.db.models import Min, Q, QuerySet
from django.utils import timezone

from publishing.accounts.choosing import drop_deleted
from publishing.delivery.states import back_to_draft
from publishing.drafts import rights
from publishing.drafts.rights import Right
from publishing.drafts.selection import Selection, find, locked
from publishing.models import Delivery, Draft
from publishing.schedule.consent import give_consent
from publishing.schedule.slots import Slot, next_free_slot, parse_slots
from tenants.errors import InvalidInput
from tenants.models import Connection, Tenant
from tenants.parsing.clock import When

DEFAULT_SLOTS = "daily 9:00, 13:00, 17:00"


def schedule(tenant: Tenant, draft_id: int, revision: int, *, at: datetime | None = None) -> None:
    """With no time, it goes out now."""
    with locked(tenant.chat_id, draft_id, revision) as selection:
        selection.require_changeable()
        give_consent(tenant, selection, at or timezone.now())


def schedule_ahead(tenant: Tenant, draft_id: int, revision: int, *, at: datetime) -> None:
    """For a time offered earlier, which may have passed by now."""
    if at <= timezone.now():
        raise InvalidInput("That time has passed. Choose another.")
    schedule(tenant, draft_id, revision, at=at)


def schedule_in_next_slots(tenant: Tenant, draft_id: int, revision: int) -> None:
    """Each of its accounts gets it at its own next free slot."""
    with locked(tenant.chat_id, draft_id, revision) as selection:
        selection.require_changeable()
        times = {connection.pk: when.at for connection, when in next_slots(tenant, selection).items()}
        give_consent(tenant, selection, min(times.values(), default=timezone.now()), times=times)


def unschedule(chat_id: int, draft_id: int, revision: int) -> None:
    with locked(chat_id, draft_id, revision) as selection:
        rights.require(Right.UNSCHEDULE, selection)
        selection.require_changeable()
        drop_deleted(selection)
        for delivery in selection.unfinished:
            back_to_draft(delivery)


def queue_of(chat_id: int) -> QuerySet[Delivery]:
    return Delivery.objects.for_chat(chat_id).filter(status__in=Draft.QUEUED).order_by("scheduled_at", "pk")


def queued_posts(chat_id: int) -> QuerySet[Draft]:
    """The queue with one entry a post, at its next time."""
    queued = Draft.objects.for_chat(chat_id).filter(deliveries__status__in=Draft.QUEUED)
    in_order = queued.annotate(next_at=Min("deliveries__scheduled_at")).order_by("next_at", "pk")
    return in_order.prefetch_related("parts", "deliveries__connection")


def slots_of(tenant: Tenant, connection: Connection | None = None) -> list[Slot]:
    return [Slot(*slot) for slot in (connection and connection.slots) or tenant.slots] or parse_slots(DEFAULT_SLOTS)


def set_slots(tenant: Tenant, text: str) -> None:
    tenant.change(slots=[list(slot) for slot in parse_slots(text)])


def taken_times(
    chat_id: int, *, apart_from: Collection[Delivery] = (), on: Collection[Connection] = ()
) -> set[datetime]:
    """The times that the user's deliveries have, other than those named. A held one keeps its own.

    With `on`, only those to these accounts count.
    """
    taken = Delivery.objects.for_chat(chat_id).filter(status__in=Draft.UNDER_WAY)
    taken = taken.exclude(pk__in=[delivery.pk for delivery in apart_from if delivery.pk])
    if on:
        taken = taken.filter(Q(connection__in=on) | Q(connection__replaced_by__in=on))
    return {at for at in taken.values_list("scheduled_at", flat=True) if at}


def next_slots(tenant: Tenant, selection: Selection) -> dict[Connection, When]:
    """The first free slot of each account that it has yet to go to. Accounts with the same slots go together."""
    by_slots = defaultdict(list)
    for connection in map(selection.account_of, selection.waiting):
        by_slots[tuple(slots_of(tenant, connection))].append(connection)
    found: dict[Connection, When] = {}
    for slots, connections in by_slots.items():
        taken = taken_times(tenant.chat_id, apart_from=selection.chosen, on=connections)
        found |= dict.fromkeys(connections, next_free_slot(slots, zone=tenant.zone, after=timezone.now(), taken=taken))
    return found


def next_slot(tenant: Tenant, *, draft_id: int | None = None) -> When:
    """The first free slot. To the draft that is named, its own is free, and only its accounts count."""
    if draft_id and (slots := next_slots(tenant, find(tenant.chat_id, draft_id))):
        return min(slots.values())
    return next_free_slot(slots_of(tenant), zone=tenant.zone, after=timezone.now(), taken=taken_times(tenant.chat_id))


def times_of(selection: Selection, deliveries: Iterable[Delivery]) -> dict[Connection, datetime]:
    return {selection.account_of(each): each.scheduled_at for each in deliveries if each.scheduled_at}


def has_lost_its_slot(tenant: Tenant, times: Mapping[Connection, datetime]) -> bool:
    """Whether one of a held draft's times is a weekly slot for which that account has another draft scheduled."""
    for connection, at in times.items():
        local = at.astimezone(tenant.zone)
        is_slot = Slot(local.weekday(), local.hour, local.minute) in slots_of(tenant, connection)
        if is_slot and queue_of(tenant.chat_id).filter(connection=connection, scheduled_at=at).exists():
            return True
    return False
