"""What publishing will cost."""

from collections import defaultdict
from collections.abc import Iterable
from datetime import UTC, datetime, time, timedelta
from decimal import Decimal

from django.db.models import Q, Sum
from django.utils import timezone

from publishing.copies import read_copies
from publishing.models import Draft
from publishing.networks import rules_of
from publishing.networks.x.rules import has_link, text_price
from publishing.variants import variants_to_check
from tenants import ledger
from tenants.budget import OverBudget, left_under_cap, require_within_cap
from tenants.models import Tenant

__all__ = ["has_link", "text_price"]


def posting_price(draft: Draft) -> Decimal:
    """Of the parts that have not gone out yet, on all its accounts."""
    return sum((variant.price for variant in variants_to_check(draft.chat, draft)), Decimal(0))


def reserve_for(draft: Draft) -> Decimal:
    return sum((variant.reserve for variant in variants_to_check(draft.chat, draft)), Decimal(0))


def takedown_price(draft: Draft) -> Decimal:
    rows = [row for row in (draft, *read_copies(draft)) if row.live_parts]
    return sum(
        (rules_of(row.connection).delete_price() * len(row.live_parts) for row in rows if row.connection), Decimal(0)
    )


def held_back(chat_id: int, *, month: datetime | None = None, but_for: Draft | None = None) -> Decimal:
    """Money that polling may not touch: what a month's scheduled posts will need. By default, this month's."""
    waiting = Draft.objects.for_chat(chat_id).filter(status__in=Draft.UNDER_WAY)
    this_month = _month_of(timezone.now())
    if month and month > this_month:
        waiting = waiting.filter(scheduled_at__gte=month)
    waiting = waiting.filter(scheduled_at__lt=_month_of((month or this_month) + timedelta(days=32)))
    others = waiting.exclude(pk=but_for.pk) if but_for else waiting
    return others.aggregate(total=Sum("price", default=Decimal(0)))["total"]


def require_affordable(
    tenant: Tenant, prices: Iterable[tuple[datetime, Decimal]], *, replacing: Draft | None = None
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
    rows = Draft.objects.for_chat(tenant.chat_id).filter(Q(pk=draft_id) | Q(original=draft_id))
    times = rows.filter(status__in=Draft.QUEUED, price__gt=0).values_list("scheduled_at", flat=True)
    this_month = _month_of(timezone.now())
    for month in {max(_month_of(at), this_month) for at in times if at}:
        spent = ledger.total(ledger.this_month(tenant.chat_id)) if month == this_month else 0
        if spent + held_back(tenant.chat_id, month=month) > tenant.monthly_limit:
            raise OverBudget


def room_under_cap(tenant: Tenant, draft: Draft) -> Decimal | None:
    """What the operator's cap leaves for this draft, beside those in flight. None if there is no cap."""
    if (left := left_under_cap(tenant)) is None:
        return None
    in_flight = Draft.objects.for_chat(tenant.chat_id).filter(status=Draft.Status.PUBLISHING).exclude(pk=draft.pk)
    return left - in_flight.aggregate(total=Sum("price", default=Decimal(0)))["total"]


def is_past_cap(tenant: Tenant, draft: Draft) -> bool:
    """What is free never is."""
    room = room_under_cap(tenant, draft)
    return room is not None and still_to_pay(draft) > max(room, Decimal(0))


def still_to_pay(draft: Draft) -> Decimal:
    """Its reserve, less the uploads that have been made ahead of time."""
    if draft.connection is None:
        return reserve_for(draft)
    rules = rules_of(draft.connection)
    unsent = (part for part in draft.parts.all() if not part.is_sent)
    prices = (
        rules.price(part.outgoing_text, [item for item in part.media.all() if not item.upload_id]) for part in unsent
    )
    first = draft.parts.all()[0]
    discount = Decimal(0) if first.is_sent else rules.discount(draft, first.outgoing_text)
    return sum(prices, rules.check_source_price(draft)) - discount


def _month_of(moment: datetime) -> datetime:
    return datetime.combine(moment.astimezone(UTC).date().replace(day=1), time.min, UTC)
