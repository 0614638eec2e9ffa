"""Asking Bluesky or a Mastodon server which posts are gone. Neither says so in an account's list of posts."""

import re
from dataclasses import dataclass

from django.conf import settings

from twitter.sources.base import Pace, reading_answer
from twitter.sources.web import Web, host_of, require_success

_BLUESKY_AT_ONCE = 25
# Other servers' addresses do not hold the id that their API knows a post by, so a 404 would prove nothing.
_MASTODON_POST = re.compile(r"/users/[^/]+/statuses/(\d+)$")


@dataclass(frozen=True)
class Bluesky:
    @property
    def pace(self) -> Pace:
        return Pace(host_of(settings.BLUESKY_API_URL), fetches=400, seconds=300, purpose="deletions")

    def batches(self, keys: list[str]) -> list[list[str]]:
        return [keys[start : start + _BLUESKY_AT_ONCE] for start in range(0, len(keys), _BLUESKY_AT_ONCE)]

    def gone(self, web: Web, keys: list[str]) -> list[str]:
        url = f"{settings.BLUESKY_API_URL}/xrpc/app.bsky.feed.getPosts"
        with reading_answer("Bluesky"):
            posts = require_success(web.get(url, params={"uris": keys}, is_operators=True)).json()["posts"]
            return list(set(keys) - {post["uri"] for post in posts})


@dataclass(frozen=True)
class Mastodon:
    server: str

    @property
    def pace(self) -> Pace:
        """What polling leaves of a server's 300 requests in five minutes."""
        return Pace(host_of(self.server), fetches=50, seconds=300, purpose="deletions")

    def batches(self, keys: list[str]) -> list[list[str]]:
        return [[key] for key in keys if _MASTODON_POST.search(key)]

    def gone(self, web: Web, keys: list[str]) -> list[str]:
        urls = {key: f"{self.server}/api/v1/statuses/{key.rpartition('/')[2]}" for key in keys}
        return [key for key in keys if web.get(urls[key], headers={"Accept": "application/json"}).status in (404, 410)]
