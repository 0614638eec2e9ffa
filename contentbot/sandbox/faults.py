"""Decides which requests go wrong, and how."""

import json
import random
import re
import threading
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from .wire import Request, Response

Kind = str | tuple[int, Any]

DEFAULT_SECONDS = {
    "error": 0.0,  # a 5xx, not applied
    "error_after": 0.0,  # applied, then a 5xx
    "rate_limit": 30.0,  # a 429 that asks for this long a wait
    "drop": 0.0,  # closed, not applied
    "lose_reply": 0.0,  # applied, then closed
    "hang": 60.0,  # waits, then closed, not applied
    "slow": 1.0,  # waits, then applied and answered
    "slow_reply": 1.0,  # applied, waits, then answered
    "garbage": 0.0,  # a 200 that is not JSON, not applied
    "garbage_after": 0.0,  # applied, then a 200 that is not JSON
    "drip": 60.0,  # applied, then the body trickles out for this long
    "drip_headers": 60.0,  # applied, then the headers do
    "nulls": 0.0,  # applied, then answered with null for every top-level value
    "malformed": 0.0,  # applied, then answered with one value, at any depth, null or of the wrong type
}
CHAOS_KINDS = ("error", "error_after", "rate_limit", "drop", "lose_reply", "hang")
_WRONG_VALUES: tuple[Any, ...] = (None, "?", -1.5, [None], {"?": None})


@dataclass(frozen=True)
class Fault:
    kind: Kind
    seconds: float

    @classmethod
    def of(cls, kind: Kind, seconds: float | None) -> "Fault":
        if not isinstance(kind, str):
            return cls(kind, 0.0)
        if kind not in DEFAULT_SECONDS:
            raise ValueError(f"Unknown fault {kind!r}; choose from {', '.join(DEFAULT_SECONDS)}")
        return cls(kind, DEFAULT_SECONDS[kind] if seconds is None else seconds)


@dataclass
class Rule:
    service: str
    pattern: re.Pattern[str]
    fault: Fault
    times: int | None
    skip: int
    caller: int | str | None

    def matches(self, request: Request) -> bool:
        return (
            self.times != 0
            and self.service == request.service
            and (self.caller is None or str(self.caller) == str(request.caller))
            and self.pattern.search(request.line) is not None
        )


@dataclass
class Chaos:
    rate: float
    dice: random.Random
    faults: Sequence[Fault]
    services: Sequence[str]


class FaultPlan:
    def __init__(self) -> None:
        self.rules: list[Rule] = []
        self.chaos: Chaos | None = None
        self._dice = random.Random(0)
        self._lock = threading.Lock()

    def pick(self, request: Request) -> Fault | None:
        if not (self.rules or self.chaos):
            return None
        with self._lock:
            return self._planned(request) or self._random(request)

    def spoil(self, response: Response, *, all_null: bool) -> Response:
        """Keep a JSON object valid, and break its shape. Any other reply is left alone."""
        if not (response.is_json and response.body.startswith(b'{"')):
            return response
        payload = json.loads(response.body)
        if all_null:
            payload = dict.fromkeys(payload)
        else:
            holder, key = self._dice.choice(list(_places(payload)))
            holder[key] = self._dice.choice([each for each in _WRONG_VALUES if type(each) is not type(holder[key])])
        return replace(response, body=json.dumps(payload).encode())

    def _planned(self, request: Request) -> Fault | None:
        for rule in self.rules:
            if not rule.matches(request):
                continue
            if rule.skip:
                rule.skip -= 1
                continue
            if rule.times is not None:
                rule.times -= 1
            return rule.fault
        return None

    def _random(self, request: Request) -> Fault | None:
        chaos = self.chaos
        if chaos and request.service in chaos.services and chaos.dice.random() < chaos.rate:
            return chaos.dice.choice(chaos.faults)
        return None


def _places(value: Any) -> Iterator[tuple[Any, Any]]:
    """Yield each container inside `value` with each of its keys."""
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield value, key
            yield from _places(value[key])
