"""Rate limits shared by every process."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta

from django.db import transaction
from django.utils import timezone

from tenants.models import Throttle


def count(key: str, *, seconds: float) -> int:
    """Record one event, and return how many there have been in the window that the first one opened."""
    with _locked(key) as throttle:
        now = timezone.now()
        if throttle.until <= now:
            throttle.used, throttle.until = 0, now + timedelta(seconds=seconds)
        throttle.used += 1
        return throttle.used


def counted(key: str) -> int:
    throttle = Throttle.objects.filter(key=key, until__gt=timezone.now()).first()
    return throttle.used if throttle else 0


def take_turn(key: str, *, per_second: float, ahead: int = 0) -> float:
    """Book the next turn at an even pace, and return the seconds until it. A caller may go `ahead` turns early."""
    interval = timedelta(seconds=1 / per_second)
    with _locked(key) as throttle:
        now = timezone.now()
        turn = max(throttle.until, now)
        throttle.until = turn + interval
        return max(0.0, (turn - interval * ahead - now).total_seconds())


@contextmanager
def _locked(key: str) -> Iterator[Throttle]:
    with transaction.atomic():
        throttle, _ = Throttle.objects.select_for_update().get_or_create(key=key, defaults={"until": timezone.now()})
        yield throttle
        throttle.save(force_update=True)
