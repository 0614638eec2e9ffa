"""Finding the users with work, and giving each a job."""

import logging
import math
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import datetime
from functools import partial

from django.conf import settings
from django.db import transaction
from django.db.models import F, QuerySet
from django.utils import timezone
from django_q.models import OrmQ
from django_q.tasks import async_task

from contentbot.cron import stalls
from contentbot.cron.cycle import run_cycle
from contentbot.cron.due import hear_out_if_due
from contentbot.cron.models import Alert, CycleRun
from publishing.models import Delivery, Inbox, Mention, Video
from tenants.models import Tenant
from tenants.runtime import db_pool, leases
from tenants.users import UnknownUser
from twitter.models import Item, Source

logger = logging.getLogger(__name__)

RUN_USERS = "contentbot.cron.coordinator.run_users"
# Up to this many users, each has a queue task of their own.
MAX_SEPARATE_TASKS = 50
MAX_USERS_PER_TASK = 250
_REVIEW_EVERY_SECONDS = 900


def users_with_work() -> list[int]:
    """One query, whoever has waited longest first."""
    now = timezone.now()
    work = (
        Source.unscoped.filter(is_paused=False)
        .values("chat_id")
        .union(
            Delivery.unscoped.filter(due_at__lte=now).values("chat_id"),
            Delivery.unscoped.filter(measure_at__lte=now).values("chat_id"),
            Inbox.unscoped.filter(connection__disconnected_at=None).values("chat_id"),
            Mention.unscoped.filter(group=None).values("chat_id"),
            Video.unscoped.filter(status=Video.Status.GENERATING).values("chat_id"),
            Item.unscoped.filter(Item.UNFINISHED).values("chat_id"),
            Item.unscoped.filter(wants_draft=True).values("chat_id"),
            Tenant.objects.filter(summary_due_at__lte=now).values("chat_id"),
        )
    )
    users = Tenant.objects.working().filter(chat_id__in=work)
    return list(users.order_by(F("last_cycle_at").asc(nulls_first=True), "chat_id").values_list("chat_id", flat=True))


def queue_users() -> list[int]:
    """Replaces what the last cycle left in the queue, so an overrun neither piles up nor starves anyone."""
    chat_ids = users_with_work()
    size = _users_per_task(len(chat_ids))
    with transaction.atomic():
        waiting = unfetched(queued_by=timezone.now())
        left_over, _ = waiting.filter(pk__in=[task.pk for task in waiting if task.func() == RUN_USERS]).delete()
        for start in range(0, len(chat_ids), size):
            async_task(RUN_USERS, *chat_ids[start : start + size])
    logger.info("queued users=%s replaced_tasks=%s", len(chat_ids), left_over)
    _review_unserved(chat_ids)
    return chat_ids


def review_if_no_cycle_runs() -> None:
    """For another process to call, since a dead cluster takes the coordinator and its reviews with it."""
    if not CycleRun.unscoped.filter(started_at__gte=timezone.now() - stalls.OVERDUE_AFTER).exists():
        with suppress(leases.Busy):
            # The lease is left to run out, which spaces the reviews, on however many hosts.
            leases.acquire("stalls", seconds=_REVIEW_EVERY_SECONDS)
            _review_unserved(users_with_work())


def unfetched(*, queued_by: datetime) -> QuerySet[OrmQ]:
    # Until a task is fetched, its `lock` is when it was queued.
    return OrmQ.objects.filter(lock__lte=queued_by)


def run_users(*chat_ids: int) -> None:
    """A queue task. Each user's job has its own thread, context, lease and deadline."""
    start_by = time.monotonic() + settings.CYCLE_SECONDS
    with ThreadPoolExecutor(settings.CYCLE_THREADS) as pool:
        reached = list(pool.map(partial(_run_user, start_by=start_by), chat_ids))
    if not all(reached):
        Alert.note(Alert.Kind.OVERRUN)


def _run_user(chat_id: int, *, start_by: float) -> bool:
    """Says whether the user's turn came in time."""
    if time.monotonic() > start_by:
        logger.warning("chat=%s was not reached in this cycle and goes first in the next", chat_id)
        return False
    try:
        with db_pool.database(), suppress(leases.Busy, UnknownUser):
            hear_out_if_due(chat_id)
            run_cycle(chat_id)
    except Exception:
        logger.exception("chat=%s cycle crashed", chat_id)
    return True


def _review_unserved(chat_ids: list[int]) -> None:
    since = timezone.now() - stalls.OVERDUE_AFTER
    served = CycleRun.unscoped.filter(started_at__gte=since).values_list("chat_id", flat=True)
    newcomers = Tenant.objects.filter(joined_at__gte=since).values_list("chat_id", flat=True)
    for chat_id in set(chat_ids).difference(served, newcomers):
        try:
            stalls.review_unserved(chat_id)
        except Exception:
            logger.exception("chat=%s could not be reviewed", chat_id)


def _users_per_task(users: int) -> int:
    if users <= MAX_SEPARATE_TASKS:
        return 1
    # The same number of tasks for each worker, or the last would run alone.
    workers = settings.Q_CLUSTER["workers"]
    rounds = math.ceil(users / (workers * MAX_USERS_PER_TASK))
    return math.ceil(users / (workers * rounds))
