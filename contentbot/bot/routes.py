"""Which function handles what. Buttons live on in old messages, so an action's name and arguments never change."""

import inspect
import re
from collections.abc import Callable
from functools import cache, partial
from types import GenericAlias
from typing import Any, TypeVar

from pydantic import TypeAdapter, ValidationError

Handler = Callable[..., None]
H = TypeVar("H", bound=Handler)

commands: dict[str, Handler] = {}
buttons: dict[str, Handler] = {}
answers: dict[str, Handler] = {}
jobs: dict[str, Handler] = {}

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


def answer(handler: H) -> H:
    """handler(chat, text, **state), after `chat.expect(handler, **state)`"""
    return _register(answers, handler.__name__, handler)


def job(handler: H) -> H:
    """handler(chat, context, **arguments), after `chat.later(handler, **arguments)`. Only jobs use the network."""
    return _register(jobs, handler.__name__, handler)


def parse_press(data: str) -> tuple[Handler, tuple[Any, ...]] | None:
    action, *args = data.split(":")
    if not _BUTTON_DATA.fullmatch(data) or action not in buttons:
        return None
    try:
        return buttons[action], _argument_types(action).validate_python(args)
    except ValidationError:
        return None


@cache
def _argument_types(action: str) -> TypeAdapter[tuple[Any, ...]]:
    _, *parameters = inspect.signature(buttons[action]).parameters.values()
    signature: Any = GenericAlias(tuple, tuple(parameter.annotation for parameter in parameters))
    return TypeAdapter(signature)
