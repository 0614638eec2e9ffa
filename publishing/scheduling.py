"""Consent: the user saying that a draft, as they saw it, should go out."""

from collections import defaultdict
from collections.abc import Collection
from datetime import datetime

from django.db.models import Q, QuerySet
from django.utils import timezone

from publishing.checks import check_draft
from publishing.models import Draft
from publishing.slots import Slot, next_free_slot, parse_slots
from publishing.states import back_to_draft, give_consent, locked, require_changeable
from publishing.variants import kept_times, variants_of
from tenants.clock import When
from tenants.errors import InvalidInput
from tenants.models import Connection, Tenant

DEFAULT_SLOTS = "daily 9:00, 13:00, 17:00"


def schedule(tenant: Tenant, draft_id: int, revision: int, *, at: datetime | None = None) -> None:
    """With no time, it goes out now."""
    with locked(tenant.chat_id, draft_id, revision) as draft:
        require_changeable(draft)
        check_draft(tenant, draft)
        give_consent(tenant, draft, at or timezone.now())


def schedule_ahead(tenant: Tenant, draft_id: int, revision: int, *, at: datetime) -> None:
    """For a time offered earlier, which may have passed by now."""
    if at <= timezone.now():
        raise InvalidInput("That time has passed. Choose another.")
    schedule(tenant, draft_id, revision, at=at)


def schedule_in_next_slots(tenant: Tenant, draft_id: int, revision: int) -> None:
    """Each of its accounts gets it at its own next free slot."""
    with locked(tenant.chat_id, draft_id, revision) as draft:
        require_changeable(draft)
        check_draft(tenant, draft)
        times = {connection.pk: when.at for connection, when in next_slots(tenant, draft).items()}
        give_consent(tenant, draft, min(times.values(), default=timezone.now()), times=times)


def unschedule(chat_id: int, draft_id: int, revision: int) -> None:
    with locked(chat_id, draft_id, revision) as draft:
        require_changeable(draft)
        back_to_draft(draft)


def queue_of(chat_id: int) -> QuerySet[Draft]:
    return Draft.objects.for_chat(chat_id).filter(status__in=Draft.QUEUED).order_by("scheduled_at", "pk")


def queued_posts(chat_id: int) -> QuerySet[Draft]:
    """The queue with one entry a post: an original stands for its copies."""
    queued = queue_of(chat_id).order_by()
    is_entry = Q(status__in=Draft.QUEUED, original=None) | Q(pk__in=queued.values("original"))
    return Draft.objects.for_chat(chat_id).filter(is_entry).order_by("scheduled_at", "pk")


def slots_of(tenant: Tenant, connection: Connection | None = None) -> list[Slot]:
    return [Slot(*slot) for slot in (connection and connection.slots) or tenant.slots] or parse_slots(DEFAULT_SLOTS)


def set_slots(tenant: Tenant, text: str) -> None:
    tenant.change(slots=[list(slot) for slot in parse_slots(text)])


def taken_times(chat_id: int, *, apart_from: Collection[int] = (), on: Collection[Connection] = ()) -> set[datetime]:
    """The times that the user's drafts have, other than those named. A held draft keeps its own.

    With `on`, a draft that is for some other account takes no time.
    """
    drafts = Draft.objects.for_chat(chat_id).filter(status__in=Draft.UNDER_WAY)
    drafts = drafts.exclude(pk__in=apart_from).exclude(original__in=apart_from)
    if on:
        drafts = drafts.filter(Q(connection=None) | Q(connection__in=on) | Q(connection__replaced_by__in=on))
    taken = set(drafts.filter(connection__isnull=False).values_list("scheduled_at", flat=True))
    wanted = {connection.pk for connection in on}
    for post in drafts.filter(connection=None).only("scheduled_at", "overrides"):
        times = kept_times(post)
        taken |= {times.get(pk, post.scheduled_at) for pk in wanted} if on else {post.scheduled_at, *times.values()}
    return {at for at in taken if at}


def next_slots(tenant: Tenant, draft: Draft) -> dict[Connection, When]:
    """The first free slot of each account that it has yet to go to. Accounts with the same slots go together."""
    by_slots = defaultdict(list)
    for variant in variants_of(tenant, draft):
        if variant.is_waiting:
            by_slots[tuple(slots_of(tenant, variant.connection))].append(variant.connection)
    found: dict[Connection, When] = {}
    for slots, connections in by_slots.items():
        taken = taken_times(tenant.chat_id, apart_from=[draft.pk], on=connections)
        found |= dict.fromkeys(connections, next_free_slot(slots, zone=tenant.zone, after=timezone.now(), taken=taken))
    return found


def next_slot(tenant: Tenant, *, draft_id: int | None = None) -> When:
    """The first free slot. To the draft that is named, its own is free, and only its accounts count."""
    if draft_id and (slots := next_slots(tenant, Draft.objects.for_chat(tenant.chat_id).get(pk=draft_id))):
        return min(slots.values())
    return next_free_slot(slots_of(tenant), zone=tenant.zone, after=timezone.now(), taken=taken_times(tenant.chat_id))


def has_lost_its_slot(tenant: Tenant, draft: Draft) -> bool:
    """Whether its time is a weekly slot for which one of its accounts has another draft scheduled."""
    others = queue_of(tenant.chat_id).exclude(pk=draft.pk)
    for connection, at in times_to_keep(tenant, draft).items():
        local = at.astimezone(tenant.zone)
        is_slot = Slot(local.weekday(), local.hour, local.minute) in slots_of(tenant, connection)
        if is_slot and others.filter(connection=connection, scheduled_at=at).exists():
            return True
    return False


def times_to_keep(tenant: Tenant, draft: Draft) -> dict[Connection, datetime]:
    """When each account would get a held draft that keeps its time."""
    if draft.scheduled_at is None:
        return {}
    times, waiting = kept_times(draft), (each for each in variants_of(tenant, draft) if each.is_waiting)
    return {each.connection: times.get(each.connection.pk, draft.scheduled_at) for each in waiting}
