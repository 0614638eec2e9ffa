"""The length of a post as X counts it."""

import re
import unicodedata
from collections.abc import Iterator

from publishing.text.links import find_links

LIMIT = 280
PREMIUM_LIMIT = 25_000
LINK_LENGTH = 23
# With the space before it.
APPENDED_LINK_LENGTH = LINK_LENGTH + 1
# More characters than any post can hold, even one made of the longest emoji. Such text is refused unmeasured.
MAX_CHARACTERS = 150_000

_EMOJI_LENGTH = 2
_COUNTS_DOUBLE = re.compile("[^\u0000-\u10ff\u2000-\u200d\u2010-\u201f\u2032-\u2037]")
_LONGEST_EMOJI = 12  # code points, with room to grow
# An emoji's second code point is always a joiner, a selector, a keycap, a flag letter, a skin tone or a tag.
_SEQUENCE_START = re.compile(".[\u200d\ufe0f\u20e3\U0001f1e6-\U0001f1ff\U0001f3fb-\U0001f3ff\U000e0020-\U000e007f]")
_STACKED_MARKS = re.compile(r"([^\w\s]{200})")


def weighted_length(text: str) -> int:
    """Count 23 for a link, 2 for an emoji or an East Asian character, and 1 for most others."""
    text = normalize(text)
    total = position = 0
    for link in find_links(text):
        total += _prose_length(text[position : link.start]) + LINK_LENGTH
        position = link.end
    return total + _prose_length(text[position:])


def normalize(text: str) -> str:
    """Compose accents as X does (NFC)."""
    # Sorting a pile of combining marks takes quadratic time, so absurd piles are taken a slice at a time.
    return "".join(unicodedata.normalize("NFC", piece) for piece in _STACKED_MARKS.split(text))


def _prose_length(text: str) -> int:
    return _code_point_length(text) - sum(_code_point_length(found) - _EMOJI_LENGTH for found in _emoji_sequences(text))


def _code_point_length(text: str) -> int:
    return len(text) + len(_COUNTS_DOUBLE.findall(text))


def _emoji_sequences(text: str) -> Iterator[str]:
    """Yield the emoji made of several code points. The library's own search is quadratic on a chain of joiners."""
    position = 0
    while opening := _SEQUENCE_START.search(text, position):
        from emoji import EMOJI_DATA  # the table takes megabytes, and most posts do without it

        start = opening.start()
        candidates = (text[start : start + size] for size in range(_LONGEST_EMOJI, 1, -1))
        found = next((candidate for candidate in candidates if candidate in EMOJI_DATA), "")
        if found:
            yield found
        position = start + (len(found) or 1)
