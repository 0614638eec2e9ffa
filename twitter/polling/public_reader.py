"""The reader of all the free sites. Each address is fetched once for everyone, and each watcher takes what is new."""

import logging
from collections import defaultdict
from collections.abc import Iterator
from functools import partial, reduce
from operator import or_

from django.db import transaction
from django.db.models import Q
from django.utils import timezone

from tenants.billing.budget import Allowance
from tenants.clients.errors import Reason, Refused, ServiceError
from tenants.context import Context
from tenants.parsing.storable import storable_json
from tenants.runtime.leases import Held
from twitter.models import PublicEntry, PublicFeed, Source
from twitter.polling import archives, fetching, shared_feeds
from twitter.polling.storing import is_from_before, store_together, store_troubles, tell_of_gap, unless_restarted
from twitter.sources import SITES, kinds_of
from twitter.sources import TOPICS as TOPICS
from twitter.sources.base import Entry, Fetched, Found, NotOfThisKind, OwnServers, Pace, Profile
from twitter.sources.web import Web, path_of

logger = logging.getLogger(__name__)

NAMES = {kind: site.NAME for kind, site in SITES.items()}
IS_BILLED = False
_TAKEN_TOGETHER = 25

share = shared_feeds.feed_for


def recognises(typed: str) -> bool:
    return bool(kinds_of(typed))


def ways_to_watch(words: str, own: OwnServers) -> dict[str, str]:
    return {label: typed for site in TOPICS.values() for label, typed in site.ways_to_watch(words, own).items()}


def find(context: Context, typed: list[str]) -> dict[str, Found | ServiceError]:
    """Each is really fetched, even if another user watches it: that must not show."""
    hosts = {each: path_of(each)[0].rpartition("@")[2] for each in typed}
    calls = {each: (Pace(host, purpose="look-ups"), partial(_resolve, each)) for each, host in hosts.items()}
    outcomes = {each: outcome for some in fetching.within_limits(context, calls) for each, outcome in some.items()}
    return {each: outcomes[each] for each in typed}


def latest(
    context: Context, sources: list[Source], allowance: Allowance
) -> Iterator[tuple[Source, Fetched | ServiceError]]:
    calls = {}
    for source in sources:
        try:
            calls[source] = (
                shared_feeds.pace_of(source)._replace(purpose="catch-ups"),
                partial(shared_feeds.fetch, source, {}),
            )
        except Refused as error:
            yield source, error
    for some in fetching.within_limits(context, calls):
        for source, outcome in some.items():
            # The site's cursor belongs to the shared feed, which goes at its own pace.
            yield source, Fetched(outcome.entries, {}) if isinstance(outcome, Fetched) else outcome


def poll(context: Context, lease: Held, allowance: Allowance, sources: list[Source]) -> int:
    by_id = shared_feeds.refresh(context, sources)
    feeds = {source: by_id[source.feed_id or 0] for source in sources}
    with lease.guarding():
        with_news = [(source, feed) for source, feed in feeds.items() if _has_news(source, feed)]
        batches = (with_news[at : at + _TAKEN_TOGETHER] for at in range(0, len(with_news), _TAKEN_TOGETHER))
        new = sum(_take_safely(context, dict(batch)) for batch in batches)
        store_troubles(context.chat_id, {source: (feed.error, feed.trouble) for source, feed in feeds.items()})
        # One that another job is still fetching has not been read, and that fetch will serve next time.
        read = [source.pk for source, feed in feeds.items() if shared_feeds.is_new_to(source, feed)]
        Source.objects.for_chat(context.chat_id).filter(pk__in=read).update(last_polled_at=timezone.now())
    return new


def stored_link(link: str, source: Source) -> str:
    return SITES[source.kind].stored_link(link, source.profile)


