"""Rows that were imported before: knowing them again, and finding those that a new file corrects."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from datetime import datetime
from difflib import get_close_matches
from itertools import accumulate
from typing import NamedTuple

from django.db.models import Q

from publishing.imports.accounts import accounts_at
from publishing.imports.keys import NO_MOMENT, UNREADY, Mark, accounts_in, hash_of, key_of, marks_of
from publishing.imports.sheets.names import plain_name
from publishing.imports.sheets.reading import Row
from publishing.models import Attempt, Delivery, Draft, Part, with_status
from publishing.networks import place_of
from publishing.text.dividers import divide
from tenants.connections import Accounts
from tenants.models import Tenant

_MAX_COMPARISONS = 2500
_ALIKE = 0.85

# Networks with handles. An account is the same one whether it is posted to with keys or by hand.
_Places = set[tuple[str, str]]


class Earlier(NamedTuple):
    """An imported draft that is not over."""

    draft_id: int
    revision: int
    key: str
    texts: list[str]
    times: dict[int, datetime]  # by connection, where it is scheduled
    accounts: set[int]
    imported_for: set[int]  # the accounts that the sheet gave it
    is_started: bool  # whether some of it is or may be out
    imported_at: datetime

    @property
    def text(self) -> str:
        return self.texts[0]

    @property
    def at(self) -> datetime | None:
        return min(self.times.values(), default=None)

    @property
    def is_worked_on(self) -> bool:
        return self.revision > 1

    @property
    def added_parts(self) -> list[str]:
        """Those that the user has put after the sheet's text."""
        hashes = [hash_of(text) for text in accumulate(self.texts, "{}\n---\n{}".format)]
        own = self.key.split(":")[1]
        return self.texts[hashes.index(own) + 1 :] if own in hashes else []


class Missing(NamedTuple):
    """A scheduled draft that a file has no row for."""

    earlier: Earlier
    only_on: str  # the networks that have no row, if the file still has one for others
    is_removed: bool  # all of it is missing, and it came along with rows that the file has


