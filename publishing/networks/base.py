"""What a network gives so that posts can be published to it: a `Network`, its `Rules` and its `Publisher`.

A network's code imports this module, the models, `publishing.text` and `publishing.media`'s converters, and nothing
else of `publishing`. It writes no row, except to keep a pace. Its calls fail with one of the four `ServiceError`s:

- `TryLater`: nothing happened. `OUTAGE` and `RATE_LIMIT` stop this account's queue for a while, `UPLOAD_GONE` has the
  files uploaded again, and `PARENT_UNSEEN` is tried again in a moment.
- `NeedsUser`, usually with `Reason.LOGIN`: this account's queue stops, and its user is told once.
- `Refused`: the draft is held, with the message.
- `OutcomeUnknown`, from `send` only: nothing more is sent until `find` has settled it.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from decimal import Decimal
from enum import Enum, auto
from pathlib import Path
from typing import IO, Any, ClassVar, NamedTuple

from django.utils.functional import cached_property

from publishing.media.prepared import Prepared
from publishing.models import Attempt, Draft, Hold, Media, Mention
from publishing.text.links import AS_ON_X
from publishing.text.splitting import split_into_thread
from tenants import connections
from tenants.clients.errors import Refused
from tenants.context import Context
from tenants.errors import InvalidInput
from tenants.models import Connection


class Option(NamedTuple):
    """Something that the user may set for one post to one account, such as who sees it."""

    label: str
    default: str = ""
    choices: tuple[str, ...] = ()  # with none, it is typed
    pattern: str = r"(?s).{0,500}"  # what may be typed
    hint: str = "Up to 500 characters."


class Rules(ABC):
    """What one account takes, and at what price. It makes no request.

    `connection.limits` is what `Network.identify` learned, and `options` has a value for everything in `offers()`.
    """

    max_images = 4
    max_alt_text = 1000
    max_video_seconds = math.inf
    # How much of what follows a host belongs to its link.
    link_tail = AS_ON_X
    # Kept free in a first part that quotes natively, for a publisher that may have to append the link after all.
    quote_room = 0
    # Whether X's own composer can take the post instead.
    has_composer = False
    # Whether it may answer someone else only if their post mentions this account.
    replies_by_invitation = False
    # Whether a thread goes as one long post.
    joins_threads = False
    # How long after publishing a post can still be deleted, if there is an end to that.
    deletable_for: timedelta | None = None

    def __init__(self, connection: Connection, options: Mapping[str, str] | None = None) -> None:
        self.connection = connection
        self.options = {name: (options or {}).get(name, offer.default) for name, offer in self.offers().items()}

    @property
    def place(self) -> str:
        """Where its posts appear, however they get there."""
        return self.connection.network_name

    @property
    @abstractmethod
    def limit(self) -> int:
        """The `length` that the text of one part may have. A content warning that counts is taken off here."""

    @property
    def usual_limit(self) -> int:
        """What a model aims at. Few want a post as long as some accounts allow."""
        return min(self.limit, 500)

    def limit_with(self, media: Sequence[Media]) -> int:
        """The `limit` of a part that has these files."""
        return self.limit

    @abstractmethod
    def length(self, text: str) -> int:
        """As the network counts it."""

    @abstractmethod
    def is_own_handle(self, handle: str) -> bool:
        """Whether "name", "name.example.com" or "name@example.com" is how this network writes a handle.

        In text that was not written for this account alone, any other loses its @ and so mentions nobody.
        """

    def offers(self) -> dict[str, Option]:
        return {}

    def options_for_source(self, extras: Mapping[str, Any]) -> dict[str, str]:
        """The options that a comment starts with, given the `Item.extras` of what it is about."""
        return {}

    def check(self, text: str, media: Sequence[Media]) -> None:
        """Raise `InvalidInput` if one part would be refused. Its files are as saved: their sizes are for `fit`."""
        if (length := self.length(text)) > (limit := self.limit_with(media)):
            beside = " beside a file" if limit < self.limit else ""
            or_else = "" if self.joins_threads else " or split it into a thread"
            raise InvalidInput(
                f"The text is {length:,} characters as {self.place} counts them, "
                f"and the limit{beside} is {limit:,}. Shorten it{or_else}."
            )
        self.check_wording(text)
        self.check_media(media)

    def check_wording(self, text: str) -> None:
        """Raise `InvalidInput` if a post with this text would be refused even if it were short enough."""
        return

    def check_media(self, media: Sequence[Media]) -> None:
        if len(media) > 1 and any(item.kind != Media.Kind.IMAGE for item in media):
            raise InvalidInput("A video or a GIF has to be the only media in its post.")
        if len(media) > self.max_images:
            raise InvalidInput(f"That makes {len(media)} pictures; a post can have {self.max_images}.")
        if (seconds := max((item.seconds for item in media), default=0)) > self.max_video_seconds:
            limit = f"the limit on {self.place} is {self.max_video_seconds:g}"
            raise InvalidInput(f"That video lasts {math.ceil(seconds * 10) / 10:g} seconds, and {limit}. Trim it.")
        if any(len(item.alt_text) > self.max_alt_text for item in media):
            raise InvalidInput(f"Alt text can have {self.max_alt_text:,} characters there. Shorten it.")

    def split(self, text: str, *, reserve_first: int = 0) -> list[str]:
        if self.joins_threads:
            return [text]
        return split_into_thread(
            text, limit=self.limit, reserve_first=reserve_first, length=self.length, tail=self.link_tail
        )

    def warning(self, media: Sequence[Media]) -> str:
        """What the user has to see to on the network before a post with these files can go."""
        return ""

    def needs_fitting(self, media: Media) -> bool:
        """Whether a saved file has to go through `fit`."""
        return False

    def fit(self, media: Media, source: Path, workdir: Path) -> Prepared:
        """Write in `workdir` a file that the network takes, or raise `InvalidInput`.

        It runs when the file is saved. The result is kept for the server, and is what `Publisher.upload` gets.
        """
        raise NotImplementedError

    def can_quote(self, draft: Draft) -> bool:
        """Whether the post at `draft.source_url` is one that this account may be able to quote natively."""
        return False

    def can_reply(self, url: str) -> bool:
        return False

    def options_for_answer(self, extras: Mapping[str, Any]) -> dict[str, str]:
        """The options that an answer to a mention starts with."""
        return self.options_for_source(extras)

    def names_author(self, url: str) -> bool:
        """Whether that post's address is all that `reply_opening` needs."""
        return True

    def reply_opening(self, url: str, *, author: str = "") -> str:
        """What an answer to that post must begin with, if its author is to hear of it."""
        return ""

    def discount(self, draft: Draft, text: str) -> Decimal:
        """What comes off the `price` of this draft's first part."""
        return Decimal(0)

    def price(self, text: str, media: Sequence[Media]) -> Decimal:
        """Of one part, with the upload of these files."""
        return Decimal(0)

    def check_source_price(self, draft: Draft) -> Decimal:
        return Decimal(0)

    def delete_price(self) -> Decimal:
        return Decimal(0)

    def numbers_price(self) -> Decimal:
        """For each post."""
        return Decimal(0)

    def own_post_price(self) -> Decimal:
        """The most that reading one of its own costs."""
        return Decimal(0)

    def mention_price(self) -> Decimal:
        """The most that reading one costs."""
        return Decimal(0)

    def composer_url(self, text: str, *, quoting: str = "") -> str:
        """The best link that opens the network's own composer, with this text if it can."""
        return ""

    def is_own_post(self, url: str) -> bool | None:
        """Whether a link that the user gives may be to a post of this account. None if there is no telling."""
        return None

    @abstractmethod
    def profile_url(self) -> str:
        """It may be empty for a place that the user has named."""


