"""The reader of what Bluesky shows only to someone who is logged in: searches, and some custom feeds.

Each user reads with their own login, and nothing that is read is shared. Bluesky asks that its search is not used as
a stream of data, so a user has few of these, and they are read seldom.
"""

import logging
import re
from collections.abc import Iterator
from datetime import timedelta
from urllib.parse import urlencode

from django.utils import timezone
from django.utils.functional import cached_property

from tenants.billing.budget import Allowance
from tenants.clients.bluesky.client import BlueskyClient
from tenants.clients.errors import NeedsUser, Reason, Refused, ServiceError, TryLater
from tenants.connections import Accounts
from tenants.context import Context
from tenants.logins import bluesky_client
from tenants.runtime.leases import Held
from twitter.models import Source
from twitter.polling.fetching import UNREADABLE
from twitter.polling.storing import is_from_before, store_entries, store_troubles, tell_of_gap, unless_restarted
from twitter.sources import bluesky
from twitter.sources.base import Fetched, Found, Json, OwnServers, Profile
from twitter.sources.topics import bluesky_feeds
from twitter.sources.topics.queries import checked, query_in
from twitter.sources.web import Web

logger = logging.getLogger(__name__)

SEARCH, FEED = "bluesky_search", "bluesky_login_feed"
NAMES = {SEARCH: "Bluesky search", FEED: "Bluesky feed, read with your login"}
TOPICS = tuple(NAMES)
IS_BILLED = False

MOST_A_USER = 10
# Just under an hour, so that every fourth cycle reads.
REST = timedelta(minutes=58)
_PREFIX = re.compile(r"(?:bluesky|bsky) search:", re.IGNORECASE)
_PAGE = "bsky.app/search"


def recognises(typed: str) -> bool:
    return query_in(typed, _PREFIX, _PAGE) is not None or bluesky_feeds.recognises(typed)


def ways_to_watch(words: str, own: OwnServers) -> dict[str, str]:
    return {"Search Bluesky": f"bluesky search: {words}"}


def find(context: Context, typed: list[str]) -> dict[str, Found | ServiceError]:
    login, outcomes = _Login(context), dict[str, Found | ServiceError]()
    watched = Source.objects.for_chat(context.chat_id).filter(kind__in=NAMES, is_removed=False)
    addresses = set(watched.values_list("key", flat=True))
    for each in typed:
        try:
            profile = _profile_of(context, each)
            if len(addresses | {profile.address}) > MOST_A_USER:
                raise Refused(f"I read up to {MOST_A_USER} searches and feeds with your login. Remove one first.")
            outcomes[each] = profile, login.fetch(profile.kind, profile.address, {})
            addresses.add(profile.address)
        except ServiceError as error:
            outcomes[each] = error
    return outcomes


def share(profile: Profile, first: Fetched | None) -> None:
    """Nothing that is read with a user's login is shared."""


def latest(
    context: Context, sources: list[Source], allowance: Allowance
) -> Iterator[tuple[Source, Fetched | ServiceError]]:
    login = _Login(context)
    for source in sources:
        outcome = login.read(source, {})
        yield source, Fetched(outcome.entries, {}) if isinstance(outcome, Fetched) else outcome


def poll(context: Context, lease: Held, allowance: Allowance, sources: list[Source]) -> int:
    login, new = _Login(context), 0
    states: dict[Source, tuple[str, str | None]] = {}
    for source in sources:
        context.check_wanted()
        # After a pause there is no place, and one page may not reach back to the moment of resuming.
        outcome = login.read(source, source.cursor or {"seen": []})
        if isinstance(outcome, Fetched):
            with lease.guarding():
                new += _take(source, outcome)
            states[source] = "", ""
        elif outcome.reason == Reason.OUT_OF_TIME:
            break
        elif isinstance(outcome, TryLater):
            unless_restarted(source).update(next_poll_at=outcome.retry_at)
            states[source] = str(outcome), None
        else:
            unless_restarted(source).update(next_poll_at=timezone.now() + REST)
            states[source] = str(outcome), outcome.reason
    with lease.guarding():
        store_troubles(context.chat_id, states)
    return new


def stored_link(link: str, source: Source) -> str:
    return ""


def _profile_of(context: Context, typed: str) -> Profile:
    if bluesky_feeds.recognises(typed):
        return bluesky_feeds.look_up(Web(context), typed)._replace(kind=FEED)
    words = checked(query_in(typed, _PREFIX, _PAGE))
    name, page = f"“{words}” on Bluesky", f"https://{_PAGE}?{urlencode({'q': words})}"
    return Profile(SEARCH, words, name, name, f"Posts on Bluesky about {words}", page, is_person=False)


def _take(source: Source, fetched: Fetched) -> int:
    now, row = timezone.now(), unless_restarted(source).filter(is_paused=False)
    if not row.update(cursor=fetched.cursor, last_polled_at=now, next_poll_at=now + REST):
        return 0
    news = [entry for entry in fetched.entries if not is_from_before(source, entry, has_place=bool(source.cursor))]
    # If some were from before, the reading went back far enough.
    if fetched.has_gap and len(news) == len(fetched.entries):
        tell_of_gap(source)
    return store_entries(source, news)


class _Login:
    """One job's reading. Once the login is refused or told to wait, it is not tried again."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self._stopped_by: ServiceError | None = None

    def read(self, source: Source, cursor: Json) -> Fetched | ServiceError:
        try:
            return self.fetch(source.kind, source.address, cursor)
        except ServiceError as error:
            return error
        except Exception:
            logger.exception("chat=%s source=%s could not be read", source.chat_id, source.pk)
            return TryLater(UNREADABLE)

    def fetch(self, kind: str, address: str, cursor: Json) -> Fetched:
        def page(**paging: object) -> Json:
            if kind == FEED:
                return self._client.read("app.bsky.feed.getFeed", feed=address, **paging)
            found = self._client.read("app.bsky.feed.searchPosts", q=address, sort="latest", **paging)
            return found | {"feed": [{"post": post} for post in found["posts"]]}

        if self._stopped_by:
            raise self._stopped_by
        try:
            return bluesky_feeds.read_pages(Web(self._context), page, cursor)
        except ServiceError as error:
            # A feed's own server may refuse anyone, which says nothing of the login.
            if kind == SEARCH and (isinstance(error, NeedsUser) or error.reason == Reason.RATE_LIMIT):
                self._stopped_by = error
            raise

    @cached_property
    def _client(self) -> BlueskyClient:
        for account in Accounts(self._context.tenant).connected:
            if account.network == bluesky.KIND:
                return bluesky_client(self._context, account)
        message = "Bluesky shows that only to people who are logged in. Connect your Bluesky account in /settings."
        raise NeedsUser(message, Reason.LOGIN)
