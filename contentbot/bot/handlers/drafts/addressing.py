"""The buttons that choose a draft's accounts, and what is different for one of them."""

import re
from typing import Literal

from contentbot.bot import routes
from contentbot.bot.chat import Chat
from contentbot.bot.handlers.drafts.cards import acts_once, refresh
from contentbot.bot.handlers.drafts.editing import or_as_a_new_draft
from publishing.accounts import addressing
from publishing.drafts import reposting
from publishing.drafts.selection import Stale, find
from publishing.networks import rules_of
from publishing.networks.base import Option
from publishing.writer import drafting
from tenants.connections import Accounts
from tenants.context import Context

_PART_BREAK = re.compile(r"^ *(?:---|—-?) *$", re.MULTILINE)  # Phones turn two hyphens into a dash.


@routes.button("to")
@acts_once
def switch_account(
    chat: Chat, draft_id: int, revision: int, connection_id: int, is_on: bool, menu: Literal["main", "accounts"]
) -> None:
    addressing.switch_account(chat.user, draft_id, revision, connection_id=connection_id, is_on=is_on)
    refresh(chat, draft_id, menu=menu)


@routes.button("tailor")
def open_account(chat: Chat, draft_id: int, revision: int, connection_id: int) -> None:
    find(chat.id, draft_id, revision)
    refresh(chat, draft_id, menu="tailor", connection_id=connection_id)


@routes.button("own_text")
def ask_for_own_text(chat: Chat, draft_id: int, revision: int, connection_id: int) -> None:
    find(chat.id, draft_id, revision)
    chat.expect(take_own_text, draft_id=draft_id, revision=revision, connection_id=connection_id)
    refresh(chat, draft_id, menu="own_text", connection_id=connection_id)


@routes.answer("take_own_text")
def take_own_text(chat: Chat, text: str, *, draft_id: int, revision: int, connection_id: int) -> None:
    texts = [part.strip() for part in _PART_BREAK.split(text) if part.strip()] or [text]
    with or_as_a_new_draft(chat, text):
        addressing.set_text_for(chat.user, draft_id, revision, connection_id=connection_id, texts=texts)
        refresh(chat, draft_id)


@routes.button("shared_text")
@acts_once
def use_shared_text(chat: Chat, draft_id: int, revision: int, connection_id: int) -> None:
    addressing.set_text_for(chat.user, draft_id, revision, connection_id=connection_id, texts=[])
    refresh(chat, draft_id)


@routes.button("own_rewrite")
@acts_once
def start_rewriting(chat: Chat, draft_id: int, revision: int, connection_id: int) -> None:
    find(chat.id, draft_id, revision)
    chat.later(rewrite_for, draft_id=draft_id, revision=revision, connection_id=connection_id)


@routes.job("rewrite_for")
def rewrite_for(chat: Chat, context: Context, *, draft_id: int, revision: int, connection_id: int) -> None:
    drafting.rewrite_for(context, draft_id, revision, connection_id=connection_id)
    refresh(chat, draft_id)


@routes.button("option")
def ask_for_option(chat: Chat, draft_id: int, revision: int, connection_id: int, option: int) -> None:
    name, _ = _option(chat, draft_id, revision, connection_id, option)
    chat.expect(take_option, draft_id=draft_id, revision=revision, connection_id=connection_id, name=name)
    refresh(chat, draft_id, menu="option", connection_id=connection_id, option=option)


@routes.button("option_pick")
@acts_once
def pick_option(chat: Chat, draft_id: int, revision: int, connection_id: int, option: int, choice: int) -> None:
    """Choices count from 1, and 0 is none."""
    name, offer = _option(chat, draft_id, revision, connection_id, option)
    value = dict(enumerate(offer.choices, start=1)).get(choice, "")
    take_option(chat, value, draft_id=draft_id, revision=revision, connection_id=connection_id, name=name)


@routes.answer("take_option")
def take_option(chat: Chat, text: str, *, draft_id: int, revision: int, connection_id: int, name: str) -> None:
    addressing.set_option(chat.user, draft_id, revision, connection_id=connection_id, name=name, value=text)
    refresh(chat, draft_id)


@routes.button("send_on")
def send_on(chat: Chat, draft_id: int, connection_id: int) -> None:
    number = reposting.send_on(chat.user, draft_id, connection_id=connection_id)
    refresh(chat, draft_id)
    chat.say("draft", draft_id=number)


def _option(chat: Chat, draft_id: int, revision: int, connection_id: int, index: int) -> tuple[str, Option]:
    find(chat.id, draft_id, revision)
    offers = list(rules_of(Accounts(chat.user).require(connection_id)).offers().items())
    if index >= len(offers):
        raise Stale(draft_id)
    return offers[index]
