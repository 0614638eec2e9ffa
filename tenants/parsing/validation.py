"""Checks on what people type, each with a message that names the limit."""

import re

from tenants.errors import InvalidInput
from tenants.parsing.decoding import storable


def require_valid_text(text: str) -> None:
    if storable(text) != text:
        raise InvalidInput("The text holds characters that are not valid text. Retype it.")


def within(text: str, limit: int) -> str:
    require_valid_text(text)
    if len(text.strip()) > limit:
        raise InvalidInput(f"That is {len(text.strip())} characters; the limit is {limit}.")
    return text.strip()


def number_between(value: int | str, low: int, high: int, *, what: str) -> int:
    if not re.fullmatch(r"[0-9]{1,9}", str(value).strip()) or not low <= int(value) <= high:
        raise InvalidInput(f"{what} is a whole number from {low} to {high}.")
    return int(value)
