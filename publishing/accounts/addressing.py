"""Where a draft is to go, and what is different for one of its accounts. Each change is a new revision."""

import re
from collections.abc import Collection, Sequence

from publishing.accounts.choosing import choose
from publishing.accounts.variants import best_quote
from publishing.delivery.states import is_touched
from publishing.drafts.checks import check_storable
from publishing.drafts.edit import changing
from publishing.drafts.selection import Selection
from publishing.models import Delivery, Draft
from publishing.networks import NETWORKS, network_named, place_of, rules_of
from publishing.schedule.slots import parse_slots
from publishing.writer.voice import MAX_PROFILE
from tenants.connections import Accounts
from tenants.errors import InvalidInput
from tenants.models import Connection, Tenant
from tenants.parsing.validation import within


def accounts_named(accounts: Accounts, *, network: str = "", handle: str = "") -> list[Connection]:
    """The connected accounts that fit. A handle may leave out its server, if none is just that."""
    on_network = [each for each in accounts.connected if network in ("", each.network)]
    if not on_network:
        on_network = [each for each in accounts.connected if place_of(each) == network]
    wanted = handle.removeprefix("@").lower()
    exact = [each for each in on_network if wanted in ("", each.handle.lower())]
    return exact or [each for each in on_network if re.split("[.@]", each.handle.lower())[0] == wanted]


def account_name(connection: Connection) -> str:
    """What `find_account` reads. Places that the user has named share a network, so each goes by its own name."""
    place, network = place_of(connection), NETWORKS[connection.network]
    is_named = connection.network_title not in ("", network.name) and place not in ("", *NETWORKS)
    return f"{place if is_named else network.key}:{connection.handle}"


def find_account(tenant: Tenant, name: str) -> Connection:
    """Read NETWORK or NETWORK:HANDLE. A network alone means its default account, or else its first."""
    accounts = Accounts(tenant)
    network, _, handle = name.partition(":")
    if (network := network.strip().lower()) not in map(place_of, accounts.connected):
        network = network_named(network).key
    found = accounts_named(accounts, network=network, handle=handle.strip())
    known = ", ".join(map(account_name, accounts.connected)) or "none"
    if not found:
        raise InvalidInput(f"“{name[:100]}” is not connected. The connected accounts are: {known}.")
    if handle and len(found) > 1:
        raise InvalidInput(f"“{name[:100]}” could be several accounts. Give one in full: {known}.")
    return next((each for each in found if each.is_default), found[0])


def choose_accounts(tenant: Tenant, draft_id: int, revision: int, *, connection_ids: Collection[int]) -> None:
    with changing(tenant.chat_id, draft_id, revision) as selection:
        _choose(selection, connection_ids)


def switch_account(tenant: Tenant, draft_id: int, revision: int, *, connection_id: int, is_on: bool) -> None:
    with changing(tenant.chat_id, draft_id, revision) as selection:
        chosen = {connection.pk for connection in selection.connections}
        _choose(selection, chosen | {connection_id} if is_on else chosen - {connection_id})


def set_text_for(tenant: Tenant, draft_id: int, revision: int, *, connection_id: int, texts: Sequence[str]) -> None:
    """Give one account words of its own, a text for each part. With none, it gets the draft's words and files.

    They are split if they are too long, and otherwise go as they are, handles and all.
    """
    if texts:
        check_storable(texts)
    with changing(tenant.chat_id, draft_id, revision) as selection:
        if selection.edited:
            raise InvalidInput("This is for one account only, so edit the draft itself.")
        delivery = _still_to_go(selection, connection_id)
        delivery.own_texts, delivery.dropped_handles = list(texts), []
        if not texts:
            delivery.own_files, delivery.own_quote = [], ""


def set_option(tenant: Tenant, draft_id: int, revision: int, *, connection_id: int, name: str, value: str) -> None:
    """Set one of the things that the account's `Rules.offers`."""
    with changing(tenant.chat_id, draft_id, revision) as selection:
        delivery, value = _still_to_go(selection, connection_id), value.strip()
        connection = selection.account_of(delivery)
        if (offer := rules_of(connection).offers().get(name)) is None:
            raise InvalidInput(f"{connection.network_name} has no such option.")
        if offer.choices and value not in offer.choices:
            raise InvalidInput(f"{offer.label} is one of: {', '.join(offer.choices)}.")
        if value and not offer.choices:
            check_storable([value])
            if not re.fullmatch(offer.pattern, value):
                raise InvalidInput(f"{offer.label}: {offer.hint}")
        delivery.options |= {name: value}


def set_account_slots(tenant: Tenant, connection_id: int, text: str) -> None:
    """With no text, it has the user's slots again."""
    _change(tenant, connection_id, slots=[list(slot) for slot in parse_slots(text)] if text.strip() else [])


def set_account_voice(tenant: Tenant, connection_id: int, text: str) -> None:
    """With no text, it has the user's voice again."""
    _change(tenant, connection_id, voice=within(text, MAX_PROFILE))


def _choose(selection: Selection, connection_ids: Collection[int]) -> None:
    if selection.edited:
        raise InvalidInput("This draft’s account cannot be changed any more.")
    draft, chosen = selection.draft, [selection.accounts.require(each) for each in sorted(set(connection_ids))]
    choose(selection, chosen)
    if not chosen or not selection.unfinished:
        raise InvalidInput("A draft needs an account. Choose another one first.")
    if draft.quote != Draft.Quote.NONE:
        draft.quote = best_quote(draft, chosen)


def _still_to_go(selection: Selection, connection_id: int) -> Delivery:
    connection = selection.accounts.require(connection_id)
    delivery = next((each for each in selection.chosen if selection.account_of(each) == connection), None)
    if delivery is None:
        raise InvalidInput(f"This draft is not for {connection}.")
    if delivery != selection.edited and is_touched(delivery):
        raise InvalidInput(f"{connection} already has some of it. Open that account’s own card.")
    return delivery


def _change(tenant: Tenant, connection_id: int, **fields: object) -> None:
    Connection.objects.for_chat(tenant.chat_id).filter(pk=Accounts(tenant).require(connection_id).pk).update(**fields)
