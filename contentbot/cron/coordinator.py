"""Fetching the public feeds, finding the users with work, and giving each a job."""

import logging
import math
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import datetime
from functools import partial

from django.conf import settings
from django.db import transaction
from django.db.models import Exists, F, OuterRef, Q, QuerySet
from django.utils import timezone
from django_q.models import OrmQ
from django_q.tasks import async_task

from contentbot.cron import agenda, stalls
from contentbot.cron.cycle import run_cycle
from contentbot.cron.models import Alert, CycleRun
from publishing.models import Delivery, Inbox, Mention, Video
from tenants.models import Problem, Tenant
from tenants.runtime import db_pool, leases
from tenants.users import UnknownUser
from twitter.models import Item, Source
from twitter.polling import sweeping

logger = logging.getLogger(__name__)

RUN_USERS = "contentbot.cron.coordinator.run_users"
# Up to this many users, each has a queue task of their own.
MAX_SEPARATE_TASKS = 50
MAX_USERS_PER_TASK = 250
_REVIEW_EVERY_SECONDS = 900
# Every job waits for the sweep, so it has only this share of a job's time.
_SWEEP_SHARE = 0.5
_PASSED_TOGETHER = 500


def users_with_work(*, swept_at: datetime | None = None) -> list[int]:
    """One query, whoever has waited longest first. A feed that is due is work, unless fetched since `swept_at`."""
    now = timezone.now()
    troubles = Problem.unscoped.filter(kind__in=[Problem.Kind.SERVICE, Problem.Kind.STALL])
    has_loose_ends = (
        Q(last_cycle_at=None)
        | Q(last_cycle_at__gt=now)  # the clock was set back
        | Q(taste_changed_at__gte=F("last_cycle_at"))
        | Q(wants_summary=True, summary_due_at=None)
        | Q(pk__in=troubles.values("chat_id"))
        | Q(pk__in=CycleRun.unscoped.filter(ok=False, started_at__gte=now - stalls.OVERDUE_AFTER).values("chat_id"))
    )
    work = (
        sweeping.with_work(swept_at=swept_at or now)
        .values("chat_id")
        .union(
            _watchers().filter(has_loose_ends).values("chat_id"),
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
    swept_at = timezone.now()
    if _watchers().exists():
        try:
            logger.info("swept feeds=%s", sweeping.sweep(seconds=settings.CYCLE_SECONDS * _SWEEP_SHARE))
        except Exception:
            logger.exception("The sweep crashed, so each job will fetch for itself")
    watchers = set(_watchers().values_list("chat_id", flat=True))
    chat_ids = users_with_work(swept_at=swept_at)
    size = _users_per_task(len(chat_ids))
    with transaction.atomic():
        waiting = unfetched(queued_by=timezone.now())
        left_over, _ = waiting.filter(pk__in=[task.pk for task in waiting if task.func() == RUN_USERS]).delete()
        for start in range(0, len(chat_ids), size):
            async_task(RUN_USERS, *chat_ids[start : start + size])
    logger.info("queued users=%s replaced_tasks=%s", len(chat_ids), left_over)
    _pass_over(sorted(watchers.difference(chat_ids)), swept_at=swept_at)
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
    agendas = agenda.at_start(chat_ids)
    with ThreadPoolExecutor(settings.CYCLE_THREADS) as pool:
        reached = list(pool.map(partial(_run_user, start_by=start_by), agendas, agendas.values()))
    if not all(reached):
        Alert.note(Alert.Kind.OVERRUN)


def _run_user(chat_id: int, at_start: set[str], *, start_by: float) -> bool:
    """Says whether the user's turn came in time."""
    if time.monotonic() > start_by:
        logger.warning("chat=%s was not reached in this cycle and goes first in the next", chat_id)
        return False
    try:
        with db_pool.database(), suppress(leases.Busy, UnknownUser):
            run_cycle(chat_id, at_start)
    except Exception:
        logger.exception("chat=%s cycle crashed", chat_id)
    return True


def _watchers() -> QuerySet[Tenant]:
    return Tenant.objects.working().filter(Exists(Source.unscoped.filter(chat=OuterRef("pk"), is_paused=False)))


def _pass_over(chat_ids: list[int], *, swept_at: datetime) -> None:
    """Leave the record that a job which found nothing would have left."""
    for start in range(0, len(chat_ids), _PASSED_TOGETHER):
        some = chat_ids[start : start + _PASSED_TOGETHER]
        sweeping.mark_read(some, swept_at=swept_at)
        with transaction.atomic():
            # Any who are left out have been erased since, or are having a cycle of their own.
            users = Tenant.objects.filter(pk__in=some, last_cycle_at__lt=swept_at)
            ids = list(users.select_for_update(no_key=True, skip_locked=True).values_list("pk", flat=True))
            Tenant.objects.filter(pk__in=ids).update(last_cycle_at=swept_at)
            CycleRun.unscoped.bulk_create(
                CycleRun(chat_id=chat_id, started_at=swept_at, seconds=0, ok=True, steps=[]) for chat_id in ids
            )


def _review_unserved(chat_ids: list[int]) -> None:
    since = timezone.now() - stalls.OVERDUE_AFTER
    served = CycleRun.unscoped.filter(started_at__gte=since).values_list("chat_id", flat=True)
    newcomers = Tenant.objects.filter(joined_at__gte=since).values_list("chat_id", flat=True)
    for chat_id in set(chat_ids).difference(served.iterator(), newcomers):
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
