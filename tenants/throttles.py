"""Rate limits shared by every process."""

from datetime import datetime, timedelta

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from tenants import precompiled
from tenants.models import Throttle

_USED_UP = 10**9


@transaction.atomic
def count(key: str, *, seconds: float, events: int = 1) -> int:
    """Record an event, and return how many there have been in the window that the first one opened."""
    now = timezone.now()
    throttle, _ = Throttle.objects.select_for_update().get_or_create(key=key, defaults={"until": now})
    if throttle.until <= now:
        throttle.used, throttle.until = 0, now + timedelta(seconds=seconds)
    throttle.used += events
    throttle.save(force_update=True)
    return throttle.used


def take(key: str, wanted: int, *, limit: int, seconds: float) -> int:
    """Ask for several of the `limit` turns in a window, and return how many were given."""
    return max(0, wanted - max(0, count(key, seconds=seconds, events=wanted) - limit))


def use_up(key: str, *, until: datetime) -> None:
    """Let nobody `take` a turn before then."""
    Throttle.objects.update_or_create(key=key, defaults={"used": _USED_UP, "until": until})


def counted(key: str) -> int:
    throttle = Throttle.objects.filter(key=key, until__gt=timezone.now()).first()
    return throttle.used if throttle else 0


def take_turn(key: str, *, per_second: float, ahead: int = 0) -> float:
    """Book the next turn at an even pace, and return the seconds until it. A caller may go `ahead` turns early."""
    interval = timedelta(seconds=1 / per_second)
    # No lock is held between statements, so a slow process never keeps the others waiting.
    while True:
        found = _booked_until(key)
        if not found:
            Throttle.objects.bulk_create([Throttle(key=key, until=timezone.now())], ignore_conflicts=True)
            continue
        turn = max(found[0], timezone.now())
        if _rebook(key, was=found[0], until=turn + interval):
            return max(0.0, (turn - interval * ahead - timezone.now()).total_seconds())


@precompiled.select
def _booked_until(key: str) -> QuerySet[Throttle, datetime]:
    return Throttle.objects.filter(key=key).values_list("until", flat=True)


@precompiled.update
def _rebook(key: str, *, was: datetime, until: datetime) -> precompiled.Change:
    return Throttle.objects.filter(key=key, until=was), {"until": until}
