"""Splitting long text into a thread, at the most natural places that fit."""

import re
from collections.abc import Callable, Iterator
from enum import IntEnum
from functools import cache
from typing import NamedTuple

import regex

from publishing.networks.x.length import MAX_CHARACTERS
from publishing.text.links import Tail, find_links
from tenants.errors import InvalidInput

_CLOSERS = "\"'”’»)\\]」』）"
_SENTENCE_END = re.compile(
    rf"(?<![.!?…؟۔।])[.!?…؟۔।]++[{_CLOSERS}]*+(?=\s)|[。！？]++[{_CLOSERS}]*+",
)
_ABBREVIATION = re.compile(
    r"(?:\b(?:mr|mrs|ms|dr|prof|st|jr|sr|vs|cf|fig|approx|inc|ltd)|(?<![\w'’])[a-z]|(?<![\w.,:$€£])\d{1,2})\.$",
    re.IGNORECASE,
)
_LOWER_CASE_NEXT = re.compile(r"\s+[a-z]")
_GAP = re.compile(r"[^\S\u00a0\u202f]+")
# The bound keeps an endless pile of accents, or of flag letters, divisible and quick to scan.
_MAX_GRAPHEME = 16
_GRAPHEME = regex.compile(r"\X")

_Measure = Callable[[str], int]


class _Break(IntEnum):
    """Places to end a part, from worst to best."""

    GRAPHEME = 0
    WORD = 1
    SENTENCE = 2
    PARAGRAPH = 3


class _Atom(NamedTuple):
    """A link or one visible character: something that is never cut."""

    start: int
    end: int
    length: int


def split_into_thread(text: str, *, limit: int, length: _Measure, tail: Tail, reserve_first: int = 0) -> list[str]:
    """Return parts that each fit `limit`, leaving `reserve_first` free in the first. Only whitespace is lost."""
    if len(text) > MAX_CHARACTERS:
        raise InvalidInput(f"The text has {len(text):,} characters, which is too long for a thread. Shorten it.")
    atoms = list(_atoms(text, length, tail))
    breaks = _breaks(text)
    parts: list[str] = []
    first = 0
    while first < len(atoms):
        if text[atoms[first].start : atoms[first].end].isspace():
            first += 1
            continue
        room = limit if parts else limit - reserve_first
        part, first = _take_part(text, atoms, first, breaks, room, length)
        parts.append(part)
    return parts


def _take_part(
    text: str, atoms: list[_Atom], first: int, breaks: dict[int, _Break], room: int, length: _Measure
) -> tuple[str, int]:
    """Return the best part that begins with atom `first`, and the index of the atom after it."""
    candidates = []
    used = 0
    for index in range(first, len(atoms)):
        used += atoms[index].length
        if used > room:
            break
        quality = breaks.get(atoms[index].end, _Break.GRAPHEME)
        if quality is _Break.PARAGRAPH and used < room / 2:
            quality = _Break.SENTENCE  # not worth leaving most of a post empty
        candidates.append((quality, index))

    for _, index in sorted(candidates, reverse=True):
        part = text[atoms[first].start : atoms[index].end].strip()
        if length(part) <= room:  # a cut inside a word can leave something that X reads as a link
            return part, index + 1
    raise InvalidInput("There is no room left in the post for the text. Leave out the quoted link.")


def _atoms(text: str, length: _Measure, tail: Tail) -> Iterator[_Atom]:
    measure = cache(length)
    link_ends = {link.start: link.end for link in find_links(text, tail)}
    start = 0
    while start < len(text):
        if start in link_ends:
            atom = _Atom(start, link_ends[start], measure(text[start : link_ends[start]]))
        else:
            grapheme = _GRAPHEME.findall(text[start : start + _MAX_GRAPHEME])[0]
            atom = _Atom(start, start + len(grapheme), measure(grapheme))
        yield atom
        start = atom.end


def _breaks(text: str) -> dict[int, _Break]:
    """Rate the positions at which a part may end."""
    breaks = {end.end(): _Break.SENTENCE for end in _SENTENCE_END.finditer(text) if _ends_sentence(text, end)}
    for gap in _GAP.finditer(text):
        if newlines := gap[0].count("\n"):
            breaks[gap.start()] = _Break.PARAGRAPH if newlines > 1 else _Break.SENTENCE
        else:
            breaks.setdefault(gap.start(), _Break.WORD)
    breaks[len(text.rstrip())] = breaks[len(text)] = _Break.PARAGRAPH
    return breaks


def _ends_sentence(text: str, mark: re.Match[str]) -> bool:
    if mark[0] != ".":
        return True
    before = text[max(0, mark.end() - 10) : mark.end()]
    if before.endswith("etc."):
        return not _LOWER_CASE_NEXT.match(text, mark.end())
    return not _ABBREVIATION.search(before)
