"""RSS, Atom and JSON Feed, read into one shape.

A field is taken only from the element that means it, so an author's or a picture's title is never the item's.
"""

import base64
import html
import json
import re
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from email.utils import parsedate_to_datetime
from typing import TYPE_CHECKING, Any, TypeVar

import httpx

from tenants.clients.errors import Reason, Refused
from tenants.clients.web.guarded import Reply
from tenants.clients.web.http import waiting
from tenants.runtime.confinement import confined
from twitter.sources.base import Json, reading_answer
from twitter.sources.charsets import text_of
from twitter.sources.feeds.xml_tree import markup_in, parse_xml
from twitter.sources.text import MAX_LINK, bare_link, web_link

if TYPE_CHECKING:
    from lxml.etree import _Element as Element

_Result = TypeVar("_Result")
# Under both, even a document that is made to be costly takes only a second or two.
_CONFINED_FROM_BYTES = 2**18
_CONFINED_FROM_TAGS = 4000
_PREFIXES = {
    "http://www.w3.org/2005/atom": "atom",
    "http://purl.org/rss/1.0/modules/content": "content",
    "http://purl.org/dc/elements/1.1": "dc",
    "http://purl.org/dc/terms": "dc",
    "http://www.w3.org/1999/xhtml": "xhtml",
    "http://www.itunes.com/dtds/podcast-1.0.dtd": "itunes",
    "http://search.yahoo.com/mrss": "media",
}
# The best first.
_TITLES = ("title", "atom:title", "dc:title", "itunes:title", "media:title")
_BODIES = (
    *("content:encoded", "content", "atom:content", "xhtml:body", "fullitem", "yandex:full-text"),
    *("description", "summary", "atom:summary", "dc:description", "itunes:summary", "media:description"),
    "itunes:subtitle",
)
_DATES = (
    *("pubdate", "published", "atom:published", "issued", "dc:date", "dc:issued"),
    *("updated", "atom:updated", "modified", "dc:modified"),
)
# As in `GMT+2` and `+05:30`. The date parsers ignore the one, or turn it round, and one of them ignores the other.
_ODD_OFFSET = re.compile(r"(?<=:\d\d) (?:GMT|UTC)?([+-])(\d\d?):?(\d\d)?\b")
_HAS_TAGS = re.compile(r"</[a-z]\w*>|<br ?/?>|<img\s", re.IGNORECASE)
_REFERENCE = re.compile(r"&#?\w{1,32};")
_ABOUT = "{http://www.w3.org/1999/02/22-rdf-syntax-ns#}about"


class NotAFeed(Refused):
    def __init__(self, host: str) -> None:
        super().__init__(f"{host} has no feed at that address.", Reason.NOT_FOUND)


@dataclass(frozen=True)
class Item:
    """As the feed gives it. The title and the bodies are HTML, and any field may be missing."""

    id: str
    link: str
    title: str
    bodies: tuple[str, ...]  # the full text first, then the summaries
    date: datetime | None
    has_picture: bool
    enclosure: str  # the address of an episode's audio or video
    comments: str = ""  # their address

    @property
    def body(self) -> str:
        return max(self.bodies, key=len, default="")


@dataclass(frozen=True)
class Document:
    title: str
    description: str
    site: str
    items: list[Item]
    lifetime: timedelta = timedelta()


def within_caps(
    read: Callable[..., _Result], reply: Reply, *arguments: Any, from_bytes: int = _CONFINED_FROM_BYTES
) -> _Result:
    """Call `read` on the reply. A large one is read in a process of its own, which is too dear for every feed."""
    if len(reply.body) < from_bytes and _tags_in(reply.body) < _CONFINED_FROM_TAGS:
        return read(reply, *arguments)
    too_costly = Refused(f"The answer from {reply.url.host} takes too much time or memory to read.")
    with waiting():
        return confined(read, reply, *arguments, too_costly=too_costly)


def _tags_in(body: bytes) -> int:
    """A JSON object can be an item, which in XML takes several tags."""
    return body.count(b"<") + (8 * body.count(b"{") if not body.startswith(b"<") else 0)


def parse_feed(reply: Reply) -> Document:
    text = text_of(reply)
    with reading_answer(reply.url.host):
        return _json_feed(text, reply) if text.lstrip().startswith("{") else _xml_feed(text, reply)


