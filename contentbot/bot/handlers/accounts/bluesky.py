"""Connecting Bluesky: a handle, and then an app password. Only what has the shape of one is sent anywhere."""

from contentbot.bot import routes
from contentbot.bot.chat import Chat, Question
from contentbot.bot.handlers.accounts import connections
from contentbot.bot.inbox.incoming import Incoming
from publishing.accounts import connecting
from publishing.networks.bluesky.network import Bluesky, clean_handle
from tenants.clients.errors import ServiceError
from tenants.context import Context
from tenants.errors import InvalidInput
from tenants.keys.keytext import find_app_password, is_app_password

_LONGEST_PASSWORD = 256
_NOT_AN_APP_PASSWORD = (
    "That is not an app password, so I deleted it and sent it nowhere. I never take your main password."
)


@routes.button("bluesky")
def ask_for_handle(chat: Chat) -> None:
    chat.expect(take_handle)
    chat.say("ask_bluesky")


@routes.answer("take_bluesky_handle")
def take_handle(chat: Chat, text: str) -> None:
    _ask_for_password(chat, clean_handle(text))


@routes.answer("take_bluesky_password")
def take_password(chat: Chat, text: str, *, handle: str) -> None:
    """Only what cannot be a password gets this far."""
    raise InvalidInput("That does not look like an app password. Paste it on its own.")


@routes.job("check_bluesky")
def check(chat: Chat, context: Context, *, handle: str, password: str) -> None:
    try:
        connection = connecting.add_account(chat.id, Bluesky.key, {"HANDLE": handle, "APP_PASSWORD": password})
    except (ServiceError, InvalidInput) as error:
        if chat.open_question():
            raise
        _ask_for_password(chat, handle, problem=str(error))
    else:
        connections.say_added(chat, connection)


def holds_secret(incoming: Incoming, question: Question | None) -> bool:
    """Whether this may be the password that was asked for, or the main one in its place."""
    if question is None or question.name != routes.name_of(take_password) or incoming.command:
        return False
    # A main password may have spaces. Once the user has turned to something else, several words are likelier a post.
    is_one_line = len(incoming.text.strip().splitlines()) == 1 and len(incoming.text) <= _LONGEST_PASSWORD
    return len(incoming.text.split()) == 1 or (is_one_line and not question.is_aside and not incoming.file)


def receive(chat: Chat, text: str) -> bool:
    """Take a secret if it is Bluesky's, or was meant to be. The message itself is already being deleted."""
    question = chat.question
    if question and question.name == routes.name_of(take_password):
        if password := find_app_password(text):
            chat.later(check, password=password, **question.state)
        else:
            _ask_for_password(chat, question.state["handle"], problem=_NOT_AN_APP_PASSWORD)
        return True
    if not is_app_password(text):
        return False
    # Whatever was asked for, it does not go to another service.
    if question:
        chat.reopen(question)
    chat.say("key_deleted")
    return True


def _ask_for_password(chat: Chat, handle: str, problem: str = "") -> None:
    chat.expect(take_password, handle=handle)
    chat.show("ask_bluesky", handle=handle, problem=problem)
