"""The state of Bluesky, and what a test or demo can do to it without going through the API."""

import base64
import hashlib
import secrets
import time
from collections.abc import Sequence
from datetime import datetime

from ..service import Service
from ..wire import Json
from .models import GATE, POST, CustomFeed, Post, Repost, User, UserList
from .views import record_of

_TID_ALPHABET = "234567abcdefghijklmnopqrstuvwxyz"


class World(Service):
    def reset(self) -> None:
        self.max_page = 100
        self.users: dict[str, User] = {}
        self.posts: dict[str, Post] = {}
        self.lists: dict[str, UserList] = {}
        self.feeds: dict[str, CustomFeed] = {}
        self.grants: dict[str, Json] = {}  # what stands behind each refresh token
        self.max_blob_bytes = 50_000_000
        # The most that an account may use in each number of seconds.
        self.rations = {"logins": {300: 30, 86400: 300}, "writes": {3600: 5000, 86400: 35000}, "uploads": {86400: 1000}}
        self.spent: dict[tuple[str, str, int], tuple[float, int]] = {}
        self._newest_tid = 0

    def add_user(self, handle: str, name: str = "", labels: Sequence[str] = (), did: str = "") -> User:
        with self.lock:
            if self.find(handle):
                raise ValueError(f"{handle} is taken")
            digest = hashlib.sha256(f"{handle} {len(self.users)}".encode()).digest()
            did = did or f"did:plc:{base64.b32encode(digest).decode().lower()[:24]}"
            user = User(did, handle.lower(), name, (*labels,))
            self.users[user.did] = user
            return user

    def add_list(self, owner: User, name: str, *members: User) -> UserList:
        with self.lock:
            made = UserList(owner, self.new_tid(), name, [*members])
            self.lists[made.uri] = made
            return made

    def add_feed(self, owner: User, name: str, *, needs_login: bool = False) -> CustomFeed:
        with self.lock:
            made = CustomFeed(owner, self.new_tid(), name, needs_login=needs_login)
            self.feeds[made.uri] = made
            return made

    def issue_app_password(self, user: User) -> str:
        password = "-".join("".join(secrets.choice(_TID_ALPHABET) for _ in range(4)) for _ in range(4))
        user.app_passwords.append(password)
        return password

    def revoke_app_passwords(self, user: User) -> None:
        """Logins and refreshes stop at once. An access token lasts out its time."""
        user.app_passwords.clear()

    def posts_by(self, user: User) -> list[Post]:
        """The posts that are up, in the order in which they arrived."""
        with self.lock:
            return [entry for entry in user.feed if isinstance(entry, Post) and not entry.deleted]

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
            post = Post(user, self.new_tid(), created_at, now, text, reply_to, quote, (*images,), link, (*labels,))
            user.records[POST, post.rkey], user.revision = record_of(post), self.new_tid()
            self._index(post)
            return post

    def store(self, user: User, collection: str, rkey: str, record: Json | None) -> None:
        """Write a record, or delete it, and show the change in the AppView."""
        with self.lock:
            user.revision = self.new_tid()
            if record is None:
                user.records.pop((collection, rkey), None)
            else:
                user.records[collection, rkey] = record
            if collection == POST:
                if old := self.posts.get(f"at://{user.did}/{POST}/{rkey}"):
                    old.deleted = True
                if record is not None:
                    self._index(self._post_from(user, rkey, record))

    def forbid_quotes(self, post: Post) -> None:
        rules = [{"$type": f"{GATE}#disableRule"}]
        gate = {"$type": GATE, "post": post.uri, "createdAt": record_of(post)["createdAt"], "embeddingRules": rules}
        self.store(post.author, GATE, post.rkey, gate)

    def repost(self, user: User, post: Post) -> None:
        with self.lock:
            now = time.time()
            user.feed.append(Repost(user, self.new_tid(), now, now, post))
            post.reposts += 1

    def follow(self, follower: User, followed: User) -> None:
        with self.lock:
            follower.follows.insert(0, followed)

    def delete(self, post: Post) -> None:
        self.store(post.author, POST, post.rkey, None)

    def deactivate(self, user: User) -> None:
        user.deactivated = True

    def new_tid(self) -> str:
        tid = self._newest_tid = max(int(time.time() * 1e6) << 10, self._newest_tid + 1024)
        return "".join(_TID_ALPHABET[tid >> shift & 31] for shift in range(60, -1, -5))

    def _index(self, post: Post) -> None:
        self.posts[post.uri] = post
        post.author.feed.append(post)
        if post.parent:
            post.parent.replies.append(post)
        if post.quoted:
            post.quoted.quotes += 1

    def _post_from(self, user: User, rkey: str, record: Json) -> Post:
        embed = record.get("embed", {})
        media, quote = (embed["media"], embed["record"]) if "media" in embed else (embed, embed)
        images, card = media.get("images", []), media.get("external")
        blobs = [media["video"]] if "video" in media else [image["image"] for image in images]
        return Post(
            user,
            rkey,
            datetime.fromisoformat(record["createdAt"]).timestamp(),
            time.time(),
            record["text"],
            parent=self.posts.get(record["reply"]["parent"]["uri"]) if "reply" in record else None,
            quoted=self.posts.get(quote["record"]["uri"]) if "record" in quote else None,
            images=tuple(image["alt"] for image in images),
            link=(card["uri"], card["title"]) if card else None,
            written=record,
            media=tuple(user.blobs[blob["ref"]["$link"]] for blob in blobs),
        )
