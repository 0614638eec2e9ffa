"""The state of a Mastodon server, and what a test or demo can do to it without going through the API."""

import time
from collections import Counter
from collections.abc import Hashable, Sequence
from datetime import datetime
from itertools import count
from typing import Any
from urllib.parse import parse_qsl, urlsplit

from ..service import Service, random_token
from .models import App, Attachment, Grant, Post, Token, User

VISIBILITIES = ("public", "unlisted", "private", "direct")
OUT_OF_BAND = "urn:ietf:wg:oauth:2.0:oob"
_CODE_SECONDS = 600


class World(Service):
    def reset(self) -> None:
        self.closed = False  # the API is only for those who are logged in
        self.closed_hashtags = False  # and so are hashtags alone
        self.enforces_rate_limits = True
        self.max_page = 80
        self.version = "4.7.2"
        self.api_version: int | None = 10  # quotes came with 7
        self.has_v2_instance = True
        self.max_characters = 500
        self.max_attachments = 4
        self.max_description = 1500
        self.max_image_bytes, self.max_image_pixels = 16 * 2**20, 33_177_600
        self.max_video_bytes, self.max_video_pixels, self.max_fps = 99 * 2**20, 8_294_400, 120
        self.processing_polls = 1  # how often a video or a GIF is not ready yet
        self.fails_processing = False
        self.ignores_keys = False
        self.repeat_gives_500 = False  # as 4.6.0 to 4.7.1 do
        self.key_seconds = 3600.0
        self.takes_mentions_for_spam = False  # they are answered as usual, and not kept
        self.can_delete = True  # snac2 answers 404, and keeps the post

        self.apps: dict[str, App] = {}
        self.grants: dict[str, Grant] = {}
        self.tokens: dict[str, Token] = {}
        self.attachments: dict[int, Attachment] = {}
        self.keys: dict[tuple[int, str], tuple[Post, float]] = {}  # by author and key, with when it was stored
        self.users: dict[int, User] = {}
        self.posts: dict[int, Post] = {}
        self.calls_by_window: Counter[Hashable] = Counter()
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

    def pose_as_another_server(self) -> None:
        """Behave as the servers that only borrow the API do: no keys, no quotes, and a version that says so."""
        self.version, self.api_version = "4.0.0 (compatible; Sandbox 1.0)", None
        self.has_v2_instance, self.ignores_keys = False, True

    def issue_token(self, user: User, scopes: str = "read write") -> str:
        token = random_token(43)
        self.tokens[token] = Token(user, frozenset(scopes.split()))
        return token

    def revoke_tokens(self, user: User) -> None:
        with self.lock:
            self.tokens = {value: token for value, token in self.tokens.items() if token.user is not user}

    def authorize(self, user: User, url: str) -> str:
        """Approve an authorization link as this user, and return the code that the page shows."""
        query = dict(parse_qsl(urlsplit(url).query))
        app, scopes = self.apps.get(query.get("client_id", "")), frozenset(query.get("scope", "read").split())
        if not app or query.get("response_type") != "code" or query.get("redirect_uri") != OUT_OF_BAND:
            raise ValueError("The client is unknown, or the link is not for a code to paste")
        if not scopes <= app.scopes or ("code_challenge" in query and query.get("code_challenge_method") != "S256"):
            raise ValueError("The scope or the challenge's method is not allowed")
        code = random_token(43)
        self.grants[code] = Grant(app, user, scopes, query.get("code_challenge", ""), time.time() + _CODE_SECONDS)
        return code

    def posts_by(self, user: User) -> list[Post]:
        """What is up, oldest first."""
        with self.lock:
            return [post for post in user.posts if not post.deleted]

    def next_id(self) -> int:
        return 115_000_000_000_000_000 + next(self._sequence)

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
        if visibility not in VISIBILITIES:
            raise ValueError(f"Unknown visibility {visibility!r}; choose from {', '.join(VISIBILITIES)}")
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

    def mention(self, user: User, named: User, text: str, **options: Any) -> Post:
        """Post `text` after the other's address, which notifies them."""
        with self.lock:
            post = self.post(user, f"{named.address} {text}", **options)
            post.mentions = (named,)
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
