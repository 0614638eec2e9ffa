"""Sharing out a host's turns, when more of its feeds are watched than it allows fetches.

The first to fetch in each of the host's spans deals the turns for everyone, so it does not matter who asks first.
"""

from collections import defaultdict
from collections.abc import Mapping
from datetime import datetime, timedelta

from django.db import transaction
from django.db.models import Count, F, Q
from django.db.models.functions import Coalesce
from django.utils import timezone

from tenants.models.tenant import is_working
from tenants.runtime import throttles
from twitter.models import PublicFeed
from twitter.sources.base import Pace

# No turn is kept for a user whose cycles have fallen this far behind the dealer's.
_ABSENT_AFTER = timedelta(minutes=20)


def with_a_turn(paces: Mapping[PublicFeed, Pace], *, dealers_last_cycle: datetime | None) -> list[PublicFeed]:
    """A dealer with no cycle of its own fetches for everyone, so nobody is absent."""
    for feed, pace in paces.items():
        if feed.host != pace.host:
            PublicFeed.objects.filter(pk=feed.pk).update(host=pace.host)
    by_host = {pace.host: pace for pace in paces.values()}
    counts = PublicFeed.objects.filter(host__in=by_host).values_list("host").annotate(Count("pk"))
    crowded = {host for host, feeds in counts if feeds > by_host[host].fetches}
    for host in crowded:
        # The count's lock makes other jobs wait for the deal.
        with transaction.atomic():
            if throttles.count(f"deal:{host[-90:]}", seconds=by_host[host].seconds) == 1:
                _deal(by_host[host], seen_since=dealers_last_cycle and dealers_last_cycle - _ABSENT_AFTER)
    dealt = set(PublicFeed.objects.filter(host__in=crowded, has_turn=True).values_list("pk", flat=True))
    return [feed for feed, pace in paces.items() if pace.host not in crowded or feed.pk in dealt]


def _deal(pace: Pace, *, seen_since: datetime | None) -> None:
    """One turn to each user, longest wait first, and round again. A user's turn goes to their stalest feed."""
    now = timezone.now()
    feeds = PublicFeed.objects.filter(host=pace.host)
    watches = (
        feeds.filter(is_working("watchers__chat__"), watchers__is_paused=False)
        .annotate(seen_at=Coalesce("watchers__chat__last_cycle_at", "watchers__watch_from"))
        .order_by(F("checked_at").asc(nulls_first=True), "pk")
        .values_list("pk", "checked_at", "next_check_at", "watchers__chat", "watchers__next_poll_at", "seen_at")
    )
    wanted: dict[int, list[int]] = defaultdict(list)
    served_at: dict[int, float] = {}
    for feed_id, checked_at, next_check_at, chat_id, next_poll_at, seen_at in watches:
        served_at[chat_id] = checked_at.timestamp() if checked_at else 0
        if seen_at >= (seen_since or seen_at) and max(next_check_at or now, next_poll_at or now) <= now:
            wanted[chat_id].append(feed_id)
    queue = sorted((lap, served_at[user], pk) for user, ids in wanted.items() for lap, pk in enumerate(ids))
    chosen = list(dict.fromkeys(pk for _, _, pk in queue))[: pace.fetches]
    # Locked in the order in which claims lock them.
    list(feeds.select_for_update(no_key=True).order_by("pk").values_list("pk"))
    feeds.update(has_turn=Q(pk__in=chosen) if chosen else False)
