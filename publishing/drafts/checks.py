"""Whether its networks will take a draft, known when it is saved rather than when it is due."""

from collections.abc import Sequence

from publishing.accounts.variants import MAX_PARTS, Variant
from publishing.networks.no_account import MAX_TEXT
from tenants.errors import InvalidInput
from tenants.parsing.validation import require_valid_text


def check_variants(variants: Sequence[Variant]) -> None:
    if problem := problem_with(variants):
        raise InvalidInput(problem)


def problem_with(variants: Sequence[Variant]) -> str:
    for variant in variants:
        if variant.problem:
            return f"{variant.connection}: {variant.problem}" if len(variants) > 1 else variant.problem
    return ""


def check_storable(texts: Sequence[str]) -> None:
    """The limits on any draft, even one that still needs work before a network would take it."""
    if not 1 <= len(texts) <= MAX_PARTS:
        raise InvalidInput(f"That is {len(texts)} parts; a thread can have up to {MAX_PARTS}.")
    for text in texts:
        if len(text) > MAX_TEXT:
            raise InvalidInput(f"That is {len(text)} characters; the limit is {MAX_TEXT}.")
        require_valid_text(text)
