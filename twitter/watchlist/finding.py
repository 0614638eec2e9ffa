"""Finding one source among many."""

import unicodedata
from collections import defaultdict
from contextlib import suppress
from itertools import takewhile
from urllib.parse import unquote

from tenants.keys.encryption import CannotDecrypt
from twitter.models import Source
from twitter.polling.readers import KINDS
from twitter.sources.feeds.address_keys import Keys
from twitter.sources.text import bare_link
from twitter.sources.web import path_of
from twitter.watchlist.watching import sources_of

# How much of a name fits on a button, and of the words that tell it from a namesake.
NAME_SHOWN = 40
_MARK_SHOWN = 24


def search_sources(chat_id: int, words: str = "") -> list[Source]:
    """The sources, by name, that have all the words in their name, site, kind or folder. Case and accents are ignored.

    A feed's own address may be its password, so that is not searched.
    """
    wanted = [_folded(bare_link(word) if "://" in word else word) for word in words.split()]
    found = []
    for source in sources_of(chat_id).select_related("folder"):
        about = _folded(f"{source} {source.name} {source.page_url} {KINDS[source.kind]} {source.folder or ''}")
        if all(word in about for word in wanted):
            found.append(source)
    return sorted(found, key=lambda source: (_folded(source.handle), source.pk))


def tell_apart(chat_id: int) -> dict[int, str]:
    """For each source that shares its name with another, by id, a few words that are its own. For its owner's eyes."""
    by_name = defaultdict(list)
    # Every digest asks, and few sources have a namesake, so only those are loaded whole.
    for pk, is_person, handle in sources_of(chat_id).values_list("pk", "is_person", "handle"):
        by_name[_folded(f"{'@' * is_person}{handle}"[: NAME_SHOWN - 1])].append(pk)
    groups = [sorted(ids) for ids in by_name.values() if len(ids) > 1]
    found = sources_of(chat_id).in_bulk([pk for ids in groups for pk in ids])
    namesakes = ([found[pk] for pk in ids if pk in found] for ids in groups)
    return {pk: mark for group in namesakes if group for pk, mark in _marks(group).items()}


def _marks(namesakes: list[Source]) -> dict[int, str]:
    for describe in (lambda source: path_of(source.page_url)[0], lambda source: KINDS[source.kind], _path, _place):
        marks = _shortened({source.pk: describe(source) for source in namesakes})
        if len(set(marks.values()) - {""}) == len(namesakes):
            return marks
    return {source.pk: f"number {number}" for number, source in enumerate(namesakes, 1)}


def _shortened(marks: dict[int, str]) -> dict[int, str]:
    """Long ones start from where they differ."""
    is_long = max(map(len, marks.values())) > _MARK_SHOWN
    shared = takewhile(lambda letters: len(set(letters)) == 1, zip(*marks.values(), strict=False))
    start = len(list(shared)) if is_long else 0
    return {pk: ("…" if start else "") + mark[start : start + _MARK_SHOWN] for pk, mark in marks.items()}


def _path(source: Source) -> str:
    return _place(source).partition("/")[2]


def _place(source: Source) -> str:
    """Its address, without any key that is in it."""
    with suppress(CannotDecrypt):
        return unquote(bare_link(Keys(source.address).out_of_text(source.address)))
    return ""


def _folded(text: str) -> str:
    return "".join(each for each in unicodedata.normalize("NFKD", text.casefold()) if not unicodedata.combining(each))