class _Fields:
    """An element's own children by name. Those of another namespace go by its usual prefix."""

    def __init__(self, parent: "Element") -> None:
        self._children: dict[str, list[Element]] = defaultdict(list)
        own = parent.tag.rpartition("}")[0]
        for child in (*parent.iterchildren("{*}*"), *parent.iterfind("{*}group/{*}*")):
            namespace, _, name = child.tag.rpartition("}")
            prefix = "" if namespace in (own, "") else _PREFIXES.get(namespace[1:].lower().rstrip("/"), child.prefix)
            self._children[(name if prefix == "" else f"{prefix}:{name}").lower()].append(child)

    def all(self, *names: str) -> list["Element"]:
        return [child for name in names for child in self._children.get(name, ())]

    def texts(self, *names: str) -> list[str]:
        return [text for child in self.all(*names) if (text := "".join(child.itertext()).strip())]

    def text(self, *names: str) -> str:
        return next(iter(self.texts(*names)), "")

    def markup(self, *names: str, is_atom: bool) -> list[str]:
        found = (_as_html(child, name, is_atom=is_atom) for name in names for child in self.all(name))
        return list(filter(None, found))

    def pages(self) -> list[tuple[str, "Element"]]:
        """The links to the thing itself, with web pages first."""
        links = [link for link in self.all("link", "atom:link") if link.get("rel", "").lower() in ("", "alternate")]
        links.sort(key=lambda link: "html" not in link.get("type", "html"))
        return [((link.text or "").strip() or link.get("href", ""), link) for link in links]


def _xml_feed(text: str, reply: Reply) -> Document:
    root = parse_xml(text, host=reply.url.host)
    if root is None:
        raise NotAFeed(reply.url.host)
    is_atom = _name(root) == "feed"
    channel = next((child for child in root if _name(child) == "channel"), root)
    elements = [element for element in root.iter() if _name(element) in ("item", "entry")]
    if channel is root and not (is_atom or elements):
        raise NotAFeed(reply.url.host)
    fields = _Fields(channel)
    site = next((_link(href, reply, "", link) for href, link in fields.pages()), "")
    items = []
    # RSS 1.0 has its items beside the channel. A tag that was left open puts one inside another, so the last go first.
    for element in reversed(elements):
        if len(element) and element.prefix in (None, channel.prefix):
            items.append(_xml_item(element, reply, site, is_atom=is_atom))
            element.clear()
    minutes = fields.text("ttl")
    return Document(
        title=next(iter(fields.markup(*_TITLES, is_atom=is_atom)), ""),
        description=next(iter(fields.markup("description", "subtitle", "tagline", is_atom=is_atom)), ""),
        site=site,
        items=list(filter(None, reversed(items))),
        lifetime=timedelta(minutes=int(minutes) if minutes.isdecimal() and len(minutes) < 7 else 0),
    )


def _name(element: "Element") -> str:
    return str(element.tag).rpartition("}")[2].lower()


def _xml_item(element: "Element", reply: Reply, site: str, *, is_atom: bool) -> Item | None:
    fields = _Fields(element)
    item_id = fields.text("guid", "id") or element.get(_ABOUT, "")
    is_permalink = all(guid.get("isPermaLink", "").lower() != "false" for guid in fields.all("guid"))
    links = [
        web_link(fields.text("feedburner:origlink")),
        *(_link(href, reply, site, link) for href, link in fields.pages()[:2]),
        _link(item_id, reply, site) if is_permalink and item_id.startswith(("http://", "https://")) else "",
    ]
    attached = [link for link in fields.all("link", "atom:link") if link.get("rel") == "enclosure"]
    files = [*fields.all("enclosure"), *attached, *fields.all("media:content")]
    pictures = {file for file in files if "image" in f"{file.get('type')} {file.get('medium')}"}
    enclosure = next((file.get("url") or file.get("href") for file in files if file not in pictures), "")
    item = Item(
        id=item_id,
        # Some give their home page as every item's link.
        link=min(filter(None, links), key=lambda link: bare_link(link) == bare_link(site), default=""),
        title=next(iter(fields.markup(*_TITLES, is_atom=is_atom)), ""),
        bodies=tuple(fields.markup(*_BODIES, is_atom=is_atom)),
        date=next(filter(None, map(_date, fields.texts(*_DATES)[:2])), None),
        has_picture=bool(pictures),
        enclosure=_link(enclosure, reply, site),
        comments=web_link(fields.text("comments")),
    )
    return item if item.title or item.bodies or item.link or item.enclosure else None


