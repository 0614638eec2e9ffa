"""What became of a post. Answered from stored rows alone, so asking is free."""

from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from itertools import takewhile

from django.db.models import F, Q, QuerySet
from django.utils import timezone

from tenants.clients.x.objects import id_time
from tenants.models import Tenant
from twitter.handles import PostLink
from twitter.models import Tweet, TwitterAccount
from twitter.sources import SOURCES
from twitter.sources.text import bare_link
from twitter.sources.web import path_of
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
    suspects: Sequence[TwitterAccount] = ()  # where the link could be from any of several sources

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
        if tweet := _stored_at(tenant.chat_id, form):
            item = tweet.head or tweet
            return Fate(item.status, item.account, item)
    likely = _likeliest(link, [each for each, form in stored_as.items() if form])
    if len(likely) != 1:
        return Fate("which_source" if likely else "no_source", suspects=likely)
    return Fate(_why_unread(tenant, likely[0], held_back=Decimal(0)) or "not_seen", likely[0])


def near_misses(chat_id: int) -> QuerySet[Tweet]:
    return (
        Tweet.objects.for_chat(chat_id)
        .filter(status=Tweet.Status.LOW, scored_at__gte=timezone.now() - NEAR_MISS_WINDOW)
        .filter(score__gte=F("account__threshold") - NEAR_MISS_POINTS, account__is_removed=False)
        .select_related("account")
        .order_by("-score", "-posted_at", "-pk")
    )


def _stored_at(chat_id: int, link: str) -> Tweet | None:
    """A fragment may be a place on the item's page, as `#comments` is, or all that tells a feed's items apart."""
    bare = bare_link(link)
    page, _, fragment = bare.partition("#")
    alike = Tweet.objects.for_chat(chat_id).filter(link__icontains=page.partition("?")[0]).order_by("pk")
    by_link = {bare_link(stored): pk for pk, stored in alike.values_list("pk", "link").iterator()}
    on_page = [pk for stored, pk in by_link.items() if stored.partition("#")[0] == page]
    only = on_page[0] if len(on_page) == 1 and not fragment else 0
    return alike.filter(pk=by_link.get(bare) or by_link.get(page) or only).first()


def _likeliest(link: str, accounts: list[TwitterAccount]) -> list[TwitterAccount]:
    """Of the sources on the link's site, those whose own addresses share the most folders with it."""
    shared = {each: max(_shared_folders(link, own) for own in (each.page_url, each.address)) for each in accounts}
    most = max(shared.values(), default=0)
    return sorted((each for each in accounts if shared[each] == most), key=lambda each: not each.last_error)


def _shared_folders(link: str, other: str) -> int:
    pairs = zip(path_of(link)[1], path_of(other)[1], strict=False)
    return len(list(takewhile(lambda pair: pair[0] == pair[1], pairs)))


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
