"""What publishing will cost on X."""

from collections import defaultdict
from collections.abc import Iterable
from datetime import UTC, datetime, time, timedelta
from decimal import Decimal

from django.db.models import Sum
from django.utils import timezone

from publishing.models import Draft, Media
from publishing.text.links import find_links
from tenants.budget import left_under_cap, require_within_cap
from tenants.ledger import x_price
from tenants.models import Tenant


def has_link(text: str) -> bool:
    return bool(find_links(text))


def text_price(text: str) -> Decimal:
    return x_price("post_with_link" if has_link(text) else "post")


def posting_price(draft: Draft) -> Decimal:
    """Of the parts that have not gone out yet."""
    price = Decimal(0)
    for part in draft.parts.all():
        if part.x_id is None:
            price += text_price(part.outgoing_text)
            price += sum(map(_upload_price, part.media.all()))
    return price


def reserve_for(draft: Draft) -> Decimal:
    return posting_price(draft) + (x_price("post_read") if draft.source_id else 0)


def takedown_price(draft: Draft) -> Decimal:
    return x_price("delete") * len(draft.live_parts)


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
        by_month[max(_month_of(at), this_month)] += price
    for month, dollars in by_month.items():
        promised = held_back(tenant.chat_id, month=month, but_for=replacing)
        require_within_cap(tenant, dollars + promised, is_this_month=month == this_month)


def room_under_cap(tenant: Tenant, draft: Draft) -> Decimal | None:
    """What the operator's cap leaves for this draft, beside those in flight. None if there is no cap."""
    if (left := left_under_cap(tenant)) is None:
        return None
    in_flight = Draft.objects.for_chat(tenant.chat_id).filter(status=Draft.Status.PUBLISHING).exclude(pk=draft.pk)
    return left - in_flight.aggregate(total=Sum("price", default=Decimal(0)))["total"]


def still_to_pay(draft: Draft) -> Decimal:
    """Its reserve, less the uploads that have been made ahead of time."""
    uploaded = (media for part in draft.parts.all() if not part.x_id for media in part.media.all() if media.x_media_id)
    return reserve_for(draft) - sum(map(_upload_price, uploaded))


def _upload_price(media: Media) -> Decimal:
    finalizing = x_price("media_finalize") if media.kind != media.Kind.IMAGE else Decimal(0)
    return finalizing + (x_price("media_metadata") if media.alt_text else 0)


def _month_of(moment: datetime) -> datetime:
    return datetime.combine(moment.astimezone(UTC).date().replace(day=1), time.min, UTC)
