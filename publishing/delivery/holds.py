"""Answering the questions that held drafts ask. Editing, rescheduling or deleting a draft answers one too."""

from enum import StrEnum

from django.db import transaction
from django.utils import timezone

from publishing.delivery.attempts import record_posts
from publishing.delivery.batches import MOST_ASKED_SINGLY, ask_together, untouched
from publishing.delivery.states import drafts_with, hold, leave_queue, open_attempt, open_hold, open_holds
from publishing.drafts import rights
from publishing.drafts.deleting import deleted_drafts
from publishing.drafts.rights import Right
from publishing.drafts.selection import Stale, find, locked, locked_delivery
from publishing.models import Delivery, Draft, Hold
from publishing.networks import can_read, rules_of
from publishing.networks.base import Posted
from publishing.schedule.consent import give_consent
from publishing.schedule.scheduling import has_lost_its_slot, times_of
from tenants.errors import InvalidInput
from tenants.models import Tenant
from tenants.outbox import notify

_BY_HAND = "by hand"


class Answer(StrEnum):
    """The values travel in buttons, so they never change."""

    SEND_NOW = "send"
    KEEP_TIME = "keep"
    LOOK_AGAIN = "look"


def resolve(tenant: Tenant, hold_id: int, answer: Answer, *, draft_id: int = 0) -> int:
    """A hold is answered once. A change to its draft replaces it, so an answer covers only the text shown with it.

    `draft_id` is the number of the card that asked, which may show just one of the accounts. Returns that number.
    """
    asked = Hold.objects.for_chat(tenant.chat_id).get(pk=hold_id)
    with locked(tenant.chat_id, draft_id or asked.number) as selection:
        if not (held := [delivery for delivery in selection.waiting if open_hold(delivery) == asked]):
            raise Stale(selection.number)
        now, times = timezone.now(), times_of(selection, held) if answer == Answer.KEEP_TIME else {}
        if answer == Answer.KEEP_TIME:
            if len(times) < len(held) or min(times.values()) <= now:
                raise InvalidInput("That time has passed. Choose another.")
            if asked.reason == Hold.Reason.CHANGED and has_lost_its_slot(tenant, times):
                raise InvalidInput("Another post has that slot now. Use Next slot, or Schedule.")
        attempt = open_attempt(held[0])
        if answer == Answer.LOOK_AGAIN and not attempt:
            raise InvalidInput("It is now certain that this did not go out. Use Send again.")
        if attempt and asked.reason == Hold.Reason.UNKNOWN:
            attempt.may_resend = answer != Answer.LOOK_AGAIN
            attempt.save(update_fields=["may_resend"])
        give_consent(tenant, selection, now, times={each.pk: at for each, at in times.items()}, among=held)
    return selection.number


def mark_posted_by_hand(chat_id: int, hold_id: int) -> Delivery:
    """The user says that they have published what they were handed, or have seen what nobody else can look for."""
    asked = Hold.objects.for_chat(chat_id).get(pk=hold_id, reason__in=(Hold.Reason.BY_HAND, Hold.Reason.UNKNOWN))
    rights.require(Right.OVERSEE, find(chat_id, asked.number))
    with transaction.atomic():
        with locked_delivery(chat_id, asked.delivery_id or 0) as delivery:
            attempt = open_attempt(delivery)
            is_for_the_user = asked.reason == Hold.Reason.BY_HAND or (attempt and not can_read(attempt.connection))
            if open_hold(delivery) != asked or not is_for_the_user:
                raise Stale(asked.number)
            # Only the user has seen the post, so its link is their profile until they give a better one.
            url = rules_of(delivery.connection).profile_url()
            if not attempt:
                delivery.parts.update(remote_id=_BY_HAND, url=url)
                leave_queue(delivery, Draft.Status.PUBLISHED)
                delivery.published_at = timezone.now()
        if attempt:
            # The rest of its thread then goes out.
            record_posts(attempt, [Posted(f"attempt {attempt.pk}", url)])
    return delivery


def remind(chat_id: int) -> None:
    """Tell the user, once, of each changed draft whose time is about to pass, and each post that is theirs to make."""
    due = open_holds(chat_id).filter(remind_at__lte=timezone.now())
    for hold_id, reason in due.values_list("pk", "reason"):
        with transaction.atomic():
            if due.filter(pk=hold_id).update(remind_at=None):
                notify(chat_id, "chase" if reason == Hold.Reason.BY_HAND else "reminder", hold_id=hold_id)


def mark_bin_after_restore(chat_id: int) -> None:
    """Any of these may have been brought back and published since. Bringing it back again says so."""
    deleted = deleted_drafts(chat_id) | drafts_with(chat_id, Draft.Status.DELETED)
    Hold.objects.for_chat(chat_id).bulk_create(
        Hold(draft_id=draft_id, reason=Hold.Reason.RESTORED, resolved_at=timezone.now())
        for draft_id in deleted.values_list("pk", flat=True)
    )


def ask_after_restore(chat_id: int) -> int:
    """Hold the queue, any of which may have gone out since the backup was made. Returns how many are held.

    All that can share one question do.
    """
    were_batched = open_holds(chat_id).exclude(batch=None).values_list("delivery", flat=True)
    alike = {*untouched(chat_id).values_list("pk", flat=True), *were_batched}
    held = list(Delivery.objects.for_chat(chat_id).filter(status__in=Draft.UNDER_WAY).order_by("scheduled_at", "pk"))
    for each in held:
        with locked_delivery(chat_id, each.pk) as delivery:
            hold([delivery], Hold.Reason.RESTORED)
    if len(alike) > MOST_ASKED_SINGLY:
        ask_together(chat_id, [question.pk for question in open_holds(chat_id) if question.delivery_id in alike])
    else:
        alike.clear()
    for each in held:
        if each.pk not in alike:
            notify(chat_id, "draft", draft_id=each.number)
    return len(held)
