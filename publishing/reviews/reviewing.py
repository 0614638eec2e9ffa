"""Asking for review, approving and sending back.

Approval is consent, so an approver who wants another time simply schedules the draft.
"""

from datetime import datetime

from django.db import transaction
from django.db.models import F, QuerySet
from django.utils import timezone

from publishing.delivery.states import back_to_draft, drafts_with
from publishing.drafts import rights
from publishing.drafts.checks import check_variants
from publishing.drafts.rights import Right
from publishing.drafts.selection import Selection, Stale, locked
from publishing.models import Draft, Review
from publishing.reviews.records import note_request, review_of, snapshot_of
from publishing.schedule.consent import give_consent
from publishing.schedule.scheduling import has_lost_its_slot, times_of
from tenants.actors import current_actor
from tenants.errors import InvalidInput
from tenants.models import Connection, Notice, Tenant
from tenants.outbox import notify
from tenants.parsing.validation import within

MAX_NOTE = 500
TIME_HAS_PASSED = "That time has passed. Choose another."


def ask_for_review(tenant: Tenant, draft_id: int, revision: int, *, at: datetime | None = None) -> Notice:
    """Put the draft before the approvers, in the group. With no time, it keeps any that it has and is still ahead."""
    with locked(tenant.chat_id, draft_id, revision) as selection:
        selection.require_changeable()
        if not tenant.is_team:
            raise InvalidInput("Only a team’s posts are reviewed.")
        if any(each.status == Draft.Status.SCHEDULED for each in selection.unfinished):
            raise InvalidInput("That is approved already. An approver can give it another time.")
        if at and at <= timezone.now():
            raise InvalidInput(TIME_HAS_PASSED)
        check_variants(selection.still_to_go())
        earlier = min(suggested_times(selection).values(), default=None)
        submit(selection, at or (earlier if earlier and earlier > timezone.now() else None))
        return notify(tenant.chat_id, "draft", draft_id=selection.draft.pk, news="review")


def submit(selection: Selection, at: datetime | None) -> None:
    """Have a locked draft wait for review, without a word in the group. Any approval that it had is withdrawn."""
    rights.require(Right.CHANGE, selection)
    for delivery in selection.unfinished:
        if delivery.status == Draft.Status.SCHEDULED:
            back_to_draft(delivery)
    note_request(selection.draft, at if at and at > timezone.now() else None)
    selection.draft.revision += 1


def schedule_or_submit(tenant: Tenant, draft_id: int, revision: int, *, at: datetime | None) -> None:
    """For doors at which no approver stands: a person's draft is scheduled, and a team's waits for review."""
    with locked(tenant.chat_id, draft_id, revision) as selection:
        selection.require_changeable()
        if tenant.is_team:
            submit(selection, at)
        else:
            give_consent(tenant, selection, at or timezone.now())


def approve(tenant: Tenant, draft_id: int, revision: int) -> None:
    """Consent to it for the time that was suggested. With none, it goes out now."""
    with locked(tenant.chat_id, draft_id, revision) as selection:
        selection.require_changeable()
        rights.require(Right.CONSENT, selection)
        times, now = suggested_times(selection), timezone.now()
        if times and min(times.values()) <= now:
            raise InvalidInput(TIME_HAS_PASSED)
        if has_lost_its_slot(tenant, times):
            raise InvalidInput("Another post has that slot now. Use Next slot, or choose a time.")
        by_id = {connection.pk: at for connection, at in times.items()}
        give_consent(tenant, selection, min(times.values(), default=now), times=by_id)


def send_back(tenant: Tenant, draft_id: int, revision: int, *, note: str) -> Notice:
    """Return it to its writer, who is told in the group. It keeps the time that was suggested."""
    note = within(note, MAX_NOTE)
    with locked(tenant.chat_id, draft_id, revision) as selection:
        rights.require(Right.OVERSEE, selection)
        selection.require_changeable()
        if not ((review := review_of(selection.draft)) and review.is_waiting):
            raise Stale(selection.number)
        review.suggested_at = min(suggested_times(selection).values(), default=None)
        review.seen = snapshot_of(selection.still_to_go())
        review.state, review.chase_at = Review.State.SENT_BACK, None
        review.reviewer, review.note = current_actor().member, note
        review.save()
        for delivery in selection.unfinished:
            if delivery.consent_revision != delivery.revision:
                back_to_draft(delivery)
        selection.draft.revision += 1
        return notify(tenant.chat_id, "draft", draft_id=selection.draft.pk, news="sent_back")


def suggested_times(selection: Selection) -> dict[Connection, datetime]:
    """When each account would get it: as its writer suggested, or else as it was approved before a change."""
    if (review := review_of(selection.draft)) and review.suggested_at:
        return dict.fromkeys(map(selection.account_of, selection.waiting), review.suggested_at)
    return times_of(selection, selection.waiting)


def waiting_reviews(chat_id: int) -> QuerySet[Review]:
    """Select what the approvers have yet to decide, the most pressing first."""
    undecided = drafts_with(chat_id, Draft.Status.DRAFT, Draft.Status.HELD)
    waiting = Review.objects.for_chat(chat_id).filter(state=Review.State.WAITING, draft__in=undecided)
    return waiting.order_by(F("suggested_at").asc(nulls_last=True), "asked_at", "pk")


@transaction.atomic
def chase(chat_id: int) -> None:
    """Remind the approvers, once, of whatever is nearing its time. Several at once are one message."""
    due = Review.objects.for_chat(chat_id).filter(chase_at__lte=timezone.now())
    if due_ids := list(due.select_for_update().order_by("pk").values_list("pk", flat=True)):
        draft_ids = list(waiting_reviews(chat_id).filter(pk__in=due_ids).values_list("draft", flat=True))
        due.filter(pk__in=due_ids).update(chase_at=None)
        if len(draft_ids) == 1:
            notify(chat_id, "draft", draft_id=draft_ids[0], news="chased")
        elif draft_ids:
            notify(chat_id, "reviews", nearing=len(draft_ids))
