"""What a web page says of itself, for a link card. On Bluesky the poster's app builds those."""

from typing import NamedTuple

from tenants.clients.web.guarded import GuardedClient, Reply
from twitter.sources.charsets import text_of
from twitter.sources.feeds.formats import within_caps
from twitter.sources.text import line, web_link

_MAX_PAGE_BYTES = 5 * 2**20
_MAX_READ_BYTES = 2**20
# The time to build a tree grows with the square of the attributes on one tag.
_CONFINED_FROM_BYTES = 2**15


class Page(NamedTuple):
    title: str
    description: str
    picture_url: str


def read_page(web: GuardedClient, url: str) -> Page | None:
    """Return nothing for what is not a page with a title."""
    reply = web.get(url, headers={"Accept": "text/html"}, max_bytes=_MAX_PAGE_BYTES)
    if not reply.is_success or "html" not in reply.headers.get("content-type", ""):
        return None
    start = Reply(reply.status, reply.headers, reply.body[:_MAX_READ_BYTES], reply.url)
    page = within_caps(_described, start, from_bytes=_CONFINED_FROM_BYTES)
    return page if page.title else None


def _described(reply: Reply) -> Page:
    """Not only the head is read: pages that scripts build, such as YouTube's, put these tags in the body."""
    from lxml import html  # only a process that meets a link loads the parser

    page = html.document_fromstring(f"<html>{text_of(reply)}".encode(), html.HTMLParser(encoding="utf-8"))
    tags = reversed(page.xpath("//meta[@content]"))  # so that the first of each name wins
    meta = {str(tag.get("property") or tag.get("name")).lower(): tag.get("content") for tag in tags}
    return Page(
        line(meta.get("og:title") or meta.get("twitter:title") or page.xpath("string(//title[not(ancestor::svg)])")),
        line(meta.get("og:description") or meta.get("twitter:description") or meta.get("description")),
        web_link(meta.get("og:image") or meta.get("twitter:image"), base=reply.url),
    )
