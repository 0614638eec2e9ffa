"""Finding the JSON in what a model wrote. One that is not held to the schema adds thoughts, fences and remarks."""

import json
import re
from collections.abc import Iterator
from itertools import islice
from typing import TypeVar

from pydantic import TypeAdapter, ValidationError

T = TypeVar("T")

_TAG = "(?:think|thinking|thought|thoughts|reasoning)"
_THOUGHT_BEGINS = re.compile(rf"\s*(?:<{_TAG}>|\[think\])", re.IGNORECASE)
_THOUGHT_ENDS = re.compile(rf"</{_TAG}>|\[/think\]", re.IGNORECASE)
_OPENING = re.compile(r"[{\[]")
_MOST_OPENINGS = 500
# Models put real line breaks in strings.
_DECODER = json.JSONDecoder(strict=False)


def has_thought(content: str) -> bool:
    # Some chat templates write the opening tag themselves.
    return bool(_THOUGHT_BEGINS.match(content) or _THOUGHT_ENDS.search(content))


def find_answer(content: str, shape: TypeAdapter[T]) -> T | None:
    """The longest JSON value of that shape, since a remark can hold a small one. A thought's are only attempts."""
    content = content.replace("\\u0000", "").replace("\0", "")
    before, *after = _THOUGHT_ENDS.split(content, maxsplit=1)
    # With no opening tag, the closing one may just be quoted in the answer.
    for text in after if _THOUGHT_BEGINS.match(before) else [*after, content]:
        for value in sorted(_json_values(text), key=len, reverse=True):
            try:
                return shape.validate_json(value)
            except ValidationError:
                continue
    return None


def _json_values(text: str) -> Iterator[str]:
    end = 0
    for opening in islice(_OPENING.finditer(text), _MOST_OPENINGS):
        if opening.start() >= end:
            try:
                value, end = _DECODER.raw_decode(text, opening.start())
            except (ValueError, RecursionError):
                continue
            if value:
                yield json.dumps(value)
