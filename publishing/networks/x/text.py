"""What X accepts as the text of a post, and how to recognise that text when it comes back."""

import re

from publishing.networks.x.length import normalize
from publishing.text.links import without_links
from tenants.errors import InvalidInput

_REFUSED_CHARACTER = re.compile(r"[\x00\ud800-\udfff\ufeff\ufffe\uffff]")
_CASHTAG = re.compile(
    r"(?<![^\s\u061c\u200e\u200f\u202a-\u202e\u2066-\u2069])"
    r"\$[A-Za-z]{1,6}(?:[._][A-Za-z]{1,2})?(?=$|[\s!-/:-@\[-`{-~])"
)


def check_wording(text: str) -> None:
    """Raise InvalidInput if X would refuse `text`, whatever its length."""
    if refused := _REFUSED_CHARACTER.search(text):
        raise InvalidInput(
            f"X refuses the hidden character U+{ord(refused[0]):04X}, at position {refused.start() + 1}. "
            "Retype that part of the text."
        )
    cashtags = _CASHTAG.findall(text)
    if len(cashtags) > 1:
        raise InvalidInput(
            f"X allows one cashtag in a post, and this has {len(cashtags)}, starting with {cashtags[0]} "
            f"and {cashtags[1]}. Take the $ off all but one."
        )


def fingerprint(text: str) -> str:
    """Return what is left of `text` once everything that X may rewrite is taken out. It can be empty."""
    return " ".join(without_links(normalize(text)).split())
