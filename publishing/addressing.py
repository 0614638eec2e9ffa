"""Where a draft is to go, and what is different for one of its accounts. Each change is a new revision."""

import re
from collections.abc import Collection, Sequence

from django.db import transaction
from django.db.models import Q

from publishing.checks import check_storable
from publishing.copies import copies_of, fill, inherited_from, is_touched, read_copies, unbind
from publishing.drafts import changing, revising, undelete
from publishing.models import Draft
from publishing.networks import NETWORKS, network_named, rules_of
from publishing.slots import parse_slots
from publishing.states import locked
from publishing.variants import best_quote, chosen_accounts, for_another_account, override_for, set_override
from publishing.voice import MAX_PROFILE
from tenants.connections import Accounts
from tenants.errors import InvalidInput
from tenants.models import Connection, Tenant
from tenants.validation import within

_SENT_ON = "sent on:"
_STANDING = (*Draft.UNDER_WAY, Draft.Status.PUBLISHED)


def accounts_named(accounts: Accounts, *, network: str = "", handle: str = "") -> list[Connection]:
    """The connected accounts that fit. A handle may leave out its server, if none is just that."""
    on_network = [each for each in accounts.connected if network in ("", each.network)]
    if not on_network:
        on_network = [each for each in accounts.connected if NETWORKS[each.network].stands_in_for == network]
    wanted = handle.removeprefix("@").lower()
    exact = [each for each in on_network if wanted in ("", each.handle.lower())]
    return exact or [each for each in on_network if re.split("[.@]", each.handle.lower())[0] == wanted]


def find_account(tenant: Tenant, name: str) -> Connection:
    """Read NETWORK or NETWORK:HANDLE. A network alone means its default account, or else its first."""
    accounts = Accounts(tenant)
    network, _, handle = name.partition(":")
    found = accounts_named(accounts, network=network_named(network).key, handle=handle.strip())
    known = ", ".join(f"{each.network}:{each.handle}" for each in accounts.connected) or "none"
    if not found:
        raise InvalidInput(f"“{name[:100]}” is not connected. The connected accounts are: {known}.")
    if handle and len(found) > 1:
        raise InvalidInput(f"“{name[:100]}” could be several accounts. Give one in full: {known}.")
    return next((each for each in found if each.is_default), found[0])


def can_choose(draft: Draft) -> bool:
    return not draft.original_id and not is_touched(draft)


def choose_accounts(
    tenant: Tenant, draft_id: int, revision: int, *, connection_ids: Collection[int], as_default: bool = True
) -> None:
    """With `as_default`, the choice is also the next draft's."""
    with revising(tenant.chat_id, draft_id, revision) as draft:
        _choose(tenant, draft, connection_ids, as_default=as_default)


def switch_account(tenant: Tenant, draft_id: int, revision: int, *, connection_id: int, is_on: bool) -> None:
    with revising(tenant.chat_id, draft_id, revision) as draft:
        chosen = {each.pk for each in chosen_accounts(Accounts(tenant), draft) if each.is_connected}
        _choose(tenant, draft, chosen | {connection_id} if is_on else chosen - {connection_id})


def set_text_for(tenant: Tenant, draft_id: int, revision: int, *, connection_id: int, texts: Sequence[str]) -> None:
    """Give one account words of its own, a text for each part. With none, it gets the draft's words and files.

    They are split if they are too long, and otherwise go as they are, handles and all.
    """
    if texts:
        check_storable(texts)
    with changing(tenant.chat_id, draft_id, revision) as draft:
        if not can_choose(draft):
            raise InvalidInput("This is for one account only, so edit the draft itself.")
        connection = _still_to_go(tenant, draft, connection_id)
        unbind(draft)
        set_override(draft, connection, texts=list(texts))
        if not texts:
            set_override(draft, connection, files=[], quote=None)


def set_option(tenant: Tenant, draft_id: int, revision: int, *, connection_id: int, name: str, value: str) -> None:
    """Set one of the things that the account's `Rules.offers`."""
    with changing(tenant.chat_id, draft_id, revision) as draft:
        connection, value = _still_to_go(tenant, draft, connection_id), value.strip()
        if (offer := rules_of(connection).offers().get(name)) is None:
            raise InvalidInput(f"{connection.network_name} has no such option.")
        if offer.choices and value not in offer.choices:
            raise InvalidInput(f"{offer.label} is one of: {', '.join(offer.choices)}.")
        if value and not offer.choices:
            check_storable([value])
            if not re.fullmatch(offer.pattern, value):
                raise InvalidInput(f"{offer.label}: {offer.hint}")
        set_override(draft, connection, options=override_for(draft, connection).get("options", {}) | {name: value})


