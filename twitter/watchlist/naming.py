"""Sorting a message into the sources that it names."""

import re
from dataclasses import dataclass, field

from tenants.errors import InvalidInput
from tenants.parsing.decoding import strip_invisible
from twitter.polling.readers import is_address
from twitter.sources import NETWORKS, kinds_of
from twitter.sources.x.handles import list_id_in, names_x, parse_handles

MAX_CHARACTERS = 200_000

_SEPARATORS = re.compile(r"[\s，；、،]+|[,;]+(?=[\s@＠]|https?://|$)")
# A comma inside a link is part of it, unless another site follows it and the link has no query.
_COMMAS = re.compile("[,;]")
_SITE_NEXT = re.compile(r"[,;](?=(?:[\w-]{1,63}\.){1,9}(?!(?:xml|rss|atom|json|html?|php)\b)[a-z]{2,}(?:[/,;]|$))")
_ITEM_NUMBER = re.compile(r"(?<!\S)\d{1,3}[.)](?=\s\S)")
_MARKDOWN_LINK = re.compile(r"\[[^\[\]]{0,200}\]\((?=https?://)")
_SUBREDDIT = re.compile(r"/?r/(\w+)/?")
_NOT_ADDRESSES = ("and/or", "ai/ml", "ci/cd", "ui/ux", "e.g", "i.e")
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
# These are not worth pointing out as words that may have been meant as handles.
_FILLER = re.compile(
    "about|add|all|also|and|any|are|for|from|hello|hi|i|is|it|me|my|no|none|not|nothing|of|ok|or|please|plus|skip|some"
    "|thanks|that|the|them|these|this|to|too|want|watch|what|who|with|yes|you|everyone|follows?",
    re.IGNORECASE,
)
_WORD = re.compile(r"[\w'’&+#-]+")
# Such as "hn search: rust async". Its words run to the end of the line.
_SEARCH = re.compile(r"(?i)\b((?:hacker )?[a-z]{2,20} search:).*")


@dataclass
class Named:
    handles: list[str] = field(default_factory=list)  # on X
    addresses: list[str] = field(default_factory=list)  # of free sources, as typed
    lists: list[int] = field(default_factory=list)
    follows: list[str] = field(default_factory=list)  # accounts whose follows are meant
    words: list[str] = field(default_factory=list)  # left out, though they could have been handles
    unreadable: list[str] = field(default_factory=list)

    @property
    def has_only_words(self) -> bool:
        return bool(self.words) and not (
            self.handles or self.addresses or self.lists or self.follows or self.unreadable
        )


def sort_names(text: str, *, words_are_handles: bool = False) -> Named:
    """X bills each look-up, so only an @handle or a link names an account there, unless `words_are_handles`."""
    if len(text) > MAX_CHARACTERS:
        raise InvalidInput("That is too long to be a list of sources.")
    text = strip_invisible(text)
    searches = [match[0].strip() for match in _SEARCH.finditer(text) if is_address(match[1])]
    text = _SEARCH.sub(lambda match: " " if is_address(match[1]) else match[0], text)
    text = _MARKDOWN_LINK.sub(" (", _ITEM_NUMBER.sub("", " ".join(text.split())))
    named = Named(follows=list(dict.fromkeys(_unwrapped("".join(each)) for each in _FOLLOWS.findall(text))))
    named.addresses += dict.fromkeys(searches)
    on_x, words = [], []
    for piece in _pieces(_FOLLOWS.sub(" ", text)):
        if list_id := list_id_in(piece):
            named.lists.append(list_id)
        elif _WORD.fullmatch(piece) or piece.lower() in _NOT_ADDRESSES:
            words.append(piece)
        elif subreddit := _SUBREDDIT.fullmatch(piece):
            named.addresses.append(f"reddit.com/r/{subreddit[1]}")
        elif not names_x(piece) and is_address(piece):
            named.addresses.append(piece)
        else:
            on_x.append(piece)
    names = [word for word in words if _WORD.fullmatch(word) and not _FILLER.fullmatch(word)]
    if words_are_handles:
        on_x += [f"@{name}" for name in names]
    else:
        named.words = names
    named.handles, named.unreadable = parse_handles(" ".join(on_x))
    return named


def network_of(typed: str) -> str:
    if kind := next((kind for kind in kinds_of(typed) if kind in NETWORKS and not names_x(typed)), None):
        return kind
    raise InvalidInput("I can list the follows of a Bluesky or Mastodon account. On X, send a link to a List.")


def _pieces(text: str) -> list[str]:
    pieces = (_unwrapped(each) for piece in _SEPARATORS.split(text) for each in _split_at_commas(piece))
    # Bullets, dashes and emoji name nothing.
    return list(dict.fromkeys(piece for piece in pieces if re.search(r"\w", piece)))


def _split_at_commas(piece: str) -> list[str]:
    if "/" not in piece:
        return _COMMAS.split(piece)
    return [piece] if "?" in piece else _SITE_NEXT.split(piece)


def _unwrapped(piece: str) -> str:
    bare = piece.replace("＠", "@").strip(_WRAPPING)
    # A bracket that a link opened is the link's own.
    return f"{bare})" if "/" in bare and bare.count("(") > bare.count(")") and f"{bare})" in piece else bare
