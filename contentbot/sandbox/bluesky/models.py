"""The things that exist on Bluesky."""

from dataclasses import dataclass, field
from typing import NamedTuple

from ..wire import Json
from .identifiers import record_cid

POST = "app.bsky.feed.post"
GATE = "app.bsky.feed.postgate"
THREAD_GATE = "app.bsky.feed.threadgate"


class Blob(NamedTuple):
    data: bytes
    mime: str


@dataclass(eq=False)
class User:
    did: str
    handle: str
    name: str
    labels: tuple[str, ...] = ()
    deactivated: bool = False
    follows: list["User"] = field(default_factory=list, repr=False)  # newest first
    feed: list["Post | Repost"] = field(default_factory=list, repr=False)
    is_email_confirmed: bool = True
    preferences: list[Json] = field(default_factory=list, repr=False)
    password: str = "the main password"
    app_passwords: list[str] = field(default_factory=list, repr=False)
    records: dict[tuple[str, str], Json] = field(default_factory=dict, repr=False)  # by collection and key
    blobs: dict[str, Blob] = field(default_factory=dict, repr=False)  # by CID
    revision: str = "2222222222222"

    @property
    def url(self) -> str:
        return f"https://bsky.app/profile/{self.handle}"

    @property
    def commit(self) -> Json:
        return {"cid": record_cid([self.did, self.revision]), "rev": self.revision}


@dataclass(eq=False)
class Record:
    author: User
    rkey: str
    created_at: float  # whatever the author's app claims
    indexed_at: float

    @property
    def position(self) -> str:
        """Its place in a feed: by the earlier of its two times, so a backdated post lands deep."""
        return f"{int(min(self.created_at, self.indexed_at) * 1000):015d}::{self.rkey}"


@dataclass(eq=False)
class Post(Record):
    text: str  # as typed, with its links whole, or as it was written to the PDS
    parent: "Post | None" = field(default=None, repr=False)
    quoted: "Post | None" = field(default=None, repr=False)
    images: tuple[str, ...] = ()  # the alt text of each
    link: tuple[str, str] | None = None  # a card's address and title
    labels: tuple[str, ...] = ()
    deleted: bool = False
    likes: int = 0
    reposts: int = 0
    quotes: int = 0
    replies: list["Post"] = field(default_factory=list, repr=False)
    written: Json | None = field(default=None, repr=False)  # the record, if it came through the API
    media: tuple[Blob, ...] = field(default=(), repr=False)
    allows_replies: bool = True

    @property
    def allows_quotes(self) -> bool:
        return not self.author.records.get((GATE, self.rkey), {}).get("embeddingRules")

    @property
    def uri(self) -> str:
        return f"at://{self.author.did}/{POST}/{self.rkey}"

    @property
    def url(self) -> str:
        return f"https://bsky.app/profile/{self.author.did}/post/{self.rkey}"

    @property
    def root(self) -> "Post":
        post = self
        while post.parent:
            post = post.parent
        return post

    @property
    def is_visible(self) -> bool:
        return not (self.deleted or self.author.deactivated)


@dataclass(eq=False)
class Repost(Record):
    post: Post


@dataclass(eq=False)
class UserList:
    owner: User
    rkey: str
    name: str
    members: list[User]

    @property
    def uri(self) -> str:
        return f"at://{self.owner.did}/app.bsky.graph.list/{self.rkey}"

    @property
    def url(self) -> str:
        return f"{self.owner.url}/lists/{self.rkey}"


@dataclass(eq=False)
class CustomFeed:
    owner: User
    rkey: str
    name: str
    posts: list[Post] = field(default_factory=list, repr=False)  # as its own server picks and orders them
    needs_login: bool = False
    is_online: bool = True

    @property
    def uri(self) -> str:
        return f"at://{self.owner.did}/app.bsky.feed.generator/{self.rkey}"

    @property
    def url(self) -> str:
        return f"{self.owner.url}/feed/{self.rkey}"
