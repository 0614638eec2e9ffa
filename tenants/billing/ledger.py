"""What each user has spent, estimated from the price table in settings."""

import calendar
from collections.abc import Sequence
from datetime import date
from decimal import Decimal

from django.conf import settings
from django.db.models import Count, Q, QuerySet, Sum
from django.utils import timezone

from tenants.clients.llm.prices import Price
from tenants.clients.meter import Usage
from tenants.models import Charge


def x_price(item: str) -> Decimal:
    return settings.PRICES["x"][item]


def record(chat_id: int, usage: Sequence[Usage]) -> None:
    if not usage:
        return
    charges = [
        Charge(
            day=used.day,
            service=used.service,
            item=used.item,
            object_key=used.object_key,
            source_key=str(used.author_id or ""),
            tokens=used.tokens_in + used.tokens_out,
            tokens_out=used.tokens_out,
            dollars=_cost(chat_id, used),
            is_guessed=used.is_guessed,
        )
        for used in usage
    ]
    # The conflicts are objects that X has already billed today.
    Charge.objects.for_chat(chat_id).bulk_create(charges, ignore_conflicts=True)


def today() -> date:
    return timezone.now().date()


def this_month(chat_id: int) -> QuerySet[Charge]:
    return Charge.objects.for_chat(chat_id).filter(day__gte=today().replace(day=1))


def month_by_source(chat_id: int) -> list[tuple[str, Decimal, int]]:
    """For each source, and for none: the dollars spent this month, and the posts read today."""
    day = today()
    charges = Charge.objects.for_chat(chat_id).filter(day__gte=day.replace(day=1)).values_list("source_key")
    return list(charges.annotate(total=Sum("dollars"), posts=Count("id", filter=Q(day=day, item="post_read"))))


def total(charges: QuerySet[Charge]) -> Decimal:
    return charges.aggregate(total=Sum("dollars", default=Decimal(0)))["total"]


def totals_by(charges: QuerySet[Charge], field: str) -> dict[object, Decimal]:
    return dict(charges.values_list(field).annotate(total=Sum("dollars")))


def last_rate(chat_id: int, model: str) -> Decimal:
    """Dollars a token, by this model's last answer."""
    charges = Charge.objects.for_chat(chat_id).filter(service="model", item=model[:100], tokens__gt=0)
    last = charges.order_by("pk").last()
    return last.dollars / last.tokens if last else Decimal(0)


def replace_guesses(chat_id: int, model: str, price: Price) -> None:
    """Count again, at its real price, what a model was guessed to have cost."""
    charges = Charge.objects.for_chat(chat_id)
    guessed = list(charges.filter(is_guessed=True, item=model[:100]))
    for charge in guessed:
        charge.dollars = round(price.of(charge.tokens - charge.tokens_out, charge.tokens_out), 8)
        charge.is_guessed = False
    charges.bulk_update(guessed, ["dollars", "is_guessed"], batch_size=200)


def projection(spent: Decimal, *, since: date) -> Decimal:
    """The month's total if the rest of it costs as much a day as it has so far."""
    day = today()
    days_so_far = (day - max(since, day.replace(day=1))).days + 1
    days_left = calendar.monthrange(day.year, day.month)[1] - day.day
    return spent + spent / max(days_so_far, 1) * days_left


def _cost(chat_id: int, used: Usage) -> Decimal:
    if used.dollars is not None:
        return round(used.dollars, 8)
    if used.service == "x":
        return x_price(used.item)
    if used.service == "gemini":
        return used.pictures * settings.PRICES["picture"] or _gemini_cost(used)
    # A server with no price is free, unless this is a lost answer and its others had a cost.
    rate = last_rate(chat_id, used.item) if used.is_estimate else Decimal(0)
    return round(rate * (used.tokens_in + used.tokens_out), 8)


def _gemini_cost(used: Usage) -> Decimal:
    table = settings.PRICES["gemini"]
    rates = [rate for rate in table.get(used.item, ()) if rate[0] <= used.day]
    _, price_in, price_out = max(rates) if rates else max((r for m in table.values() for r in m), key=lambda r: r[2])
    return (used.tokens_in * price_in + used.tokens_out * price_out) / 1_000_000
