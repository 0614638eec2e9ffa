"""The few ways in which a delivery's status moves. Each needs the delivery to be locked, and its draft before it."""

from collections.abc import Sequence
from datetime import timedelta

from django.db.models import F, Q, QuerySet
from django.utils import timezone

from publishing.delivery.stoppages import forget_problem_if_last
from publishing.models import Attempt, Delivery, Draft, Hold, with_status
from tenants.events import Event, announce

_REMIND_AHEAD = timedelta(minutes=30)
_CHASE_AFTER = timedelta(hours=1)
OUT_OF_QUEUE = {
    **dict.fromkeys(("claim", "due_at", "backoff_until", "waiting_since", "upload_at")),
    "tries": 0,
    "last_error": "",
}


def drafts_with(chat_id: int, *statuses: str) -> QuerySet[Draft]:
    """Select the drafts that have one of these statuses on some account."""
    return Draft.objects.for_chat(chat_id).filter(with_status(Delivery.objects.for_chat(chat_id), *statuses))


def standing_drafts(chat_id: int) -> QuerySet[Draft]:
    """Select those that are up, or may yet be."""
    return drafts_with(chat_id, *Draft.UNFINISHED, Draft.Status.PUBLISHED)


def open_attempt(delivery: Delivery) -> Attempt | None:
    return _attempts(delivery).filter(outcome=Attempt.Outcome.UNKNOWN).first()


def was_tried(delivery: Delivery) -> bool:
    return _attempts(delivery).exists()


def is_touched(delivery: Delivery) -> bool:
    """Whether any of it is, was or may be out."""
    is_sent = delivery.is_frozen and any(part.is_sent for part in delivery.parts.all())
    return is_sent or _attempts(delivery).exclude(outcome=Attempt.Outcome.UNSENT).exists()


def open_holds(chat_id: int) -> QuerySet[Hold]:
    return Hold.objects.for_chat(chat_id).filter(resolved_at=None).order_by("pk")


def open_hold(delivery: Delivery) -> Hold | None:
    """Its own question, or else the one that is asked for all the draft's accounts."""
    if delivery.status != Draft.Status.HELD:
        return None
    asked = open_holds(delivery.chat_id).filter(Q(delivery=delivery) | Q(delivery=None), draft=delivery.draft_id)
    return asked.order_by(F("delivery").asc(nulls_last=True)).first()


def leave_queue(delivery: Delivery, status: Draft.Status) -> None:
    """Drop the claim, the timers and any question of its own."""
    if delivery.status == Draft.Status.HELD:
        open_holds(delivery.chat_id).filter(delivery=delivery).update(resolved_at=timezone.now())
    if delivery.last_error:
        forget_problem_if_last(delivery.connection, leaving=[delivery.pk])
    if status == Draft.Status.PUBLISHED != delivery.status:
        announce(delivery.chat_id, Event.PUBLISHED, delivery.pk)
    delivery.status = status
    for name, value in OUT_OF_QUEUE.items():
        setattr(delivery, name, value)


def withdraw(delivery: Delivery, status: Draft.Status) -> None:
    """End its consent, and outdate its buttons. It follows the draft again, unless some of it may be out."""
    leave_queue(delivery, status)
    delivery.is_frozen = is_touched(delivery)
    delivery.revision += 1


def back_to_draft(delivery: Delivery) -> None:
    withdraw(delivery, Draft.Status.DRAFT)
    delivery.scheduled_at = None


def switch_off(delivery: Delivery) -> None:
    back_to_draft(delivery)
    delivery.is_chosen = False


def hold(deliveries: Sequence[Delivery], reason: Hold.Reason, detail: str = "", *, as_one: bool = False) -> None:
    """Hold one delivery. Or, `as_one`, hold all that a draft has left, under a question that is answered once."""
    draft, now = deliveries[0].draft, timezone.now()
    is_news = reason != Hold.Reason.CHANGED or any(each.status != Draft.Status.HELD for each in deliveries)
    for delivery in deliveries:
        leave_queue(delivery, Draft.Status.HELD)
    if as_one:
        open_holds(draft.chat_id).filter(draft=draft, delivery=None).update(resolved_at=now)
    question = Hold(chat_id=draft.chat_id, draft=draft, reason=reason, detail=detail)
    question.delivery = None if as_one else deliveries[0]
    ahead = [each.scheduled_at for each in deliveries if each.scheduled_at and each.scheduled_at > now]
    if ahead and reason == Hold.Reason.CHANGED:
        question.remind_at = min(ahead) - min(_REMIND_AHEAD, (min(ahead) - now) / 2)
    if reason == Hold.Reason.BY_HAND:
        question.remind_at = now + _CHASE_AFTER
    question.save()
    if is_news:
        announce(draft.chat_id, Event.HELD, question.pk)


def accept_changed_source(delivery: Delivery) -> None:
    """A user who has been told of it, and carries on with the draft, is not asked again."""
    question = open_hold(delivery)
    if question and question.reason in (Hold.Reason.SOURCE_DELETED, Hold.Reason.SOURCE_EDITED):
        delivery.source_waived = True


def _attempts(delivery: Delivery) -> QuerySet[Attempt]:
    attempts = Attempt.objects.for_chat(delivery.chat_id)
    return attempts.filter(part__delivery=delivery) if delivery.consent_revision is not None else attempts.none()
