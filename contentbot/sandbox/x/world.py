"""The state of X, and what a test or demo can do to it without going through the API."""

import secrets
import time
from bisect import bisect_left, insort
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import replace
from datetime import datetime
from decimal import Decimal
from itertools import count
from urllib.parse import parse_qsl, urlsplit

from ..pictures import picture
from ..service import Service, random_token
from .billing import Account
from .limits import Limiter
from .models import App, Keys, Media, Post, SignIn, User, UserList, first_id_at
from .oauth import Verifier
from .text import normalise

MAX_EDITS = 5


class World(Service):
    def __init__(self) -> None:
        self.operator_app = App()
        super().__init__()

    def reset(self) -> None:
        # Switches, mostly for behaviour that X does not promise.
        self.exclude_keeps_self_replies = True
        self.honours_exclude = True
        self.honours_since_id = True
        self.deletes_posts = True
        self.clock_offset = 0.0  # of X's dates and new posts, from this host's clock
        self.refuses_duplicates = True
        self.allows_quotes = False
        self.timeline_lag = 0.0
        self.search_lag = 0.0  # X ends an unbounded search 30 seconds ago
        self.parent_lag = 0.0
        self.max_page = 100
        self.media_processing_polls = 1
        self.media_check_after = 0
        self.media_fails = False
        self.media_ttl: float = 86400
        self.enforces_rate_limits = True
        self.posts_per_day = 10_000
        self.browser_user: User | None = None

        self.users: dict[int, User] = {}
        self.handles: dict[str, User] = {}
        self.lists: dict[int, UserList] = {}
        self.posts: dict[int, Post] = {}
        self.conversations: defaultdict[int, list[int]] = defaultdict(list)
        self.replies_to: defaultdict[User, list[int]] = defaultdict(list)
        self.media: dict[int, Media] = {}
        self.apps = {self.operator_app.key: self.operator_app}
        self.tokens: dict[str, Keys] = {}
        self.sign_ins: dict[str, SignIn] = {}
        self.accounts: defaultdict[User, Account] = defaultdict(Account)
        self.limiter = Limiter()
        self.verifier = Verifier()
        self._sequence = count(1)
        self._newest_id = 0

    def now(self) -> float:
        return time.time() + self.clock_offset

    def add_user(self, handle: str, name: str | None = None, bio: str = "", premium: bool = False) -> User:
        with self.lock:
            user = User(1_400_000_000_000_000_001 + len(self.users), handle, name or handle.title(), bio, premium)
            self._claim(handle, user)
            self.users[user.id] = user
            return user

    def user(self, handle: str) -> User:
        return self.handles[handle.removeprefix("@").lower()]

    def rename(self, user: User, handle: str) -> None:
        with self.lock:
            self._claim(handle, user)
            if handle.lower() != user.handle.lower():
                del self.handles[user.handle.lower()]
            user.handle = handle

    def add_list(self, name: str, members: Iterable[User]) -> UserList:
        with self.lock:
            user_list = UserList(self.new_id(), name, list(members))
            self.lists[user_list.id] = user_list
            return user_list

    def issue_keys(self, user: User, read_only: bool = False, app: App | None = None) -> Keys:
        """Keys on the given app, or on a new one that the user owns."""
        with self.lock:
            keys = Keys(app or App(user), user, f"{user.id}-{random_token(30)}", random_token(45), read_only)
            self.apps[keys.api_key] = keys.app
            self.tokens[keys.access_token] = keys
            return keys

    def authorize(self, authorize_url: str, user: User) -> str:
        """The user opens the link and approves the app; returns the PIN that they are shown."""
        with self.lock:
            sign_in = self.sign_ins[dict(parse_qsl(urlsplit(authorize_url).query))["oauth_token"]]
            if sign_in.pin is None or sign_in.user is not user:
                sign_in.user, sign_in.pin = user, f"{secrets.randbelow(10**7):07d}"
            return sign_in.pin

    def post(
        self,
        user: User,
        text: str,
        reply_to: Post | int | None = None,
        quote: Post | int | None = None,
        photo: bool | bytes = False,
        article: tuple[str, str] | None = None,
        at: datetime | float | None = None,
        link: tuple[str, str] | None = None,
        images: Iterable[str] = (),
    ) -> Post:
        """`link` is an address and its page's title. `images` is the alt text of each picture."""
        if link and link[0] not in text:
            text = f"{text} {link[0]}".strip()
        with self.lock:
            timestamp = at.timestamp() if isinstance(at, datetime) else at
            post_id = self.new_id(timestamp)
            parent = self._find(reply_to) if reply_to else None
            post = Post(
                id=post_id,
                author=user,
                text=text,
                timestamp=self.now() if timestamp is None else timestamp,
                conversation_id=parent.conversation_id if parent else post_id,
                history=[post_id],
                parent=parent,
                quoted=self._find(quote) if quote else None,
                article=article,
                link=link,
            )
            if photo:
                data = photo if isinstance(photo, bytes) else picture(user.handle)
                post.media.append(self.add_media(user, "tweet_image", data))
            for alt_text in images:
                post.media.append(self.add_media(user, "tweet_image", picture(user.handle)))
                post.media[-1].alt_text = alt_text or None
            self._index(post)
            return post

    def repost(self, user: User, post: Post | int) -> Post:
        with self.lock:
            original = self._find(post)
            repost = self.post(user, f"RT @{original.author.handle}: {original.text}")
            repost.reposted = original
            return repost

    def edit(self, post: Post | int, text: str) -> Post:
        with self.lock:
            latest = self.posts[self._find(post).history[-1]]
            if latest.deleted or len(latest.history) > MAX_EDITS:
                raise ValueError("X would not allow this edit")
            version = replace(latest, id=self.new_id(), text=text, timestamp=time.time())
            self._unlist(latest)
            version.history.append(version.id)
            self._index(version)
            return version

    def delete(self, post: Post | int) -> None:
        with self.lock:
            for version in (self.posts[post_id] for post_id in self._find(post).history):
                if version.is_live:
                    self._unlist(version)
                version.deleted = True

    def posts_by(self, user: User) -> list[Post]:
        with self.lock:
            return [self.posts[post_id] for post_id in user.timeline]

    def bill(self, user: User) -> Decimal:
        with self.lock:
            return self.accounts[user].total

    def reads(self, user: User) -> Counter[int]:
        with self.lock:
            return self.accounts[user].reads.copy()

    def add_media(self, owner: User, category: str, data: bytes = b"") -> Media:
        media = Media(self.new_id(), owner, category, time.time() + self.media_ttl, data)
        self.media[media.id] = media
        return media

    def new_id(self, backdated_to: float | None = None) -> int:
        sequence = next(self._sequence) % (1 << 22)
        if backdated_to is not None:
            return first_id_at(backdated_to) + sequence
        self._newest_id = max(first_id_at(self.now()) + sequence, self._newest_id + 1)
        return self._newest_id

    def _claim(self, handle: str, user: User) -> None:
        holder = self.handles.get(handle.lower())
        if holder and holder is not user and not holder.deleted:
            raise ValueError(f"@{handle} is taken")
        self.handles[handle.lower()] = user

    def _find(self, post: Post | int) -> Post:
        return post if isinstance(post, Post) else self.posts[int(post)]

    def _index(self, post: Post) -> None:
        self.posts[post.id] = post
        insort(post.author.timeline, post.id)
        post.author.live_texts[normalise(post.text)] += 1
        self.conversations[post.conversation_id].append(post.id)
        if post.parent:
            self.replies_to[post.parent.author].append(post.id)

    def _unlist(self, post: Post) -> None:
        del post.author.timeline[bisect_left(post.author.timeline, post.id)]
        post.author.live_texts[normalise(post.text)] -= 1
