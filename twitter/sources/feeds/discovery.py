"""Finding a site's feed from any of its addresses."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import TypeVar

import httpx

from tenants.clients.errors import Reason, Refused
from tenants.clients.web.guarded import Reply, parse_address
from twitter.sources.charsets import text_of
from twitter.sources.feeds.formats import NotAFeed, within_caps
from twitter.sources.markup import tags_in
from twitter.sources.text import web_link
from twitter.sources.web import Web, path_of, require_success

_Feed = TypeVar("_Feed")

ACCEPT = {
    "Accept": "application/rss+xml, application/atom+xml, application/feed+json, application/xml;q=0.9, "
    "text/xml;q=0.9, text/html;q=0.8, */*;q=0.7"
}
# Declines YouTube's optional cookies. Without an answer, it sends a server in Europe to its consent page.
_NO_CONSENT = {"Cookie": "SOCS=CAI"}
_FEED_TYPES = re.compile(r"application/(rss\+xml|atom\+xml|rdf\+xml|(feed\+)?json)", re.IGNORECASE)
_NOT_THE_SITES_FEED = re.compile(r"/wp-json/|oembed|/comments/feed")
_OF_COMMENTS = re.compile(r"\bcomments\b|kommentar|commentaires|comentarios|commenti\b", re.IGNORECASE)
_SECTION = re.compile(r"/(category|categories|tags?|topics?|authors?|section)/[^/]")
_USUAL_PATHS = ("feed/", "feed", "feed.xml", "rss.xml", "atom.xml", "index.xml", "rss/", "rss", "feed.json")
_MAX_TAGS = 200
_MAX_LINKS = 3


def open_page(web: Web, url: str) -> tuple[str, Reply]:
    """Return the address that was read, which for some sites is their feed's, and what is there."""
    url = _known_feed(url) or url
    is_youtube = f".{parse_address(url).host}".endswith(".youtube.com")
    page = web.get(url, headers=ACCEPT | _NO_CONSENT if is_youtube else ACCEPT)
    if page.url.host == "consent.youtube.com":
        raise Refused("YouTube shows me only its consent page. Send the link that has /channel/ and the channel’s id.")
    return url, require_success(page)


def announced_actors(page: Reply) -> list[str]:
    """The addresses at which a page that announces ActivityPub may have its actor."""
    own = str(page.url.copy_with(query=None, fragment=None)).rstrip("/")
    # snac2's actor has its profile's address, where anyone who accepts a feed is sent one in place of the page.
    if page.headers.get("x-creator", "").startswith("snac"):
        return [own]
    is_worth_parsing = "html" in page.headers.get("content-type", "") and b"application/activity+json" in page.body
    announced = within_caps(_linked_actor, page) if is_worth_parsing else ""
    return list(dict.fromkeys([own, announced])) if announced else []


def find_feed(web: Web, url: str, page: Reply, read: Callable[[Reply, str], _Feed]) -> _Feed:
    """Call `read`, within the caps, on the page's feed and its address. It raises NotAFeed for anything else."""

    def found(url: str, reply: Reply) -> _Feed:
        address = reply.url if reply.has_moved else parse_address(url)
        return within_caps(read, reply, str(address.copy_with(fragment=None)))

    with suppress(NotAFeed):
        return found(url, page)
    linked = within_caps(_linked_feeds, page)[:_MAX_LINKS]
    guesses = list(dict.fromkeys(_guesses(page.url)))
    # A section may have a feed of its own, although its page names only the whole site's.
    is_unnamed = _SECTION.search(page.url.path) and not any(_nearness(link, page.url) for link in linked)
    for link in dict.fromkeys([*(guesses[: len(_USUAL_PATHS)] if is_unnamed else ()), *linked, *guesses]):
        # Many sites send every unknown path to their home page.
        reply = web.get(link, headers=ACCEPT, follow_redirects=link in linked)
        with suppress(NotAFeed):
            if reply.is_success or (link in linked and reply.status != 404):
                return found(link, require_success(reply))
    raise Refused(f"I found no feed on {page.url.host}. If it has one, send the feed’s own address.", Reason.NOT_FOUND)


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
    """The one that is nearest to the page comes first: a category's before the whole site's."""
    tags = [tag for tag in tags_in(text_of(page), "base", "link") if "href" in tag]
    stated = next((tag["href"] for tag in tags if tag[""] == "base"), "")
    base = httpx.URL(web_link(stated, base=page.url) or page.url)
    feeds = [tag for tag in tags if _FEED_TYPES.search(tag.get("type", ""))][:_MAX_TAGS]
    # WordPress gives a short link to an article, whose own feed is of its comments.
    is_article = any(tag.get("rel") == "shortlink" and "?p=" in tag["href"] for tag in tags)

    def rank(tag: dict[str, str]) -> int:
        if _OF_COMMENTS.search(tag.get("title", "")):
            return 1
        return 0 if is_article else -_nearness(web_link(tag["href"], base=base), page.url)

    links = [web_link(tag["href"], base=base) for tag in sorted(feeds, key=rank)]
    canonical = next((tag["href"] for tag in tags if tag.get("rel") == "canonical"), "")
    links.append(_known_feed(web_link(canonical, base=base)))
    return [link for link in dict.fromkeys(links) if link and not _NOT_THE_SITES_FEED.search(link)]


def _nearness(link: str, page: httpx.URL) -> int:
    """How many words the two addresses share after the host."""
    ours, theirs = (set(re.findall(r"[\w%-]+", url.raw_path.decode().lower())) for url in (page, httpx.URL(link)))
    return len(ours & theirs - {"index"})


def _linked_actor(page: Reply) -> str:
    actors = (tag for tag in tags_in(text_of(page), "link") if tag.get("type") == "application/activity+json")
    return web_link(next(actors, {}).get("href"), base=page.url)


def _guesses(page: httpx.URL) -> Iterator[str]:
    folder = page.path.rpartition("/")[0] if "." in page.path.rpartition("/")[2] else page.path.rstrip("/")
    for place in (folder, ""):
        for path in _USUAL_PATHS:
            yield str(page.copy_with(path=f"{place}/{path}", query=None, fragment=None))
