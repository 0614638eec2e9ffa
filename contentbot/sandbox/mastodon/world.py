"""The state of a Mastodon server, and what a test or demo can do to it without going through the API."""

import time
from collections import Counter
from collections.abc import Sequence
from datetime import datetime
from itertools import count

from ..service import Service
from .models import Post, User

_VISIBILITIES = ("public", "unlisted", "private", "direct")


class World(Service):
    def reset(self) -> None:
        self.closed = False  # the API is only for those who are logged in
        self.enforces_rate_limits = True
        self.max_page = 80

        self.users: dict[int, User] = {}
        self.posts: dict[int, Post] = {}
        self.calls_by_window: Counter[tuple[int, int]] = Counter()
        self._sequence = count(1)
        self._newest_id = 0

    def add_user(self, username: str, name: str = "", home: str | None = None) -> User:
        """A local user or, given another server as `home`, this server's copy of one of theirs."""
        with self.lock:
            user = User(109_000_000_000_000_001 + len(self.users), username, home or self.url, name)
            if self.find(user.address):
                raise ValueError(f"{user.address} is taken")
            self.users[user.id] = user
            return user

    def find(self, acct: str) -> User | None:
        username, _, domain = acct.removeprefix("@").lower().partition("@")
        address = f"@{username}@{domain or self.url.partition('://')[2]}"
        with self.lock:
            return next((user for user in self.users.values() if user.address.lower() == address), None)

    def post(
        self,
        user: User,
        text: str,
        reply_to: Post | None = None,
        quote: Post | None = None,
        warning: str = "",
        images: Sequence[str] = (),
        link: tuple[str, str] | None = None,
        visibility: str = "public",
        at: datetime | None = None,
    ) -> Post:
        if visibility not in _VISIBILITIES:
            raise ValueError(f"Unknown visibility {visibility!r}; choose from {', '.join(_VISIBILITIES)}")
        with self.lock:
            timestamp = at.timestamp() if at else time.time()
            post_id = (int(timestamp * 1000) << 16) + next(self._sequence) % (1 << 16)
            if not at:
                post_id = self._newest_id = max(post_id, self._newest_id + 1)
            post = Post(post_id, user, text, timestamp, reply_to, quote, warning, (*images,), link, visibility)
            self.posts[post.id] = post
            user.posts.append(post)
            if reply_to:
                reply_to.replies.append(post)
            if quote:
                quote.quotes += 1
            return post

    def boost(self, user: User, post: Post) -> Post:
        with self.lock:
            boost = self.post(user, "")
            boost.boosted = post
            post.boosts += 1
            return boost

    def edit(self, post: Post, text: str) -> None:
        with self.lock:
            post.text, post.edited_at = text, time.time()

    def follow(self, follower: User, followed: User) -> None:
        with self.lock:
            follower.follows[next(self._sequence)] = followed

    def delete(self, post: Post) -> None:
        post.deleted = True
