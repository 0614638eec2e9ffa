"""The right to send one delivery, for a short while. A claim that runs out leaves it simply due again."""

import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime, timedelta

from django.conf import settings
from django.db.models import QuerySet
from django.utils import timezone

from publishing.drafts.selection import locked_delivery
from publishing.models import Delivery, Draft
from tenants.clients.errors import Reason, TryLater
from tenants.context import Context
from tenants.models import Connection, Tenant
from tenants.models.tenant import is_working


class ClaimLost(Exception):
    pass


@dataclass(frozen=True)
class Claim:
    chat_id: int
    delivery_id: int
    token: uuid.UUID

    def renew(self) -> datetime:
        term = _term()
        self.update(**term)
        return term["due_at"]

    def update(self, **fields: object) -> None:
        """In a transaction, this also keeps the claim from changing hands until the commit."""
        if not _row(self.chat_id, self.delivery_id).filter(claim=self.token).update(**fields):
            raise ClaimLost

    @contextmanager
    def locked(self) -> Iterator[Delivery]:
        with locked_delivery(self.chat_id, self.delivery_id) as delivery:
            if delivery.claim != self.token:
                raise ClaimLost
            yield delivery


def claim_if_due(chat_id: int, delivery_id: int) -> Claim | None:
    token = uuid.uuid4()
    # A subquery and not a join: PostgreSQL rechecks only the updated row's own conditions after a race.
    working = Tenant.objects.working().filter(pk=chat_id)
    due = _row(chat_id, delivery_id).filter(due_at__lte=timezone.now(), chat__in=working)
    claimed = due.update(status=Draft.Status.PUBLISHING, claim=token, upload_at=None, **_term())
    return Claim(chat_id, delivery_id, token) if claimed else None


def require_working(context: Context, connection: Connection) -> None:
    """Stop unless the user is still there, wants publishing, and has this account."""
    accounts = Connection.objects.for_chat(context.chat_id)
    if not accounts.filter(is_working("chat__"), pk=connection.pk, disconnected_at=None).exists():
        raise TryLater("Publishing was paused, or the account changed.", Reason.OUT_OF_TIME)


def _term() -> dict[str, datetime]:
    now = timezone.now()
    return {"waiting_since": now, "due_at": now + timedelta(seconds=settings.ATTEMPT_SECONDS)}


def _row(chat_id: int, delivery_id: int) -> QuerySet[Delivery]:
    return Delivery.objects.for_chat(chat_id).filter(pk=delivery_id)
