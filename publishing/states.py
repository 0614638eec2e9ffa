"""The few ways in which a draft's state moves. Each needs the draft's row to be locked."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta

from django.db import transaction
from django.utils import timezone

from publishing.cards import outdate_cards
from publishing.models import Attempt, Draft, Hold
from publishing.pricing import require_affordable, reserve_for
from publishing.stoppages import allow_a_try
from tenants.context import X_NOT_CONNECTED
from tenants.errors import InvalidInput
from tenants.models import Tenant
from tenants.outbox import forget_problems

UPLOAD_AHEAD = timedelta(minutes=15)
_REMIND_AHEAD = timedelta(minutes=30)
OUT_OF_QUEUE = {
    **dict.fromkeys(("claim", "due_at", "backoff_until", "waiting_since", "upload_at")),
    "tries": 0,
    "last_error": "",
    "delay_told": False,
}


class Stale(InvalidInput):
    """The draft is no longer as the user last saw it."""

    def __init__(self, draft_id: int) -> None:
        super().__init__("That draft has changed since.")
        self.draft_id = draft_id


def find_draft(chat_id: int, draft_id: int) -> Draft:
    return Draft.objects.for_chat(chat_id).prefetch_related("parts__media").get(pk=draft_id)


def as_seen(chat_id: int, draft_id: int, revision: int) -> Draft:
    draft = find_draft(chat_id, draft_id)
    if draft.revision != revision:
        raise Stale(draft_id)
    return draft


@contextmanager
def locked(chat_id: int, draft_id: int, revision: int | None = None) -> Iterator[Draft]:
    """The draft, saved on the way out. With a revision, only if that is still the current one."""
    with transaction.atomic():
        draft = Draft.objects.for_chat(chat_id).select_for_update().get(pk=draft_id)
        if revision is not None and revision != draft.revision:
            raise Stale(draft.pk)
        yield draft
        draft.save()
        if not draft.claim:
            outdate_cards(chat_id, draft=draft)


def require_at_rest(draft: Draft) -> None:
    """That no worker has it and that it is not over."""
    if draft.claim or draft.status in Draft.FINISHED:
        raise Stale(draft.pk)


def require_changeable(draft: Draft) -> None:
    require_at_rest(draft)
    if open_attempt(draft):
        raise InvalidInput("This draft may already be on X. Settle that first: see /status.")


def open_attempt(draft: Draft) -> Attempt | None:
    return Attempt.objects.for_chat(draft.chat_id).filter(part__draft=draft, outcome=Attempt.Outcome.UNKNOWN).first()


def open_hold(draft: Draft) -> Hold | None:
    if draft.status != Draft.Status.HELD:
        return None
    return Hold.objects.for_chat(draft.chat_id).filter(draft=draft, resolved_at=None).first()


def give_consent(tenant: Tenant, draft: Draft, at: datetime) -> None:
    """The user has seen this revision and wants it on their current X account at this time."""
    if tenant.x_user_id is None:
        raise InvalidInput(X_NOT_CONNECTED)
    draft.price = reserve_for(draft)
    # What may be half out can always be finished.
    if not draft.live_parts and not open_attempt(draft):
        require_affordable(tenant, [(at, draft.price)], replacing=draft)
    _accept_changed_source(draft)
    leave_queue(draft, Draft.Status.SCHEDULED)
    draft.revision += 1
    draft.consent_revision, draft.consent_x_user_id = draft.revision, tenant.x_user_id
    draft.scheduled_at = draft.due_at = at
    if at <= timezone.now():
        allow_a_try(draft.chat_id)
    elif any(part.media.all() for part in draft.parts.all()):
        draft.upload_at = at - UPLOAD_AHEAD


def leave_queue(draft: Draft, status: Draft.Status) -> None:
    """Drop the claim, the timers and any open question."""
    if draft.status == Draft.Status.HELD:
        Hold.objects.for_chat(draft.chat_id).filter(draft=draft, resolved_at=None).update(resolved_at=timezone.now())
    drafts = Draft.objects.for_chat(draft.chat_id)
    if draft.last_error and not drafts.exclude(pk=draft.pk).exclude(last_error="").exists():
        forget_problems(draft.chat_id, activity="publishing")
    draft.status = status
    draft.deleted_at = timezone.now() if status == Draft.Status.DELETED else None
    for name, value in OUT_OF_QUEUE.items():
        setattr(draft, name, value)


def back_to_draft(draft: Draft) -> None:
    leave_queue(draft, Draft.Status.DRAFT)
    draft.scheduled_at = None
    draft.revision += 1


def hold(draft: Draft, reason: Hold.Reason, detail: str = "") -> None:
    leave_queue(draft, Draft.Status.HELD)
    now, remind_at = timezone.now(), None
    if reason == Hold.Reason.CHANGED and draft.scheduled_at and draft.scheduled_at > now:
        remind_at = draft.scheduled_at - min(_REMIND_AHEAD, (draft.scheduled_at - now) / 2)
    Hold.objects.for_chat(draft.chat_id).create(draft=draft, reason=reason, detail=detail, remind_at=remind_at)


def mark_changed(draft: Draft) -> None:
    """Whatever the user agreed to, this is no longer it."""
    draft.revision += 1
    _accept_changed_source(draft)
    if draft.status in Draft.UNDER_WAY:
        hold(draft, Hold.Reason.CHANGED)
    else:
        draft.status = Draft.Status.DRAFT


def _accept_changed_source(draft: Draft) -> None:
    """A user who has been told of it, and carries on with the draft, is not asked again."""
    if (question := open_hold(draft)) and question.reason in (Hold.Reason.SOURCE_DELETED, Hold.Reason.SOURCE_EDITED):
        draft.source_waived = True
