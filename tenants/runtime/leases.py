"""One owner at a time, across processes and hosts, for a limited time.

A lease written before the clock was set back is cut to its own length by the next who asks for it.
"""

import math
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime, timedelta

from django.db import transaction
from django.utils import timezone

from tenants.models import Lease


class Busy(Exception):
    """Somebody else holds the lease."""


@dataclass(frozen=True)
class Held:
    name: str
    token: uuid.UUID
    seconds: float

    def renew(self) -> None:
        until = timezone.now() + timedelta(seconds=self.seconds)
        if not _hold_until(self.name, self.token, until, seconds=math.ceil(self.seconds)):
            raise Busy("Another process has taken over this work.")

    def release(self) -> None:
        _hold_until(self.name, self.token, timezone.now(), seconds=0)

    @contextmanager
    def guarding(self) -> Iterator[None]:
        """A transaction that commits only for the owner, and during which the lease cannot change hands."""
        with transaction.atomic():
            self.renew()
            yield


def acquire(name: str, *, seconds: float) -> Held:
    now = timezone.now()
    token = uuid.uuid4()
    expires_at = now + timedelta(seconds=seconds)
    if not _take_if_expired(name, token, now=now, until=expires_at, seconds=math.ceil(seconds)):
        fields = {"token": token, "expires_at": expires_at, "seconds": math.ceil(seconds)}
        lease, _ = Lease.objects.get_or_create(name=name, defaults=fields)
        if lease.token != token:
            length = seconds if lease.seconds is None else lease.seconds
            as_found = Lease.objects.filter(name=name, token=lease.token, expires_at=lease.expires_at)
            latest = timezone.now() + timedelta(seconds=length)
            # One of no length was released, so it is free. Any other may still have a live owner.
            if not length and as_found.update(**fields):
                return Held(name, token, seconds)
            if lease.expires_at > latest:
                as_found.update(expires_at=latest)
            raise Busy("This is already running.")
    return Held(name, token, seconds)


@contextmanager
def holding(name: str, *, seconds: float) -> Iterator[Held]:
    lease = acquire(name, seconds=seconds)
    try:
        yield lease
    finally:
        lease.release()


def _take_if_expired(name: str, token: uuid.UUID, *, now: datetime, until: datetime, seconds: int) -> int:
    return Lease.objects.filter(name=name, expires_at__lte=now).update(token=token, expires_at=until, seconds=seconds)


def _hold_until(name: str, token: uuid.UUID, until: datetime, seconds: int) -> int:
    return Lease.objects.filter(name=name, token=token).update(expires_at=until, seconds=seconds)
