"""What a web page says of itself, for a link card. On Bluesky the poster's app builds those."""

import re
from typing import NamedTuple

from tenants.clients.guarded import GuardedClient, Reply
from twitter.sources.feed_formats import within_caps
from twitter.sources.text import line, web_link

_MAX_PAGE_BYTES = 5 * 2**20
_MAX_HEAD_BYTES = 2**20
_END_OF_HEAD = re.compile(rb"</head\s*>", re.IGNORECASE)


class Page(NamedTuple):
    title: str
    description: str
    picture_url: str


def read_page(web: GuardedClient, url: str) -> Page | None:
    """Return nothing for what is not a page with a title."""
    reply = web.get(url, headers={"Accept": "text/html"}, max_bytes=_MAX_PAGE_BYTES)
    if not reply.is_success or "html" not in reply.headers.get("content-type", ""):
        return None
    head = _END_OF_HEAD.split(reply.body[:_MAX_HEAD_BYTES], maxsplit=1)[0]
    page = within_caps(_described, Reply(reply.status, reply.headers, head, reply.url))
    return page if page.title else None


def _described(reply: Reply) -> Page:
    from bs4 import BeautifulSoup, SoupStrainer  # only a process that meets a link loads the parser

    charset = re.search(r"charset=\"?([\w-]+)", reply.headers["content-type"])
    wanted = SoupStrainer(["meta", "title"])
    head = BeautifulSoup(reply.body, "html.parser", parse_only=wanted, from_encoding=charset[1] if charset else None)
    tags = reversed(head.find_all("meta", content=True))  # so that the first of each name wins
    meta = {str(tag.get("property") or tag.get("name")).lower(): tag["content"] for tag in tags}
    return Page(
        line(meta.get("og:title") or meta.get("twitter:title") or (head.title and head.title.get_text())),
        line(meta.get("og:description") or meta.get("twitter:description") or meta.get("description")),
        web_link(meta.get("og:image") or meta.get("twitter:image"), base=reply.url),
    )
