"""What publishing will cost."""

from collections import defaultdict
from collections.abc import Iterable
from datetime import UTC, datetime, time, timedelta
from decimal import Decimal

from django.db.models import Sum
from django.utils import timezone

from publishing.accounts.variants import Variant
from publishing.models import Delivery, Draft
from publishing.networks import rules_of
from tenants.billing import ledger
from tenants.billing.budget import OverBudget, left_under_cap, require_within_cap
from tenants.models import Tenant


def price_of(variants: Iterable[Variant]) -> Decimal:
    """Of the parts that have not gone out yet."""
    return sum((variant.price for variant in variants), Decimal(0))


def takedown_price(deliveries: Iterable[Delivery]) -> Decimal:
    up = (delivery for delivery in deliveries if delivery.live_parts)
    return sum((rules_of(each.connection).delete_price() * len(each.live_parts) for each in up), Decimal(0))


def held_back(chat_id: int, *, month: datetime | None = None, but_for: Delivery | None = None) -> Decimal:
    """Money that polling may not touch: what a month's scheduled posts will need. By default, this month's."""
    waiting = Delivery.objects.for_chat(chat_id).filter(status__in=Draft.UNDER_WAY)
    this_month = _month_of(timezone.now())
    if month and month > this_month:
        waiting = waiting.filter(scheduled_at__gte=month)
    waiting = waiting.filter(scheduled_at__lt=_month_of((month or this_month) + timedelta(days=32)))
    others = waiting.exclude(pk=but_for.pk) if but_for else waiting
    return others.aggregate(total=Sum("price", default=Decimal(0)))["total"]


def require_affordable(
    tenant: Tenant, prices: Iterable[tuple[datetime, Decimal]], *, replacing: Delivery | None = None
) -> None:
    """That posts at these times and prices keep every month within the operator's cap."""
    if tenant.operators_cap is None:
        return
    this_month = _month_of(timezone.now())
    by_month: defaultdict[datetime, Decimal] = defaultdict(Decimal)
    for at, price in prices:
        if price:
            by_month[max(_month_of(at), this_month)] += price
    for month, dollars in by_month.items():
        promised = held_back(tenant.chat_id, month=month, but_for=replacing)
        require_within_cap(tenant, dollars + promised, is_this_month=month == this_month)


def require_within_budget(tenant: Tenant, draft_id: int) -> None:
    """Raise `OverBudget` if a draft that has just been scheduled takes its month past the user's own budget."""
    rows = Delivery.objects.for_chat(tenant.chat_id).filter(draft=draft_id)
    times = rows.filter(status__in=Draft.QUEUED, price__gt=0).values_list("scheduled_at", flat=True)
    this_month = _month_of(timezone.now())
    for month in {max(_month_of(at), this_month) for at in times if at}:
        spent = ledger.total(ledger.this_month(tenant.chat_id)) if month == this_month else 0
        if spent + held_back(tenant.chat_id, month=month) > tenant.monthly_limit:
            raise OverBudget


def room_under_cap(tenant: Tenant, delivery: Delivery) -> Decimal | None:
    """What the operator's cap leaves for this delivery, beside those in flight. None if there is no cap."""
    if (left := left_under_cap(tenant)) is None:
        return None
    in_flight = Delivery.objects.for_chat(tenant.chat_id).filter(status=Draft.Status.PUBLISHING).exclude(pk=delivery.pk)
    return left - in_flight.aggregate(total=Sum("price", default=Decimal(0)))["total"]


def is_past_cap(tenant: Tenant, delivery: Delivery) -> bool:
    """What is free never is."""
    room = room_under_cap(tenant, delivery)
    return room is not None and still_to_pay(delivery) > max(room, Decimal(0))


def still_to_pay(delivery: Delivery) -> Decimal:
    """Its reserve, less the uploads that have been made ahead of time."""
    rules, draft = rules_of(delivery.connection), delivery.draft
    unsent = (part for part in delivery.parts.all() if not part.is_sent)
    prices = (
        rules.price(part.outgoing_text, [item for item in part.media.all() if not item.upload_id]) for part in unsent
    )
    first = delivery.parts.all()[0]
    discount = Decimal(0) if first.is_sent else rules.discount(draft, first.outgoing_text)
    return sum(prices, rules.check_source_price(draft)) - discount


def _month_of(moment: datetime) -> datetime:
    return datetime.combine(moment.astimezone(UTC).date().replace(day=1), time.min, UTC)
