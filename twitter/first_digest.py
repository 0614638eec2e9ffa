"""A digest of every source's latest items, made while the user waits."""

from dataclasses import dataclass

from tenants import leases
from tenants.budget import Allowance
from tenants.context import Context
from tenants.errors import InvalidInput
from twitter.catching_up import Failures, catch_up
from twitter.digests import make_digest
from twitter.readers import BILLED
from twitter.scoring import score_pending
from twitter.threads import settle_threads
from twitter.watching import sources_of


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
