"""Prometheus metrics. They are read from stored rows, so any web process answers for the whole deployment."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping
from datetime import datetime, timedelta
from typing import Any

from django.db.models import Count, Min, QuerySet
from django.utils import timezone
from prometheus_client.core import GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from contentbot.cron.coordinator import unfetched
from contentbot.cron.models import CycleRun
from contentbot.cron.schedule import CYCLE_MINUTES
from contentbot.jobs.models import Job
from contentbot.ops import health
from publishing.models import Attempt, Delivery
from publishing.networks import NETWORKS
from tenants.models import Notice
from tenants.models.tenant import is_working

WINDOW = timedelta(minutes=CYCLE_MINUTES)
QUANTILES = (0.5, 0.95, 0.99, 1.0)
SERVICES = (*NETWORKS, "networks", "gemini", "heygen", "telegram", "internal")
SERVICE_OF_STEP = {
    **dict.fromkeys(("poll", "threads"), "x"),
    # One step serves all of a user's accounts.
    **dict.fromkeys(("publish_drafts", "publish_videos", "summary", "mentions", "numbers"), "networks"),
    **dict.fromkeys(("score", "auto_approve", "learn"), "gemini"),
    "check_videos": "heygen",
}


class StoredMetrics(Collector):
    def collect(self) -> Iterator[Metric]:
        now = timezone.now()
        freshness = {part.name: part.is_fresh for part in health.check()}
        yield _labelled("worker_up", "1 while the worker's heartbeat is fresh.", "part", freshness)
        yield from _cycles(now - WINDOW)
        yield from _queues(now)
        yield from _publishing(now)
        yield _labelled("errors", _recent("Failed steps, posts and messages"), "service", _errors(now - WINDOW))


def _cycles(since: datetime) -> Iterator[Metric]:
    seconds = list(CycleRun.unscoped.filter(started_at__gte=since).values_list("seconds", flat=True))
    of_jobs = [each for each in seconds if each]  # a user with nothing new gets no job
    yield _gauge("cycles", _recent("Users' cycles that ran"), len(seconds))
    yield _quantiles("cycle_seconds", _recent("How long one user's cycle took"), of_jobs)


def _queues(now: datetime) -> Iterator[Metric]:
    queues: dict[str, tuple[QuerySet[Any], str]] = {
        "cycles": (unfetched(queued_by=now), "lock"),
        "interactive": (Job.unscoped.filter(started_at=None), "queued_at"),
        "outbox": (Notice.unscoped.filter(status=Notice.Status.PENDING, chat__blocked_at=None), "created_at"),
    }
    lines = {name: rows.aggregate(depth=Count("pk"), oldest=Min(since)) for name, (rows, since) in queues.items()}
    depths = {name: line["depth"] for name, line in lines.items()}
    waits = {name: (now - (line["oldest"] or now)).total_seconds() for name, line in lines.items()}
    yield _labelled("queue_depth", "Tasks or messages that are waiting.", "queue", depths)
    yield _labelled("queue_wait_seconds", "How long the oldest of them has waited.", "queue", waits)


def _publishing(now: datetime) -> Iterator[Metric]:
    first_parts = _attempts(now - WINDOW).filter(outcome=Attempt.Outcome.SENT, part__position=0)
    times = first_parts.values_list("started_at", "part__delivery__scheduled_at")
    lateness = [max(0.0, (sent - wanted).total_seconds()) for sent, wanted in times if wanted]
    yield _quantiles("publish_lateness_seconds", _recent("From a draft's time to its first part being sent"), lateness)
    overdue = Delivery.unscoped.filter(is_working("chat__"), due_at__isnull=False, scheduled_at__lte=now)
    yield _gauge("drafts_overdue", "Scheduled drafts whose time has come and that are not yet out.", overdue.count())


def _errors(since: datetime) -> dict[str, int]:
    errors = Counter(dict.fromkeys(SERVICES, 0))
    for steps in CycleRun.unscoped.filter(started_at__gte=since, ok=False).values_list("steps", flat=True):
        errors.update(_service_of(step) for step in steps if step["status"] == "failed")
    errors.update(_attempts(since).exclude(error="").values_list("connection__network", flat=True))
    errors["telegram"] += Notice.unscoped.filter(created_at__gte=since).exclude(error="").count()
    return errors


def _attempts(since: datetime) -> QuerySet[Attempt]:
    return Attempt.unscoped.filter(started_at__gte=since)


def _service_of(step: dict[str, str]) -> str:
    return "internal" if step["error"].startswith("Unexpected") else SERVICE_OF_STEP.get(step["name"], "internal")


def _recent(what: str) -> str:
    return f"{what}, in the last {CYCLE_MINUTES} minutes."


def _gauge(name: str, meaning: str, value: float) -> Metric:
    return GaugeMetricFamily(f"contentbot_{name}", meaning, value=value)


def _labelled(name: str, meaning: str, label: str, values: Mapping[str, float]) -> Metric:
    family = GaugeMetricFamily(f"contentbot_{name}", meaning, labels=[label])
    for key, value in values.items():
        family.add_metric([key], value)
    return family


def _quantiles(name: str, meaning: str, values: list[float]) -> Metric:
    ordered = sorted(values) or [math.nan]
    ranked = {f"{share:g}": ordered[math.ceil(share * len(ordered)) - 1] for share in QUANTILES}
    return _labelled(name, meaning, "quantile", ranked)
