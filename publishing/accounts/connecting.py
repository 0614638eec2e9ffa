"""Connecting and disconnecting accounts, which may change where a user's drafts would go."""

from collections import defaultdict
from collections.abc import Mapping
from typing import NamedTuple

from django.db import transaction
from django.db.models import F, QuerySet
from django.utils import timezone

from publishing.delivery.batches import ask_together, untouched
from publishing.delivery.states import back_to_draft, drafts_with, open_holds
from publishing.delivery.stoppages import allow_a_try
from publishing.drafts.cards import outdate_cards
from publishing.drafts.selection import locked
from publishing.mentions.inboxes import close_inbox, open_inbox_if_free
from publishing.models import Delivery, Draft, Hold
from publishing.networks import network_named, rules_of
from publishing.networks.base import Account, Field, Network, Publisher
from tenants import connections
from tenants.context import X_APP_KEYS, X_KEYS, Context, open_context
from tenants.errors import InvalidInput
from tenants.keys import credentials
from tenants.models import Connection, Tenant
from tenants.models.connections import MAX_HANDLE, X
from twitter.ranking.verdicts import try_scoring

MAX_VALUE = 2000


class Consequences(NamedTuple):
    """What disconnecting an account does. No post goes to another account in its place."""

    back_to_drafts: int
    asked_about: int  # partly out, perhaps out, or already waiting for an answer
    stops_reading: bool  # X can no longer be watched


def connect(chat_id: int, keys: dict[str, str]) -> None:
    """Save all of these keys or none. X's take the place of the account that reads: `add_account` adds one instead."""
    credentials.require_well_formed(chat_id, keys)
    x_keys = {name: value for name, value in keys.items() if name in X_KEYS}
    if x_keys and (missing := [name for name in X_KEYS if name not in keys]):
        raise InvalidInput(f"X needs all four of its keys together. Missing: {', '.join(missing)}.")
    account = _identify_on_x(chat_id, x_keys) if x_keys else None
    others = {name: value for name, value in keys.items() if name not in X_KEYS}
    save_others = credentials.check_keys(chat_id, others, try_model=try_scoring)
    with transaction.atomic():
        save_others()
        if account:
            _save(chat_id, network_named(X), account, replaces_reader=True)
    allow_a_try(chat_id)


def add_account(chat_id: int, network_key: str, values: Mapping[str, str]) -> Connection:
    """Check the values of a network's `fields` with it, and add that account. One that is there is renewed."""
    network = network_named(network_key)
    given = {field.name: value for field in network.fields if (value := clean_value(field, values.get(field.name, "")))}
    if missing := [field.name for field in network.fields if field.is_required and field.name not in given]:
        raise InvalidInput(f"Missing: {', '.join(missing)}.")
    with open_context(chat_id, seconds=credentials.CHECK_SECONDS) as context:
        account = network.identify(context, given)
    if len(account.handle) > MAX_HANDLE:
        raise InvalidInput(f"That account’s handle has {len(account.handle)} characters; the limit is {MAX_HANDLE}.")
    return _save(chat_id, network, account)


def clean_value(field: Field, typed: str) -> str:
    value = " ".join(typed.split())
    if len(value) > MAX_VALUE or (" " in value and not field.has_spaces) or not value.isprintable():
        raise InvalidInput(f"{field.name} has spaces or unusual characters in it. Copy it again.")
    return value


def add_signed_in_account(tenant: Tenant, token: dict[str, str]) -> Connection:
    """Add an X account that has signed in on the operator's app, as `credentials.keys_for_pin` gives it."""
    account, reader = _identify_on_x(tenant.chat_id, token), tenant.x_reader
    if reader and reader.remote_id != account.remote_id and not tenant.on_operator_app:
        raise InvalidInput("Your first X account uses your own keys, so another needs keys of its own too.")
    return _save(tenant.chat_id, network_named(X), account)


def consequences_of_disconnecting(tenant: Tenant, connection_id: int) -> Consequences:
    connection = connections.Accounts(tenant).require(connection_id)
    returning = _returning(connection).count()
    waiting = Delivery.objects.for_chat(tenant.chat_id).filter(connection=connection, status__in=Draft.UNDER_WAY)
    return Consequences(returning, waiting.count() - returning, connection.is_reader)


