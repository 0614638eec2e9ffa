"""Where one user's money went this month, and what it led to."""

from dataclasses import dataclass
from decimal import Decimal

from django.db.models import Count, Sum

from publishing.models import Draft
from publishing.schedule.pricing import held_back
from tenants.billing import ledger
from tenants.billing.budget import left_under_cap
from tenants.models import Tenant
from twitter.models import Source
from twitter.polling.readers import BILLED


@dataclass(frozen=True)
class SourceCost:
    source: Source
    dollars: Decimal
    drafts: int


@dataclass(frozen=True)
class Spending:
    total: Decimal
    x_reads: Decimal
    x_writes: Decimal
    gemini: Decimal
    projected: Decimal
    held_back: Decimal
    limit: Decimal
    sources: list[SourceCost]
    other_models: Decimal = Decimal(0)
    guessed: Decimal = Decimal(0)  # of `other_models`
    free_tokens: int = 0


def spending_of(tenant: Tenant) -> Spending:
    charges = ledger.this_month(tenant.chat_id)
    total = ledger.total(charges)
    gemini = ledger.total(charges.filter(service="gemini"))
    x_reads = ledger.total(charges.filter(item__endswith="_read"))
    by_source = ledger.totals_by(charges, "source_key")
    drafts = Draft.objects.for_chat(tenant.chat_id).filter(created_at__date__gte=ledger.today().replace(day=1))
    drafts_by_author = dict(drafts.values_list("source_author").annotate(Count("id")))
    sources = [
        SourceCost(source, by_source[source.key], drafts_by_author.get(source.key, 0))
        for source in Source.objects.for_chat(tenant.chat_id).filter(kind__in=BILLED)
        if source.key in by_source
    ]
    return Spending(
        total=total,
        x_reads=x_reads,
        x_writes=ledger.total(charges.filter(service="x").exclude(item__endswith="_read")),
        gemini=gemini,
        projected=ledger.projection(total, since=tenant.joined_at.date()),
        held_back=held_back(tenant.chat_id),
        limit=tenant.monthly_limit,
        sources=sorted(sources, key=lambda cost: -cost.dollars),
        other_models=ledger.total(charges.filter(service="model")),
        guessed=ledger.total(charges.filter(is_guessed=True)),
        free_tokens=charges.filter(service="model", dollars=0).aggregate(sum=Sum("tokens", default=0))["sum"],
    )


def scheduled_past_cap(tenant: Tenant) -> Decimal:
    """How much more this month's scheduled posts need than the operator's cap leaves."""
    if (left := left_under_cap(tenant)) is None:
        return Decimal(0)
    return max(Decimal(0), held_back(tenant.chat_id) - max(Decimal(0), left))