def _resolve(typed: str, web: Web) -> Found:
    errors: list[ServiceError] = []
    for kind in kinds_of(typed):
        try:
            profile, first = SITES[kind].resolve(web, typed)
            # An address that could never be fetched again is refused now.
            SITES[profile.kind].pace(profile.address)
            return Profile(*storable_json(profile)), first
        except ServiceError as error:
            # It was found, and is not to be read in some other way.
            if error.reason in (Reason.PROTECTED, Reason.SUSPENDED):
                raise
            errors.append(error)
    errors.sort(key=lambda error: isinstance(error, NotOfThisKind))
    raise errors[0] if errors else Refused("That is not a web address. One starts with https:// or http://.")


def _has_news(source: Source, feed: PublicFeed) -> bool:
    return source.cursor.get("after") != feed.last_number or _is_renamed(source, feed)


def _take_safely(context: Context, feeds: dict[Source, PublicFeed]) -> int:
    """Whatever goes wrong becomes one source's trouble, and its entries wait for the next cycle."""
    try:
        with transaction.atomic():
            return _take(context.chat_id, feeds)
    except Exception:
        context.check_wanted()  # an erased user's rows cannot be stored either
        if len(feeds) == 1:
            ((source, feed),) = feeds.items()
            logger.exception("chat=%s source=%s could not be stored", source.chat_id, source.pk)
            feed.error, feed.trouble = fetching.UNREADABLE, Reason.OUTAGE
            return 0
    return sum(_take_safely(context, {source: feed}) for source, feed in feeds.items())


def _take(chat_id: int, feeds: dict[Source, PublicFeed]) -> int:
    for source, feed in feeds.items():
        if _is_renamed(source, feed):
            _rename(source, feed.handle or "")
    unread = [_unread(source, feed) for source, feed in feeds.items() if _move_on(source, feed)]
    by_feed = defaultdict(list)
    for stored in PublicEntry.objects.filter(reduce(or_, unread)).order_by("number") if unread else ():
        by_feed[stored.feed_id].append(stored)
    return store_together(chat_id, {source: _sifted(source, by_feed[feed.pk]) for source, feed in feeds.items()})


def _move_on(source: Source, feed: PublicFeed) -> bool:
    """Store the source's new place, if it may take it. The object keeps the old one."""
    # With no place yet, dates decide what is new, and that can wait until there is a good fetch to decide it on.
    is_ready = "after" in source.cursor or (shared_feeds.is_new_to(source, feed) and not feed.error)
    return is_ready and bool(
        unless_restarted(source).filter(is_paused=False).update(cursor={"after": feed.last_number})
    )


def _unread(source: Source, feed: PublicFeed) -> Q:
    since = Q(number__gt=source.cursor["after"]) if "after" in source.cursor else Q(found_at__gte=source.watch_from)
    return since & Q(feed_id=feed.pk, number__lte=feed.last_number)


def _sifted(source: Source, stored: list[PublicEntry]) -> list[Entry]:
    """Those to store. The user is told of a gap or an archive among them."""
    entries = {each: Entry.model_validate(each.content) for each in stored}
    news = {each: entry for each, entry in entries.items() if _is_news(source, entry)}
    if "after" in source.cursor:
        if any(each.follows_a_gap for each in news):
            tell_of_gap(source)
        archives.tell_of(source, [entry for entry in news.values() if entry.is_archive])
    return [entry for entry in news.values() if not entry.is_archive]


def _is_news(source: Source, entry: Entry) -> bool:
    """A feed that nobody has read for a while first brings what was posted before this user began to watch."""
    is_old = is_from_before(source, entry, has_place="after" in source.cursor)
    return not is_old and entry.last_key not in source.cursor.get("had", ())


def _is_renamed(source: Source, feed: PublicFeed) -> bool:
    return feed.handle not in (None, "", source.handle) and shared_feeds.is_new_to(source, feed) and not feed.error


def _rename(source: Source, handle: str) -> None:
    # One with no display name goes by its handle.
    source.name = handle if source.name == source.handle else source.name
    source.handle = handle
    source.save(update_fields=["handle", "name"])
