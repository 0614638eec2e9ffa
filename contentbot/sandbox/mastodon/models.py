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
    edited_at: float | None = None
    deleted: bool = False
    favourites: int = 0
    boosts: int = 0
    quotes: int = 0
    replies: list["Post"] = field(default_factory=list, repr=False)

    @property
    def url(self) -> str:
        return f"{self.author.url}/{self.id}"

    @property
    def is_visible(self) -> bool:
        """Whether somebody who is not logged in may see it."""
        if self.deleted or self.author.suspended or (self.boosted and not self.boosted.is_visible):
            return False
        return self.visibility in ("public", "unlisted")
