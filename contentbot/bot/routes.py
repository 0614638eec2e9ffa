"""Which function handles what.

Buttons live on in old messages, and questions and jobs in the database. So a button's name never changes, the
others' change only with a migration, and a handler can gain only optional arguments, at the end.

Who in a team may use a command or a button is listed in `permissions.py`.
"""

import inspect
import re
from collections.abc import Callable
from functools import cache, partial
from typing import Any, TypeVar

from pydantic import TypeAdapter, ValidationError

Handler = Callable[..., None]
H = TypeVar("H", bound=Handler)

commands: dict[str, Handler] = {}
buttons: dict[str, Handler] = {}
answers: dict[str, Handler] = {}
jobs: dict[str, Handler] = {}

_names: dict[Handler, str] = {}

_BUTTON_DATA = re.compile(r"[a-z_]+(:([a-z_]{1,20}|[0-9]{1,10}))*")


def _register(table: dict[str, Handler], name: str, handler: H) -> H:
    if table.setdefault(name, handler) is not handler:
        raise ValueError(f"Two handlers are named {name}.")
    return handler


def command(name: str) -> Callable[[H], H]:
    """handler(chat, the text after the command)"""
    return partial(_register, commands, name)


def button(action: str) -> Callable[[H], H]:
    """handler(chat, *arguments). The arguments are untrusted: look each id up within the chat."""
    return partial(_register, buttons, action)


def answer(name: str) -> Callable[[H], H]:
    """handler(chat, text, **state), which runs after `chat.expect(handler, **state)`."""
    return partial(_declare, answers, name)


def job(name: str) -> Callable[[H], H]:
    """handler(chat, context, **arguments), which `chat.later` queues. Only jobs use the network."""
    return partial(_declare, jobs, name)


def name_of(handler: Handler) -> str:
    """The name under which this answer or job is stored."""
    return _names[handler]


def _declare(table: dict[str, Handler], name: str, handler: H) -> H:
    _names[handler] = name
    return _register(table, name, handler)


def parse_press(data: str) -> tuple[Handler, tuple[Any, ...]] | None:
    """The handler and its arguments, or None if no handler takes this data."""
    action, *args = data.split(":")
    if not _BUTTON_DATA.fullmatch(data) or action not in buttons:
        return None
    required, types = _parameters(buttons[action])
    if not required <= len(args) <= len(types):
        return None
    try:
        return buttons[action], tuple(kind.validate_python(arg) for kind, arg in zip(types, args, strict=False))
    except ValidationError:
        return None


@cache
def _parameters(handler: Handler) -> tuple[int, list[TypeAdapter[Any]]]:
    """How many arguments a button must carry, and the type of each that it may."""
    _, *parameters = inspect.signature(handler).parameters.values()
    required = sum(parameter.default is parameter.empty for parameter in parameters)
    return required, [TypeAdapter(parameter.annotation) for parameter in parameters]
