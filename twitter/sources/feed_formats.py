"""RSS, Atom and JSON Feed, read into one shape."""

import html
import io
import re
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Any, TypeVar

import httpx

from tenants.clients.errors import Reason, Refused, TryLater
from tenants.clients.guarded import Reply
from tenants.clients.http import waiting
from tenants.confinement import confined
from twitter.sources.base import Json, reading_answer
from twitter.sources.text import web_link

_Result = TypeVar("_Result")
_CONFINED_FROM_BYTES = 2**18
_PROLOG = re.compile(rb"(?:<!--.*?(?:-->|\Z)|[^<]+|<(?!\w))*+", re.DOTALL)


class NotAFeed(Refused):
    def __init__(self, host: str) -> None:
        super().__init__(f"{host} has no feed at that address.", Reason.NOT_FOUND)


@dataclass(frozen=True)
class Item:
    """As the feed gives it. The title and the body are HTML, and any field may be missing."""

    id: str
    link: str
    title: str
    body: str
    date: datetime | None
    has_picture: bool


@dataclass(frozen=True)
class Document:
    title: str
    description: str
    site: str
    items: list[Item]
    lifetime: timedelta = timedelta()


def read_feed(reply: Reply) -> Document:
    return within_caps(parse_feed, reply)


def within_caps(read: Callable[..., _Result], reply: Reply, *arguments: Any) -> _Result:
    """Call `read` on the reply. A large one is read in a process of its own, which is too dear for every feed."""
    if len(reply.body) < _CONFINED_FROM_BYTES:
        return read(reply, *arguments)
    too_costly = Refused(f"The answer from {reply.url.host} takes too much time or memory to read.")
    with waiting():
        return confined(read, reply, *arguments, too_costly=too_costly)


def parse_feed(reply: Reply) -> Document:
    with reading_answer(reply.url.host):
        feed = reply.json()
        return _json_feed(feed, reply) if isinstance(feed, dict) else _xml_feed(reply)


def _xml_feed(reply: Reply) -> Document:
    # Here, so that a process that reads no feed never loads the parser.
    import feedparser

    # feedparser expands entities, so a small file can fill the memory. Without its zeros, UTF-16 reads as ASCII.
    prolog = _PROLOG.match(reply.body.replace(b"\0", b""))
    if prolog and b"<!ENTITY" in prolog[0]:
        raise Refused(f"The feed at {reply.url.host} declares XML entities, which are not safe to read.")
    content_type = reply.headers.get("content-type", "")
    # Given a stream, it cannot take the body for the name of a file.
    parsed = feedparser.parse(
        io.BytesIO(reply.body),
        response_headers={"content-type": content_type} if "charset" in content_type.lower() else None,
        sanitize_html=False,
        resolve_relative_uris=False,
    )
    if not parsed.get("version"):
        raise NotAFeed(reply.url.host)
    if not parsed.entries and hasattr(parsed.get("bozo_exception"), "getLineNumber"):
        raise TryLater(f"The feed at {reply.url.host} is broken or cut off, and has no item that I can read.")
    minutes = parsed.feed.get("ttl", "").strip()
    return Document(
        title=_as_html(parsed.feed.get("title_detail")),
        description=_as_html(parsed.feed.get("subtitle_detail")),
        site=_link(parsed.feed.get("link"), base=reply.url),
        items=[_xml_item(entry, reply) for entry in parsed.entries],
        lifetime=timedelta(minutes=int(minutes) if minutes.isdecimal() and len(minutes) < 7 else 0),
    )


def _xml_item(entry: Any, reply: Reply) -> Item:
    bodies = [_as_html(each) for each in (*entry.get("content", ()), entry.get("summary_detail"))]
    when = "published" if "published" in entry else "updated"
    date = None
    if when in entry:
        # feedparser reads 2 PM as 02:00.
        is_misread = re.search(r"\d ?[AP]M\b", entry[when], re.IGNORECASE) or not entry[f"{when}_parsed"]
        date = _date(entry[when]) if is_misread else _utc(entry[f"{when}_parsed"])
    files = [*entry.get("media_content", ()), *entry.get("enclosures", ())]
    return Item(
        id=entry.get("id", ""),
        # An id stands in for a missing link, whether or not it is one.
        link=_link(entry.get("link"), base=None if entry.get("guidislink") else reply.url),
        title=_as_html(entry.get("title_detail")),
        body=max(bodies, key=len) or entry.get("summary", ""),
        date=date,
        has_picture=any("image" in f"{file.get('type')} {file.get('medium')}" for file in files),
    )


def _json_feed(feed: Json, reply: Reply) -> Document:
    if "jsonfeed.org" not in str(feed.get("version")):
        raise NotAFeed(reply.url.host)
    items = [
        Item(
            id=str(item.get("id") or ""),
            link=_link(item.get("url") or item.get("external_url"), base=reply.url),
            title=_escaped(item.get("title")),
            body=str(item.get("content_html") or _escaped(item.get("content_text") or item.get("summary"))),
            date=_date(item.get("date_published") or item.get("date_modified")),
            has_picture=bool(item.get("image")),
        )
        for item in feed["items"]
        if isinstance(item, dict)
    ]
    site = _link(feed.get("home_page_url"), base=reply.url)
    # Titles are plain text by the specification, yet WordPress leaves its numeric character references in them.
    title = re.sub(r"&amp;(#\d+;)", r"&\1", _escaped(feed.get("title")))
    return Document(title, _escaped(feed.get("description")), site, items)


def _link(text: object, *, base: httpx.URL | None) -> str:
    """Never the feed's own address, which may hold a secret: links are shown, and published with drafts."""
    link = web_link(text, base=base)
    return "" if base and link.partition("#")[0] == str(base) else link


def _as_html(detail: Json | None) -> str:
    if not detail:
        return ""
    return detail["value"] if "html" in detail.get("type", "") else _escaped(detail["value"])


def _escaped(text: object) -> str:
    return html.escape(str(text or ""), quote=False)


def _utc(fields: time.struct_time) -> datetime | None:
    with suppress(ValueError):
        return datetime(*fields[:6], tzinfo=UTC)
    return None


def _date(text: object) -> datetime | None:
    from dateutil import parser

    with suppress(ValueError, OverflowError):
        # An unknown zone's name counts as UTC: no date here has to be exact.
        date = parser.parse(str(text)[:100], tzinfos=lambda name, offset: offset or 0)
        return date.replace(tzinfo=date.tzinfo or UTC).astimezone(UTC)
    return None
