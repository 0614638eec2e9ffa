"""Sorting a message into the sources that it names."""

import re
from dataclasses import dataclass, field

from tenants.decoding import strip_invisible
from tenants.errors import InvalidInput
from twitter.handles import list_id_in, names_x, parse_handles
from twitter.sources import NETWORKS, SOURCES

MAX_CHARACTERS = 200_000

# A comma inside a link is part of it.
_SEPARATORS = re.compile(r"[\s，；、،]+|[,;]+(?=[\s@＠]|https?://|$)")
_WRAPPING = "\"'“”‘’«»<>()[].:!?,;"
_FOLLOWS = re.compile(
    r"""
      (?:\b(?:everyone|everybody|anyone|all|who|whom|whoever|(?:(?:all\s)?the\s)?(?:people|accounts))\s)
        (?:(?:that|who|whom)\s)?(\S+)\s(?:follows|is\sfollowing)\b
    | \b(?:follows\sof\s|follows:\s?|followed\sby\s)(\S+)
    | (?<!\S)(\S+)/follow(?:s|ing)/?(?=[.,;]?(?:\s|$))
    """,
    re.IGNORECASE | re.VERBOSE,
)
# Any of these makes a sentence of what might have been a list of names.
_SENTENCE = re.compile(
    "about|add|all|also|and|any|are|for|from|hello|hi|is|it|me|my|no|none|not|nothing|of|ok|or|please|plus|skip|some"
    "|thanks|that|the|them|these|this|to|too|want|watch|what|with|yes|you",
    re.IGNORECASE,
)
_WORD = re.compile(r"[\w'’&+-]+")


@dataclass
class Named:
    handles: list[str] = field(default_factory=list)  # on X
    addresses: list[str] = field(default_factory=list)  # of free sources, as typed
    lists: list[int] = field(default_factory=list)
    follows: list[str] = field(default_factory=list)  # accounts whose follows are meant
    words: list[str] = field(default_factory=list)  # left out, though they could have been handles
    unreadable: list[str] = field(default_factory=list)


def sort_names(text: str, *, is_list: bool = False) -> Named:
    """A word with no @ is a handle only among others like it, or where the caller knows that this `is_list`."""
    if len(text) > MAX_CHARACTERS:
        raise InvalidInput("That is too long to be a list of sources.")
    text = " ".join(strip_invisible(text).split())
    named = Named(follows=list(dict.fromkeys(_unwrapped("".join(each)) for each in _FOLLOWS.findall(text))))
    on_x, words = [], []
    for piece in _pieces(_FOLLOWS.sub(" ", text)):
        if list_id := list_id_in(piece):
            named.lists.append(list_id)
        elif _WORD.fullmatch(piece):
            words.append(piece)
        elif not names_x(piece) and kinds_of(piece):
            named.addresses.append(piece)
        else:
            on_x.append(piece)
    names = [word for word in words if not _SENTENCE.fullmatch(word)]
    is_alone = not (on_x or named.addresses or named.lists or named.follows)
    if is_list or (is_alone and names == words):
        on_x += names
    else:
        named.words = names
    named.handles, named.unreadable = parse_handles(" ".join(on_x))
    return named


def kinds_of(typed: str) -> list[str]:
    """What it may be, the likeliest first. `example.com` can be a site or a Bluesky handle."""
    kinds = [kind for kind, source in SOURCES.items() if source.recognises(typed)]
    if kinds[:1] == ["github"]:
        return kinds[:1]
    return kinds[::-1] if typed.lower().endswith(".bsky.social") else kinds


def network_of(typed: str) -> str:
    if kind := next((kind for kind in kinds_of(typed) if kind in NETWORKS and not names_x(typed)), None):
        return kind
    raise InvalidInput("I can list the follows of a Bluesky or Mastodon account. On X, send a link to a List.")


def _pieces(text: str) -> list[str]:
    pieces = (
        each for piece in _SEPARATORS.split(text) for each in ([piece] if "/" in piece else re.split("[,;]", piece))
    )
    return list(dict.fromkeys(filter(None, map(_unwrapped, pieces))))


def _unwrapped(piece: str) -> str:
    return piece.replace("＠", "@").strip(_WRAPPING)
