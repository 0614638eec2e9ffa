"""What a free site has to offer. Sites speak HTTP and know nothing of the database, so they can run on any thread."""

import hashlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import datetime
from typing import Annotated, Any, NamedTuple, Protocol, runtime_checkable

from pydantic import AfterValidator, BaseModel

from tenants.clients.errors import Refused, TryLater
from tenants.parsing.decoding import storable
from twitter.sources.web import Web

Json = dict[str, Any]
# The servers of a user's own accounts, by network.
OwnServers = Mapping[str, list[str]]

MAX_NEW_ENTRIES = 200
# How many a catch-up takes.
LATEST = 5
_MAX_KEY_BYTES = 500


def short_key(key: str) -> str:
    """PostgreSQL cannot index a long one."""
    encoded = storable(key).encode()
    return encoded.decode() if len(encoded) <= _MAX_KEY_BYTES else hashlib.sha256(encoded).hexdigest()


class Entry(BaseModel):
    """One article or post. A thread is its first post, with the later ones as `parts`."""

    key: Annotated[str, AfterValidator(short_key)]  # the same wherever and however often it is met
    link: str = ""
    discussion: str = ""  # where an aggregator discusses the link
    author: str = ""  # a handle, if the source has many people's posts
    title: str = ""
    text: str = ""
    posted_at: datetime
    extras: Json = {}  # see Item.extras
    parts: list["Entry"] = []
    is_archive: bool = False  # one of many old items that a feed has suddenly listed
    # For a service whose threads come a post at a time. Item says what each is.
    version: str = ""
    conversation: str = ""
    parent: str = ""
    quoted: str = ""
    is_left_out: bool = False  # a repost, or a reply to someone else

    @property
    def last_key(self) -> str:
        return (self.parts[-1] if self.parts else self).key


@dataclass(frozen=True)
class Fetched:
    entries: list[Entry]  # those that the old cursor had not seen, oldest first
    cursor: Json
    has_gap: bool = False  # more than MAX_NEW_ENTRIES were new, and the oldest were skipped
    not_before: datetime | None = None  # when the publisher wants to be asked again
    keys: list[str] = field(default_factory=list)  # on a first fetch, of what is there already but not in `entries`


class Profile(NamedTuple):
    kind: str
    address: str  # what `fetch` takes; the same however the source was named
    handle: str
    name: str
    bio: str
    page_url: str
    is_person: bool = True  # it has a handle and posts, not a title and articles
    is_secret: bool = False  # its address may be a credential


# With the first fetch, if looking it up made one.
Found = tuple[Profile, Fetched | None]


class Follows(NamedTuple):
    of: Profile
    members: list[Profile]
    hidden: int = 0  # how many more do not want to be read


class Pace(NamedTuple):
    """How many fetches one host gets in a span of time, from all users together."""

    host: str
    fetches: int = 900
    seconds: int = 840  # just under a cycle, so that every cycle begins a new span
    purpose: str = ""  # fetches with a purpose are counted apart from the rest, and for each user
    has_one_limit: bool = True  # false where a limit may belong to one address, or to the key in it


class NotOfThisKind(Refused):
    """From `resolve`: the address only looked like one of its own, so another site's error says more."""


class Site(Protocol):
    KIND: str  # stored with each source, so it never changes
    NAME: str
    IS_CERTAIN: bool  # what it recognises is not tried as any other kind

    def recognises(self, typed: str) -> bool:
        """Whether this has the shape of one of its addresses."""

    def resolve(self, web: Web, typed: str) -> tuple[Profile, Fetched]:
        """Find the source, and make its first fetch."""

    def fetch(self, web: Web, address: str, cursor: Json) -> Fetched:
        """Read what is new. With an empty cursor, read the latest."""

    def pace(self, address: str) -> Pace: ...

    def stored_link(self, link: str, profile: Profile) -> str:
        """A link as this source's entries would have it, or nothing if it cannot be to one of them."""


@runtime_checkable
class HasFeed(Protocol):
    def feed_of(self, address: str) -> str:
        """Where a feed reader finds the same source. `resolve` takes it back."""


@runtime_checkable
class Topic(Site, Protocol):
    """A site whose sources are about a subject, and are nobody's own."""

    def ways_to_watch(self, words: str, own: OwnServers) -> dict[str, str]:
        """Its sources for some plain words: what to call each on a button, and what `resolve` takes."""


@runtime_checkable
class Network(Site, Protocol):
    """A site with people on it, who follow each other."""

    def follows(self, web: Web, typed: str, *, most: int) -> Follows:
        """Whom an account follows. Reading stops once there are more than `most`."""

    def profile_link(self, server: str, handle: str) -> str:
        """Name an account in a way that `resolve` takes."""


@contextmanager
def reading_answer(name: str) -> Iterator[None]:
    try:
        yield
    except (AttributeError, LookupError, TypeError, ValueError):
        raise TryLater(f"{name} sent an answer that could not be read.") from None
