"""Named sets of accounts, and the accounts that a new draft starts with."""

from collections.abc import Collection

from django.db import transaction

from publishing.models import AccountSet
from publishing.models.sets import MAX_SET_NAME
from tenants.connections import Accounts
from tenants.errors import InvalidInput
from tenants.models import Connection, Tenant
from tenants.parsing.validation import within

MAX_SETS = 10


def sets_of(chat_id: int, accounts: Accounts) -> dict[AccountSet, list[Connection]]:
    """Each set, with those of its accounts that are connected."""
    return {each: accounts.among(each.accounts) for each in AccountSet.objects.for_chat(chat_id)}


def members_of(tenant: Tenant, set_id: int) -> list[int]:
    """The ids of its connected accounts, of which there must be one."""
    named = AccountSet.objects.for_chat(tenant.chat_id).get(pk=set_id)
    if not (members := Accounts(tenant).among(named.accounts)):
        raise InvalidInput(f"“{named}” has no connected account. Change it in /settings, under Where you post.")
    return [each.pk for each in members]


def add_set(tenant: Tenant, name: str) -> AccountSet:
    """It has no accounts yet."""
    own = AccountSet.objects.for_chat(tenant.chat_id)
    if own.count() >= MAX_SETS:
        raise InvalidInput(f"You have {MAX_SETS} sets, which is the limit. Delete one first.")
    return own.create(name=_free_name(tenant, name))


@transaction.atomic
def save_set(tenant: Tenant, name: str, connection_ids: Collection[int]) -> None:
    _fill(tenant, add_set(tenant, name), connection_ids)


@transaction.atomic
def switch_in_set(tenant: Tenant, set_id: int, *, connection_id: int, is_on: bool) -> None:
    named = AccountSet.objects.for_chat(tenant.chat_id).get(pk=set_id)
    _fill(tenant, named, _switched(Accounts(tenant).among(named.accounts), connection_id, is_on))


def rename_set(tenant: Tenant, set_id: int, name: str) -> None:
    named = AccountSet.objects.for_chat(tenant.chat_id).get(pk=set_id)
    named.name = _free_name(tenant, name, apart_from=set_id)
    named.save(update_fields=["name"])


def delete_set(tenant: Tenant, set_id: int) -> None:
    """Drafts keep their accounts, and so does the default."""
    AccountSet.objects.for_chat(tenant.chat_id).get(pk=set_id).delete()


@transaction.atomic
def set_default(tenant: Tenant, connection_ids: Collection[int], *, set_id: int | None = None) -> None:
    """Have new drafts start with these accounts. If they are a set's, the default follows that set from now on."""
    chosen = _require(tenant, connection_ids)
    own, sets = Connection.objects.for_chat(tenant.chat_id), AccountSet.objects.for_chat(tenant.chat_id)
    own.exclude(pk__in=chosen).update(is_default=False)
    own.filter(pk__in=chosen).update(is_default=True)
    sets.update(is_default=False)
    if set_id:
        sets.filter(pk=set_id).update(is_default=True)


def switch_in_default(tenant: Tenant, *, connection_id: int, is_on: bool) -> None:
    set_default(tenant, _switched(Accounts(tenant).default, connection_id, is_on))


def _fill(tenant: Tenant, named: AccountSet, connection_ids: Collection[int]) -> None:
    named.accounts = _require(tenant, connection_ids)
    named.save(update_fields=["accounts"])
    if named.is_default:
        set_default(tenant, named.accounts, set_id=named.pk)


def _switched(members: list[Connection], connection_id: int, is_on: bool) -> set[int]:
    ids = {each.pk for each in members}
    return ids | {connection_id} if is_on else ids - {connection_id}


def _require(tenant: Tenant, connection_ids: Collection[int]) -> list[int]:
    if not connection_ids:
        raise InvalidInput("That would leave no account. Switch another one on first.")
    accounts = Accounts(tenant)
    return [accounts.require(each).pk for each in sorted(connection_ids)]


def _free_name(tenant: Tenant, typed: str, *, apart_from: int = 0) -> str:
    if not (name := within(" ".join(typed.split()), MAX_SET_NAME)):
        raise InvalidInput("A set needs a name, such as Personal or Company.")
    others = AccountSet.objects.for_chat(tenant.chat_id).exclude(pk=apart_from)
    if any(each.name.casefold() == name.casefold() for each in others):
        raise InvalidInput("Another set has that name. Send a different one.")
    return name
