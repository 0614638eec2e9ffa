"""Connecting a Mastodon account: the user names their server, approves there, and pastes the code that it shows."""

import re

from contentbot.bot import routes
from contentbot.bot.chat import Chat, Question
from contentbot.bot.handlers.accounts import connections
from contentbot.bot.inbox.incoming import Incoming
from publishing.accounts import connecting
from publishing.networks.mastodon.network import Mastodon
from tenants.clients.mastodon import signin
from tenants.context import Context
from tenants.errors import InvalidInput
from tenants.keys.keytext import is_for_another_service, is_model_key, parse_key_block

_ADDRESS = re.compile(r"(https?://|@?[\w.-]+@)?[\w-]+[.:][\w.:-]+(/\S*)?")
# Alone, or with a few words before it.
_CODE = re.compile(r"""\s*(?:[^\W\d]+[\s:]+){0,5}["'`“‘]?([\w-]{24,200})["'`”’.]?\s*""", re.ASCII)


@routes.button("mastodon")
def ask_for_address(chat: Chat) -> None:
    chat.expect(take_address)
    chat.say("ask_mastodon")


@routes.answer("take_mastodon_address")
def take_address(chat: Chat, text: str) -> None:
    if not _ADDRESS.fullmatch(address := text.strip()):
        raise InvalidInput("Send your whole handle, such as @you@mastodon.social, or your server’s address.")
    chat.later(request_code, address=address)


@routes.job("request_mastodon_code")
def request_code(chat: Chat, context: Context, *, address: str) -> None:
    sign_in = signin.start(context.web(), signin.find_server(context.web(), address))
    chat.expect(take_code, sign_in=list(sign_in))
    chat.show("ask_mastodon", url=sign_in.link, host=sign_in.server.partition("://")[2])


@routes.answer("take_mastodon_code")
def take_code(chat: Chat, text: str, *, sign_in: list[str]) -> None:
    """Only what is not a code gets this far."""
    raise InvalidInput("That does not look like the code. Paste it on its own, or send /cancel.")


@routes.job("check_mastodon_code")
def check_code(chat: Chat, context: Context, *, sign_in: list[str], code: str) -> None:
    begun = signin.SignIn(*sign_in)
    values = {"SERVER": begun.server, "ACCESS_TOKEN": signin.finish(context.web(), begun, code)}
    connections.say_added(chat, connecting.add_account(chat.id, Mastodon.key, values))


def holds_secret(incoming: Incoming, question: Question | None) -> bool:
    """Whether this is a code, or a token that was sent in place of an address."""
    is_asked = question is not None and question.name in (routes.name_of(take_address), routes.name_of(take_code))
    return is_asked and not incoming.command and bool(_CODE.fullmatch(incoming.text))


def receive(chat: Chat, text: str) -> bool:
    """Take a secret if it is the code that is awaited. The message itself is already being deleted."""
    question, found = chat.question, _CODE.fullmatch(text)
    if question is None or question.name != routes.name_of(take_code) or not found or parse_key_block(text):
        return False
    if is_model_key(found[1]) or is_for_another_service(found[1], url=signin.SignIn(*question.state["sign_in"]).server):
        return False
    chat.later(check_code, code=found[1], **question.state)
    return True
