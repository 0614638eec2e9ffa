"""Reading every source that is due."""

from django.db.models import Q
from django.utils import timezone

from tenants.billing.budget import Allowance
from tenants.context import Context
from tenants.runtime.leases import Held
from twitter.models import Source
from twitter.polling.readers import by_reader
from twitter.polling.storing import wanted_sources


def poll(context: Context, lease: Held, allowance: Allowance) -> int:
    """Returns the number of new items."""
    due = by_reader(_due(context.chat_id))
    new = 0
    for place, reader in enumerate(due):
        # The user may have muted some, or stopped, while the others were read.
        sources = by_reader(_due(context.chat_id)).get(reader) if place else due[reader]
        # None may use all the time that the others need.
        with context.deadline.narrowed(context.deadline.remaining / (len(due) - place)):
            new += reader.poll(context, lease, allowance, sources) if sources else 0
    return new


def _due(chat_id: int) -> list[Source]:
    due = wanted_sources(chat_id).filter(Q(next_poll_at=None) | Q(next_poll_at__lte=timezone.now()))
    # Django hashes every column of a query that it orders.
    return sorted(
        due, key=lambda source: (source.last_polled_at.timestamp() if source.last_polled_at else 0, source.pk)
    )