class EarlierRows:
    def __init__(self, tenant: Tenant, accounts: Accounts) -> None:
        self._zone, self._accounts = tenant.zone, accounts
        imported = Draft.objects.for_chat(tenant.chat_id).filter(origin=Draft.Origin.IMPORTED).exclude(origin_key="")
        attempts = Attempt.objects.for_chat(tenant.chat_id).exclude(outcome=Attempt.Outcome.UNSENT)
        maybe_out = Q(pk__in=attempts.values("part__delivery__draft"))
        # A deleted row can be imported again, unless it may have gone out.
        is_kept = Q(deleted_at=None) | maybe_out
        deliveries = Delivery.objects.for_chat(tenant.chat_id).filter(is_chosen=True)
        chosen: dict[int, list[int]] = defaultdict(list)
        times: dict[int, dict[int, datetime]] = defaultdict(dict)
        for draft_id, connection_id, status, at in deliveries.filter(draft__in=imported).values_list(
            "draft", "connection", "status", "scheduled_at"
        ):
            chosen[draft_id].append(connection_id)
            if at and status == Draft.Status.SCHEDULED:
                times[draft_id][connection_id] = at
        self._places: dict[int, _Places] = {}
        self._kept: dict[Mark, list[int]] = defaultdict(list)
        self._deleted: dict[Mark, list[int]] = defaultdict(list)
        for by_mark, drafts in ((self._kept, imported.filter(is_kept)), (self._deleted, imported.exclude(is_kept))):
            for draft_id, key in drafts.values_list("pk", "origin_key"):
                named = [*chosen[draft_id], *accounts_in(key)]
                self._places[draft_id] = self._places_of(named or [each.pk for each in accounts.connected])
                for mark in marks_of(key):
                    by_mark[mark].append(draft_id)
        at_work, out = (
            Q(pk__in=deliveries.exclude(**{name: None}).values("draft")) for name in ("claim", "published_at")
        )
        unfinished = imported.filter(with_status(deliveries, *Draft.UNFINISHED), ~at_work)
        started = set(unfinished.filter(maybe_out | out).values_list("pk", flat=True))
        texts = defaultdict(list)
        parts = Part.objects.for_chat(tenant.chat_id).filter(draft__in=unfinished)
        for draft_id, text in parts.values_list("draft_id", "text"):
            texts[draft_id].append(text)
        # Each is taken off this list by the row that stops or corrects it.
        self._waiting: dict[int, Earlier] = {}
        for pk, revision, key, made in unfinished.order_by("pk").values_list(
            "pk", "revision", "origin_key", "created_at"
        ):
            if pk in self._places and texts[pk]:
                own = self._current(chosen[pk])
                first = self._current(accounts_in(key)) or own
                self._waiting[pk] = Earlier(pk, revision, key, texts[pk], times[pk], own, first, pk in started, made)
        self._imported_at = {pk: each.imported_at for pk, each in self._waiting.items()}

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

    def stopped_by(self, rows: list[Row]) -> list[tuple[Row, Earlier, set[int]]]:
        """Find the drafts whose own rows are now marked not to go out, each with the accounts that it keeps."""
        by_mark, by_text = defaultdict(list), defaultdict(list)
        for earlier in self._waiting.values():
            by_text[earlier.key.split(":")[1]].append(earlier)
            for mark in marks_of(earlier.key):
                by_mark[mark].append(earlier)
        going: dict[int, _Places] = defaultdict(set)
        for row in (row for row in rows if not row.unready):
            for earlier in (each for mark in marks_of(key_of(row, self._zone)) for each in by_mark[mark]):
                going[earlier.draft_id] |= self._named_by(row)
        stopping: dict[int, tuple[Row, _Places]] = {}
        for row in (row for row in rows if row.unready):
            marks = marks_of(key_of(row._replace(unready=""), self._zone))
            marks |= marks_of(key_of(row, self._zone)) if row.is_over else set()
            found = [each for mark in marks for each in by_mark[mark]]
            for earlier in found or ([] if row.at or row.day else by_text[hash_of(row.text)]):
                pk = earlier.draft_id
                is_a_draft_already = not row.is_over and UNREADY in earlier.key.split(":")
                # A row that names no account stands for all of the draft's.
                if is_a_draft_already or (pk in going and not (row.destinations and going[pk])):
                    continue
                if places := ((self._named_by(row) or self._places[pk]) & self._places[pk]) - going.get(pk, set()):
                    stopping[pk] = row, places | stopping.get(pk, (row, set()))[1]
        stopped = []
        for pk, (row, places) in stopping.items():
            earlier = self._waiting[pk]
            is_whole = pk not in going and self._places_of(earlier.imported_for) <= places
            left = set() if is_whole else {each for each in earlier.accounts if not self._places_of([each]) <= places}
            # A post is often marked as published once its first account has it.
            if left != earlier.accounts and not (earlier.is_started and (left or _is_marked_as_out(row))):
                stopped.append((row, self._waiting.pop(pk), left))
        return stopped

    def missing_from(self, rows: list[Row]) -> list[Missing]:
        """Those that were removed from the file come first."""
        by_mark = defaultdict(list)
        for row in rows:
            for mark in marks_of(key_of(row._replace(unready=""), self._zone)) | marks_of(key_of(row, self._zone)):
                by_mark[mark].append(row)
        gone: dict[int, str] = {}
        for pk, earlier in self._waiting.items():
            own = [row for mark in marks_of(earlier.key) for row in by_mark.get(mark, ())]
            if earlier.times and not own:
                gone[pk] = ""
            elif own and all(row.destinations for row in own):
                named = set().union(*map(self._named_by, own))
                due = map(self._accounts.current, self._current(earlier.times) & earlier.imported_for)
                if names := sorted({each.network_name for each in due if not self._places_of([each.pk]) <= named}):
                    gone[pk] = ", ".join(names)
        related = {at for pk, at in self._imported_at.items() if gone.get(pk) != ""}
        missing = (
            Missing(self._waiting[pk], only_on, not only_on and self._imported_at[pk] in related)
            for pk, only_on in gone.items()
        )
        return sorted(missing, key=lambda each: (not each.is_removed, not each.only_on, each.earlier.at))

    def corrected_by(self, rows: list[Row], to: Mapping[int, set[int]]) -> dict[int, list[Earlier]]:
        """Pair the numbers of a file's new rows with waiting ones that it no longer has, by their text or time.

        `to` has the accounts of each new row. One that names them corrects nothing that is only for others.
        """
        in_file = {mark for row in rows for mark in marks_of(key_of(row, self._zone))}
        # A row that was imported for one account and then for another has a draft for each.
        dropped: dict[Mark, list[Earlier]] = defaultdict(list)
        for earlier in self._waiting.values():
            if not earlier.is_started and in_file.isdisjoint(marks_of(earlier.key)):
                dropped[min(marks_of(earlier.key))].append(earlier)
        new = {row.number: row for row in rows if row.number in to}
        pairs: dict[int, list[Earlier]] = {}

        def pair(row: Row, candidates: Iterable[list[Earlier]]) -> None:
            for drafts in candidates:
                named = to[row.number] if row.destinations else ()
                if taken := [each for each in drafts if self._shares_an_account(each.draft_id, named)]:
                    drafts[:] = [each for each in drafts if each not in taken]
                    pairs[new.pop(row.number).number] = [self._waiting.pop(each.draft_id) for each in taken]
                    return

        for field in (1, 2):  # of the key: the text, then the moment
            by_value = defaultdict(list)
            for drafts in filter(None, dropped.values()):
                by_value[drafts[0].key.split(":")[field]].append(drafts)
            by_value.pop(NO_MOMENT, None)
            for row in list(new.values()):
                key = key_of(row._replace(unready=""), self._zone)
                pair(row, filter(None, by_value[key.split(":")[field]]))

        # Rows with no time have only their wording to go by.
        left = filter(None, dropped.values())
        untimed = {drafts[0].text[:280]: drafts for drafts in left if drafts[0].key.split(":")[2] == NO_MOMENT}
        if len(untimed) * len(new) <= _MAX_COMPARISONS:
            for row in list(new.values()):
                texts = [text for text, drafts in untimed.items() if drafts]
                alike = get_close_matches(divide(row.text)[0][:280], texts, cutoff=_ALIKE)
                pair(row, (untimed[text] for text in alike))
        return pairs

    def _drafts_of(self, row: Row, by_mark: Mapping[Mark, list[int]]) -> set[int]:
        return {draft_id for mark in marks_of(key_of(row, self._zone)) for draft_id in by_mark.get(mark, ())}

    def _shares_an_account(self, draft_id: int, to: Collection[int]) -> bool:
        return not to or not self._places[draft_id].isdisjoint(self._places_of(to))

    def _named_by(self, row: Row) -> _Places:
        return self._places_of(each.pk for named in row.destinations for each in accounts_at(self._accounts, named))

    def _current(self, connection_ids: Iterable[int]) -> set[int]:
        return {self._accounts.current(each).pk for each in connection_ids}

    def _places_of(self, connection_ids: Iterable[int]) -> _Places:
        accounts = map(self._accounts.current, connection_ids)
        return {(place_of(each), each.handle.lower()) for each in accounts}


def is_imported_again(draft: Draft, key: str) -> bool:
    """Whether another draft stands for the row that this one had under `key`."""
    others = Draft.objects.for_chat(draft.chat_id).exclude(pk=draft.pk).filter(deleted_at=None)
    same_row = others.filter(origin_key__contains=":".join(key.split(":")[1:4]))
    return any(accounts_in(key) & accounts_in(each) for each in same_row.values_list("origin_key", flat=True))


def _is_marked_as_out(row: Row) -> bool:
    return plain_name(row.unready) in ("published", "posted", "sent", "live")
