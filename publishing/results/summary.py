"""The weekly summary: what went out, how it did, what it cost, and which accounts were never useful."""

from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, time, timedelta
from decimal import Decimal

from django.db.models import Count, Q, QuerySet
from django.utils import timezone

from publishing.models import Delivery, Draft
from publishing.networks import rules_of
from publishing.results.measuring import FIRST_AFTER, MAX_MEASURED, measure
from publishing.results.published import published_rows
from tenants.billing import ledger
from tenants.clients.errors import ServiceError
from tenants.connections import Accounts
from tenants.context import Context
from tenants.models import Charge, Tenant
from tenants.outbox import notify
from tenants.parsing.clock import resolve_local
from tenants.runtime.leases import Held
from twitter.models import Feedback, Item, Source

WEEK = timedelta(days=7)
MIN_POSTS_TO_JUDGE = 10


@dataclass(frozen=True)
class Summary:
    published: int
    best: list[Delivery]
    dollars: Decimal
    never_useful: list[Source]


def start_summaries(tenant: Tenant) -> None:
    """On any sign of life, since a user who only publishes may never get a cycle."""
    if tenant.wants_summary and tenant.summary_due_at is None:
        tenant.change(summary_due_at=_next_monday_morning(tenant, after=timezone.now() + timedelta(days=3)))


def send_summary_if_due(context: Context, lease: Held) -> int:
    tenant, now = context.tenant, timezone.now()
    start_summaries(tenant)
    if not tenant.wants_summary or (tenant.summary_due_at and tenant.summary_due_at > now):
        return 0
    context.check_wanted()
    is_eventful = _published(tenant.chat_id, now).exists() or _charges(tenant.chat_id, now).exists()
    _measure(context, list(_published(tenant.chat_id, now)))
    with lease.guarding():
        # After an empty week there is no next one, so that an idle user gets no job at all.
        tenant.change(summary_due_at=_next_monday_morning(tenant, after=now) if is_eventful else None)
        if is_eventful:
            notify(tenant.chat_id, "summary", until=now.isoformat())
    return int(is_eventful)


def set_wants_summary(tenant: Tenant, wanted: bool) -> None:
    tenant.change(wants_summary=wanted, summary_due_at=None)


def summary_of(chat_id: int, until: datetime) -> Summary:
    published = list(_published(chat_id, until))
    return Summary(
        published=len({delivery.draft_id for delivery in published}),
        best=sorted(published, key=lambda delivery: -delivery.metrics.get("like_count", -1))[:5],
        dollars=ledger.total(_charges(chat_id, until)),
        never_useful=_never_useful(chat_id),
    )


def _published(chat_id: int, until: datetime) -> QuerySet[Delivery]:
    in_week = published_rows(chat_id).filter(published_at__range=(until - WEEK, until))
    return in_week.order_by("-published_at").prefetch_related("parts")


def _charges(chat_id: int, until: datetime) -> QuerySet[Charge]:
    return Charge.objects.for_chat(chat_id).filter(day__gte=(until - WEEK).date(), day__lt=until.date())


def _measure(context: Context, deliveries: list[Delivery]) -> None:
    for connection in Accounts(context.tenant).connected:
        own = [each for each in deliveries if each.connection_id == connection.pk]
        if own and rules_of(connection).numbers_price():
            # The receipt named the price of one reading, after a day.
            own = [each for each in own if not each.measured_at and _is_a_day_old(each)]
        with suppress(ServiceError):
            measure(context, connection, own[:MAX_MEASURED])


def _is_a_day_old(delivery: Delivery) -> bool:
    return bool(delivery.published_at and delivery.published_at <= timezone.now() - FIRST_AFTER)


def _never_useful(chat_id: int) -> list[Source]:
    """Read often, yet never in a digest, drafted from or liked. The most read come first."""
    drafted = Draft.objects.for_chat(chat_id).values("source_author")
    liked = Feedback.objects.for_chat(chat_id).filter(liked=True).values("author")
    return list(
        Source.objects.for_chat(chat_id)
        .filter(is_paused=False)
        .exclude(key__in=drafted)
        .exclude(handle__in=liked)
        .annotate(
            low=Count("items", filter=Q(items__status=Item.Status.LOW)),
            announced=Count("items", filter=Q(items__status=Item.Status.ANNOUNCED)),
        )
        .filter(low__gte=MIN_POSTS_TO_JUDGE, announced=0)
        .order_by("-low")[:5]
    )


def _next_monday_morning(tenant: Tenant, *, after: datetime) -> datetime:
    day = after.astimezone(tenant.zone).date()
    return resolve_local(datetime.combine(day + timedelta(days=7 - day.weekday()), time(9)), tenant.zone).at
