"""Finding words in a text, whatever its script."""

import unicodedata
from functools import lru_cache

import regex

# These are written without spaces, so a word may begin or end at any character.
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}々"
_KATAKANA = r"\p{Katakana}ー"
_SPACED = rf"[\w--[{_UNSPACED}{_KATAKANA}\p{{Hangul}}]]"
# A word goes on for as long as its characters are of one of these kinds.
_RUNS = (f"[{_KATAKANA}]", r"\p{Hangul}", _SPACED)
# Korean joins these to the end of a noun.
_PARTICLES = "(?:에서|에게|으로|부터|까지|보다|처럼|이다|입니다|[이가은는을를의에로와과도만들]){0,3}"
# Invisible characters, the optional vowel signs of Hebrew and Arabic, and the dot that a lowered Turkish İ keeps.
_IGNORED = regex.compile(r"[\p{Cf}\ufe0f\u0591-\u05bd\u05c1\u05c2\u0640\u064b-\u0652]|(?<=i)\u0307")
_GAP = r"[\s\p{Pd}]"


def fold(text: str) -> str:
    """Without the differences that a reader would not count, such as case and width."""
    return _IGNORED.sub("", unicodedata.normalize("NFKC", text).casefold()).replace("’", "'")


def words_of(phrase: str) -> tuple[str, ...]:
    return tuple(word for word in regex.split(_GAP, fold(phrase)) if word)


@lru_cache(maxsize=1024)
def pattern_of(phrase: str, *, may_go_on: bool = False) -> regex.Pattern[str]:
    """Matches the phrase as whole words in a folded text. If it `may_go_on`, it also matches the start of a word."""
    first, *rest = words = words_of(phrase)
    body = regex.escape(first)
    for word in rest:
        body += _GAP + ("+" if _run_of(word[0]) == _SPACED else "*") + regex.escape(word)
    opening, closing = _run_of(first[0]), _run_of(words[-1][-1])
    start = f"(?<!{opening})" if opening else ""
    particles = _PARTICLES if closing == r"\p{Hangul}" else ""
    end = rf"{particles}(?!{closing}|\+\+)" if closing else r"(?!\p{M})"
    return regex.compile(start + body + ("" if may_go_on else end), regex.V1)


def _run_of(character: str) -> str:
    return next((run for run in _RUNS if regex.match(run, character, regex.V1)), "")
