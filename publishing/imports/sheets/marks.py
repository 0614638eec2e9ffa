"""What a row says of itself: where it is to go, and whether it is ready."""

import re
from collections.abc import Collection
from typing import NamedTuple

from publishing.imports.sheets.names import columns_by_role, plain_name
from publishing.imports.sheets.table import Line, Table
from publishing.imports.sheets.writing import restore

# What sheets call the usual networks. A row for one that is not connected must not go to the default accounts.
_NETWORKS = {
    **dict.fromkeys(("x", "twitter", "tw", "tweet", "twitterx", "xtwitter"), "x"),
    **dict.fromkeys(("bluesky", "bsky"), "bluesky"),
    **dict.fromkeys(("instagram", "ig"), "instagram"),
    **dict.fromkeys(("facebook", "fb"), "facebook"),
    **{name: name for name in ("mastodon", "telegram", "linkedin", "threads", "tiktok", "youtube", "pinterest")},
}
_ANY_NETWORK = ("", "all", "any", "both", "everywhere", "social", "socialmedia", "allplatforms", "allchannels")
_YES = ("yes", "y", "true", "1", "x", "✓", "✔", "✅", "approved", "ok")
_NO = ("", "no", "n", "false", "0")
_READY = re.compile(r"approved|scheduled?|ready(?:to\w+)?|queued?|planned|final|confirmed|active|publish|ok|yes|go")
_OVER = re.compile(
    r"published|posted|sent|live|deleted?|takendown|cancel(?:l?ed)?|archived|skip(?:ped)?|withdrawn|removed|dropped"
)
_HANDLE = re.compile(r"@([\w.@-]+)")
_MAX_CELL_LENGTH = 200


class Destination(NamedTuple):
    network: str  # in lower case; empty if only the account is named
    handle: str = ""

    def __str__(self) -> str:
        return f"{self.network.title()} {self.handle and '@'}{self.handle}".strip()


class Marks:
    """Reads the columns that mark a table's rows. A row may name any of `places`, as well as the usual networks."""

    def __init__(self, table: Table, places: Collection[str] = ()) -> None:
        self._names = {place: place for place in places if place} | _NETWORKS
        taken = (table.columns.text, *table.columns.when)
        roles = columns_by_role(table.header.cells)
        self._network, self._account, self._status, self._approved, self._draft = (
            next((column for column in roles[role] if column not in taken), None)
            for role in ("network", "account", "status", "approved", "draft")
        )
        if not _holds_ticks(table, self._draft):
            self._draft = None
        if not any(self._accounts(line.cell(self._account)) for line in table.lines):
            self._account = None
        named = {column: self._names.get(plain_name(name)) for column, name in enumerate(table.header.cells[:100])}
        self._ticks = {column: name for column, name in named.items() if name and _holds_ticks(table, column)}
        self.columns = {self._network, self._account, self._status, self._approved, self._draft, *self._ticks}
        # In our own export, "approved" is what auto-approve wrote and nobody has agreed to.
        self.is_export = table.header.cells[:3] == ["number", "part", "status"]

    def destinations(self, line: Line) -> tuple[Destination, ...]:
        """Empty if the row does not say."""
        cell = line.cell(self._network)[:_MAX_CELL_LENGTH]
        networks = self._networks_in(cell) or ([] if plain_name(cell) in _ANY_NETWORK else [cell.lower()[:30]])
        networks += [name for column, name in self._ticks.items() if line.cell(column).lower() in _YES]
        accounts = self._accounts(line.cell(self._account)) or [Destination("")]
        found = (Destination(each.network or name, each.handle) for each in accounts for name in networks or [""])
        return tuple(each for each in dict.fromkeys(found) if any(each))

    def over(self, line: Line) -> str:
        """The row's status, if it says that there is nothing left to publish."""
        status = line.cell(self._status)
        return status[:30] if _OVER.fullmatch(plain_name(status)) else ""

    def unready(self, line: Line) -> str:
        """The mark that keeps a row from being scheduled. A status that is not known to mean "go" is one."""
        status = line.cell(self._status)
        is_ready = status == "scheduled" if self.is_export else status in _YES or _READY.fullmatch(plain_name(status))
        if status and not is_ready:
            return status[:30]
        if self._approved is not None and line.cell(self._approved).lower() not in _YES:
            return "not approved"
        return "draft" if line.cell(self._draft).lower() in _YES else ""

    def _networks_in(self, cell: str) -> list[str]:
        found: list[str] = []
        for piece in re.split(r"[,;/+&|()]|\band\b", _HANDLE.sub("", cell).lower()):
            # A name may have several words.
            words = [name] if (name := plain_name(piece)) in self._names else re.findall(r"[a-z]+", piece)
            found += (self._names[word] for word in words if word in self._names)
        return found

    def _accounts(self, cell: str) -> list[Destination]:
        """Read "@ada" or "Bakery (Instagram)". A bare name could be anything."""
        pieces = re.split(r"[,;]", restore(cell[:_MAX_CELL_LENGTH]))
        found = (Destination(*(self._networks_in(piece) or [""])[:1], *_HANDLE.findall(piece)[:1]) for piece in pieces)
        return [each for each in found if any(each)]


def _holds_ticks(table: Table, column: int | None) -> bool:
    values = {line.cell(column).lower() for line in table.lines}
    return values != {""} and values <= {*_YES, *_NO}
