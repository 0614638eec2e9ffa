"""What became of a post. Answered from stored rows alone, so asking is free."""

import re
from dataclasses import dataclass
from decimal import Decimal

from django.db.models import F, Q, QuerySet
from django.utils import timezone

from tenants.clients.x.objects import id_time
from tenants.models import Tenant
from twitter.handles import PostLink
from twitter.models import Tweet, TwitterAccount
from twitter.sources import SOURCES
from twitter.sources.text import bare_link
from twitter.standing import Halt, Reading
from twitter.waiting import RECENT
from twitter.watching import accounts_of, profile_of

NEAR_MISS_POINTS = 2
NEAR_MISS_WINDOW = RECENT


@dataclass(frozen=True)
class Fate:
    """`name` is a stored item's status, or one of the reasons in `_why_not_stored`."""

    name: str
    account: TwitterAccount | None = None
    item: Tweet | None = None

    @property
    def is_waiting(self) -> bool:
        return self.name in (Tweet.Status.UNLINKED, Tweet.Status.SETTLING, Tweet.Status.PENDING, Tweet.Status.PICKED)


def find_tweet(chat_id: int, post_id: int) -> Tweet | None:
    return Tweet.objects.for_chat(chat_id).filter(Q(first_id=post_id) | Q(x_id=post_id)).first()


def explain(tenant: Tenant, link: PostLink, *, held_back: Decimal) -> Fate:
    if tweet := find_tweet(tenant.chat_id, link.id):
        item = tweet.head or tweet
        return Fate(item.status, item.account, item)
    account = accounts_of(tenant.chat_id).filter(kind=TwitterAccount.Kind.X, handle__iexact=link.handle or "").first()
    if account is None:
        return Fate("not_watched" if link.handle else "no_author")
    return Fate(_why_not_stored(tenant, account, link.id, held_back), account)


def explain_link(tenant: Tenant, link: str) -> Fate:
    """For a link to anything but X."""
    accounts = accounts_of(tenant.chat_id).exclude(kind=TwitterAccount.Kind.X)
    stored_as = {each: SOURCES[each.kind].stored_link(link, profile_of(each)) for each in accounts}
    for form in {link, *filter(None, stored_as.values())}:
        bare = bare_link(form)
        alike = Tweet.objects.for_chat(tenant.chat_id).filter(link__icontains=re.split("[?#]", bare)[0])
        if tweet := next((each for each in alike.order_by("-pk").iterator() if bare_link(each.link) == bare), None):
            item = tweet.head or tweet
            return Fate(item.status, item.account, item)
    account = next((each for each, form in stored_as.items() if form), None)
    if account is None:
        return Fate("no_source")
    return Fate(_why_unread(tenant, account, held_back=Decimal(0)) or "not_seen", account)


def near_misses(chat_id: int) -> QuerySet[Tweet]:
    return (
        Tweet.objects.for_chat(chat_id)
        .filter(status=Tweet.Status.LOW, scored_at__gte=timezone.now() - NEAR_MISS_WINDOW)
        .filter(score__gte=F("account__threshold") - NEAR_MISS_POINTS, account__is_removed=False)
        .select_related("account")
        .order_by("-score", "-posted_at")
    )


def _why_not_stored(tenant: Tenant, account: TwitterAccount, post_id: int, held_back: Decimal) -> str:
    posted_at = id_time(post_id)
    if posted_at < account.watch_from:
        return "before_watching"
    is_in_gap = (account.gap_after_id or 0) < post_id < (account.gap_before_id or 0)
    was_passed = post_id <= (account.since_id or 0)
    was_polled = account.last_polled_at and posted_at < account.last_polled_at and not account.last_error
    if (was_passed or was_polled) and not is_in_gap:
        return "left_out"
    return _why_unread(tenant, account, held_back=held_back) or "not_yet"


def _why_unread(tenant: Tenant, account: TwitterAccount, *, held_back: Decimal) -> Halt | None:
    halt = Reading(tenant, held_back=held_back).halt_of(account)
    # As a fate, "muted" is said of an item that had been read.
    return Halt.PAUSED if halt == Halt.MUTED else halt
