"""Rate limits shared by every process.

One written before the clock was set back is cut to its own length when it is next read.
"""

import math
from collections import defaultdict
from collections.abc import Mapping
from datetime import datetime, timedelta

from django.db import transaction
from django.db.models import F
from django.utils import timezone

from tenants.models import Throttle

_USED_UP = 10**9
_LONGEST_SECONDS = 3600


@transaction.atomic
def count(key: str, *, seconds: float, events: int = 1) -> int:
    """Record an event, and return how many there have been in the window that the first one opened."""
    now = timezone.now()
    throttle, _ = Throttle.objects.select_for_update().get_or_create(key=key, defaults={"until": now})
    if _end_of(throttle, usual_seconds=seconds) <= now:
        throttle.used, throttle.until, throttle.seconds = 0, now + timedelta(seconds=seconds), math.ceil(seconds)
    throttle.used += events
    throttle.save(force_update=True)
    return throttle.used


@transaction.atomic
def count_each(wanted: Mapping[str, tuple[int, float]]) -> dict[str, int]:
    """The same for many keys, each with its events and seconds, in a few queries."""
    now, keys = timezone.now(), sorted(wanted)
    # Made and locked in one order, or two callers could each wait for the other.
    rows = Throttle.objects.select_for_update().order_by("key")
    counts: dict[str, int] = {}
    while missing := [key for key in keys if key not in counts]:  # again if the purge has just taken one
        Throttle.objects.bulk_create((Throttle(key=key, until=now) for key in missing), ignore_conflicts=True)
        alike = defaultdict(list)
        for throttle in rows.filter(key__in=missing):
            events, seconds = wanted[throttle.key]
            is_over = _end_of(throttle, usual_seconds=seconds) <= now
            counts[throttle.key] = events + (0 if is_over else throttle.used)
            alike[is_over, events, seconds].append(throttle.key)
        for (is_over, events, seconds), same in alike.items():
            opened = {"used": events, "until": now + timedelta(seconds=seconds), "seconds": math.ceil(seconds)}
            Throttle.objects.filter(key__in=same).update(**opened if is_over else {"used": F("used") + events})
    return counts


def give_back(key: str, events: int) -> None:
    """Uncount some that never happened."""
    Throttle.objects.filter(key=key, used__gte=events).update(used=F("used") - events)


def use_up(key: str, *, until: datetime) -> None:
    """Put the count past any limit until then."""
    seconds = math.ceil((until - timezone.now()).total_seconds())
    Throttle.objects.update_or_create(key=key, defaults={"used": _USED_UP, "until": until, "seconds": seconds})


def counted(key: str) -> int:
    throttle = Throttle.objects.filter(key=key, until__gt=timezone.now()).first()
    return throttle.used if throttle and _end_of(throttle, usual_seconds=_LONGEST_SECONDS) > timezone.now() else 0


def take_turn(key: str, *, per_second: float, turns: int = 1, ahead: int = 0, within: float = math.inf) -> float:
    """Book the next `turns` at an even pace, and return the seconds until the first.

    A caller may go `ahead` turns early. A turn that is more than `within` seconds away is not booked.
    """
    interval = timedelta(seconds=1 / per_second)
    # No lock is held between statements, so a slow process never keeps the others waiting.
    while True:
        first = {"until": timezone.now() + interval * turns, "seconds": math.ceil(turns / per_second)}
        throttle, is_first = Throttle.objects.get_or_create(key=key, defaults=first)
        if is_first:
            return 0.0
        booked_until = _end_of(throttle, usual_seconds=interval.total_seconds())
        now = timezone.now()
        turn = max(booked_until, now)
        wait = max(0.0, (turn - interval * ahead - now).total_seconds())
        until = turn + interval * turns
        seconds = math.ceil((until - now).total_seconds())
        if wait > within or _rebook(key, was=booked_until, until=until, seconds=seconds):
            return wait


def _end_of(throttle: Throttle, *, usual_seconds: float) -> datetime:
    """Cuts it to its length first. `usual_seconds` stands in for a length that was not stored."""
    seconds = math.ceil(usual_seconds) if throttle.seconds is None else throttle.seconds
    latest = timezone.now() + timedelta(seconds=seconds)
    if throttle.until > latest:
        _rebook(throttle.key, was=throttle.until, until=latest, seconds=seconds)
        throttle.until = latest
    return throttle.until


def _rebook(key: str, *, was: datetime, until: datetime, seconds: int) -> int:
    return Throttle.objects.filter(key=key, until=was).update(until=until, seconds=seconds)
