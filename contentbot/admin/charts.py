"""The numbers behind the bar charts. Each reads a bounded range of one index."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from typing import Any

from django.db.models import Count, Exists, OuterRef, Q, QuerySet

from publishing.models import Delivery
from tenants.billing import ledger
from tenants.billing.money import dollars
from tenants.models import Charge
from twitter.models import Item

DAYS = 14
SCORES = range(1, 11)


@dataclass(frozen=True)
class Bar:
    label: str
    value: str
    percent: int


@dataclass(frozen=True)
class Chart:
    title: str
    total: str
    peak: str
    bars: list[Bar]


def posts_read() -> Chart:
    return _per_day("Posts read", Item.unscoped.all(), "posted_at")


def posts_published() -> Chart:
    """A post counts once, on the day when its first account got it."""
    is_earlier = Q(published_at__lt=OuterRef("published_at")) | Q(
        published_at=OuterRef("published_at"), pk__lt=OuterRef("pk")
    )
    earlier = Delivery.unscoped.filter(is_earlier, draft=OuterRef("draft"))
    return _per_day("Drafts published", Delivery.unscoped.exclude(Exists(earlier)), "published_at")


def scores() -> Chart:
    recent = Item.unscoped.filter(score__in=SCORES, posted_at__gte=_start_of(recent_days()[0]))
    counts = dict(recent.values_list("score").annotate(posts=Count("*")))
    return _chart(f"Scores, last {DAYS} days", {str(score): counts.get(score, 0) for score in SCORES})


def spend(charges: QuerySet[Charge], days: list[date]) -> Chart:
    totals = ledger.totals_by(charges.filter(day__gte=days[0]), "day")
    return _chart(f"Spend since {days[0]:%b %d}", {str(day.day): totals.get(day, Decimal(0)) for day in days}, dollars)


def recent_days(count: int = DAYS) -> list[date]:
    return [ledger.today() - timedelta(days=ago) for ago in reversed(range(count))]


def _per_day(title: str, rows: QuerySet[Any], field: str) -> Chart:
    # One count a day. Grouping by date would call into Python for every row on SQLite.
    counts = {
        str(day.day): rows.filter(**{f"{field}__range": (_start_of(day), _end_of(day))}).count()
        for day in recent_days()
    }
    return _chart(f"{title}, last {DAYS} days", counts)


def _chart(title: str, values: Mapping[str, Any], show: Callable[[Any], str] = "{:,}".format) -> Chart:
    peak = max(values.values())
    bars = [
        Bar(label, show(value), max(1, round(100 * value / peak)) if value else 0) for label, value in values.items()
    ]
    return Chart(title, show(sum(values.values())), show(peak), bars)


def _start_of(day: date) -> datetime:
    return datetime.combine(day, time.min, UTC)


def _end_of(day: date) -> datetime:
    return datetime.combine(day, time.max, UTC)
