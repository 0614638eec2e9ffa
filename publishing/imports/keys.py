"""The key by which a draft's row is known again: `import:TEXT:MOMENT:CLOCK`, and the accounts that it was for."""

import hashlib
from collections.abc import Collection
from datetime import tzinfo

from publishing.imports.sheets.reading import Row

NO_MOMENT = "0"
UNREADY = "draft"
_MAX_LENGTH = 80  # of Draft.origin_key

Mark = tuple[str, str]


def key_of(row: Row, zone: tzinfo, to: Collection[int] = ()) -> str:
    """A row is known by its text and its moment, or its time on the clock: the user may since have changed zone.

    The accounts that it goes `to` set it apart from the same row, imported for others.
    """
    if row.unready or row.at is None:
        time = f"{NO_MOMENT}:{UNREADY if row.unready else row.day or 'slot'}"
    else:
        time = f"{row.at.timestamp():.0f}:{row.at.astimezone(zone):%Y%m%dT%H%M%S}"
    return with_accounts(f"import:{hash_of(row.text)}:{time}", to)


def hash_of(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:32]


def with_accounts(key: str, to: Collection[int]) -> str:
    """With as many of them as there is room for."""
    key = ":".join([*key.split(":")[:4], *map(str, sorted(to))])
    return key if len(key) <= _MAX_LENGTH else key[: _MAX_LENGTH + 1].rpartition(":")[0]


def own_key(draft_id: int, key: str) -> str:
    """The key of a draft that is corrected in place. Its id sets it apart from any other draft of that row."""
    return with_accounts(f"{draft_id}:{key.partition(':')[2]}", accounts_in(key))


def accounts_in(key: str) -> set[int]:
    return set(map(int, key.split(":")[4:]))


def marks_of(key: str) -> set[Mark]:
    """Two keys are of the same row if they share one."""
    _, text, moment, clock, *_ = key.split(":")
    return {(text, clock)} if moment == NO_MOMENT else {(text, moment), (text, clock)}


def same_text(key: str, other: str) -> bool:
    return key.split(":")[1] == other.split(":")[1]


def same_time(key: str, other: str) -> bool:
    return not {time for _, time in marks_of(key)}.isdisjoint(time for _, time in marks_of(other))
