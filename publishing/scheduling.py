"""Consent: the user saying that a draft, as they saw it, should go out."""

from collections.abc import Collection
from datetime import datetime

from django.db.models import QuerySet
from django.utils import timezone

from publishing.checks import check_draft
from publishing.models import Draft
from publishing.slots import Slot, next_free_slot, parse_slots
from publishing.states import back_to_draft, give_consent, locked, require_changeable
from tenants.clock import When
from tenants.errors import InvalidInput
from tenants.models import Tenant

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


def unschedule(chat_id: int, draft_id: int, revision: int) -> None:
    with locked(chat_id, draft_id, revision) as draft:
        require_changeable(draft)
        back_to_draft(draft)


def queue_of(chat_id: int) -> QuerySet[Draft]:
    return Draft.objects.for_chat(chat_id).filter(status__in=Draft.QUEUED).order_by("scheduled_at", "pk")


def slots_of(tenant: Tenant) -> list[Slot]:
    return [Slot(*slot) for slot in tenant.slots] or parse_slots(DEFAULT_SLOTS)


def set_slots(tenant: Tenant, text: str) -> None:
    tenant.change(slots=[list(slot) for slot in parse_slots(text)])


def taken_times(chat_id: int, *, apart_from: Collection[int] = ()) -> set[datetime]:
    """The times that the user's drafts have, other than those named. A held draft keeps its own."""
    drafts = Draft.objects.for_chat(chat_id).filter(status__in=Draft.UNDER_WAY).exclude(pk__in=apart_from)
    return {at for at in drafts.values_list("scheduled_at", flat=True) if at}


def next_slot(tenant: Tenant, *, draft_id: int | None = None) -> When:
    """The first free slot. To the draft that is named, its own is free."""
    taken = taken_times(tenant.chat_id, apart_from=[draft_id] if draft_id else [])
    return next_free_slot(slots_of(tenant), zone=tenant.zone, after=timezone.now(), taken=taken)


def has_lost_its_slot(tenant: Tenant, draft: Draft) -> bool:
    """Whether its time is a weekly slot for which another draft is scheduled."""
    if draft.scheduled_at is None:
        return False
    local = draft.scheduled_at.astimezone(tenant.zone)
    others = queue_of(tenant.chat_id).exclude(pk=draft.pk).filter(scheduled_at=draft.scheduled_at)
    return Slot(local.weekday(), local.hour, local.minute) in slots_of(tenant) and others.exists()