@dataclass(frozen=True)
class Uploaded:
    """It is kept as the media's `upload_id` and `upload_data`, for this account, until shortly before it expires."""

    id: str
    expires_at: datetime | None  # None if only the publisher that made it can use it
    data: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Posted:
    """A post that exists. `ref` is any JSON that is needed to answer or delete it."""

    id: str
    url: str
    ref: dict[str, Any] = field(default_factory=dict)


class Outgoing(NamedTuple):
    text: str  # exactly as approved, with any appended link
    media: list[Media]  # all uploaded


@dataclass(frozen=True)
class Thread:
    """What is left to send of a draft."""

    draft: Draft
    parts: list[Outgoing]
    options: dict[str, str]
    # The draft's first and latest parts that are out, if any is.
    root: Posted | None = None
    parent: Posted | None = None
    # For the draft's first part only. If the post turns out not to allow a quote, link to it instead.
    quote_url: str = ""
    reply_url: str = ""
    # The last attempt at `parts[0]` for this account, whose keys may be worth using again. The text may have changed.
    earlier: Attempt | None = None
    # How often it has failed since consent.
    tries: int = 0


class MentionPage(NamedTuple):
    mentions: list[Mention]  # not saved, and with no user or connection yet
    cursor: dict[str, Any]  # stored with them, and given to the next call
    has_more: bool


class NotFound(Enum):
    ABSENT = auto()  # so surely that it is sent again without asking
    UNSURE = auto()  # after a second look, the user is asked


class CannotDelete(Refused):
    """Only the user can delete that post. The rest of its thread is still tried."""


