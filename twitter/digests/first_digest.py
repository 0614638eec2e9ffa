"""A digest of every source's latest items, made while the user waits."""

from dataclasses import dataclass

from tenants.billing.budget import Allowance
from tenants.context import Context
from tenants.errors import InvalidInput
from tenants.runtime import leases
from twitter.digests.gathering import make_digest
from twitter.polling.catching_up import Failures, catch_up
from twitter.polling.readers import BILLED
from twitter.ranking.scoring import score_pending
from twitter.sources.x.threads import settle_threads
from twitter.watchlist.watching import sources_of


@dataclass(frozen=True)
class CaughtUp:
    read: int
    announced: int
    failed: Failures


def digest_now(context: Context, allowance: Allowance, *, with_billed: bool) -> CaughtUp:
    sources = list(sources_of(context.chat_id).filter(is_paused=False).exclude(kind__in=[] if with_billed else BILLED))
    try:
        with leases.holding(f"cycle:{context.chat_id}", seconds=context.deadline.remaining) as lease:
            failed = catch_up(context, sources, allowance=allowance)
            settle_threads(context, lease, allowance)
            read = score_pending(context, lease, allowance)
            return CaughtUp(read, make_digest(context, lease, is_asked_for=True), failed)
    except leases.Busy:
        raise InvalidInput("I am checking your sources this very moment. Tap again in a minute.") from None
