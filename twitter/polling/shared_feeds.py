"""Fetching each public address once a cycle, for all its watchers.

The coordinator, or else the first job that finds one stale, claims it and fetches it. Others read what that stored.
"""

import logging
import uuid
from dataclasses import replace
from datetime import datetime, timedelta
from functools import partial

from django.conf import settings
from django.db import transaction
from django.db.models import F, Q
from django.db.models.fields.json import KT
from django.utils import timezone

from tenants.clients.errors import Reason, Refused, ServiceError, TryLater
from tenants.clients.web.deadline import Deadline
from tenants.context import Context
from tenants.keys.encryption import CannotDecrypt
from tenants.parsing.decoding import storable
from tenants.parsing.storable import storable_json
from twitter.digests.gathering import last_digest_time
from twitter.models import PublicEntry, PublicFeed, Source
from twitter.models.public import digest_of
from twitter.polling import fetching, turns
from twitter.sources import SITES
from twitter.sources.base import Fetched, Json, Pace, Profile
from twitter.sources.web import Caller, NotAsked, Web

logger = logging.getLogger(__name__)

# Just under a cycle.
FRESH_FOR = timedelta(minutes=14)
# Many sites fail once or twice and mend themselves.
TELL_AFTER_FAILURES = 3
FIRST_BACKOFF = timedelta(minutes=29)
LONGEST_BACKOFF = timedelta(hours=6)
_CLAIM_MARGIN_SECONDS = 30
_LOOK_SECONDS = 0.2
_WITH_HANDLES = PublicFeed.objects.defer("cursor").annotate(handle=KT("cursor__handle"))  # type: ignore[no-redef]
_HEALTHY = {"failures": 0, "error": "", "trouble": ""}


def feed_for(profile: Profile, first: Fetched | None) -> PublicFeed:
    """Find or make the shared row. `first` is a fetch just made with an empty cursor. Call it in a transaction."""
    host = SITES[profile.kind].pace(profile.address).host
    start = {"host": host, **PublicFeed.storing(first.cursor if first else {})}
    feed, _ = PublicFeed.objects.get_or_create(key=digest_of(profile.kind, profile.address), defaults=start)
    if first and feed.failures:
        PublicFeed.objects.filter(pk=feed.pk).update(next_check_at=None, **_HEALTHY)
    return feed


def refresh(context: Context, sources: list[Source]) -> dict[int, PublicFeed]:
    """Fetch whichever of these sources' feeds are stale, and return them all, by id."""
    source_of = {source.feed_id or 0: source for source in sources}
    now = timezone.now()
    feeds = _feeds(list(source_of))
    # A digest holds what was posted up to its time, so another user's fetch from before then will not do.
    too_old = max(filter(None, [now - FRESH_FOR, last_digest_time(context.tenant, now)]))
    paces = {}
    for pk, feed in feeds.items():
        try:
            _address_of(source_of[pk])
            if _is_stale(feed, source_of[pk], now, too_old=too_old):
                paces[feed] = pace_of(source_of[pk])
        except Refused as error:
            # The fault is in this user's row, so it is not stored for the feed's other watchers.
            feed.error, feed.trouble = str(error), error.reason
    last_cycle = context.previous_cycle_at or now
    if paces and (stale := [feed.pk for feed in turns.with_a_turn(paces, dealers_last_cycle=last_cycle)]):
        claim = uuid.uuid4()
        rows = PublicFeed.objects.filter(pk__in=stale)
        try:
            _fetch(context, claim_feeds(context, {pk: feeds[pk].checked_at for pk in stale}, claim, now), source_of)
        finally:
            rows.filter(claim=claim).update(claim=None, claimed_until=None)
        # Another job may be fetching some. One that is known to fail is not worth the wait.
        patience = Deadline(min(settings.HTTP_TIMEOUT_SECONDS, context.deadline.remaining))
        while patience.remaining > _LOOK_SECONDS and rows.filter(claimed_until__gt=now, failures=0).exists():
            patience.sleep(_LOOK_SECONDS)
        feeds |= _feeds(stale)
    return feeds


def pace_of(source: Source) -> Pace:
    """Raises `Refused` if the source's address cannot be used."""
    return SITES[source.kind].pace(_address_of(source))


def _address_of(source: Source) -> str:
    try:
        address = source.address
    except CannotDecrypt as error:
        raise Refused(str(error)) from None
    if not address:
        raise Refused("Its address was lost with an encryption key. Send it to /watch again.")
    return address


def fetch(source: Source, cursor: Json, web: Web) -> Fetched:
    fetched = SITES[source.kind].fetch(web, source.address, cursor)
    return replace(fetched, not_before=max(filter(None, [fetched.not_before, web.refused_until]), default=None))


def is_new_to(source: Source, feed: PublicFeed) -> bool:
    """Whether the feed has been fetched since this watcher last read it."""
    last_read = max(source.last_polled_at or source.watch_from, source.watch_from)
    return feed.checked_at is not None and feed.checked_at > last_read


