"""What every language model offers, and asking one whose context may be small."""

import json
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Any, Protocol, TypeVar

from tenants.clients.errors import Reason, Refused

T = TypeVar("T")

# When texts are cut to some length, lists keep one item for each so many characters of it.
_CHARACTERS_PER_ITEM = 30


class Task(StrEnum):
    SCORING = "scoring"
    DRAFTING = "drafting"


@dataclass(frozen=True)
class Attachment:
    data: bytes
    mime: str


class Model(Protocol):
    name: str  # as a message to the user begins with it
    advice: str  # what to do when it refuses everything
    takes_attachments: bool

    def room(self, instruction: str) -> int:
        """How much data, by `size_of`, one request may hold. It can be less after a `TOO_LONG` refusal."""

    def batch_size(self, most: int) -> int:
        """How many items one request may ask about."""

    def ask(
        self, task: Task, instruction: str, *data: object, answer: type[T], attachments: Sequence[Attachment] = ()
    ) -> T:
        """Send each of `data` as JSON, apart from the instruction. `answer` is an object at its root."""

    def draw(self, description: str) -> Attachment: ...


def ask_to_fit(
    model: Model,
    task: Task,
    instruction: str,
    data: dict[str, Any],
    *,
    answer: type[T],
    keep: Collection[str] = (),
    attachments: Sequence[Attachment] = (),
) -> T:
    """Ask with as much of the data as the model has room for. The fields in `keep` are never cut."""
    while True:
        room = model.room(instruction)
        try:
            return model.ask(task, instruction, shrink(data, room, keep=keep), answer=answer, attachments=attachments)
        except Refused as error:
            if error.reason != Reason.TOO_LONG or model.room(instruction) >= room:
                raise


def size_of(data: object) -> int:
    """Bytes of JSON, which track tokens across languages better than characters do."""
    return len(json.dumps(data, ensure_ascii=False).encode(errors="replace"))


def shrink(data: dict[str, Any], room: int, *, keep: Collection[str] = ()) -> dict[str, Any]:
    """Cut the longest texts and the ends of lists until the data fits, or only the fields in `keep` are left."""
    fits, too_long = 0, size_of(data)
    if too_long <= room:
        return data
    too_long *= _CHARACTERS_PER_ITEM
    while too_long - fits > 1:
        length = (fits + too_long) // 2
        fits, too_long = (length, too_long) if size_of(_cut(data, length, keep)) <= room else (fits, length)
    return _cut(data, fits, keep)


def _cut(value: Any, length: int, keep: Collection[str]) -> Any:
    if isinstance(value, dict):
        return {name: item if name in keep else _cut(item, length, keep) for name, item in value.items()}
    if isinstance(value, list):
        return [_cut(item, length, keep) for item in value[: length // _CHARACTERS_PER_ITEM]]
    return value[:length] if isinstance(value, str) else value
