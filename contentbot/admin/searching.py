"""Finding words whatever their case or the shape of their quotes.

SQLite knows the case of ASCII only, and what PostgreSQL knows depends on its locale. So every spelling of each letter
is written into a regular expression, which both read alike.
"""

import json
import re
from collections import defaultdict
from functools import cache

from django.contrib.admin.utils import get_fields_from_path
from django.db.models import JSONField, Model, Q

from contentbot.admin import links

MAX_CHARACTERS = 300
# A link can be much longer before its tracking is dropped.
MAX_PASTED = 4000

_LAST_LETTER_WITH_A_CASE = 0x1E943
_STRAIGHT = str.maketrans(dict.fromkeys("‘’‚‛ʼ‹›＇", "'") | dict.fromkeys("“”„‟«»＂", '"'))
# Turkish pairs these with I and i the other way round.
_DOTS = str.maketrans("İı", "ii")


def words_in(search: str) -> list[str]:
    """Split a search at spaces, keeping a phrase in double quotes whole."""
    found = re.findall(r'"([^"]+)"|(\S+)', search.translate(_STRAIGHT))
    return [phrase or links.tidied(word.strip("'\"") or word) for phrase, word in found]


def contains(model: type[Model], field: str, text: str) -> Q:
    if links.is_link(text):
        profiles = [equals(field, handle) for handle in links.handles_in(text) if field.endswith("handle")]
        return Q(Q((f"{field}__iregex", links.pattern(text))), *profiles, _connector=Q.OR)
    is_json = isinstance(get_fields_from_path(model, field)[-1], JSONField)
    return Q((f"{field}__regex", _pattern(text, is_json=is_json)))


def has_word(field: str, text: str) -> Q:
    return Q((f"{field}__regex", rf"(?:^|\s){_pattern(text)}(?:$|\s)"))


def equals(field: str, text: str) -> Q:
    return Q((f"{field}__regex", f"^{_pattern(text)}$"))


def _pattern(text: str, *, is_json: bool = False) -> str:
    spellings = _spellings()

    def any_spelling(piece: str) -> str:
        ways = spellings.get(piece, set()) | {piece}
        if is_json:
            # SQLite keeps JSON with everything but ASCII escaped.
            ways |= {json.dumps(way)[1:-1] for way in ways}
        if len(piece) > 1:
            return f"(?:{'|'.join([*map(re.escape, sorted(ways - {piece})), ''.join(map(any_spelling, piece))])})"
        return f"(?:{'|'.join(map(re.escape, sorted(ways)))})"

    # One letter can fold to several, as ß does to ss.
    several = sorted((folded for folded in spellings if len(folded) > 1), key=len, reverse=True)
    pieces = re.findall("|".join([*several, "."]), _fold(" ".join(text.split())))
    return "".join(r"\s+" if piece == " " else any_spelling(piece) for piece in pieces)


@cache
def _spellings() -> dict[str, set[str]]:
    """Return, for each folded letter, the other characters that fold to it."""
    spellings = defaultdict(set)
    for character in map(chr, range(_LAST_LETTER_WITH_A_CASE + 1)):
        if (folded := _fold(character)) != character:
            spellings[folded].add(character)
    return dict(spellings)


def _fold(text: str) -> str:
    return text.translate(_DOTS).casefold().translate(_STRAIGHT)
