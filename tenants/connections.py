"""The accounts that a user can publish to, and their secrets."""

import json
from collections.abc import Iterable, Mapping
from typing import Any

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from tenants.clients.errors import NeedsUser, Reason
from tenants.errors import InvalidInput
from tenants.keys.encryption import seal, unseal
from tenants.models import Connection, Credential, Tenant
from tenants.models.tenant import HANDLE_SHOWN
from tenants.problems import service_problems

MAX_ACCOUNTS = 20
_ALL_IN_ONE = "CONNECTION_"


class Accounts:
    """A user's connections, read once."""

    def __init__(self, tenant: Tenant) -> None:
        self._by_id = {connection.pk: connection for connection in Connection.objects.for_chat(tenant.chat_id)}
        for connection in self._by_id.values():
            connection.chat = tenant
        self.connected = [connection for connection in self._by_id.values() if connection.is_connected]

    def __getitem__(self, connection_id: int) -> Connection:
        if connection_id not in self._by_id:
            raise Connection.DoesNotExist
        return self._by_id[connection_id]

    @property
    def default(self) -> list[Connection]:
        """What a new draft starts with. Until the user chooses, that is the account that was connected first."""
        return [connection for connection in self.connected if connection.is_default] or self.connected[:1]

    def current(self, connection_id: int) -> Connection:
        """That account, or the one whose keys took the place of its own."""
        return self[self[connection_id].replaced_by_id or connection_id]

    def among(self, connection_ids: Iterable[int]) -> list[Connection]:
        """Those of them that are connected, in the order in which they were."""
        named = {self.current(connection_id) for connection_id in connection_ids}
        return [connection for connection in self.connected if connection in named]

    def require(self, connection_id: int) -> Connection:
        if not (connection := self[connection_id]).is_connected:
            raise InvalidInput(not_connected(connection))
        return connection


def not_connected(connection: Connection) -> str:
    return f"{connection} is not connected. Connect it in /settings."


def record(tenant: Tenant, identity: Mapping[str, str], **details: Any) -> Connection:
    """Add the account that `identity` selects, or bring it up to date. Call this in a transaction."""
    # Locked, so that two accounts at once cannot both be the last that fits. A full lock would also stop a
    # worker from committing any row of this user's, while it holds a draft that the caller is about to need.
    Tenant.objects.select_for_update(no_key=True).get(pk=tenant.chat_id)
    own = Connection.objects.for_chat(tenant.chat_id)
    connection = own.filter(**identity).first() or Connection(**identity)
    if own.filter(disconnected_at=None).exclude(pk=connection.pk).count() >= MAX_ACCOUNTS:
        raise InvalidInput(f"You have {MAX_ACCOUNTS} accounts, which is the limit. Disconnect one first.")
    if not connection.is_connected:
        details |= {"connected_at": timezone.now(), "disconnected_at": None, "replaced_by": None}
    for name, value in {"chat": tenant, **details}.items():
        setattr(connection, name, value)
    connection.save()
    _forget_problems(connection)
    _rename_user(tenant.chat_id)
    return connection


def pass_on(old: Connection, new: Connection) -> None:
    """Give the place of an account that has been disconnected to another."""
    own = Connection.objects.for_chat(old.chat_id)
    own.filter(pk=new.pk).update(connected_at=old.connected_at, is_default=new.is_default or old.is_default)
    (own.filter(pk=old.pk) | own.filter(replaced_by=old)).update(replaced_by=new)
    _rename_user(old.chat_id)


def mark_disconnected(connection: Connection) -> None:
    _forget_problems(connection)
    row = Connection.objects.for_chat(connection.chat_id).filter(pk=connection.pk)
    row.update(disconnected_at=timezone.now(), is_default=False, is_reader=False)
    _credentials(connection).delete()
    _rename_user(connection.chat_id)


def save_secrets(connection: Connection, secrets: Mapping[str, str]) -> None:
    name = f"{_ALL_IN_ONE}{connection.pk}"
    sealed = seal(json.dumps(dict(secrets)), chat_id=connection.chat_id, name=name)
    _credentials(connection).exclude(name=name).delete()
    _credentials(connection).update_or_create(connection=connection, name=name, defaults={"sealed": sealed})


def read_secrets(connection: Connection) -> dict[str, str]:
    """As they are now, since another process may have refreshed a session."""
    if not (credentials := list(_credentials(connection))):
        raise NeedsUser(not_connected(connection), Reason.LOGIN)
    return open_secrets(credentials)


def open_secrets(credentials: Iterable[Credential]) -> dict[str, str]:
    """A row holds them all, or the one that it is named for: `migrate` may lack the keys to join those."""
    secrets: dict[str, str] = {}
    for row in credentials:
        text = unseal(row.sealed, chat_id=row.chat_id, name=row.name)
        secrets |= json.loads(text) if row.name.startswith(_ALL_IN_ONE) else {row.name: text}
    return secrets


@transaction.atomic
def update_secrets(connection: Connection, changed: Mapping[str, str]) -> None:
    """Change some and keep the rest. Those of an account that was disconnected meanwhile stay deleted."""
    if _credentials(connection).select_for_update().first():
        save_secrets(connection, {**read_secrets(connection), **changed})


def with_problem(chat_id: int, reason: str) -> Connection | None:
    """The account that a problem is about, if it is about one."""
    return next((each for each in Connection.objects.for_chat(chat_id) if each.problem_reason == reason), None)


def _credentials(connection: Connection) -> QuerySet[Credential]:
    return Credential.objects.for_chat(connection.chat_id).filter(connection=connection)


def _forget_problems(connection: Connection) -> None:
    problems = service_problems(connection.chat_id)
    problems.filter(reason=connection.problem_reason).delete()
    if connection.is_reader:
        problems.filter(reason__startswith="x_").delete()


def _rename_user(chat_id: int) -> None:
    first = Connection.objects.for_chat(chat_id).filter(disconnected_at=None).first()
    Tenant.objects.filter(pk=chat_id).update(handle=first.handle[:HANDLE_SHOWN] if first else "")
