"""The accounts that a user publishes to."""

from contentbot.bot.outbox.messages import Values, screen
from publishing.accounts.connecting import consequences_of_disconnecting
from publishing.networks import is_by_hand, rules_of
from publishing.schedule.slots import Slot, describe_slots
from tenants.connections import MAX_ACCOUNTS, Accounts
from tenants.models import Tenant
from tenants.outbox import open_problems


@screen("connections")
def connections(user: Tenant) -> Values:
    accounts, troubled = Accounts(user), {problem.activity for problem in open_problems(user.chat_id)}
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
        "problems": {each.message for each in open_problems(user.chat_id) if each.activity == account.activity},
        "would": consequences_of_disconnecting(user, connection_id) if is_leaving else None,
    }


@screen("connection_added")
def connection_added(user: Tenant, *, connection_id: int) -> Values:
    return {"account": Accounts(user)[connection_id]}
