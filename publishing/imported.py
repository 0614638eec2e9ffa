"""Rows that were imported before: knowing them again, and finding those that a new file corrects."""

import hashlib
from collections import defaultdict
from datetime import datetime, tzinfo
from difflib import get_close_matches
from typing import NamedTuple

from django.db.models import Q
from django.db.models.functions import Coalesce

from publishing.models import Attempt, Draft, Part
from publishing.sheets.reading import Row
from tenants.models import Tenant

_NO_MOMENT = "0"
_MAX_COMPARISONS = 2500
_ALIKE = 0.85
_SCHEDULED = (Draft.Status.SCHEDULED, Draft.Status.COPIED)


class Earlier(NamedTuple):
    draft_id: int
    revision: int
    key: str
    text: str
    at: datetime | None  # if it is scheduled


def key_of(row: Row, zone: tzinfo) -> str:
    """A row is known by its text and its moment, or its time on the clock: the user may since have changed zone."""
    text = hashlib.sha256(row.text.encode(errors="replace")).hexdigest()[:32]
    if row.at is None:
        return f"import:{text}:{_NO_MOMENT}:{'draft' if row.unready else row.day or 'slot'}"
    return f"import:{text}:{row.at.timestamp():.0f}:{row.at.astimezone(zone):%Y%m%dT%H%M%S}"


class EarlierRows:
    def __init__(self, tenant: Tenant) -> None:
        self._zone = tenant.zone
        imported = Draft.objects.for_chat(tenant.chat_id).filter(origin=Draft.Origin.IMPORTED).exclude(origin_key="")
        attempts = Attempt.objects.for_chat(tenant.chat_id).exclude(outcome=Attempt.Outcome.UNSENT)
        maybe_out = Q(pk__in=attempts.values(post=Coalesce("part__draft__original", "part__draft")))
        # A deleted row can be imported again, unless it may have gone out.
        kept = imported.filter(~Q(status=Draft.Status.DELETED) | maybe_out)
        self._known = {mark for key in kept.values_list("origin_key", flat=True) for mark in _marks(key)}
        waiting = imported.filter(~maybe_out, claim=None, published_at=None).exclude(status__in=Draft.FINISHED)
        parts = Part.objects.for_chat(tenant.chat_id).filter(draft__in=waiting, position=0).order_by("draft_id")
        fields = ("draft_id", "draft__revision", "draft__origin_key", "text", "draft__scheduled_at", "draft__status")
        self._waiting = [
            Earlier(draft_id, revision, key, text, at if status in _SCHEDULED else None)
            for draft_id, revision, key, text, at, status in parts.values_list(*fields)
        ]

    def __contains__(self, row: Row) -> bool:
        return not self._known.isdisjoint(_marks(key_of(row, self._zone)))

    def corrected_by(self, rows: list[Row]) -> dict[int, Earlier]:
        """Pair the numbers of a file's new rows with waiting ones that it no longer has, by their text or time."""
        in_file = {mark for row in rows for mark in _marks(key_of(row, self._zone))}
        dropped = {each.draft_id: each for each in self._waiting if in_file.isdisjoint(_marks(each.key))}
        new = {row.number: row for row in rows if row not in self}
        pairs = {}
        for field in (1, 2):  # of the key: the text, then the moment
            by_value = defaultdict(list)
            for earlier in reversed(dropped.values()):
                by_value[earlier.key.split(":")[field]].append(earlier)
            by_value.pop(_NO_MOMENT, None)
            for row in list(new.values()):
                if same := by_value[key_of(row, self._zone).split(":")[field]]:
                    pairs[new.pop(row.number).number] = dropped.pop(same.pop().draft_id)

        # Rows with no time have only their wording to go by.
        untimed = {each.text[:280]: each for each in dropped.values() if each.key.split(":")[2] == _NO_MOMENT}
        if len(untimed) * len(new) <= _MAX_COMPARISONS:
            for row in new.values():
                if close := get_close_matches(row.text[:280], untimed, n=1, cutoff=_ALIKE):
                    pairs[row.number] = untimed.pop(close[0])
        return pairs


def _marks(key: str) -> set[tuple[str, str]]:
    _, text, moment, clock = key.split(":")
    return {(text, clock)} if moment == _NO_MOMENT else {(text, moment), (text, clock)}
