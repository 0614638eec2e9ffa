"""Rows that were imported before: knowing them again, and finding those that a new file corrects."""

import hashlib
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from datetime import datetime, tzinfo
from difflib import get_close_matches
from typing import NamedTuple

from django.db.models import Q
from django.db.models.functions import Coalesce

from publishing.import_accounts import accounts_at
from publishing.models import Attempt, Draft, Part
from publishing.networks import NETWORKS
from publishing.sheets.reading import Row
from tenants.connections import Accounts
from tenants.models import Tenant

_NO_MOMENT = "0"
_MAX_COMPARISONS = 2500
_ALIKE = 0.85
_SCHEDULED = (Draft.Status.SCHEDULED, Draft.Status.COPIED)

_Mark = tuple[str, str]
# Networks with handles. An account is the same one whether it is posted to with keys or by hand.
_Places = set[tuple[str, str]]


class Earlier(NamedTuple):
    draft_id: int
    revision: int
    key: str
    text: str
    at: datetime | None  # if it is scheduled


def key_of(row: Row, zone: tzinfo, to: Collection[int] = ()) -> str:
    """A row is known by its text and its moment, or its time on the clock: the user may since have changed zone.

    One of the accounts that it goes `to` sets it apart from the same row, imported for others.
    """
    text = hashlib.sha256(row.text.encode(errors="replace")).hexdigest()[:32]
    account = f":{min(to)}" if to else ""
    if row.at is None:
        return f"import:{text}:{_NO_MOMENT}:{'draft' if row.unready else row.day or 'slot'}{account}"
    return f"import:{text}:{row.at.timestamp():.0f}:{row.at.astimezone(zone):%Y%m%dT%H%M%S}{account}"


class EarlierRows:
    def __init__(self, tenant: Tenant, accounts: Accounts) -> None:
        self._zone, self._accounts = tenant.zone, accounts
        imported = Draft.objects.for_chat(tenant.chat_id).filter(origin=Draft.Origin.IMPORTED).exclude(origin_key="")
        attempts = Attempt.objects.for_chat(tenant.chat_id).exclude(outcome=Attempt.Outcome.UNSENT)
        maybe_out = Q(pk__in=attempts.values(post=Coalesce("part__draft__original", "part__draft")))
        # A deleted row can be imported again, unless it may have gone out.
        is_kept = ~Q(status=Draft.Status.DELETED) | maybe_out
        self._places: dict[int, _Places] = {}
        self._kept: dict[_Mark, list[int]] = defaultdict(list)
        self._deleted: dict[_Mark, list[int]] = defaultdict(list)
        for by_mark, drafts in ((self._kept, imported.filter(is_kept)), (self._deleted, imported.exclude(is_kept))):
            for draft_id, key, chosen, bound in drafts.values_list("pk", "origin_key", "accounts", "connection"):
                named = filter(None, [*chosen, bound, *map(int, key.split(":")[4:])])
                self._places[draft_id] = self._places_of(list(named) or [each.pk for each in accounts.connected])
                for mark in _marks(key):
                    by_mark[mark].append(draft_id)
        waiting = imported.filter(~maybe_out, claim=None, published_at=None).exclude(status__in=Draft.FINISHED)
        parts = Part.objects.for_chat(tenant.chat_id).filter(draft__in=waiting, position=0).order_by("draft_id")
        fields = ("draft_id", "draft__revision", "draft__origin_key", "text", "draft__scheduled_at", "draft__status")
        self._waiting = [
            Earlier(draft_id, revision, key, text, at if status in _SCHEDULED else None)
            for draft_id, revision, key, text, at, status in parts.values_list(*fields)
            if draft_id in self._places
        ]

    def __contains__(self, row: Row) -> bool:
        return bool(self._drafts_of(row, self._kept))

    def accounts_left(self, row: Row) -> set[int]:
        """Of the accounts that a row names, those that it was not imported for. A network alone needs only one."""
        served = set().union(*(self._places[draft_id] for draft_id in self._drafts_of(row, self._kept)))
        networks = {network for network, _ in served}
        return {
            account.pk
            for destination in row.destinations
            for account in accounts_at(self._accounts, destination)
            if (destination.handle or destination.network not in networks)
            and served.isdisjoint(self._places_of([account.pk]))
        }

    def deleted_before(self, row: Row, to: Collection[int]) -> set[int]:
        """The ids of the deleted drafts that this row would take the place of."""
        return {each for each in self._drafts_of(row, self._deleted) if self._shares_an_account(each, to)}

    def corrected_by(self, rows: list[Row], to: Mapping[int, set[int]]) -> dict[int, list[Earlier]]:
        """Pair the numbers of a file's new rows with waiting ones that it no longer has, by their text or time.

        `to` has the accounts of each new row. One that names them corrects nothing that is only for others.
        """
        in_file = {mark for row in rows for mark in _marks(key_of(row, self._zone))}
        # A row that was imported for one account and then for another has a draft for each.
        dropped: dict[_Mark, list[Earlier]] = defaultdict(list)
        for earlier in self._waiting:
            if in_file.isdisjoint(_marks(earlier.key)):
                dropped[min(_marks(earlier.key))].append(earlier)
        new = {row.number: row for row in rows if row.number in to}
        pairs: dict[int, list[Earlier]] = {}

        def pair(row: Row, candidates: Iterable[list[Earlier]]) -> None:
            for drafts in candidates:
                named = to[row.number] if row.destinations else ()
                if taken := [each for each in drafts if self._shares_an_account(each.draft_id, named)]:
                    drafts[:] = [each for each in drafts if each not in taken]
                    pairs[new.pop(row.number).number] = taken
                    return

        for field in (1, 2):  # of the key: the text, then the moment
            by_value = defaultdict(list)
            for drafts in filter(None, dropped.values()):
                by_value[drafts[0].key.split(":")[field]].append(drafts)
            by_value.pop(_NO_MOMENT, None)
            for row in list(new.values()):
                pair(row, filter(None, by_value[key_of(row, self._zone).split(":")[field]]))

        # Rows with no time have only their wording to go by.
        left = filter(None, dropped.values())
        untimed = {drafts[0].text[:280]: drafts for drafts in left if drafts[0].key.split(":")[2] == _NO_MOMENT}
        if len(untimed) * len(new) <= _MAX_COMPARISONS:
            for row in list(new.values()):
                texts = [text for text, drafts in untimed.items() if drafts]
                pair(row, (untimed[text] for text in get_close_matches(row.text[:280], texts, cutoff=_ALIKE)))
        return pairs

    def _drafts_of(self, row: Row, by_mark: Mapping[_Mark, list[int]]) -> set[int]:
        return {draft_id for mark in _marks(key_of(row, self._zone)) for draft_id in by_mark.get(mark, ())}

    def _shares_an_account(self, draft_id: int, to: Collection[int]) -> bool:
        return not to or not self._places[draft_id].isdisjoint(self._places_of(to))

    def _places_of(self, connection_ids: Iterable[int]) -> _Places:
        accounts = map(self._accounts.current, connection_ids)
        return {(NETWORKS[each.network].stands_in_for or each.network, each.handle.lower()) for each in accounts}


def _marks(key: str) -> set[_Mark]:
    _, text, moment, clock, *_ = key.split(":")
    return {(text, clock)} if moment == _NO_MOMENT else {(text, moment), (text, clock)}
