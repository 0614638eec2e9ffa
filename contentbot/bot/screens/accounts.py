"""The accounts that a user publishes to."""

from contentbot.bot.client import username
from contentbot.bot.outbox.messages import Values, screen
from contentbot.bot.screens.variants import Names
from publishing.accounts.connecting import consequences_of_disconnecting
from publishing.accounts.sets import sets_of
from publishing.models import AccountSet
from publishing.networks import is_by_hand, network_named, rules_of
from publishing.schedule.slots import Slot, describe_slots
from tenants.connections import MAX_ACCOUNTS, Accounts
from tenants.models import Connection, Tenant
from tenants.problems import service_problems


@screen("connections")
def connections(user: Tenant) -> Values:
    accounts, troubled = Accounts(user), {problem.activity for problem in service_problems(user.chat_id)}
    return {"default": accounts.default, "troubled": troubled, "is_full": len(accounts.connected) >= MAX_ACCOUNTS}


@screen("connection")
def connection(user: Tenant, *, connection_id: int, menu: str = "main", **_: object) -> Values:
    account = Accounts(user)[connection_id]
    is_leaving = menu == "disconnect" and account.is_connected
    return {
        "account": account,
        "menu": menu,
        "is_by_hand": is_by_hand(account),
        "rules": rules_of(account),
        "slots": describe_slots([Slot(*slot) for slot in account.slots]) if account.slots else "",
        "problems": {each.message for each in service_problems(user.chat_id) if each.activity == account.activity},
        "would": consequences_of_disconnecting(user, connection_id) if is_leaving else None,
    }


@screen("ask_field")
def ask_field(user: Tenant, *, network: str, position: int, **_: object) -> Values:
    asking = network_named(network)
    label, url = asking.first_step or ("", "")
    return {
        "name": asking.name,
        "is_by_hand": asking.publisher is None,
        "introduction": asking.introduction,
        "first_step": (label, url and url.format(bot=username())),
        "field": asking.fields[position],
    }


@screen("connection_added")
def connection_added(user: Tenant, *, connection_id: int) -> Values:
    return {"account": Accounts(user)[connection_id]}


@screen("sets")
def sets(user: Tenant, **_: object) -> Values:
    accounts = Accounts(user)
    return {
        "sets": sets_of(user.chat_id, accounts).items(),
        "names": Names(accounts),
        "toggles": _toggles(accounts, accounts.default),
    }


@screen("set")
def one_set(user: Tenant, *, set_id: int, **_: object) -> Values:
    accounts, named = Accounts(user), AccountSet.objects.for_chat(user.chat_id).get(pk=set_id)
    members = accounts.among(named.accounts)
    return {"set": named, "members": members, "toggles": _toggles(accounts, members)}


def _toggles(accounts: Accounts, chosen: list[Connection]) -> list[list[Values]]:
    return Names(accounts).in_rows({"account": each, "is_on": each in chosen} for each in accounts.connected)
