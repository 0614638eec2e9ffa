"""What became of a post. Answered from stored rows alone, so asking is free."""

import re
from dataclasses import dataclass
from datetime import timedelta
from decimal import Decimal

from django.db.models import F, Q, QuerySet
from django.utils import timezone

from tenants import budget
from tenants.clients.x.objects import id_time
from tenants.models import Problem, Tenant
from twitter.handles import PostLink
from twitter.models import Tweet, TwitterAccount
from twitter.scoring import is_scoring_stuck
from twitter.sources import SOURCES
from twitter.sources.text import bare_link
from twitter.watching import accounts_of, profile_of

NEAR_MISS_POINTS = 2
NEAR_MISS_WINDOW = timedelta(days=3)


@dataclass(frozen=True)
class Fate:
    """`name` is a stored item's status, or one of the reasons in `_why_not_stored`."""

    name: str
    account: TwitterAccount | None = None
    item: Tweet | None = None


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
    if account.is_paused or not tenant.is_working:
        return Fate("paused", account)
    return Fate("unreadable" if account.last_error else "not_seen", account)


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
    if account.is_paused or not tenant.is_working:
        return "paused"
    if is_scoring_stuck(tenant.chat_id):
        return "awaits_scoring"
    if Problem.objects.for_chat(tenant.chat_id).filter(reason=budget.REACHED).exists():
        return "over_budget"
    if budget.Allowance(tenant, held_back=held_back).is_paced(account.x_user_id):
        return "paced"
    return "unreadable" if account.last_error else "not_yet"
