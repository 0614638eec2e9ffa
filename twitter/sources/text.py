"""Outside text and links, made fit to store and show."""

import re
from contextlib import suppress
from typing import TYPE_CHECKING, Any
from urllib.parse import parse_qsl, urlencode, urlsplit

import httpx

from tenants.clients.errors import Refused
from tenants.clients.guarded import parse_address
from tenants.decoding import storable

if TYPE_CHECKING:
    from bs4 import BeautifulSoup

MAX_TEXT = 4000
MAX_LINE = 300
MAX_LINK = 1000
# Enough for MAX_TEXT of words in all but the most bloated markup.
_MAX_MARKUP = 60_000
_MAX_TAGS = 2000  # the time to build a tree grows with the square of its depth
_BLOCKS = ["blockquote", "br", "div", "h1", "h2", "h3", "h4", "h5", "h6", "li", "p", "pre", "td"]
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_TRACKING = re.compile(r"utm_\w+|fbclid|gclid|mc_[ce]id|ref|ref_src|at_(medium|campaign)")


def plain(text: object, limit: int = MAX_TEXT) -> str:
    lines = (" ".join(line.split()) for line in _CONTROL.sub("", storable(str(text or "")[: limit * 4])).split("\n"))
    return re.sub(r"\n{3,}", "\n\n", "\n".join(lines)).strip()[:limit]


def line(text: object, limit: int = MAX_LINE) -> str:
    return " ".join(plain(text, limit).split())


def soup(markup: str | bytes) -> "BeautifulSoup":
    """Parse the start of a piece of HTML. Of a whole page, given as bytes, only what it links to is kept."""
    # Here, so that a process that reads no HTML never loads the parser.
    from bs4 import BeautifulSoup, SoupStrainer

    if isinstance(markup, bytes):
        return BeautifulSoup(markup, "html.parser", parse_only=SoupStrainer(["base", "link"]))
    start = "<".join(markup[:_MAX_MARKUP].split("<")[:_MAX_TAGS])
    # The tag keeps it from warning that short markup looks like a file name.
    return BeautifulSoup(f"<div>{start}", "html.parser")


def words_of(page: "BeautifulSoup") -> str:
    # One walk: putting line breaks into the tree would search it once for each.
    visible = {id(string) for string in page.strings}
    pieces: list[str] = []
    ahead: list[Any] = [page]
    while ahead:
        node = ahead.pop()
        if node is None:  # the end of a paragraph
            pieces.append("\n")
        elif id(node) in visible:
            pieces.append(node)
        elif node.name:
            if node.name in _BLOCKS:
                pieces.append("\n")
            if node.name == "p":
                ahead.append(None)
            ahead.extend(reversed(node.contents))
    return plain("".join(pieces))


def web_link(text: object, *, base: httpx.URL | None = None) -> str:
    """An absolute link that is safe to put on a button, or nothing."""
    with suppress(Refused):
        if isinstance(text, str) and text.strip():
            url = parse_address(storable(text.strip()), base=base)
            if len(str(url)) <= MAX_LINK and re.fullmatch(rb"[\w.-]+", url.raw_host):
                return str(url)
    return ""


def bare_link(link: str) -> str:
    """A link without what varies between copies of it."""
    try:
        parts = urlsplit(link)
    except ValueError:
        return link
    query = urlencode([pair for pair in parse_qsl(parts.query, True) if not _TRACKING.fullmatch(pair[0])])
    page = parts.netloc.lower().removeprefix("www.") + parts.path.rstrip("/")
    return page + (query and f"?{query}") + (parts.fragment and f"#{parts.fragment}")
