"""Whose mentions are read. Where they are free that starts with connecting, and elsewhere only when asked for."""

from django.db.models import QuerySet

from publishing.models import Inbox
from publishing.networks import can_read, rules_of
from tenants import problems
from tenants.connections import Accounts
from tenants.errors import InvalidInput
from tenants.models import Connection, Problem, Tenant


def open_inboxes(chat_id: int) -> QuerySet[Inbox]:
    return Inbox.objects.for_chat(chat_id).filter(connection__disconnected_at=None)


def set_wants_mentions(tenant: Tenant, connection_id: int, *, is_on: bool) -> None:
    """Turned on, it reads from now."""
    connection = Accounts(tenant).require(connection_id)
    if not can_read(connection):
        raise InvalidInput(f"I cannot read the mentions of {connection}.")
    if is_on:
        Inbox.objects.for_chat(tenant.chat_id).get_or_create(connection=connection)
    else:
        close_inbox(connection)


def open_inbox_if_free(connection: Connection) -> None:
    if can_read(connection) and not rules_of(connection).mention_price():
        Inbox.objects.for_chat(connection.chat_id).get_or_create(connection=connection)


def close_inbox(connection: Connection) -> None:
    Inbox.objects.for_chat(connection.chat_id).filter(connection=connection).delete()
    problems.end(connection.chat_id, Problem.Kind.MENTIONS, connection.pk)
