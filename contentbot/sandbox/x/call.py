"""One authenticated API call, with strict readers for its parameters."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from ..wire import Json, Request
from .billing import Account
from .models import Keys, User
from .problems import invalid
from .world import World

ID = re.compile(r"[0-9]{1,19}")
_TIME = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]\d\d:\d\d)")


@dataclass(slots=True)
class Call:
    world: World
    request: Request
    keys: Keys
    path_values: tuple[str, ...]

    @property
    def user(self) -> User:
        return self.keys.user

    @property
    def account(self) -> Account:
        return self.world.accounts[self.keys.user]

    @property
    def path_id(self) -> int:
        return as_id("id", self.path_values[0])

    def required(self, name: str) -> str:
        if not (value := self.request.query.get(name)):
            raise invalid(f"The `{name}` query parameter can not be empty", **{name: ""})
        return value

    def required_list(self, name: str, most: int) -> list[str]:
        values = self.required(name).split(",")
        if len(values) > most:
            raise invalid(f"The number of values in the `{name}` query parameter list is not between 1 and {most}")
        return list(dict.fromkeys(values))

    def number(self, name: str, least: int, most: int, default: int) -> int:
        value = self.request.query.get(name, str(default))
        if not (ID.fullmatch(value) and least <= int(value) <= most):
            message = f"The `{name}` query parameter value [{value}] is not between {least} and {most}"
            raise invalid(message, **{name: value})
        return int(value)

    def id(self, name: str) -> int | None:
        return as_id(name, self.request.query[name]) if name in self.request.query else None

    def time(self, name: str) -> int | None:
        """Whole seconds, which is all that X looks at."""
        if (value := self.request.query.get(name)) is None:
            return None
        try:
            if _TIME.fullmatch(value):
                return int(datetime.fromisoformat(value).timestamp())
        except ValueError:
            pass
        raise invalid(
            f"The `{name}` query parameter value [{value}] is not a valid RFC3339 date-time.", **{name: value}
        )

    def choices(self, name: str, allowed: frozenset[str]) -> set[str]:
        if (value := self.request.query.get(name)) is None:
            return set()
        chosen = set(value.split(","))
        if unknown := chosen - allowed:
            message = f"The `{name}` query parameter value [{min(unknown)}] is not one of [{','.join(sorted(allowed))}]"
            raise invalid(message, **{name: value})
        return chosen


def as_id(name: str, value: Any) -> int:
    if not (isinstance(value, str) and ID.fullmatch(value)):
        raise invalid(f"The `{name}` parameter value [{value}] is not valid", **{name: value})
    return int(value)


def checked_object(value: Any, types: Mapping[str, type], required: Collection[str] = (), path: str = "$") -> Json:
    """The value, provided that it is a JSON object with only these keys, of these types."""
    if not isinstance(value, dict):
        raise invalid(f"{path}: a JSON object is expected")
    for name, item in value.items():
        if name not in types:
            raise invalid(f"{path}.{name}: the schema does not allow additional properties")
        if type(item) is not types[name]:
            raise invalid(f"{path}.{name}: {type(item).__name__} found, {types[name].__name__} expected")
    for name in required:
        if name not in value:
            raise invalid(f"{path}.{name}: is missing but it is required")
    return value
