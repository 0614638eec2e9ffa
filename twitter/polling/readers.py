"""The seam between the ways of reading a source and everything else.

One reader serves all the free sites in `twitter.sources`, since they are fetched together and shared between users.
A service that is read with each user's own keys has a reader to itself.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from typing import Protocol

from tenants.billing.budget import Allowance
from tenants.clients.errors import Reason, ServiceError
from tenants.context import Context
from tenants.runtime.leases import Held
from twitter.models import PublicFeed, Source
from twitter.polling import public_reader
from twitter.sources.base import Fetched, Found, OwnServers, Profile
from twitter.sources.topics import bluesky_login
from twitter.sources.x import reader as x_reader


class Reader(Protocol):
    NAMES: dict[str, str]  # the kinds of source that it reads, and what each is called
    IS_BILLED: bool  # each post that it reads comes out of the user's `Allowance`

    @property
    def TOPICS(self) -> Collection[str]:
        """The kinds whose sources are about a subject, and are nobody's own."""

    def recognises(self, typed: str) -> bool:
        """Whether this is for `find`. If two readers say so, the second is asked only when the first needs a login."""

    def ways_to_watch(self, words: str, own: OwnServers) -> dict[str, str]:
        """Its sources for some plain words: what to call each on a button, and what `find` takes."""

    def find(self, context: Context, typed: list[str]) -> dict[str, Found | ServiceError]:
        """Look up what the user named."""

    def share(self, profile: Profile, first: Fetched | None) -> PublicFeed | None:
        """The row that all of a source's watchers read from, if they may share one. Call it in a transaction."""

    def latest(
        self, context: Context, sources: list[Source], allowance: Allowance
    ) -> Iterator[tuple[Source, Fetched | ServiceError]]:
        """Each source's latest entries, whatever their age, and a cursor if a source that has none may take it."""

    def poll(self, context: Context, lease: Held, allowance: Allowance, sources: list[Source]) -> int:
        """Store what is new, and return how many items that was. A source's own failure is recorded on it."""

    def stored_link(self, link: str, source: Source) -> str:
        """A link as this source's items would have it, or nothing if it cannot be to one of them."""


# In the order in which they are polled.
READERS: tuple[Reader, ...] = (public_reader, bluesky_login, x_reader)

KINDS = {kind: name for reader in READERS for kind, name in reader.NAMES.items()}
TOPICS = [kind for reader in READERS for kind in reader.TOPICS]
BILLED = [kind for reader in READERS if reader.IS_BILLED for kind in reader.NAMES]


def reader_of(kind: str) -> Reader:
    return next(reader for reader in READERS if kind in reader.NAMES)


def is_address(typed: str) -> bool:
    return any(reader.recognises(typed) for reader in READERS)


def find(context: Context, typed: list[str]) -> dict[str, Found | ServiceError]:
    """Look up free sources. What no reader recognises is left to the first, which says why."""
    outcomes: dict[str, Found | ServiceError] = {}
    for reader in READERS:
        theirs = [each for each in typed if reader.recognises(each) or (reader is READERS[0] and not is_address(each))]
        if asked := [each for each in theirs if each not in outcomes or _needs_login(outcomes[each])]:
            outcomes |= reader.find(context, asked)
    return {each: outcomes[each] for each in typed}


def _needs_login(outcome: Found | ServiceError) -> bool:
    return isinstance(outcome, ServiceError) and outcome.reason == Reason.LOGIN


def is_billed(source: Source) -> bool:
    return source.kind in BILLED


def by_reader(sources: Iterable[Source]) -> dict[Reader, list[Source]]:
    groups = defaultdict(list)
    for source in sources:
        groups[reader_of(source.kind)].append(source)
    return {reader: groups[reader] for reader in READERS if reader in groups}
