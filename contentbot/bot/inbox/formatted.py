"""Reading formatted messages as plain text, without losing the links that are hidden under words."""

import re
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from tenants.parsing.decoding import storable

_WEB = re.compile(r"https?://(?:www\.)?", re.IGNORECASE)
_TAG_ON_X = re.compile(r"[@#$]\w+ https?://(?:www\.)?(?:x|twitter)\.com/(?!.*/status/)")


class Span(NamedTuple):
    words: str
    url: str = ""

    @property
    def written_out(self) -> str:
        """The words, followed by their address unless they already say it."""
        words = self.words.strip()
        if not self.url or _TAG_ON_X.match(f"{words} {self.url}"):
            return self.words
        is_address = "." in words and _WEB.sub("", self.url).startswith(_WEB.sub("", words).rstrip("….") or words)
        return self.words.replace(words, self.url if is_address or not words else f"{words} ({self.url})", 1)


def spans_of(message: dict[str, Any]) -> tuple[Span, ...]:
    """Return a message's text or caption, cut where links begin and end."""
    if rich := message.get("rich_message"):
        found: Iterable[Span] = _blocks(rich["blocks"])
    else:
        entities = message.get("entities") or message.get("caption_entities") or ()
        found = _with_entities(message.get("text") or message.get("caption") or "", entities)
    spans: list[Span] = []
    for words, url in found:
        span = Span(storable(words), storable(url) if _WEB.match(url) else "")
        # A link that is partly in bold comes in pieces.
        if spans and span.url and span.url == spans[-1].url:
            span = span._replace(words=spans.pop().words + span.words)
        if span.words:
            spans.append(span)
    return tuple(spans)


def media_blocks(blocks: Iterable[dict[str, Any]]) -> Iterator[dict[str, Any]]:
    """Yield the blocks of a rich message that hold a picture or a video."""
    for block in blocks:
        if block.get("type") in ("photo", "video", "animation"):
            yield block
        yield from media_blocks([*block.get("blocks", ()), *block.get("items", ())])


def _with_entities(text: str, entities: Iterable[dict[str, Any]]) -> Iterator[Span]:
    encoded = text.encode("utf-16-le", errors="surrogatepass")

    def between(start: int, end: int) -> str:
        return encoded[2 * start : 2 * end].decode("utf-16-le", errors="surrogatepass")

    done = 0
    for link in sorted((each for each in entities if each["type"] == "text_link"), key=lambda each: each["offset"]):
        start, end = max(link["offset"], done), max(link["offset"] + link["length"], done)
        yield from (Span(between(done, start)), Span(between(start, end), link["url"]))
        done = end
    yield Span(between(done, len(encoded)))


def _blocks(blocks: Iterable[dict[str, Any]], gap: str = "\n\n") -> list[Span]:
    return _joined(map(_block, blocks), gap)


def _block(block: dict[str, Any]) -> list[Span]:
    """Goes by fields and not by type, so that a kind of block that Telegram adds is still read."""
    items = ([Span(f"{item['label']} "), *_blocks(item["blocks"], "\n")] for item in block.get("items", ()))
    rows = (_joined((_inline(cell.get("text")) for cell in row), " ") for row in block.get("cells", ()))
    caption = block.get("caption")
    lines = [
        _inline(block.get("summary")),
        _inline(block),
        _blocks(block.get("blocks", ())),
        *items,
        *rows,
        _inline(caption),
        _inline(block.get("credit") or (caption.get("credit") if isinstance(caption, dict) else None)),
    ]
    return _joined(lines, "\n")


def _inline(text: Any, url: str = "") -> list[Span]:
    if isinstance(text, list):
        return [span for piece in text for span in _inline(piece, url)]
    if isinstance(text, dict):
        return _inline(text.get("text") or text.get("alternative_text") or text.get("expression"), text.get("url", url))
    return [Span(text, url)] if text else []


def _joined(pieces: Iterable[list[Span]], gap: str) -> list[Span]:
    return [span for piece in pieces if piece for span in (Span(gap), *piece)][1:]
