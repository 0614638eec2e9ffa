"""The things that exist on X."""

from collections import Counter
from dataclasses import dataclass, field
from datetime import UTC, datetime

from ..service import random_token

SNOWFLAKE_EPOCH_MS = 1288834974657
METRICS = ("retweet_count", "reply_count", "like_count", "quote_count", "bookmark_count", "impression_count")


def first_id_at(timestamp: float) -> int:
    return (int(timestamp * 1000) - SNOWFLAKE_EPOCH_MS) << 22


@dataclass(eq=False)
class User:
    id: int
    handle: str
    name: str
    bio: str = field(default="", repr=False)
    premium: bool = False
    protected: bool = False
    suspended: bool = False
    deleted: bool = False
    followers: int = field(default=0, repr=False)
    timeline: list[int] = field(default_factory=list, repr=False)  # ids of live posts, ascending
    live_texts: Counter[str] = field(default_factory=Counter, repr=False)

    def is_visible_to(self, reader: "User") -> bool:
        return not (self.suspended or self.deleted) and (not self.protected or self is reader)


@dataclass(eq=False)
class UserList:
    id: int
    name: str
    members: list[User]
    owner: User | None = None
    private: bool = False

    @property
    def url(self) -> str:
        return f"https://x.com/i/lists/{self.id}"


@dataclass(eq=False)
class App:
    owner: User | None = None
    key: str = field(default_factory=lambda: random_token(25))
    secret: str = field(default_factory=lambda: random_token(50))


@dataclass(eq=False)
class Keys:
    app: App
    user: User
    access_token: str
    access_secret: str
    read_only: bool = False
    revoked: bool = False
    no_credits: bool = False
    spend_capped: bool = False
    usage_capped: bool = False

    @property
    def api_key(self) -> str:
        return self.app.key

    @property
    def api_secret(self) -> str:
        return self.app.secret

    def as_env(self) -> dict[str, str]:
        return {
            "X_API_KEY": self.api_key,
            "X_API_SECRET": self.api_secret,
            "X_ACCESS_TOKEN": self.access_token,
            "X_ACCESS_SECRET": self.access_secret,
        }


@dataclass(eq=False)
class SignIn:
    """A PIN sign-in that is under way."""

    app: App
    secret: str
    user: User | None = None
    pin: str | None = None


@dataclass(eq=False)
class Media:
    id: int
    owner: User
    category: str
    expires_at: float
    data: bytes = field(default=b"", repr=False)
    alt_text: str | None = None
    state: str = "succeeded"  # or, before that: uploading, pending, in_progress; or failed
    total_bytes: int = 0
    segments: dict[int, bytes] = field(default_factory=dict, repr=False)
    polls_left: int = 0

    @property
    def kind(self) -> str:
        return {"tweet_image": "photo", "tweet_gif": "animated_gif"}.get(self.category, "video")

    @property
    def key(self) -> str:
        prefix = {"photo": 3, "animated_gif": 16, "video": 7}[self.kind]
        return f"{prefix}_{self.id}"


@dataclass(eq=False)
class Post:
    id: int
    author: User
    text: str  # as submitted
    timestamp: float
    conversation_id: int
    history: list[int]  # shared by every version of an edited post
    parent: "Post | None" = field(default=None, repr=False)
    quoted: "Post | None" = field(default=None, repr=False)
    reposted: "Post | None" = field(default=None, repr=False)
    media: list[Media] = field(default_factory=list)
    article: tuple[str, str] | None = None
    made_with_ai: bool = False
    deleted: bool = False
    metrics: dict[str, int] = field(default_factory=lambda: dict.fromkeys(METRICS, 0), repr=False)
    link: tuple[str, str] | None = None  # the address and title of a page that the text links to

    @property
    def reply_to(self) -> int | None:
        return self.parent.id if self.parent else None

    @property
    def quote_of(self) -> int | None:
        return self.quoted.id if self.quoted else None

    @property
    def created_at(self) -> datetime:
        return datetime.fromtimestamp(self.timestamp, UTC)

    @property
    def url(self) -> str:
        return f"https://x.com/{self.author.handle}/status/{self.id}"

    @property
    def is_live(self) -> bool:
        return not self.deleted and self.history[-1] == self.id

    @property
    def references(self) -> list[tuple[str, "Post"]]:
        pairs = (("retweeted", self.reposted), ("quoted", self.quoted), ("replied_to", self.parent))
        return [(kind, post) for kind, post in pairs if post]
