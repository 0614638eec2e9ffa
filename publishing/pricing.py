"""What publishing will cost on X."""

from datetime import UTC, datetime, time, timedelta
from decimal import Decimal

from django.db.models import Sum

from publishing.models import Draft
from publishing.text.links import find_links
from tenants.ledger import today, x_price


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
            for media in part.media.all():
                price += x_price("media_finalize") if media.kind != media.Kind.IMAGE else 0
                price += x_price("media_metadata") if media.alt_text else 0
    return price


def reserve_for(draft: Draft) -> Decimal:
    return posting_price(draft) + (x_price("post_read") if draft.source_id else 0)


def takedown_price(draft: Draft) -> Decimal:
    return x_price("delete") * len(draft.live_parts)


def held_back(chat_id: int) -> Decimal:
    """Money that polling may not touch: what this month's scheduled posts will need."""
    next_month = datetime.combine((today().replace(day=1) + timedelta(days=32)).replace(day=1), time.min, UTC)
    waiting = Draft.objects.for_chat(chat_id).filter(status__in=[*Draft.QUEUED, Draft.Status.HELD])
    return waiting.filter(scheduled_at__lt=next_month).aggregate(total=Sum("price", default=Decimal(0)))["total"]
