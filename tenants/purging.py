"""Forgetting old rows, in statements so short that publishing never waits long for SQLite's write lock."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from typing import Any

from django.db.models import QuerySet
from django.utils import timezone

from tenants.models import Charge, ErasedSpend, Lease, Notice, Throttle

BATCH = 2000
KEEP_CHARGES = timedelta(days=93)
_KEEP_TURNS = timedelta(days=1)


def purge(expired: datetime) -> None:
    """Forget notices from before `expired`, old charges, and leases and throttles that are long over."""
    now = timezone.now()
    delete_in_batches(
        Notice.unscoped.filter(created_at__lt=expired).exclude(status=Notice.Status.PENDING),
        Charge.unscoped.filter(day__lt=now - KEEP_CHARGES),
        ErasedSpend.objects.filter(month__lt=now.date().replace(day=1)),
        Lease.objects.filter(expires_at__lt=now - _KEEP_TURNS),
        Throttle.objects.filter(until__lt=now - _KEEP_TURNS),
    )


def delete_in_batches(*querysets: QuerySet[Any]) -> None:
    for rows in querysets:
        for batch in batches_of(rows):
            batch.delete()


def batches_of(rows: QuerySet[Any]) -> Iterator[QuerySet[Any]]:
    """Yield batches until none is left. The caller must change each, so that it no longer matches `rows`."""
    while ids := list(rows.values_list("pk", flat=True)[:BATCH]):
        yield rows.filter(pk__in=ids)
