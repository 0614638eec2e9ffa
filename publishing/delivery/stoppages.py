"""A failure that any draft would meet stops the whole queue of that account, until it is worth trying again."""

from collections.abc import Collection
from datetime import timedelta

from django.db.models import QuerySet
from django.utils import timezone

from publishing.models import Delivery
from tenants import problems
from tenants.clients.errors import NeedsUser, OutcomeUnknown, ServiceError, TryLater
from tenants.models import Connection

LONGEST_BACKOFF_SECONDS = 300
# A failure this long after the last wait ended is a new one.
_FORGET_AFTER = timedelta(minutes=30)


def backoff(tries: int) -> timedelta:
    return timedelta(seconds=min(2 ** min(tries, 10), LONGEST_BACKOFF_SECONDS))


def all_in_force(chat_id: int) -> QuerySet[Connection]:
    return Connection.objects.for_chat(chat_id).filter(stopped_until__gt=timezone.now(), disconnected_at=None)


def stop_queue(connection: Connection, error: ServiceError) -> None:
    """Call this and `restart_queue` with no delivery locked: disconnecting locks the account first."""
    now = timezone.now()
    last = _row(connection).filter(stopped_until__gt=now - _FORGET_AFTER).first()
    # Each try whose outcome is unknown may end in a question, so those thin out faster.
    tries = last.stop_tries + (3 if isinstance(error, OutcomeUnknown) else 1) if last else 1
    retry_at = error.retry_at if isinstance(error, TryLater) else None
    stop = {
        "stop_error": str(error),
        "stop_tries": tries,
        "stopped_at": now,
        "stopped_until": max(retry_at or now, now + backoff(tries)),
        "is_stop_firm": bool(retry_at),
    }
    _row(connection).update(**stop)
    vars(connection).update(stop)


def keep_waiting(stopped: Connection) -> None:
    """Give the account's due drafts the cause, and the time until which nobody need look at them."""
    wait = {"due_at" if stopped.is_stop_firm else "backoff_until": stopped.stopped_until}
    due = _deliveries(stopped).filter(due_at__lte=timezone.now(), claim=None)
    due.update(last_error=stopped.stop_error, waiting_since=stopped.stopped_at, **wait)


def allow_a_try(chat_id: int, *, even_if_firm: bool = False, connection_id: int | None = None) -> None:
    """End the wait, for someone who may just have mended the cause. By default, one that the network set stands."""
    waits = all_in_force(chat_id).filter(pk=connection_id) if connection_id else all_in_force(chat_id)
    (waits if even_if_firm else waits.filter(is_stop_firm=False)).update(stopped_until=timezone.now())


def restart_queue(connection: Connection) -> None:
    stopped = _row(connection).exclude(stopped_at=None).exclude(is_stop_firm=True, stopped_until__gt=timezone.now())
    if stopped.update(stop_error="", stop_tries=0, stopped_at=None, stopped_until=None, is_stop_firm=False):
        _deliveries(connection).filter(backoff_until__isnull=False, tries=0).update(backoff_until=None)


def report_if_lasting(connection: Connection, error: ServiceError) -> None:
    """Tell of a dead login once for each account. The reader's is one problem with that of reading X."""
    if connection.is_reader:
        problems.report_if_lasting(connection.chat_id, error, activity=connection.activity)
    elif isinstance(error, NeedsUser) and connection.is_connected:
        reason, message = connection.problem_reason, f"{connection}: {error}"
        problems.report_problem(connection.chat_id, reason, activity=connection.activity, message=message)


def forget_problem_if_last(connection: Connection, *, leaving: Collection[int]) -> None:
    """Forget the account's problems, if no draft but these is waiting on them."""
    if not _deliveries(connection).exclude(pk__in=leaving).exclude(last_error="").exists():
        problems.forget_problems(connection.chat_id, activity=connection.activity)


def _row(connection: Connection) -> QuerySet[Connection]:
    return Connection.objects.for_chat(connection.chat_id).filter(pk=connection.pk)


def _deliveries(connection: Connection) -> QuerySet[Delivery]:
    return Delivery.objects.for_chat(connection.chat_id).filter(connection=connection)
