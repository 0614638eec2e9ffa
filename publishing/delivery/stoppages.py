"""A failure that any draft would meet stops the whole queue of that account, until it is worth trying again."""

from collections.abc import Collection
from datetime import timedelta

from django.db.models import OuterRef, QuerySet
from django.utils import timezone

from publishing.models import Delivery, Stoppage
from tenants import outbox
from tenants.clients.errors import NeedsUser, OutcomeUnknown, ServiceError, TryLater
from tenants.models import Connection

LONGEST_BACKOFF_SECONDS = 300
# A failure this long after the last wait ended is a new one.
_FORGET_AFTER = timedelta(minutes=30)


def backoff(tries: int) -> timedelta:
    return timedelta(seconds=min(2 ** min(tries, 10), LONGEST_BACKOFF_SECONDS))


def in_force(connection: Connection) -> Stoppage | None:
    return _of(connection).filter(until__gt=timezone.now()).first()


def all_in_force(chat_id: int) -> QuerySet[Stoppage]:
    waits = Stoppage.objects.for_chat(chat_id).filter(until__gt=timezone.now())
    return waits.filter(connection__disconnected_at=None)


def of_each_delivery(chat_id: int) -> QuerySet[Stoppage]:
    """For use inside a query for deliveries."""
    return Stoppage.objects.for_chat(chat_id).filter(connection=OuterRef("connection"))


def stop_queue(connection: Connection, error: ServiceError) -> Stoppage:
    now = timezone.now()
    last = _of(connection).filter(until__gt=now - _FORGET_AFTER).first()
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
    return Stoppage.objects.for_chat(connection.chat_id).update_or_create(connection=connection, defaults=fields)[0]


def keep_waiting(stoppage: Stoppage) -> None:
    """Give the account's due drafts the cause, and the time until which nobody need look at them."""
    deliveries = Delivery.objects.for_chat(stoppage.chat_id).filter(connection=stoppage.connection_id)
    wait = {"due_at" if stoppage.is_firm else "backoff_until": stoppage.until}
    due = deliveries.filter(due_at__lte=timezone.now(), claim=None)
    due.update(last_error=stoppage.error, waiting_since=stoppage.failed_at, **wait)


def allow_a_try(chat_id: int, *, even_if_firm: bool = False, connection_id: int | None = None) -> None:
    """End the wait, for someone who may just have mended the cause. By default, one that the network set stands."""
    waits = Stoppage.objects.for_chat(chat_id).filter(until__gt=timezone.now())
    waits = waits.filter(connection=connection_id) if connection_id else waits
    (waits if even_if_firm else waits.filter(is_firm=False)).update(until=timezone.now())


def restart_queue(connection: Connection) -> None:
    if stoppage := _of(connection).exclude(is_firm=True, until__gt=timezone.now()).first():
        stoppage.delete()
        deliveries = Delivery.objects.for_chat(connection.chat_id).filter(connection=connection)
        deliveries.filter(backoff_until__isnull=False, tries=0).update(backoff_until=None)


def report_if_lasting(connection: Connection, error: ServiceError) -> None:
    """Tell of a dead login once for each account. The reader's is one problem with that of reading X."""
    if connection.is_reader:
        outbox.report_if_lasting(connection.chat_id, error, activity=connection.activity)
    elif isinstance(error, NeedsUser) and connection.is_connected:
        reason, message = connection.problem_reason, f"{connection}: {error}"
        outbox.report_problem(connection.chat_id, reason, activity=connection.activity, message=message)


def forget_problem_if_last(connection: Connection, *, leaving: Collection[int]) -> None:
    """Forget the account's problem, if no draft but these is waiting on it."""
    deliveries = Delivery.objects.for_chat(connection.chat_id).filter(connection=connection)
    if not deliveries.exclude(pk__in=leaving).exclude(last_error="").exists():
        outbox.forget_problems(connection.chat_id, activity=connection.activity)


def _of(connection: Connection) -> QuerySet[Stoppage]:
    return Stoppage.objects.for_chat(connection.chat_id).filter(connection=connection)
