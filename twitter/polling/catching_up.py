"""Reading each source's latest items, whatever their age, so that a newcomer need not wait for news."""

from collections.abc import Mapping
from decimal import Decimal
from itertools import chain

from django.db import transaction

from tenants.billing.budget import Allowance
from tenants.billing.ledger import x_price
from tenants.clients.errors import ServiceError
from tenants.context import Context
from twitter.models import Source
from twitter.polling.readers import by_reader
from twitter.polling.storing import store_entries, unless_restarted
from twitter.sources.base import LATEST, Fetched

Failures = list[tuple[str, str]]


def catch_up_price(billed_sources: int) -> Decimal:
    return billed_sources * LATEST * x_price("post_read")


def catch_up(
    context: Context,
    sources: list[Source],
    *,
    allowance: Allowance | None = None,
    in_hand: Mapping[Source, Fetched] | None = None,
) -> Failures:
    """Store the items for scoring, and name each source that could not be read, with the reason.

    `in_hand` has first fetches that have just been made.
    """
    allowance = allowance or Allowance(context.tenant)
    fetched = {source: Fetched(first.entries, {}) for source, first in (in_hand or {}).items()}
    to_read = by_reader(source for source in sources if source not in fetched and not source.is_private)
    reads = (reader.latest(context, theirs, allowance) for reader, theirs in to_read.items())
    failures = []
    for source, outcome in chain(fetched.items(), *reads):
        if isinstance(outcome, ServiceError):
            failures.append((str(source), str(outcome)))
            continue
        with transaction.atomic():
            store_entries(source, outcome.entries[-LATEST:])
            if outcome.cursor:
                unless_restarted(source).filter(cursor={}).update(cursor=outcome.cursor)
    return failures
