"""Sets of accounts and the default, from a card and from /settings."""

from typing import Literal

from contentbot.bot import routes
from contentbot.bot.chat import Chat
from contentbot.bot.handlers.drafts.cards import acts_once, refresh
from publishing.accounts import addressing, sets
from publishing.drafts.selection import find
from publishing.models import AccountSet
from tenants.connections import Accounts


@routes.button("to_set")
@acts_once
def switch_to_set(chat: Chat, draft_id: int, revision: int, set_id: int) -> None:
    addressing.choose_accounts(chat.user, draft_id, revision, connection_ids=sets.members_of(chat.user, set_id))
    refresh(chat, draft_id)


@routes.button("name_set")
def ask_for_name_on_card(chat: Chat, draft_id: int, revision: int) -> None:
    chosen = find(chat.id, draft_id, revision).connections
    chat.expect(take_name_on_card, draft_id=draft_id, connection_ids=[each.pk for each in chosen])
    refresh(chat, draft_id, menu="name_set")


@routes.answer("take_set_name_on_card")
def take_name_on_card(chat: Chat, text: str, *, draft_id: int, connection_ids: list[int]) -> None:
    sets.save_set(chat.user, text, connection_ids)
    refresh(chat, draft_id)


@routes.button("as_default")
def make_default_on_card(chat: Chat, draft_id: int, revision: int) -> None:
    post = find(chat.id, draft_id, revision)
    alike = (each.pk for each, members in sets.sets_of(chat.id, post.accounts).items() if members == post.connections)
    sets.set_default(chat.user, [each.pk for each in post.connections], set_id=next(alike, None))
    refresh(chat, draft_id, menu="accounts")


@routes.button("sets")
def list_sets(chat: Chat) -> None:
    chat.show("sets")


@routes.button("in_default")
def switch_in_default(chat: Chat, connection_id: int, is_on: bool) -> None:
    sets.switch_in_default(chat.user, connection_id=Accounts(chat.user)[connection_id].pk, is_on=is_on)
    chat.show("sets")


@routes.button("new_set")
def ask_for_name(chat: Chat) -> None:
    chat.expect(take_name)
    chat.show("sets", is_naming=True)


@routes.answer("take_set_name")
def take_name(chat: Chat, text: str, *, set_id: int = 0) -> None:
    if set_id:
        sets.rename_set(chat.user, set_id, text)
    else:
        set_id = sets.add_set(chat.user, text).pk
    chat.show("set", set_id=set_id)


@routes.button("account_set")
def act_on_set(chat: Chat, set_id: int, action: Literal["open", "default", "rename", "delete"]) -> None:
    AccountSet.objects.for_chat(chat.id).get(pk=set_id)
    if action == "delete":
        sets.delete_set(chat.user, set_id)
        chat.show("sets")
        return
    if action == "default":
        sets.set_default(chat.user, sets.members_of(chat.user, set_id), set_id=set_id)
    if action == "rename":
        chat.expect(take_name, set_id=set_id)
    chat.show("set", set_id=set_id, is_naming=action == "rename")


@routes.button("in_set")
def switch_in_set(chat: Chat, set_id: int, connection_id: int, is_on: bool) -> None:
    sets.switch_in_set(chat.user, set_id, connection_id=connection_id, is_on=is_on)
    chat.show("set", set_id=set_id)