def accounts_to_send_on_to(tenant: Tenant, draft: Draft) -> list[Connection]:
    """Those that a published post has not gone to and is not to go to, however often it has been sent on."""
    post = draft.original or draft
    rows = [post, *read_copies(post)]
    if draft.reply_url or not any(row.status == Draft.Status.PUBLISHED for row in rows):
        return []
    served = {row.connection_id for row in rows if row.status != Draft.Status.DELETED or is_touched(row)}
    accounts, drafts, first_id = Accounts(tenant), Draft.objects.for_chat(tenant.chat_id), _first_sent(post)
    if post.status not in (Draft.Status.COPIED, *Draft.FINISHED):
        served |= {each.pk for each in chosen_accounts(accounts, post)}
    related = drafts.filter(Q(pk=first_id) | Q(origin_key__startswith=f"{_SENT_ON}{first_id}:")).values("pk")
    standing = drafts.filter(Q(pk__in=related) | Q(original__in=related), status__in=_STANDING)
    served |= set(standing.values_list("connection", flat=True))
    return [each for each in accounts.connected if each.pk not in served]


@transaction.atomic
def send_on(tenant: Tenant, draft_id: int, *, connection_id: int) -> Draft:
    """Make a published post into a draft for another account, which waits for consent. Asked again, it is the same."""
    with locked(tenant.chat_id, draft_id) as published:
        connection = Accounts(tenant).require(connection_id)
        if connection not in accounts_to_send_on_to(tenant, published):
            raise InvalidInput(f"That is not published, or {connection} already has it.")
    post = published.original or published
    if deleted := copies_of(post).filter(connection=connection).first():
        # A second row could be published beside this one, which still has its Undo.
        undelete(tenant.chat_id, deleted.pk, deleted.revision)
        deleted.refresh_from_db()
        return deleted
    drafts, key = Draft.objects.for_chat(tenant.chat_id), f"{_SENT_ON}{_first_sent(post)}:{connection.pk}"
    drafts.filter(origin_key=key, status__in=[Draft.Status.DELETED, Draft.Status.TAKEN_DOWN]).update(origin_key="")
    if earlier := drafts.filter(origin_key=key).first():
        return earlier
    draft = Draft(chat_id=tenant.chat_id, origin_key=key, accounts=[connection.pk], **inherited_from(post))
    if draft.origin in (Draft.Origin.IMPORTED, Draft.Origin.AUTO):
        draft.origin = Draft.Origin.WRITTEN
    draft.quote = Draft.Quote.NONE if post.quote == Draft.Quote.NONE else best_quote(draft, [connection])
    draft.save()
    fill(draft, for_another_account(draft, post, connection))
    return draft


def set_account_slots(tenant: Tenant, connection_id: int, text: str) -> None:
    """With no text, it has the user's slots again."""
    _change(tenant, connection_id, slots=[list(slot) for slot in parse_slots(text)] if text.strip() else [])


def set_account_voice(tenant: Tenant, connection_id: int, text: str) -> None:
    """With no text, it has the user's voice again."""
    _change(tenant, connection_id, voice=within(text, MAX_PROFILE))


def _first_sent(post: Draft) -> int:
    """The id of the post that this one was sent on from, or else its own."""
    return int(post.origin_key.split(":")[1]) if post.origin_key.startswith(_SENT_ON) else post.pk


def _choose(tenant: Tenant, draft: Draft, connection_ids: Collection[int], *, as_default: bool = True) -> None:
    if not can_choose(draft):
        raise InvalidInput("This draft’s account cannot be changed any more.")
    if not connection_ids:
        raise InvalidInput("A draft needs an account. Choose another one first.")
    accounts = Accounts(tenant)
    chosen = [accounts.require(connection_id) for connection_id in sorted(set(connection_ids))]
    unbind(draft)
    draft.accounts = [each.pk for each in chosen]
    if draft.quote != Draft.Quote.NONE:
        draft.quote = best_quote(draft, chosen)
    if as_default:
        own = Connection.objects.for_chat(tenant.chat_id)
        own.exclude(pk__in=draft.accounts).update(is_default=False)
        own.filter(pk__in=draft.accounts).update(is_default=True)


def _still_to_go(tenant: Tenant, draft: Draft, connection_id: int) -> Connection:
    accounts = Accounts(tenant)
    connection = accounts.require(connection_id)
    if connection not in chosen_accounts(accounts, draft):
        raise InvalidInput(f"This draft is not for {connection}.")
    if copies_of(draft).filter(connection=connection).exists():
        raise InvalidInput(f"{connection} already has some of it. Open that account’s own card.")
    return connection


def _change(tenant: Tenant, connection_id: int, **fields: object) -> None:
    Connection.objects.for_chat(tenant.chat_id).filter(pk=Accounts(tenant).require(connection_id).pk).update(**fields)