@transaction.atomic
def disconnect(tenant: Tenant, connection_id: int) -> Consequences:
    """Delete an account's secrets, and unschedule its posts. What it has published stays up."""
    consequences = consequences_of_disconnecting(tenant, connection_id)
    connection = connections.Accounts(tenant).require(connection_id)
    for number in [delivery.number for delivery in _returning(connection)]:
        with locked(tenant.chat_id, number) as selection:
            for delivery in selection.chosen:
                if delivery.connection_id == connection.pk and delivery.status == Draft.Status.SCHEDULED:
                    back_to_draft(delivery)
    connections.mark_disconnected(connection)
    close_inbox(connection)
    _outdate_cards(tenant.chat_id)
    return consequences


def refresh_limits(publisher: Publisher) -> None:
    """Learn what has changed on the network since connecting, such as who usually sees the account's posts."""
    connection, limits = publisher.connection, publisher.read_limits()
    if limits == connection.limits:
        return
    shown = rules_of(connection).options
    connection.limits = limits
    with transaction.atomic():
        Connection.objects.for_chat(connection.chat_id).filter(pk=connection.pk).update(limits=limits)
        if rules_of(connection).options != shown:
            _outdate_cards(connection.chat_id)


def _identify_on_x(chat_id: int, keys: dict[str, str]) -> Account:
    """The user may not be saved yet, or not be on the operator's app yet."""
    trial = Context(Tenant(chat_id=chat_id, on_operator_app=True), {}, seconds=credentials.CHECK_SECONDS)
    return network_named(X).identify(trial, keys)


@transaction.atomic
def _save(chat_id: int, network: Network, account: Account, *, replaces_reader: bool = False) -> Connection:
    """An X account becomes the one that reads, if there is none."""
    tenant = Tenant.objects.select_for_update(no_key=True).get(pk=chat_id)
    identity = {"network": network.key, "remote_id": account.remote_id}
    if not network.has_global_ids:
        identity["server"] = account.server
    had, reader = _identities(chat_id), tenant.x_reader
    replaced = reader if replaces_reader and reader and reader.remote_id != account.remote_id else None
    if replaced:
        connections.mark_disconnected(replaced)
    is_new = not Connection.objects.for_chat(chat_id).filter(disconnected_at=None, **identity).exists()
    details = {"server": account.server, "handle": account.handle, "limits": account.limits}
    connection = connections.record(tenant, identity, network_title=account.network_name or network.name, **details)
    if replaced:
        connections.pass_on(replaced, connection)
    if network.key == X and reader in (None, replaced, connection):
        credentials.read_x_with(connection, on_operator_app=X_APP_KEYS[0] not in account.secrets)
    if is_new:
        open_inbox_if_free(connection)
    if account.secrets:
        connections.save_secrets(connection, account.secrets)
    if had and _identities(chat_id) != had:
        _outdate_cards(chat_id)
    allow_a_try(chat_id, connection_id=connection.pk)
    return connection


def _identities(chat_id: int) -> set[str]:
    """All that cards take from the user's accounts."""
    connected = Connection.objects.for_chat(chat_id).filter(disconnected_at=None)
    return {f"{each.pk} {each.handle} {sorted(each.limits.items())}" for each in connected}


def _returning(connection: Connection) -> QuerySet[Delivery]:
    return untouched(connection.chat_id).filter(connection=connection)


def _outdate_cards(chat_id: int) -> None:
    """A card names its accounts, so none that was sent before may publish. Consent still names what it did."""
    unfinished = drafts_with(chat_id, *Draft.UNFINISHED)
    # Drafts before their deliveries, as in `locked`.
    list(unfinished.select_for_update(no_key=True).order_by("pk").values("pk"))
    unfinished.update(revision=F("revision") + 1)
    deliveries = Delivery.objects.for_chat(chat_id).filter(status__in=Draft.UNFINISHED)
    deliveries.update(revision=F("revision") + 1, consent_revision=F("consent_revision") + 1)
    outdate_cards(chat_id, draft__in=unfinished)
    # A hold's buttons carry its id and no revision, so each question is asked anew.
    questions, batches = list(open_holds(chat_id)), defaultdict(list)
    open_holds(chat_id).update(resolved_at=timezone.now())
    for question in questions:
        question.pk = None
    for question in Hold.objects.for_chat(chat_id).bulk_create(questions):
        if question.batch:
            batches[question.batch].append(question.pk)
    for hold_ids in batches.values():
        ask_together(chat_id, hold_ids)
