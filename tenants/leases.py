"""One owner at a time, across processes and hosts, for a limited time."""

import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta

from django.db import transaction
from django.db.models import QuerySet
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
        if not self._row().update(expires_at=timezone.now() + timedelta(seconds=self.seconds)):
            raise Busy("Another process has taken over this work.")

    def release(self) -> None:
        self._row().update(expires_at=timezone.now())

    @contextmanager
    def guarding(self) -> Iterator[None]:
        """A transaction that commits only for the owner, and during which the lease cannot change hands."""
        with transaction.atomic():
            self.renew()
            yield

    def _row(self) -> QuerySet[Lease]:
        return Lease.objects.filter(name=self.name, token=self.token)


def acquire(name: str, *, seconds: float) -> Held:
    now = timezone.now()
    token = uuid.uuid4()
    expires_at = now + timedelta(seconds=seconds)
    if not Lease.objects.filter(name=name, expires_at__lte=now).update(token=token, expires_at=expires_at):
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
