"""Finding a site's feed from any of its addresses."""

import re
from collections.abc import Iterator
from contextlib import suppress

import httpx

from tenants.clients.errors import Reason, Refused
from tenants.clients.guarded import Reply, parse_address
from twitter.sources.feed_formats import Document, NotAFeed, read_feed, within_caps
from twitter.sources.text import soup, web_link
from twitter.sources.web import Web, path_of, require_success

_FEED_TYPES = re.compile(r"application/(rss\+xml|atom\+xml|rdf\+xml|(feed\+)?json)", re.IGNORECASE)
_NOT_THE_SITES_FEED = re.compile(r"/wp-json/|oembed|/comments/feed")
_USUAL_PATHS = ("feed/", "feed", "feed.xml", "rss.xml", "atom.xml", "index.xml", "rss/", "rss", "feed.json")
_MAX_PAGE_BYTES = 2 * 2**20
_MAX_LINKS = 3


def open_page(web: Web, url: str) -> tuple[str, Reply]:
    """Return the address that was read, which for some sites is their feed's, and what is there."""
    url = _known_feed(url) or url
    return url, require_success(web.get(url))


def announced_actors(page: Reply) -> list[str]:
    """The addresses at which a page that announces ActivityPub may have its actor."""
    is_worth_parsing = "html" in page.headers.get("content-type", "") and b"application/activity+json" in page.body
    announced = within_caps(_linked_actor, page) if is_worth_parsing else ""
    # Once it has any, snac2's profile announces a post in place of the actor, whose address is the page's own.
    own = str(page.url.copy_with(query=None, fragment=None)).rstrip("/")
    return list(dict.fromkeys([own, announced])) if announced else []


def find_feed(web: Web, url: str, page: Reply) -> tuple[str, Reply, Document]:
    """Return the address of the page's feed, with the reply that showed it to be one."""
    with suppress(NotAFeed):
        return _found(url, page)
    for link in within_caps(_linked_feeds, page)[:_MAX_LINKS]:
        with suppress(NotAFeed):
            reply = web.get(link)
            if reply.status != 404:
                return _found(link, require_success(reply))
    for guess in dict.fromkeys(_guesses(page.url)):
        # Many sites send every unknown path to their home page.
        reply = web.get(guess, follow_redirects=False)
        with suppress(NotAFeed):
            if reply.is_success:
                return _found(guess, reply)
    raise Refused(f"I found no feed on {page.url.host}. If it has one, send the feed’s own address.", Reason.NOT_FOUND)


def _found(url: str, reply: Reply) -> tuple[str, Reply, Document]:
    address = reply.url if reply.has_moved else parse_address(url)
    return str(address.copy_with(fragment=None)), reply, read_feed(reply)


def _known_feed(url: str) -> str:
    """The feed of a page on a site that does not link to it, or that turns away all but browsers."""
    host, path = path_of(url)
    if host in ("youtube.com", "m.youtube.com"):
        feed = "https://www.youtube.com/feeds/videos.xml"
        if path[:1] == ["channel"] and path[1:]:
            return f"{feed}?channel_id={path[1]}"
        if path == ["playlist"] and (playlist := parse_address(url).params.get("list")):
            return f"{feed}?playlist_id={playlist}"
    if host in ("reddit.com", "old.reddit.com") and len(path) == 2 and path[0] == "r" and "." not in path[1]:
        return f"https://www.reddit.com/r/{path[1]}/.rss"
    return ""


def _linked_feeds(page: Reply) -> list[str]:
    markup = soup(page.body[:_MAX_PAGE_BYTES])
    tag = markup.find("base", href=True)
    base = httpx.URL(web_link(tag and tag["href"], base=page.url) or page.url)
    links = [web_link(tag["href"], base=base) for tag in markup.find_all("link", href=True, type=_FEED_TYPES)]
    canonical = (web_link(tag["href"], base=base) for tag in markup.find_all("link", href=True, rel="canonical"))
    links += map(_known_feed, canonical)
    return [link for link in dict.fromkeys(links) if link and not _NOT_THE_SITES_FEED.search(link)]


def _linked_actor(page: Reply) -> str:
    tag = soup(page.body[:_MAX_PAGE_BYTES]).find("link", href=True, type="application/activity+json")
    return web_link(tag and tag["href"], base=page.url)


def _guesses(page: httpx.URL) -> Iterator[str]:
    folder = page.path.rpartition("/")[0] if "." in page.path.rpartition("/")[2] else page.path.rstrip("/")
    for place in (folder, ""):
        for path in _USUAL_PATHS:
            yield str(page.copy_with(path=f"{place}/{path}", query=None, fragment=None))
