"""The state of Bluesky, and what a test or demo can do to it without going through the API."""

import base64
import hashlib
import time
from collections.abc import Sequence
from datetime import datetime

from ..service import Service
from .models import Post, Repost, User

_TID_ALPHABET = "234567abcdefghijklmnopqrstuvwxyz"


class World(Service):
    def reset(self) -> None:
        self.max_page = 100
        self.users: dict[str, User] = {}
        self.posts: dict[str, Post] = {}
        self._newest_tid = 0

    def add_user(self, handle: str, name: str = "", labels: Sequence[str] = ()) -> User:
        with self.lock:
            if self.find(handle):
                raise ValueError(f"{handle} is taken")
            digest = hashlib.sha256(f"{handle} {len(self.users)}".encode()).digest()
            user = User(f"did:plc:{base64.b32encode(digest).decode().lower()[:24]}", handle.lower(), name, (*labels,))
            self.users[user.did] = user
            return user

    def find(self, actor: str) -> User | None:
        """The user with this DID or handle."""
        with self.lock:
            return self.users.get(actor) or next((u for u in self.users.values() if u.handle == actor.lower()), None)

    def post(
        self,
        user: User,
        text: str,
        reply_to: Post | None = None,
        quote: Post | None = None,
        images: Sequence[str] = (),
        link: tuple[str, str] | None = None,
        labels: Sequence[str] = (),
        at: datetime | None = None,
    ) -> Post:
        """Post as Bluesky's app does: a long link in the text is shortened, and its target kept in a facet."""
        if images and link:
            raise ValueError("A post has pictures or a card, not both")
        with self.lock:
            now = time.time()
            created_at = at.timestamp() if at else now
            post = Post(user, self._new_tid(), created_at, now, text, reply_to, quote, (*images,), link, (*labels,))
            self.posts[post.uri] = post
            user.feed.append(post)
            if reply_to:
                reply_to.replies.append(post)
            if quote:
                quote.quotes += 1
            return post

    def repost(self, user: User, post: Post) -> None:
        with self.lock:
            now = time.time()
            user.feed.append(Repost(user, self._new_tid(), now, now, post))
            post.reposts += 1

    def follow(self, follower: User, followed: User) -> None:
        with self.lock:
            follower.follows.insert(0, followed)

    def delete(self, post: Post) -> None:
        post.deleted = True

    def deactivate(self, user: User) -> None:
        user.deactivated = True

    def _new_tid(self) -> str:
        tid = self._newest_tid = max(int(time.time() * 1e6) << 10, self._newest_tid + 1024)
        return "".join(_TID_ALPHABET[tid >> shift & 31] for shift in range(60, -1, -5))
