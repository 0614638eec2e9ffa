"""One XRPC call, with strict readers for its parameters."""

import re
from dataclasses import dataclass
from typing import Any
from urllib.parse import parse_qs

from ..wire import Refusal, Request
from .views import Views
from .world import World

_HANDLE = r"(?:[a-zA-Z0-9](?:[a-zA-Z0-9-]{0,61}[a-zA-Z0-9])?\.)+[a-zA-Z](?:[a-zA-Z0-9-]{0,61}[a-zA-Z0-9])?"
_ACTOR = rf"(?:{_HANDLE}|did:[a-z]+:[\w.:%-]+)"
_FORMATS = {
    "text": ".+",
    "handle": _HANDLE,
    "at-identifier": _ACTOR,
    "at-uri": rf"at://{_ACTOR}(/[\w.-]+(/[\w.:~-]+)?)?",
}


def error(message: str, name: str = "InvalidRequest", status: int = 400) -> Refusal:
    return Refusal(status, {"error": name, "message": message})


@dataclass(slots=True)
class Call:
    world: World
    request: Request

    @property
    def views(self) -> Views:
        return Views(self.world.url)

    def required(self, name: str, format: str) -> str:
        return self.required_list(name, format, most=1)[0]

    def required_list(self, name: str, format: str, most: int) -> list[str]:
        values = parse_qs(self.request.target.partition("?")[2]).get(name, [])
        if not values:
            raise error(f'Error: Params must have the property "{name}"')
        if len(values) > most:
            raise error(f"Error: {name} must not have more than {most} elements")
        if not all(re.fullmatch(_FORMATS[format], value) for value in values):
            raise error(f"Error: {name} must be a valid {format}")
        return values

    def field(self, name: str, kind: type) -> Any:
        """Read a required value from the JSON body."""
        body = self.request.json
        if not (isinstance(body, dict) and isinstance(body.get(name), kind)):
            raise error(f'Input must have the property "{name}"')
        return body[name]

    def number(self, name: str, least: int, most: int, default: int) -> int:
        value = self.request.query.get(name, str(default))
        if not (value.isdecimal() and least <= int(value) <= most):
            raise error(f"Error: {name} must be an integer from {least} to {most}")
        return int(value)

    def page_size(self) -> int:
        return min(self.number("limit", 1, 100, default=50), self.world.max_page)
