"""Feeds, and how each format writes them."""

import html
import json
import zlib
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import UTC, datetime
from email.utils import format_datetime
from itertools import count
from typing import Any
from urllib.parse import quote, urljoin

AUTO: Any = object()
_PROLOG = '<?xml version="1.0" encoding="UTF-8"?>\n'


@dataclass(eq=False)
class Entry:
    """A field that is None is left out of the document."""

    title: str | None
    text: str | None  # HTML
    id: str | None
    link: str | None
    at: datetime | None


@dataclass(eq=False)
class Feed:
    url: str
    title: str
    format: str
    entries: list[Entry] = field(default_factory=list)  # newest first
    sends_validators: bool = True
    _numbers: "count[int]" = field(default_factory=lambda: count(1), repr=False)

    def add(
        self,
        title: str | None,
        text: str | None = "",
        id: str | None = AUTO,
        link: str | None = AUTO,
        at: datetime | None = AUTO,
    ) -> Entry:
        """Put an entry at the top."""
        usual_id, usual_link = self._identity(title or "")
        entry = Entry(
            title,
            text,
            usual_id if id is AUTO else id,
            usual_link if link is AUTO else link,
            datetime.now(UTC) if at is AUTO else at,
        )
        self.entries.insert(0, entry)
        return entry

    @property
    def site(self) -> str:
        return urljoin(self.url, ".")

    @property
    def content_type(self) -> str:
        return FORMATS[self.format][0]

    def render(self) -> bytes:
        return FORMATS[self.format][1](self).encode()

    def _identity(self, title: str) -> tuple[str, str]:
        name = f"{zlib.crc32(self.url.split('/', 3)[3].encode()):x}-{next(self._numbers)}"
        return f"urn:entry:{name}", f"{self.site}posts/{name}"


class Releases(Feed):
    """A repository's releases, as GitHub lists them. An entry's title is also its tag."""

    def _identity(self, title: str) -> tuple[str, str]:
        repository = zlib.crc32(self.title.encode())
        return f"tag:github.com,2008:Repository/{repository}/{title}", f"{self.site}releases/tag/{quote(title)}"

    def render(self) -> bytes:
        return _atom(self, dates=("updated",), most=10).encode()


def _element(name: str, text: str | None, attributes: str = "") -> str:
    return f"<{name}{attributes}>{html.escape(text, quote=False)}</{name}>" if text else ""


def _rss(feed: Feed) -> str:
    items = (
        "<item>"
        + _element("title", entry.title)
        + _element("link", entry.link)
        + _element("guid", entry.id, ' isPermaLink="false"')
        + _element("pubDate", format_datetime(entry.at) if entry.at else None)
        + _element("description", entry.text)
        + "</item>\n"
        for entry in feed.entries
    )
    head = _element("title", feed.title) + _element("link", feed.site) + _element("description", feed.title)
    return f'{_PROLOG}<rss version="2.0"><channel>{head}\n{"".join(items)}</channel></rss>'


def _atom(feed: Feed, dates: tuple[str, ...] = ("published", "updated"), most: int | None = None) -> str:
    def link(target: str | None) -> str:
        return f'<link rel="alternate" type="text/html" href="{html.escape(target)}"/>' if target else ""

    entries = (
        "<entry>"
        + _element("id", entry.id)
        + "".join(_element(name, _iso(entry.at)) for name in dates)
        + link(entry.link)
        + _element("title", entry.title)
        + _element("content", entry.text, ' type="html"')
        + "</entry>\n"
        for entry in feed.entries[:most]
    )
    head = _element("id", feed.url) + link(feed.site) + _element("title", feed.title)
    return f'{_PROLOG}<feed xmlns="http://www.w3.org/2005/Atom">{head}\n{"".join(entries)}</feed>'


def _json(feed: Feed) -> str:
    items = (
        {"id": e.id, "url": e.link, "title": e.title, "content_html": e.text, "date_published": _iso(e.at)}
        for e in feed.entries
    )
    return json.dumps(
        {
            "version": "https://jsonfeed.org/version/1.1",
            "title": feed.title,
            "home_page_url": feed.site,
            "feed_url": feed.url,
            "items": [{name: value for name, value in item.items() if value is not None} for item in items],
        }
    )


def _iso(moment: datetime | None) -> str | None:
    return moment.isoformat(timespec="seconds") if moment else None


FORMATS: dict[str, tuple[str, Callable[[Feed], str]]] = {
    "rss": ("application/rss+xml; charset=utf-8", _rss),
    "atom": ("application/atom+xml; charset=utf-8", _atom),
    "json": ("application/feed+json", _json),
}
