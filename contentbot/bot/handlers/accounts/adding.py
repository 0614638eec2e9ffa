"""Connecting any network that has no conversation of its own here: its fields are asked for in turn."""

from contentbot.bot import routes
from contentbot.bot.chat import Chat, Question
from contentbot.bot.handlers.accounts.connections import say_added
from contentbot.bot.inbox.incoming import Incoming
from publishing.accounts import connecting
from publishing.networks import network_named
from publishing.networks.base import Field
from publishing.networks.by_hand.places import XByHand
from tenants.clients.errors import ServiceError
from tenants.context import Context
from tenants.errors import InvalidInput
from tenants.keys.keytext import is_model_key, parse_key_block


@routes.button("add_account")
def start(chat: Chat, network: str) -> None:
    _ask(chat, network_named(network).key, [])


@routes.answer("take_account_field")
def take_field(chat: Chat, text: str, *, network: str, values: list[str]) -> None:
    fields = network_named(network).fields
    values = [*values, connecting.clean_value(fields[len(values)], text)]
    if len(values) < len(fields):
        _ask(chat, network, values)
    else:
        chat.later(add, network=network, values=values)


@routes.button("skip_field")
def skip_field(chat: Chat, position: int) -> None:
    question = chat.interrupted
    field = question and asked_for(question)
    if question and field and not field.is_required and len(question.state["values"]) == position:
        take_field(chat, "", **question.state)
    else:
        chat.carry_on()
        chat.say("gone")


@routes.job("add_account")
def add(chat: Chat, context: Context, *, network: str, values: list[str]) -> None:
    names = [field.name for field in network_named(network).fields]
    try:
        say_added(chat, connecting.add_account(chat.id, network, dict(zip(names, values, strict=True))))
    except (ServiceError, InvalidInput) as error:
        if chat.open_question():
            raise
        # Any of the answers may be the wrong one.
        _ask(chat, network, [], problem=str(error))


def holds_secret(incoming: Incoming, question: Question | None) -> bool:
    if question is None or incoming.command or not ((field := asked_for(question)) and field.is_secret):
        return False
    # Once the user has turned to something else, several words are likelier a post.
    return len(incoming.text.split()) == 1 or not (question.is_aside or incoming.file)


def receive(chat: Chat, text: str) -> bool:
    """Take a secret that was asked for, unless it is another service's. The message is already being deleted."""
    field = chat.question and asked_for(chat.question)
    if not (chat.question and field and field.is_secret) or is_model_key(text.strip()) or parse_key_block(text):
        return False
    take_field(chat, text, **chat.question.state)
    return True


# Buttons, questions and jobs that were stored when X was the only such place.
@routes.button("by_hand")
def start_x_by_hand(chat: Chat) -> None:
    start(chat, XByHand.key)


@routes.answer("take_own_handle")
def take_x_handle(chat: Chat, text: str) -> None:
    take_field(chat, text, network=XByHand.key, values=[])


@routes.job("add_by_hand")
def add_x_by_hand(chat: Chat, context: Context, *, handle: str) -> None:
    add(chat, context, network=XByHand.key, values=[handle])


def _ask(chat: Chat, network: str, values: list[str], *, problem: str = "") -> None:
    chat.expect(take_field, network=network, values=values)
    (chat.show if problem else chat.say)("ask_field", network=network, position=len(values), problem=problem)


def asked_for(question: Question) -> Field | None:
    if question.name != routes.name_of(take_field):
        return None
    return network_named(question.state["network"]).fields[len(question.state["values"])]
