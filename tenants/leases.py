"""One owner at a time, across processes and hosts, for a limited time."""

import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime, timedelta

from django.db import transaction
from django.utils import timezone

from tenants import precompiled
from tenants.models import Lease


class Busy(Exception):
    """Somebody else holds the lease."""


@dataclass(frozen=True)
class Held:
    name: str
    token: uuid.UUID
    seconds: float

    def renew(self) -> None:
        if not _hold_until(self.name, self.token, timezone.now() + timedelta(seconds=self.seconds)):
            raise Busy("Another process has taken over this work.")

    def release(self) -> None:
        _hold_until(self.name, self.token, timezone.now())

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
    if not _take_if_expired(name, token, now=now, until=expires_at):
        lease, _ = Lease.objects.get_or_create(name=name, defaults={"token": token, "expires_at": expires_at})
        if lease.token != token:
            raise Busy("This is already running.")
    return Held(name, token, seconds)


@contextmanager
def holding(name: str, *, seconds: float) -> Iterator[Held]:
    lease = acquire(name, seconds=seconds)
    try:
        yield lease
    finally:
        lease.release()


@precompiled.update
def _take_if_expired(name: str, token: uuid.UUID, *, now: datetime, until: datetime) -> precompiled.Change:
    return Lease.objects.filter(name=name, expires_at__lte=now), {"token": token, "expires_at": until}


@precompiled.update
def _hold_until(name: str, token: uuid.UUID, until: datetime) -> precompiled.Change:
    return Lease.objects.filter(name=name, token=token), {"expires_at": until}
