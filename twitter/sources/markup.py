"""Reading strangers' HTML in one pass. No tree is built, so the time grows only with the size."""

import html
import re
from collections.abc import Mapping
from contextlib import suppress
from typing import NamedTuple

from twitter.sources.text import MAX_TEXT, line, plain

# The parser searches all the open tags for each stray end tag.
_MAX_DEPTH = 256
_PARAGRAPHS = {"blockquote", "figure", "h1", "h2", "h3", "h4", "h5", "h6", "p", "pre", "table"}
_LINES = {"article", "br", "dd", "div", "dt", "figcaption", "footer", "header", "hr", "li", "section", "td", "th"}
_UNSEEN = {"audio", "iframe", "noscript", "script", "style", "svg", "template", "title", "video"}
_NOT_DISPLAYED = re.compile(r"display:\s*none")
# Windows' quotes and dashes under their old numbers, such as `&#146;`, which browsers also put right.
_FROM_WINDOWS = {number: html.unescape(f"&#{number};") for number in range(0x80, 0xA0)}


class Content(NamedTuple):
    text: str
    pictures: list[str]  # their alt texts


def content_of(markup: str, *, full_links: bool = False, without_class: str = "") -> Content:
    """What a reader sees, up to MAX_TEXT. With `full_links`, a link shows its address unless it is a mention or tag."""
    words = _Words(full_links, without_class)
    _parse(markup, words)
    text = re.sub(r" ?\n ?", "\n", re.sub(r"[^\S\n]+", " ", "".join(words.pieces).translate(_FROM_WINDOWS)))
    return Content(plain(re.sub(r"\n{3,}", "\n\n", text)), words.pictures)


def line_of(markup: str) -> str:
    return line(content_of(markup).text)


def tags_in(markup: str, *names: str) -> list[dict[str, str]]:
    """The attributes of each tag with one of these names. The name itself is under the empty key."""
    tags = _Tags(names)
    _parse(markup, tags)
    return tags.found


def _parse(markup: str, target: "_Target") -> None:
    # Here, so that a process that reads no HTML never loads the parser.
    from lxml import etree

    # Without huge_tree, it gives up at a large picture that is written into the page.
    parser = etree.HTMLParser(target=target, encoding="utf-8", huge_tree=True)
    with suppress(_Enough):
        etree.fromstring(b"<body>" + markup.encode(errors="replace"), parser)


class _Enough(Exception):
    pass


class _Target:
    """What the parser calls as it goes."""

    _depth = 0

    def start(self, tag: str, attributes: Mapping[str, str]) -> None:
        self._depth += 1
        if self._depth > _MAX_DEPTH:
            raise _Enough

    def end(self, tag: str) -> None:
        self._depth -= 1

    def close(self) -> None:
        pass


class _Tags(_Target):
    def __init__(self, names: tuple[str, ...]) -> None:
        self._names = names
        self.found: list[dict[str, str]] = []

    def start(self, tag: str, attributes: Mapping[str, str]) -> None:
        super().start(tag, attributes)
        if tag in self._names:
            self.found.append({**attributes, "": tag})


class _Words(_Target):
    def __init__(self, full_links: bool, without_class: str) -> None:
        self._full_links = full_links
        self._without_class = without_class
        self._unseen_depth = 0
        self._length = 0
        self._link: tuple[int, str] | None = None  # where its words begin, and its address
        self.pieces: list[str] = []
        self.pictures: list[str] = []

    def start(self, tag: str, attributes: Mapping[str, str]) -> None:
        super().start(tag, attributes)
        if self._unseen_depth or tag in _UNSEEN or (attributes and self._hides(attributes)):
            self._unseen_depth += 1
        elif tag in _PARAGRAPHS or tag in _LINES:
            self.pieces.append("\n")
        elif tag == "a" and self._full_links and "href" in attributes:
            self._link = len(self.pieces), attributes["href"]
        elif tag == "img" and (alt := attributes.get("alt", "").strip()):
            if "emoji" in attributes.get("class", "") or "wp-smiley" in attributes.get("class", ""):
                self.data(alt)
            else:
                self.pictures.append(alt)

    def end(self, tag: str) -> None:
        super().end(tag)
        if self._unseen_depth:
            self._unseen_depth -= 1
        elif tag in _PARAGRAPHS:
            self.pieces.append("\n")
        elif tag in _LINES or tag in ("ol", "ul"):
            self.pieces.append(" ")
        elif tag == "a" and self._link:
            (start, address), self._link = self._link, None
            if not "".join(self.pieces[start:]).startswith(("@", "#")):
                self.pieces[start:] = [address]

    def data(self, text: str) -> None:
        if not self._unseen_depth:
            self.pieces.append(text)
            self._length += 0 if self._link else len("".join(text.split()))
            if self._length > MAX_TEXT:
                raise _Enough

    def _hides(self, attributes: Mapping[str, str]) -> bool:
        is_left_out = self._without_class in attributes.get("class", "").split()
        return is_left_out or "hidden" in attributes or bool(_NOT_DISPLAYED.search(attributes.get("style", "")))
