"""Reading how posts did: after a day, and again after a week where that is free."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from decimal import Decimal

from django.db import transaction
from django.utils import timezone

from publishing.delivery.attempts import post_of
from publishing.drafts.cards import outdate_cards
from publishing.models import Delivery, Draft, Part
from publishing.networks import can_read, publisher_of, rules_of
from publishing.results.own_replies import own_reactions
from publishing.results.published import published_rows
from publishing.schedule.pricing import held_back
from tenants.billing.budget import Allowance, warn_if_near_limit
from tenants.clients.errors import NeedsUser, ServiceError
from tenants.connections import Accounts
from tenants.context import Context
from tenants.models import Connection, Tenant

FIRST_AFTER = timedelta(days=1)
# For each account: in a cycle, and where each is a billed read, in a day.
MAX_MEASURED = 20
_AGAIN_AFTER = timedelta(days=7)
_RETRY_AFTER = timedelta(hours=6)
_GIVE_UP_AFTER = timedelta(days=40)


def set_pays_for_numbers(tenant: Tenant, *, is_on: bool) -> None:
    tenant.change(pays_for_numbers=is_on)


def price_to_come(tenant: Tenant, connection: Connection, row: Delivery) -> Decimal:
    """What reading the numbers of a post that is up will cost, if they have yet to be read."""
    is_ahead = row.status == Draft.Status.PUBLISHED and row.measure_at and not row.measured_at
    is_paid = tenant.pays_for_numbers and connection.is_connected and can_read(connection)
    return rules_of(connection).numbers_price() if is_ahead and is_paid else Decimal(0)


def measure_due(context: Context) -> int:
    """Returns how many posts were read. Every account is tried before the first failure is raised."""
    now, measured, failures = timezone.now(), 0, []
    due = Delivery.objects.for_chat(context.chat_id).filter(measure_at__lte=now)
    for connection in Accounts(context.tenant).connected:
        rows = published_rows(context.chat_id).filter(connection=connection, measure_at__lte=now)
        if not _may_measure(connection):
            continue
        rows = rows.filter(published_at__gt=now - _GIVE_UP_AFTER)
        oldest_first = rows.order_by("measure_at").prefetch_related("parts")
        try:
            measured += measure(context, connection, list(oldest_first[:MAX_MEASURED]))
        except ServiceError as error:
            # Publishing tells of a dead login.
            failures += [] if isinstance(error, NeedsUser) else [error]
        rows.update(measure_at=now + _RETRY_AFTER)
    due.update(measure_at=None)
    if failures:
        raise failures[0]
    return measured


def measure(context: Context, connection: Connection, deliveries: Sequence[Delivery]) -> int:
    """Read the numbers of as many of one account's posts as the budget and the day's limit allow, from the first."""
    firsts = [(delivery, part) for delivery in deliveries for part in delivery.live_parts[:1]]
    if not firsts:
        return 0
    context.check_wanted()
    if not _may_measure(connection):
        return 0
    if price := rules_of(connection).numbers_price():
        context.record_spend()
        dollars = Allowance(context.tenant, held_back=held_back(context.chat_id)).dollars
        own = Delivery.objects.for_chat(context.chat_id).filter(connection=connection)
        read_lately = own.filter(measured_at__gt=timezone.now() - timedelta(days=1)).count()
        if not (firsts := firsts[: max(0, min(int(dollars / price), MAX_MEASURED - read_lately))]):
            return 0
    found = publisher_of(context, connection).numbers([post_of(part) for _, part in firsts])
    for delivery, part in firsts:
        _record(
            delivery,
            _by_others(delivery, part, found.get(part.remote_id, {})),
            next_at=None if price else _second_look(delivery),
        )
    if price:
        context.record_spend()
        warn_if_near_limit(context.tenant)
    return len(firsts)


def _may_measure(connection: Connection) -> bool:
    return can_read(connection) and (connection.chat.pays_for_numbers or not rules_of(connection).numbers_price())


def _by_others(delivery: Delivery, part: Part, metrics: dict[str, int]) -> dict[str, int]:
    own = own_reactions(delivery, part)
    return {name: max(count - own.get(name, 0), 0) for name, count in metrics.items()}


def _second_look(delivery: Delivery) -> datetime | None:
    moment = delivery.published_at and delivery.published_at + _AGAIN_AFTER
    return moment if moment and moment > timezone.now() else None


@transaction.atomic
def _record(delivery: Delivery, metrics: dict[str, int], *, next_at: datetime | None) -> None:
    """A post that is gone keeps the numbers that it had."""
    now, row = timezone.now(), Delivery.objects.for_chat(delivery.chat_id).filter(pk=delivery.pk)
    row.update(metrics=metrics or delivery.metrics, measured_at=now)
    row.filter(published_at__lte=now - FIRST_AFTER).update(measure_at=next_at)
    outdate_cards(delivery.chat_id, draft=delivery.draft_id)