def forget_unwatched() -> None:
    PublicFeed.objects.filter(watchers=None).delete()


def _feeds(ids: list[int]) -> dict[int, PublicFeed]:
    return _WITH_HANDLES.in_bulk(ids)


def _is_stale(feed: PublicFeed, source: Source, now: datetime, *, too_old: datetime) -> bool:
    """A fetch serves each watcher once, so a cycle that an operator asks for really looks."""
    if feed.next_check_at and feed.next_check_at > now:
        return False
    return not is_new_to(source, feed) or not feed.checked_at or feed.checked_at < too_old


def claim_feeds(caller: Caller, seen: dict[int, datetime | None], claim: uuid.UUID, now: datetime) -> list[PublicFeed]:
    """Claim the feeds that nobody has checked since the time `seen` for each.

    Returns those that were won: the healthy first, and of those the longest wait.
    """
    rows = PublicFeed.objects.filter(pk__in=seen)
    unclaimed = rows.filter(Q(claimed_until=None) | Q(claimed_until__lte=now))
    until = now + timedelta(seconds=caller.deadline.remaining + _CLAIM_MARGIN_SECONDS)
    with transaction.atomic():
        # Locked in one order, or two jobs with feeds in common could each wait for the other.
        locked = unclaimed.select_for_update(no_key=True).order_by("pk").values_list("pk", "checked_at")
        won = [pk for pk, checked_at in locked if checked_at == seen[pk]]
        if not unclaimed.filter(pk__in=won).update(claim=claim, claimed_until=until):
            return []
    return list(rows.filter(claim=claim).order_by("failures", F("checked_at").asc(nulls_first=True)))


def calls_for(feeds: list[PublicFeed], source_of: dict[int, Source]) -> fetching.Calls[PublicFeed, Fetched]:
    return {feed: (pace_of(source_of[feed.pk]), partial(fetch, source_of[feed.pk], feed.place)) for feed in feeds}


def _fetch(context: Context, feeds: list[PublicFeed], source_of: dict[int, Source]) -> None:
    context.check_wanted()
    for outcomes in fetching.within_limits(context, calls_for(feeds, source_of)):
        with transaction.atomic():
            record(outcomes, feeds[0].claim)
        for feed, outcome in outcomes.items():
            if isinstance(outcome, NotAsked) and outcome.retry_at:
                row = Source.objects.for_chat(context.chat_id).filter(pk=source_of[feed.pk].pk)
                row.update(next_poll_at=outcome.retry_at)
        context.check_wanted()


def record(outcomes: dict[PublicFeed, Fetched | ServiceError], claim: uuid.UUID | None) -> None:
    now = timezone.now()
    checked = {"checked_at": now, "claim": None, "claimed_until": None, "has_turn": False}
    unchanged = []
    claimed = PublicFeed.objects.filter(claim=claim)
    for feed, outcome in outcomes.items():
        if isinstance(outcome, ServiceError):
            if not isinstance(outcome, NotAsked) and outcome.reason != Reason.OUT_OF_TIME:
                claimed.filter(pk=feed.pk).update(**checked, **_failure(feed, outcome, now))
        elif outcome.entries or outcome.cursor != feed.place or outcome.not_before or feed.failures:
            row = claimed.filter(pk=feed.pk)
            news = {"next_check_at": outcome.not_before, "last_number": feed.last_number + len(outcome.entries)}
            try:
                with transaction.atomic():
                    if row.update(**checked, **_HEALTHY, **news, **PublicFeed.storing(outcome.cursor)):
                        _store_entries(feed, outcome)
            except Exception:
                logger.exception("feed=%s could not be stored", feed.pk)
                row.update(**checked, **_failure(feed, TryLater(fetching.UNREADABLE), now))
        else:
            unchanged.append(feed.pk)
    claimed.filter(pk__in=unchanged).update(**checked)


def _store_entries(feed: PublicFeed, fetched: Fetched) -> None:
    PublicEntry.objects.bulk_create(
        PublicEntry(
            feed=feed,
            number=feed.last_number + 1 + index,
            content=storable_json(entry.model_dump(mode="json", exclude_defaults=True)),
            follows_a_gap=fetched.has_gap and index == 0,
        )
        for index, entry in enumerate(fetched.entries)
    )


def _failure(feed: PublicFeed, error: ServiceError, now: datetime) -> dict[str, object]:
    failures = feed.failures + 1
    if error.reason in (Reason.GONE, Reason.PROTECTED, Reason.SUSPENDED):
        failures = max(failures, TELL_AFTER_FAILURES)
    beyond = failures - TELL_AFTER_FAILURES
    backoff = min(FIRST_BACKOFF * 2 ** min(beyond, 10), LONGEST_BACKOFF) if beyond >= 0 else timedelta()
    asked = error.retry_at if isinstance(error, TryLater) else None
    return {
        "failures": failures,
        "error": storable(str(error)),
        "trouble": error.reason if beyond >= 0 else "",
        "next_check_at": max(now + backoff, asked or now),
    }