def _as_html(element: "Element", name: str, *, is_atom: bool) -> str:
    kind, text = element.get("type", ""), element.text or ""
    if element.get("mode") == "base64":
        text = base64.b64decode(text + "==").decode(errors="replace")
    elif "/" in kind and not kind.startswith("text/") and "html" not in kind:
        return ""  # a file, not words
    if len(element):
        return markup_in(element).strip()
    if "html" in kind or (not is_atom and name in ("description", "content:encoded", "content")):
        return text.strip()
    return _escaped(text.strip()) if is_atom else _text_or_html(text.strip())


def _text_or_html(text: str) -> str:
    """Where a format does not say which: `Vec<T>` is text, and `<b>New</b>` and `&#8217;` are HTML."""
    return text if _HAS_TAGS.search(text) else _escaped(_REFERENCE.sub(lambda match: html.unescape(match[0]), text))


def _json_feed(text: str, reply: Reply) -> Document:
    try:
        feed = json.loads(text, strict=False)
    except (ValueError, RecursionError):
        feed = {}
    if "jsonfeed.org" not in str(feed.get("version")):
        raise NotAFeed(reply.url.host)
    site = _link(feed.get("home_page_url"), reply, "")
    items = [_json_item(item, reply, site) for item in feed["items"] if item and isinstance(item, dict)]
    return Document(_text_or_html(str(feed.get("title") or "")), _escaped(feed.get("description")), site, items)


def _json_item(item: Json, reply: Reply, site: str) -> Item:
    bodies = str(item.get("content_html") or ""), _escaped(item.get("content_text")), _escaped(item.get("summary"))
    files = item.get("attachments")
    file = files[0] if files and isinstance(files, list) and isinstance(files[0], dict) else {}
    return Item(
        id=str(item.get("id") or ""),
        link=_link(item.get("url") or item.get("external_url") or web_link(item.get("id")), reply, site),
        title=_text_or_html(str(item.get("title") or "")),
        bodies=tuple(filter(None, bodies)),
        date=_date(str(item.get("date_published") or item.get("date_modified") or "")),
        has_picture=bool(item.get("image")),
        enclosure=_link(file.get("url"), reply, site),
    )


def _link(text: object, reply: Reply, site: str, element: "Element | None" = None) -> str:
    """Never the feed's own address, which may hold a secret: links are shown, and published with drafts."""
    if not isinstance(text, str) or not text:
        return ""
    text = text.replace("&amp;", "&")  # escaped twice, or inside CDATA
    link = web_link(f"https://{text}" if text.startswith("www.") else text)
    if not link:
        # A feed is often served from another host than its site's.
        base = httpx.URL(site) if site else reply.url
        stated = (element.base or "") if element is not None else ""
        link = web_link(text, base=httpx.URL(web_link(stated[:MAX_LINK], base=base) or base))
    return "" if link.partition("#")[0] == str(reply.url) else link


def _escaped(text: object) -> str:
    return html.escape(str(text or ""), quote=False)


def _date(text: str) -> datetime | None:
    text = _ODD_OFFSET.sub(lambda offset: f" {offset[1]}{offset[2]:0>2}{offset[3] or '00'}", text[:60])
    # The mail parser takes 2 PM for 02:00.
    is_mail_style = not re.search(r"\d ?[AP]M\b", text, re.IGNORECASE)
    for parse in (datetime.fromisoformat, *[parsedate_to_datetime] * is_mail_style, _any_date) if text else ():
        with suppress(ValueError, OverflowError):
            date = parse(text)
            return date.replace(tzinfo=date.tzinfo or UTC, microsecond=0).astimezone(UTC)
    return None


def _any_date(text: str) -> datetime:
    from dateutil import parser

    # An unknown zone's name counts as UTC: no date here has to be exact.
    return parser.parse(text, tzinfos=lambda name, offset: offset or 0)
