"""Taking keys, whenever they arrive. A key never goes anywhere but to its own service."""

import re
from functools import partial
from typing import Literal

from contentbot.bot import routes
from contentbot.bot.chat import Chat, Question
from contentbot.bot.handlers.accounts import connections
from contentbot.bot.handlers.setup import onboarding
from contentbot.bot.inbox.incoming import Incoming
from publishing.accounts import connecting
from tenants.billing.budget import require_allowance
from tenants.context import GEMINI_KEY, GITHUB_KEY, HEYGEN_KEY, MODEL_FIELDS, MODEL_KEY, X_KEYS, Context
from tenants.errors import InvalidInput
from tenants.keys import credentials
from tenants.keys.keytext import github_token_in, is_model_key, looks_like_key, parse_key_block
from tenants.models import Role
from tenants.models.connections import X

Service = Literal["x", "gemini", "heygen", "github"]
# The setup step that a service settles.
_STEPS = {"x": "account", "gemini": "model"}
NAMES: dict[str, tuple[str, ...]] = {
    "x": X_KEYS,
    "gemini": (GEMINI_KEY,),
    "heygen": (HEYGEN_KEY,),
    "github": (GITHUB_KEY,),
}

_ONE_VALUE = re.compile(r"""\s*["'`“‘]?([\w.+/=-]{10,})["'`”’]?\s*""", re.ASCII)
_GEMINI_VALUE = re.compile(r"AIza|AQ\.")


def holds_secret(incoming: Incoming, question: Question | None) -> bool:
    if incoming.command and re.fullmatch(r"/start [\w-]{22}", incoming.text):
        return False  # An invite code looks much like a key.
    is_awaited = question is not None and question.name == routes.name_of(take_key) and not incoming.command
    return looks_like_key(incoming.written_out) or (is_awaited and bool(_ONE_VALUE.fullmatch(incoming.text)))


def receive(chat: Chat, text: str) -> None:
    """The message itself is already being deleted."""
    if chat.is_in_group:
        chat.say("key_exposed")
        return
    chat.actor.require(Role.OWNER)
    state = chat.question.state if chat.question and chat.question.name == routes.name_of(take_key) else {}
    so_far: dict[str, str] = state.get("so_far", {})
    keys = parse_key_block(text)
    if not keys and (value := _ONE_VALUE.fullmatch(text)):
        awaited = [name for name in NAMES.get(state.get("service", ""), ()) if name not in so_far]
        keys = dict.fromkeys([GEMINI_KEY] if _GEMINI_VALUE.match(value[1]) else awaited[:1], value[1])
    # Google's page also says just "API key".
    is_for_gemini = state.get("service") == "gemini" or _GEMINI_VALUE.match(keys.get(X_KEYS[0], ""))
    if list(keys) == [X_KEYS[0]] and (is_for_gemini or state.get("service") == "heygen"):
        keys = {GEMINI_KEY if is_for_gemini else HEYGEN_KEY: keys[X_KEYS[0]]}
    # Whatever was asked for, a model server's key is not sent to Google, X or HeyGen.
    keys = {name: value for name, value in keys.items() if name in MODEL_FIELDS or not is_model_key(value)}
    # Nor is GitHub's, which is known by its shape.
    if (token := github_token_in(text)) and keys.get(MODEL_KEY) != token:
        keys = {name: value for name, value in keys.items() if value != token} | {GITHUB_KEY: token}
    if not keys:
        if chat.question:
            chat.reopen(chat.question)
        chat.say("key_deleted")
        return

    keys = so_far | keys
    x_keys = {name: value for name, value in keys.items() if name in X_KEYS}
    if 0 < len(x_keys) < len(X_KEYS):
        keys = {name: value for name, value in keys.items() if name not in X_KEYS}
        _ask(chat, "x", so_far=x_keys)
    if keys:
        service = next((service for service, names in NAMES.items() if keys.keys() & set(names)), None)
        chat.question = Question(routes.name_of(take_key), {"service": service, "so_far": {}}) if service else None
        chat.later(check_keys, keys=keys)


@routes.answer("take_key")
def take_key(chat: Chat, text: str, *, service: Service, so_far: dict[str, str]) -> None:
    """Only what is not a key gets this far."""
    raise InvalidInput("That does not look like a key. Paste it on its own.")


@routes.job("check_keys")
def check_keys(chat: Chat, context: Context, *, keys: dict[str, str]) -> None:
    if chat.user.x_reader and X_KEYS[0] in keys:
        # They may be another account's, which must not take the place of the first.
        connections.say_added(chat, connecting.add_account(chat.id, X, keys))
        if not (keys := {name: value for name, value in keys.items() if name not in X_KEYS}):
            return
    connecting.connect(chat.id, keys)
    services = [service for service, names in NAMES.items() if names[0] in keys]
    say_connected(chat, *services, *(["model"] if keys.keys() & set(MODEL_FIELDS) else []))


@routes.button("connect")
def connect(chat: Chat, service: Service) -> None:
    _ask(chat, service, so_far={})


@routes.button("sign_in")
def start_sign_in(chat: Chat) -> None:
    require_allowance(chat.user)
    chat.later(request_pin)


@routes.job("request_pin")
def request_pin(chat: Chat, context: Context) -> None:
    sign_in = credentials.sign_in()
    request = sign_in.begin()
    chat.expect(take_pin, request=request)
    chat.show("ask_pin", url=sign_in.page_url(request))


@routes.answer("take_pin")
def take_pin(chat: Chat, text: str, *, request: list[str]) -> None:
    pin = "".join(text.split())
    if not re.fullmatch(r"[0-9]{4,12}", pin):
        raise InvalidInput("The PIN is the number that X shows after you authorise the app.")
    chat.later(check_pin, request=request, pin=pin)


@routes.job("check_pin")
def check_pin(chat: Chat, context: Context, *, request: list[str], pin: str) -> None:
    token = credentials.keys_for_pin((request[0], request[1]), pin)
    connections.say_added(chat, connecting.add_signed_in_account(chat.user, token))


def _ask(chat: Chat, service: Service, *, so_far: dict[str, str]) -> None:
    chat.expect(take_key, service=service, so_far=so_far)
    wanted = next(name for name in NAMES[service] if name not in so_far)
    chat.say("ask_key", service=service, wanted=wanted, have=len(so_far), can_sign_in=credentials.can_sign_in())


def say_connected(chat: Chat, *services: str) -> None:
    chat.show("connected", services=services)
    onboarding.finish(chat, *(_STEPS.get(service, service) for service in services))


onboarding.prompts["account"] = partial(connect, service="x")
