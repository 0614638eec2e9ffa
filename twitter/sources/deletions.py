"""Asking Bluesky or a Mastodon server which posts are gone. Neither says so in a list of posts."""

import re
from dataclasses import dataclass

from django.conf import settings

from twitter.sources.base import Pace, reading_answer
from twitter.sources.web import Web, host_of, require_success

# Other servers' addresses do not hold the id that their API knows a post by, so a 404 would prove nothing.
_MASTODON_POST = re.compile(r"(https?://[\w.-]+(?::\d{1,5})?)/users/[^/]+/statuses/\d+", re.ASCII)


@dataclass(frozen=True)
class Bluesky:
    at_once = 25

    @property
    def pace(self) -> Pace:
        return Pace(host_of(settings.BLUESKY_API_URL), fetches=400, seconds=300, purpose="deletions")

    def gone(self, web: Web, keys: list[str]) -> list[str]:
        api = settings.BLUESKY_API_URL
        with reading_answer("Bluesky"):
            reply = web.get(f"{api}/xrpc/app.bsky.feed.getPosts", params={"uris": keys}, trusted=api)
            return list(set(keys) - {post["uri"] for post in require_success(reply).json()["posts"]})


@dataclass(frozen=True)
class Mastodon:
    at_once = 1

    server: str

    @property
    def pace(self) -> Pace:
        """What polling leaves of a server's 300 requests in five minutes."""
        return Pace(self.server.partition("://")[2], fetches=50, seconds=300, purpose="deletions")

    def gone(self, web: Web, keys: list[str]) -> list[str]:
        urls = {key: f"{self.server}/api/v1/statuses/{key.rpartition('/')[2]}" for key in keys}
        return [key for key in keys if web.get(urls[key], headers={"Accept": "application/json"}).status in (404, 410)]


def checker_for(key: str) -> Bluesky | Mastodon | None:
    """The server that can say whether an item is gone. A post's key names it, whichever source carried the post."""
    if key.startswith("at://"):
        return Bluesky()
    return Mastodon(match[1]) if (match := _MASTODON_POST.fullmatch(key)) else None
