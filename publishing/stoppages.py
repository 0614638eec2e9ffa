"""A failure that any draft would meet stops the whole queue of that X account, until it is worth trying again."""

from datetime import timedelta

from django.db.models import QuerySet
from django.utils import timezone

from publishing.models import Draft, Stoppage
from tenants.clients.errors import OutcomeUnknown, ServiceError, TryLater

LONGEST_BACKOFF_SECONDS = 300
# A failure this long after the last wait ended is a new one.
_FORGET_AFTER = timedelta(minutes=30)


def backoff(tries: int) -> timedelta:
    return timedelta(seconds=min(2 ** min(tries, 10), LONGEST_BACKOFF_SECONDS))


def in_force(chat_id: int, x_user_id: int | None) -> Stoppage | None:
    return _of(chat_id, x_user_id).filter(until__gt=timezone.now()).first()


def stop_queue(chat_id: int, x_user_id: int | None, error: ServiceError) -> Stoppage:
    now = timezone.now()
    last = _of(chat_id, x_user_id).filter(until__gt=now - _FORGET_AFTER).first()
    # Each try whose outcome is unknown may end in a question, so those thin out faster.
    tries = last.tries + (3 if isinstance(error, OutcomeUnknown) else 1) if last else 1
    retry_at = error.retry_at if isinstance(error, TryLater) else None
    fields = {
        "error": str(error),
        "tries": tries,
        "failed_at": now,
        "until": max(retry_at or now, now + backoff(tries)),
        "is_firm": bool(retry_at),
    }
    return Stoppage.objects.for_chat(chat_id).update_or_create(x_user_id=x_user_id or 0, defaults=fields)[0]


def keep_waiting(stoppage: Stoppage) -> None:
    """Give the drafts that are due the cause, and the time until which nobody need look at them."""
    due = Draft.objects.for_chat(stoppage.chat_id).filter(due_at__lte=timezone.now(), claim=None)
    wait = {"due_at" if stoppage.is_firm else "backoff_until": stoppage.until}
    due.update(last_error=stoppage.error, waiting_since=stoppage.failed_at, **wait)


def allow_a_try(chat_id: int, *, even_if_firm: bool = False) -> None:
    """End the wait, for someone who may just have mended the cause. By default, one that X itself set stands."""
    waits = Stoppage.objects.for_chat(chat_id).filter(until__gt=timezone.now())
    (waits if even_if_firm else waits.filter(is_firm=False)).update(until=timezone.now())


def restart_queue(chat_id: int, x_user_id: int | None) -> None:
    if stoppage := _of(chat_id, x_user_id).exclude(is_firm=True, until__gt=timezone.now()).first():
        stoppage.delete()
        Draft.objects.for_chat(chat_id).filter(backoff_until__isnull=False, tries=0).update(backoff_until=None)


def _of(chat_id: int, x_user_id: int | None) -> QuerySet[Stoppage]:
    return Stoppage.objects.for_chat(chat_id).filter(x_user_id=x_user_id or 0)
