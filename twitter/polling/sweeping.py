"""Fetching everyone's public feeds before any job starts, so that a user with nothing new needs none.

Whatever this leaves unread, its watchers' own jobs fetch. That is how a failing feed holds up nobody else.
"""

import uuid
from datetime import datetime
from itertools import chain, islice

from django.conf import settings
from django.db import transaction
from django.db.models import Case, F, Min, Q, QuerySet, TextField, When
from django.db.models.fields.json import KT
from django.db.models.functions import Cast
from django.utils import timezone

from tenants.clients.errors import Refused
from tenants.clients.web.deadline import Deadline
from tenants.clients.web.guarded import GuardedClient
from tenants.models.tenant import is_working
from twitter.models import PublicFeed, Source
from twitter.polling import fetching, shared_feeds, turns
from twitter.sources import github

AT_ONCE = 128
# Bounds the memory that cursors take.
MAX_FEEDS = 20_000
_STORED_TOGETHER = 100


class _Everyone:
    """Stands in for a user's context, and has no keys."""

    chat_id = 0

    def __init__(self, seconds: float) -> None:
        self.deadline = Deadline(seconds)

    def web(self, *trusted: str) -> GuardedClient:
        allowed, timeout = settings.ALLOW_PRIVATE_HOSTS, settings.HTTP_TIMEOUT_SECONDS
        return GuardedClient(allowed=allowed, trusted=trusted, timeout=timeout, deadline=self.deadline)


def sweep(*, seconds: float) -> int:
    """Fetch each healthy feed that is watched and due, the longest wait first. Returns how many were tried."""
    caller, now, claim = _Everyone(seconds), timezone.now(), uuid.uuid4()
    source_of = _a_watcher_of_each(now)
    paces = {}
    for feed in PublicFeed.objects.filter(pk__in=source_of).only("host", "checked_at"):
        try:
            paces[feed] = shared_feeds.pace_of(source_of[feed.pk])
        except Refused:
            continue  # that user's job tells them
    if not paces:
        return 0
    seen = {feed.pk: feed.checked_at for feed in turns.with_a_turn(paces, dealers_last_cycle=None)}
    try:
        feeds = shared_feeds.claim_feeds(caller, seen, claim, now)
        batches = fetching.within_limits(caller, shared_feeds.calls_for(feeds, source_of), at_once=AT_ONCE)
        outcomes = chain.from_iterable(batch.items() for batch in batches)
        while some := dict(islice(outcomes, _STORED_TOGETHER)):
            with transaction.atomic():
                shared_feeds.record(some, claim)
    finally:
        PublicFeed.objects.filter(claim=claim).update(claim=None, claimed_until=None)
    return len(feeds)


def with_work(*, swept_at: datetime) -> QuerySet[Source]:
    """Every watched source that a job would fetch, take something from, or tell its user about."""
    is_resting = Q(feed__next_check_at__gt=timezone.now())
    is_well = Q(feed__failures=0, last_error="") & (Q(feed__checked_at__gte=swept_at) | is_resting)
    is_told = Q(feed__trouble__gt="", last_error=F("feed__error"), last_polled_at__gte=F("feed__checked_at"))
    # A comparison with no feed is null, which a plain NOT would leave out.
    has_work = Case(
        When(is_mine=True, kind=github.KIND, then=True),  # what shipped is read with the user's token
        When(_has_taken_all() & (is_well | (is_told & is_resting)), then=False),
        default=True,
    )
    return _watched().filter(has_work)


def mark_read(chat_ids: list[int], *, swept_at: datetime) -> None:
    """For users who get no job: the sweep was a look at each of their sources that it fetched."""
    read = _watched().filter(_has_taken_all(), chat_id__in=chat_ids, feed__checked_at__gte=swept_at, feed__failures=0)
    read.update(last_polled_at=timezone.now())


def _watched() -> QuerySet[Source]:
    return Source.unscoped.filter(is_paused=False).alias(place=Cast(KT("cursor__after"), TextField()))


def _has_taken_all() -> Q:
    return Q(place=Cast("feed__last_number", TextField()))


def _a_watcher_of_each(now: datetime) -> dict[int, Source]:
    """By feed. Only a watcher's row has the address."""
    due = Source.unscoped.filter(
        is_working("chat__"),
        Q(next_poll_at=None) | Q(next_poll_at__lte=now),
        Q(feed__next_check_at=None) | Q(feed__next_check_at__lte=now),
        is_paused=False,
        feed__failures=0,
    )
    firsts = due.values("feed").annotate(first=Min("pk")).order_by(F("feed__checked_at").asc(nulls_first=True))
    ids = list(firsts.values_list("first", flat=True)[:MAX_FEEDS])
    sources = Source.unscoped.filter(pk__in=ids).only("chat", "feed", "kind", "key", "sealed")
    return {source.feed_id or 0: source for source in sources}
