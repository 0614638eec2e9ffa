"""The things that exist on a Mastodon server."""

from dataclasses import dataclass, field


@dataclass(eq=False)
class User:
    id: int
    username: str
    home: str  # the scheme and host of the user's own server
    name: str = ""
    suspended: bool = False
    hides_follows: bool = False
    usual_visibility: str = "public"
    language: str | None = None
    moved_to: "User | None" = field(default=None, repr=False)
    follows: dict[int, "User"] = field(default_factory=dict, repr=False)  # by the id of the follow, ascending
    posts: list["Post"] = field(default_factory=list, repr=False)

    @property
    def address(self) -> str:
        return f"@{self.username}@{self.home.partition('://')[2]}"

    @property
    def url(self) -> str:
        return f"{self.home}/@{self.username}"

    @property
    def uri(self) -> str:
        return f"{self.home}/users/{self.username}"


@dataclass(eq=False)
class App:
    client_id: str
    secret: str
    name: str
    scopes: frozenset[str]


@dataclass(eq=False)
class Grant:
    """What a code stands for, until it is exchanged."""

    app: App
    user: User
    scopes: frozenset[str]
    challenge: str
    expires_at: float


@dataclass(eq=False)
class Token:
    user: User
    scopes: frozenset[str]

    def allows(self, scope: str) -> bool:
        return not self.scopes.isdisjoint((scope, scope.partition(":")[0]))


@dataclass(eq=False)
class Attachment:
    id: int
    owner: User
    kind: str  # image, gifv or video
    size: int
    description: str
    uploaded_at: float
    polls_left: int = 0  # before it is ready
    is_broken: bool = False  # its processing fails
    is_attached: bool = False


@dataclass(eq=False)
class Post:
    id: int
    author: User
    text: str  # as typed
    timestamp: float
    parent: "Post | None" = field(default=None, repr=False)
    quoted: "Post | None" = field(default=None, repr=False)
    warning: str = ""
    images: tuple[str, ...] = ()  # the alt text of each
    link: tuple[str, str] | None = None  # a card's address and title
    visibility: str = "public"
    boosted: "Post | None" = field(default=None, repr=False)
    media: tuple[Attachment, ...] = ()  # what was uploaded for it; `images` has their alt text
    mentions: tuple[User, ...] = field(default=(), repr=False)  # who was notified
    language: str = "en"
    sensitive: bool = False
    quote_approval: str = "automatic"  # or manual, or denied
    foreign_url: str = ""  # as other software writes it, on a server that cannot be reached just now
    edited_at: float | None = None
    deleted: bool = False
    favourites: int = 0
    boosts: int = 0
    quotes: int = 0
    replies: list["Post"] = field(default_factory=list, repr=False)

    @property
    def url(self) -> str:
        return self.foreign_url or f"{self.author.url}/{self.id}"

    @property
    def uri(self) -> str:
        return f"{self.author.uri}/statuses/{self.id}"

    def is_visible_to(self, user: User | None) -> bool:
        return self.is_visible or (not self.deleted and user in (self.author, *self.mentions))

    @property
    def is_visible(self) -> bool:
        """Whether somebody who is not logged in may see it."""
        if self.deleted or self.author.suspended or (self.boosted and not self.boosted.is_visible):
            return False
        return self.visibility in ("public", "unlisted")
