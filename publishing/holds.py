"""Answering the questions that held drafts ask. Editing, rescheduling or deleting a draft answers one too."""

from enum import StrEnum

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from publishing.batches import MOST_ASKED_SINGLY, ask_together, untouched
from publishing.checks import check_draft
from publishing.models import Draft, Hold
from publishing.networks import rules_of
from publishing.scheduling import has_lost_its_slot
from publishing.states import Stale, give_consent, hold, leave_queue, locked, open_attempt, open_hold
from publishing.variants import kept_times
from tenants.errors import InvalidInput
from tenants.models import Tenant
from tenants.outbox import notify

_BY_HAND = "by hand"


class Answer(StrEnum):
    """The values travel in buttons, so they never change."""

    SEND_NOW = "send"
    KEEP_TIME = "keep"
    LOOK_AGAIN = "look"


def open_holds(chat_id: int) -> QuerySet[Hold]:
    return Hold.objects.for_chat(chat_id).filter(resolved_at=None).order_by("pk")


def resolve(tenant: Tenant, hold_id: int, answer: Answer) -> Draft:
    """A hold is answered once. A change to its draft replaces it, so an answer covers only the text shown with it."""
    asked = Hold.objects.for_chat(tenant.chat_id).get(pk=hold_id)
    with locked(tenant.chat_id, asked.draft_id) as draft:
        if open_hold(draft) != asked:
            raise Stale(draft.pk)
        check_draft(tenant, draft)
        at = timezone.now()
        if answer == Answer.KEEP_TIME:
            if not draft.scheduled_at or draft.scheduled_at <= at:
                raise InvalidInput("That time has passed. Choose another.")
            if asked.reason == Hold.Reason.CHANGED and has_lost_its_slot(tenant, draft):
                raise InvalidInput("Another post has that slot now. Use Next slot, or Schedule.")
            at = draft.scheduled_at
        attempt = open_attempt(draft)
        if answer == Answer.LOOK_AGAIN and not attempt:
            raise InvalidInput("It is now certain that this did not go out. Use Send again.")
        if attempt and asked.reason == Hold.Reason.UNKNOWN:
            attempt.may_resend = answer != Answer.LOOK_AGAIN
            attempt.save(update_fields=["may_resend"])
        give_consent(tenant, draft, at, times=kept_times(draft) if answer == Answer.KEEP_TIME else None)
    return draft


def mark_posted_by_hand(chat_id: int, hold_id: int) -> Draft:
    """The user says that they have published what they were handed."""
    asked = Hold.objects.for_chat(chat_id).get(pk=hold_id, reason=Hold.Reason.BY_HAND)
    with locked(chat_id, asked.draft_id) as draft:
        if open_hold(draft) != asked or draft.connection is None:
            raise Stale(draft.pk)
        # Only the user has seen the post, so its link is their profile.
        draft.parts.update(remote_id=_BY_HAND, url=rules_of(draft.connection).profile_url())
        leave_queue(draft, Draft.Status.PUBLISHED)
        draft.published_at = timezone.now()
    return draft


def remind(chat_id: int) -> None:
    """Tell the user, once, of each changed draft whose time is about to pass unconfirmed."""
    due = open_holds(chat_id).filter(remind_at__lte=timezone.now())
    for hold_id in due.values_list("pk", flat=True):
        with transaction.atomic():
            if due.filter(pk=hold_id).update(remind_at=None):
                notify(chat_id, "reminder", hold_id=hold_id)


def hold_queue_after_restore(chat_id: int) -> list[int]:
    """Any of these may have gone out since the backup was made. Returns their ids."""
    drafts = Draft.objects.for_chat(chat_id).filter(status__in=Draft.UNDER_WAY)
    draft_ids = list(drafts.order_by("scheduled_at", "pk").values_list("pk", flat=True))
    for draft_id in draft_ids:
        with locked(chat_id, draft_id) as draft:
            hold(draft, Hold.Reason.RESTORED)
    return draft_ids


def mark_bin_after_restore(chat_id: int) -> None:
    """Any of these may have been brought back and published since. Bringing it back again says so."""
    deleted = Draft.objects.for_chat(chat_id).filter(status=Draft.Status.DELETED).values_list("pk", flat=True)
    Hold.objects.for_chat(chat_id).bulk_create(
        Hold(draft_id=draft_id, reason=Hold.Reason.RESTORED, resolved_at=timezone.now()) for draft_id in deleted
    )


def ask_after_restore(chat_id: int) -> int:
    """Hold the queue and ask about it, in one question for all that can share one. Returns how many are held."""
    were_batched = open_holds(chat_id).exclude(batch=None).values_list("draft_id", flat=True)
    alike = {*untouched(chat_id).values_list("pk", flat=True), *were_batched}
    held = hold_queue_after_restore(chat_id)
    if len(alike) > MOST_ASKED_SINGLY:
        ask_together(chat_id, [question.pk for question in open_holds(chat_id) if question.draft_id in alike])
    else:
        alike.clear()
    for draft_id in held:
        if draft_id not in alike:
            notify(chat_id, "draft", draft_id=draft_id)
    return len(held)
