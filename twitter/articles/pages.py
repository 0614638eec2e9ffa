"""The words on one web page."""

import re
from typing import NamedTuple

from tenants.clients.errors import Refused
from tenants.clients.web.guarded import Reply
from twitter.sources.charsets import text_of
from twitter.sources.feeds.formats import within_caps
from twitter.sources.text import line, plain, web_link
from twitter.sources.web import Web, require_success

MAX_PAGE_TEXT = 30_000
# With less than this, what was found is a menu, a login form or a cookie notice.
_MIN_ARTICLE = 200
_MIN_DESCRIPTION = 40
_NEEDS_A_BROWSER = re.compile(r"(enable|requires?|turn on|need) javascript|javascript is (disabled|required)", re.I)
_LONGEST_NOTICE = 600
# Finding the article costs far more for each byte than reading a feed.
_CONFINED_FROM_BYTES = 2**13
_PLAIN = ("text/plain", "text/markdown")
_MARKUP = ("text/html", "application/xhtml+xml", "")


class Page(NamedTuple):
    title: str
    text: str
    is_private: bool = False
    picture: str = ""


def read(web: Web, url: str) -> Page:
    reply = require_success(web.get(url, headers={"Accept": "text/html, application/xhtml+xml, */*;q=0.8"}))
    kind = reply.headers.get("content-type", "").partition(";")[0].strip().lower()
    if kind not in (*_PLAIN, *_MARKUP):
        raise Refused(f"{reply.url.host} has a file there, not a page.")
    page = within_caps(_read_plain if kind in _PLAIN else _read_markup, reply, from_bytes=_CONFINED_FROM_BYTES)
    if len(page.text) < _MIN_DESCRIPTION:
        raise Refused(f"I found no article on that page of {reply.url.host}. It may need a browser or a login.")
    return page


def _read_plain(reply: Reply) -> Page:
    return Page("", plain(text_of(reply), MAX_PAGE_TEXT))


def _read_markup(reply: Reply) -> Page:
    # Here, so that a process that reads no page never loads the parser.
    import trafilatura

    tree = trafilatura.load_html(text_of(reply))
    if tree is None:
        return Page("", "")
    about = trafilatura.extract_metadata(tree, extensive=False)
    text = trafilatura.extract(tree, include_comments=False) or ""
    is_notice = len(text) < _LONGEST_NOTICE and _NEEDS_A_BROWSER.search(text)
    is_article = len(text) >= _MIN_ARTICLE and not is_notice
    words = plain(text if is_article else about.description, MAX_PAGE_TEXT)
    return Page(line(about.title), words, picture=web_link(about.image, base=reply.url))
