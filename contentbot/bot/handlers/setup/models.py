"""Choosing a model. A user's own server takes three answers, and nothing is saved until it has been tried."""

import re
from typing import Literal

from contentbot.bot import routes
from contentbot.bot.chat import Chat, Question
from contentbot.bot.handlers.setup import keys, onboarding
from contentbot.bot.inbox.incoming import Incoming
from publishing.accounts import connecting
from tenants.clients.errors import ServiceError
from tenants.context import MODEL_KEY, MODEL_NAME, MODEL_URL, Context
from tenants.errors import InvalidInput
from tenants.keys.keytext import is_for_another_service, parse_key_block
from tenants.llm import model_choice
from twitter.ranking.verdicts import try_scoring

# A server's key can be any word, however short.
_KEY = re.compile(
    r"""\s*(?:(?:export\s+)?[\w ]{0,30}key\s*[=:]\s*|bearer\s+)?["'`“‘]?([!-~]+?)["'`”’]?\s*""", re.IGNORECASE
)
_ADDRESS = re.compile(r"\s*https?://", re.IGNORECASE)
_NO_KEY = ("no", "none", "skip", "-")


@routes.button("models")
def offer_models(chat: Chat) -> None:
    chat.expect(keys.take_key, service="gemini", so_far={})
    chat.say("models")


@routes.button("model")
def choose(chat: Chat, choice: Literal["gemini", "own", "shared", "none"]) -> None:
    chat.later(switch_model, choice=choice)


@routes.job("switch_model")
def switch_model(chat: Chat, context: Context, *, choice: str) -> None:
    model_choice.choose_model(chat.id, choice, try_out=try_scoring)
    if choice == "none":
        chat.show("no_model")
        onboarding.finish(chat, "model")
    else:
        keys.say_connected(chat, "gemini" if choice == "gemini" else "model")


@routes.button("server")
def ask_for_address(chat: Chat) -> None:
    chat.expect(take_server_address)
    chat.say("ask_server", wanted="address")


@routes.answer("take_server_address")
def take_server_address(chat: Chat, text: str) -> None:
    chat.expect(take_server_model, url=model_choice.clean_address(text))
    chat.say("ask_server", wanted="name")


@routes.answer("take_server_model")
def take_server_model(chat: Chat, text: str, *, url: str) -> None:
    if _ADDRESS.match(text):
        take_server_address(chat, text)
        return
    chat.expect(take_server_key, url=url, name=model_choice.clean_name(text))
    chat.say("ask_server", wanted="key")


@routes.answer("take_server_key")
def take_server_key(chat: Chat, text: str, *, url: str, name: str) -> None:
    """Only what is not a key gets this far."""
    if not _ADDRESS.match(text):
        raise InvalidInput("That does not look like a key. Paste it on its own.")
    take_server_address(chat, text)


@routes.button("server_keyless")
def go_without_key(chat: Chat) -> None:
    if chat.interrupted and chat.interrupted.name == routes.name_of(take_server_key):
        chat.later(check_server, key="", **chat.interrupted.state)
    else:
        chat.toast = "already_done"
        chat.carry_on()


@routes.job("check_server")
def check_server(chat: Chat, context: Context, *, url: str, name: str, key: str) -> None:
    try:
        connecting.connect(chat.id, {MODEL_URL: url, MODEL_NAME: name, MODEL_KEY: key})
    except (ServiceError, InvalidInput) as error:
        if chat.open_question():
            raise
        chat.expect(take_server_key, url=url, name=name)
        chat.show("ask_server", wanted="key", problem=str(error))
    else:
        keys.say_connected(chat, "model")


@routes.button("model_price")
def ask_for_price(chat: Chat) -> None:
    if chat.user.model_choice != model_choice.Choice.OWN:
        offer_models(chat)
        return
    chat.expect(take_server_price, url=chat.user.model_url, name=chat.user.model_name)
    chat.say("ask_model_price")


@routes.answer("take_server_price")
def take_server_price(chat: Chat, text: str, *, url: str, name: str) -> None:
    if (url, name) != (chat.user.model_url, chat.user.model_name):
        chat.say("gone")
        return
    model_choice.set_price(chat.user, text)
    chat.say("model_price_set")


def holds_secret(incoming: Incoming, question: Question | None) -> bool:
    """Whether this is a server's key, or an address with one inside it."""
    if question is None or incoming.command:
        return False
    if question.name in _QUESTIONS and _ADDRESS.match(incoming.text):
        return _has_secret_inside(incoming.text)
    return question.name == routes.name_of(take_server_key) and bool(_KEY.fullmatch(incoming.text))


def receive(chat: Chat, text: str) -> bool:
    """Take a secret if it is meant for the server being set up. The message itself is already being deleted."""
    question = chat.question
    if question is None or question.name not in _QUESTIONS:
        return False
    if _ADDRESS.match(text):
        chat.expect(take_server_address)
        problem = "That address seemed to hold a key or a password, so I deleted it. I ask for the key separately."
        chat.say("ask_server", wanted="address", problem=problem)
        return True
    found = _KEY.fullmatch(text)
    if (
        question.name != routes.name_of(take_server_key)
        or not found
        or parse_key_block(text).keys() - {MODEL_KEY, "X_API_KEY"}
    ):
        return False
    if is_for_another_service(found[1], url=question.state["url"]):
        return False
    chat.later(check_server, key="" if found[1].lower() in _NO_KEY else found[1], **question.state)
    return True


def _has_secret_inside(address: str) -> bool:
    return bool(re.search(r"//[^/]*@|\?.", address))


_QUESTIONS = {routes.name_of(answer) for answer in (take_server_address, take_server_model, take_server_key)}
onboarding.prompts["model"] = offer_models
