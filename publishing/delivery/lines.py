"""Going through one user's due deliveries, in order."""

from collections import deque
from collections.abc import Callable, Sequence
from typing import NamedTuple

from django.db.models import F, Q
from django.utils import timezone

from publishing.delivery import holds, stoppages
from publishing.delivery.attempts import Listen
from publishing.delivery.posting import publish
from publishing.delivery.timers import follow_clock_back
from publishing.models import Delivery, Draft
from publishing.results.summary import start_summaries
from tenants.billing.budget import warn_if_near_limit
from tenants.context import Context
from tenants.erasing import unless_erased
from tenants.models import Connection
from tenants.models.tenant import is_working


class Due(NamedTuple):
    delivery_id: int
    connection_id: int
    is_paid: bool


def publish_due(context: Context, *, videos: bool, should_stop: Listen = None) -> int:
    """The cycle's safety net. It may try a stopped queue once, unless its network has said how long to wait."""
    if not videos:
        holds.remind(context.chat_id)
    for stopped in stoppages.all_in_force(context.chat_id):
        if stopped.stopped_at and stopped.stopped_at < (context.tenant.last_cycle_at or stopped.stopped_at):
            stoppages.allow_a_try(context.chat_id, connection_id=stopped.pk)
    is_video = Q(draft__origin=Draft.Origin.VIDEO)
    due = Delivery.objects.for_chat(context.chat_id).filter(is_video if videos else ~is_video)
    # An account that has been failing goes last, since it may well use up the time.
    due = due.filter(due_at__lte=timezone.now())
    due = due.order_by(F("connection__stopped_at").asc(nulls_first=True), "scheduled_at", "pk")

    def look() -> list[Due]:
        return [Due(pk, account, price > 0) for pk, account, price in due.values_list("pk", "connection", "price")]

    follow_clock_back(context.chat_id)
    if not (found := look()) or (should_stop and should_stop()):
        return 0
    return publish_each(context, found, look_again=look, should_stop=should_stop)


def publish_each(
    context: Context,
    found: Sequence[Due],
    *,
    look_again: Callable[[], Sequence[Due]],
    should_stop: Listen,
    just_read: Connection | None = None,
) -> int:
    """Returns how many went out whole. If one met a failure, raises that after any others that could be tried.

    The caller has just asked `should_stop`, and may have `just_read` the account of the first.
    """
    published: list[Due] = []
    waiting, failure = deque(found), None
    with unless_erased(context.chat_id):
        while waiting and (connection := just_read or _account_if_working(context, waiting[0].connection_id)):
            just_read = None
            if connection.is_connected and connection.is_stopped:
                _keep_waiting(connection)
                waiting = deque(each for each in waiting if each.connection_id != connection.pk)
                continue
            context.deadline.check()
            due = waiting.popleft()
            try:
                went_out = publish(context, due.delivery_id, connection=connection, listen=should_stop)
            except Exception as error:
                went_out, failure = False, failure or error
            if went_out:
                published.append(due)
            elif waiting:
                # One question may have taken thousands out of the queue, or another process may have the rest.
                still_due = set(look_again())
                waiting = deque(each for each in waiting if each in still_due)
            if waiting and should_stop and should_stop():
                break
        if any(each.is_paid for each in published):
            context.record_spend()
            warn_if_near_limit(context.tenant)
        if published:
            start_summaries(context.tenant)
        if failure:
            raise failure
    return len(published)


def _account_if_working(context: Context, connection_id: int) -> Connection | None:
    """Also bring the operator's cap on the user up to date."""
    accounts = Connection.objects.for_chat(context.chat_id).filter(is_working("chat__"), pk=connection_id)
    for connection in accounts.annotate(budget_cap=F("chat__budget_cap")):
        context.tenant.budget_cap = connection.budget_cap
        return connection
    return None


def _keep_waiting(stopped: Connection) -> None:
    follow_clock_back(stopped.chat_id)
    stopped.refresh_from_db()
    stoppages.keep_waiting(stopped)
