"""A post's text as Bluesky counts it, and its facets: the server links nothing by itself."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import regex

from publishing.text.links import WHOLE, find_links
from tenants.clients.bluesky.identity import HANDLE
from tenants.clients.bluesky.xrpc import Json

MAX_GRAPHEMES = 300
MAX_BYTES = 3000

_MAX_TAG_GRAPHEMES, _MAX_TAG_BYTES = 64, 640
_LONGEST_PATH = 15
_FACET = "app.bsky.richtext.facet"
# The bound keeps an endless pile of accents, or of flag letters, quick to count.
_SLICE = 4 * MAX_BYTES
_GRAPHEME = regex.compile(r"\X")
_LINK_PIECES = regex.compile(r"(?i:https?://)?([^/?#]*)(.*)")
# Not the first half of a Mastodon address, such as @ada.l@example.social.
_MENTION = regex.compile(rf"(?<![^\s(\[“\"])@((?>{HANDLE}))(?![\w@])")
_TAG = regex.compile(r"(?<!\S)[#＃](?![\ufe0f\u20e3])([^\s\u00ad\u2060\u200a-\u200d\u20e2]*[^\s\p{P}\p{Cf}])")
_NOT_A_TAG = regex.compile(r"[\d\p{P}]*")


class _Span(NamedTuple):
    start: int
    end: int
    shown: str
    feature: Json


def graphemes(text: str) -> int:
    return sum(len(_GRAPHEME.findall(text[at : at + _SLICE])) for at in range(0, len(text), _SLICE))


def size(text: str) -> int:
    return len(text.encode(errors="replace"))


def shortest(text: str) -> str:
    """Return the text with its links shortened, as Bluesky's own app counts it."""
    return _joined(text, list(_links(text, shorten=True)))[0]


def first_link(text: str) -> str:
    return next((span.feature["uri"] for span in _links(text, shorten=False)), "")


def rich_text(text: str, resolve: Callable[[str], str]) -> Json:
    """Return a record's `text` and `facets`. `resolve` gives a handle's DID, or nothing.

    Links stay as they were typed, unless the text fits only with short labels in their place.
    """
    fits = graphemes(text) <= MAX_GRAPHEMES and size(text) <= MAX_BYTES
    spans = list(_links(text, shorten=not fits))
    for span in (*_mentions(text, resolve), *_tags(text)):
        if all(span.end <= other.start or other.end <= span.start for other in spans):
            spans.append(span)
    shown, facets = _joined(text, sorted(spans, key=lambda span: span.start))
    return {"text": shown, "facets": facets} if facets else {"text": shown}


def _joined(text: str, spans: list[_Span]) -> tuple[str, list[Json]]:
    pieces, facets, position, end = [], [], 0, 0
    for span in spans:
        pieces += [text[position : span.start], span.shown]
        start = end + size(pieces[-2])
        position, end = span.end, start + size(span.shown)
        facets.append({"index": {"byteStart": start, "byteEnd": end}, "features": [span.feature]})
    return "".join([*pieces, text[position:]]), facets


def _links(text: str, *, shorten: bool) -> Iterator[_Span]:
    for link in find_links(text, WHOLE):
        scheme, found, rest = link.url.partition("://")
        has_scheme = found and scheme.lower() in ("http", "https")
        uri = f"{scheme.lower()}://{rest}" if has_scheme else f"https://{link.url}"
        yield _Span(link.start, link.end, _label(link.url) if shorten else link.url, _feature("link", uri=uri))


def _label(url: str) -> str:
    host, path = _LINK_PIECES.findall(url)[0]
    return host + (path if len(path) <= _LONGEST_PATH else f"{path[: _LONGEST_PATH - 2]}...")


def _mentions(text: str, resolve: Callable[[str], str]) -> Iterator[_Span]:
    for match in _MENTION.finditer(text):
        if did := resolve(match[1].lower()):
            yield _Span(*match.span(), match[0], _feature("mention", did=did))


def _tags(text: str) -> Iterator[_Span]:
    for match in _TAG.finditer(text):
        tag = match[1]
        if not _NOT_A_TAG.fullmatch(tag) and graphemes(tag) <= _MAX_TAG_GRAPHEMES and size(tag) <= _MAX_TAG_BYTES:
            yield _Span(*match.span(), match[0], _feature("tag", tag=tag))


def _feature(kind: str, **values: str) -> Json:
    return {"$type": f"{_FACET}#{kind}", **values}