class Publisher(ABC):
    """Talks to the network as one account. No transaction is open during any of these calls."""

    # Whether to `find` as soon as an answer is lost. Only a post that is found counts then: the rest waits as usual.
    looks_at_once: ClassVar[bool] = False

    def __init__(self, context: Context, connection: Connection) -> None:
        self.context = context
        self.connection = connection

    @cached_property
    def secrets(self) -> dict[str, str]:
        return connections.read_secrets(self.connection)

    def remember(self, **secrets: str) -> None:
        """Store a refreshed session, sealed, beside the other secrets."""
        self.secrets.update(secrets)
        connections.update_secrets(self.connection, secrets)

    @abstractmethod
    def check(self) -> None:
        """Make a free call that fails if the account could not publish now."""

    def own_posts(self, most: int) -> list[str]:
        """The texts of its latest posts, newest first, to learn its voice from."""
        return []

    def read_limits(self) -> dict[str, Any]:
        """`Account.limits` as they are now, where that is free to ask."""
        return self.connection.limits

    def check_source(self, draft: Draft) -> Hold.Reason | None:
        """`SOURCE_DELETED` or `SOURCE_EDITED`, if the post that the draft is about is no longer as it was."""
        return None

    @abstractmethod
    def upload(self, media: Media, file: IO[bytes], on_progress: Callable[[], object]) -> Uploaded:
        """Upload a file with its alt text, and return once it can be posted. Call `on_progress` between requests."""

    @abstractmethod
    def plan(self, attempt: Attempt, thread: Thread) -> None:
        """Decide the next write, and put in `attempt.plan` all that `send` and `find` will need. It may read.

        The attempt is not saved yet, and has the first part's `text` and `media_ids`. For a write that takes several
        parts, all or none, set `attempt.part_count`.
        """

    @abstractmethod
    def send(self, attempt: Attempt) -> list[Posted]:
        """Make the write that was planned, and return a post for each part. The attempt is committed by now."""

    @abstractmethod
    def find(self, attempt: Attempt) -> list[Posted] | NotFound:
        """Look for what an unanswered `send` made, from any process and however much later.

        Once `attempt.deadline` has passed, no request of ours is on its way. Raise `TryLater` if it cannot look now.
        """

    @abstractmethod
    def delete(self, post: Posted) -> None:
        """One that is already gone counts as deleted."""

    @abstractmethod
    def numbers(self, posts: Sequence[Posted]) -> dict[str, dict[str, int]]:
        """Counts by post id, under X's names: `like_count`, `retweet_count`, `reply_count`, `quote_count`."""

    @abstractmethod
    def mentions(self, cursor: Mapping[str, Any], *, since: datetime, most: int) -> MentionPage:
        """Read a page of others' posts that name or answer this account. The first cursor is empty.

        None is older than `since`, and no more than `most` are paid for. One may be returned again.
        """


class WriteOnlyPublisher(Publisher):
    """For a network that cannot be read. After a lost answer the user is asked, and may say that the post is there.

    It is then a `Posted` with no `ref`.
    """

    def find(self, attempt: Attempt) -> list[Posted] | NotFound:
        return NotFound.UNSURE

    def numbers(self, posts: Sequence[Posted]) -> dict[str, dict[str, int]]:
        return {}

    def mentions(self, cursor: Mapping[str, Any], *, since: datetime, most: int) -> MentionPage:
        return MentionPage([], {}, has_more=False)


class Field(NamedTuple):
    """Something that `connect`, the admin and the bot ask for. The bot's question is its `help`."""

    name: str
    help: str
    is_secret: bool = False
    is_required: bool = True
    has_spaces: bool = False


@dataclass(frozen=True)
class Account:
    """What connecting found out. `secrets` are sealed, and come back as `Publisher.secrets`."""

    remote_id: str
    handle: str  # with no @ in front
    server: str = ""
    limits: dict[str, Any] = field(default_factory=dict)
    secrets: dict[str, str] = field(default_factory=dict, repr=False)
    network_name: str = ""  # if it is not the network's own


class Network(ABC):
    """One is listed in `publishing.networks.NETWORKS`."""

    key: ClassVar[str]  # stored, and typed in commands. It has up to 20 small letters and underscores
    fields: ClassVar[tuple[Field, ...]]
    rules: ClassVar[type[Rules]]
    # With none, the user is handed each post when it is due, and publishes it themselves.
    publisher: ClassVar[type[Publisher] | None]
    # Whether an id means the same account on every server, so that an account can move.
    has_global_ids: ClassVar[bool] = False
    # The setting that holds its address, if an account has no server of its own.
    address_setting: ClassVar[str] = ""
    # What the bot says before it asks for `fields`, with the label and address of a link. {bot} is the bot's name.
    introduction: ClassVar[str] = ""
    first_step: ClassVar[tuple[str, str] | None] = None

    @property
    def name(self) -> str:
        return self.key.replace("_", " ").capitalize()

    def check_source(self, context: Context, draft: Draft) -> Hold.Reason | None:
        """`Publisher.check_source` with no account, if the source is on this network and anyone may look for free."""
        return None

    @abstractmethod
    def identify(self, context: Context, values: Mapping[str, str]) -> Account:
        """Check the values of `fields` with the network, and say whose they are. No error may quote a secret."""
