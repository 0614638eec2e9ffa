"""Scheduling the rows of a spreadsheet: all of them or none, and none twice."""

import hashlib
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from decimal import Decimal
from itertools import chain, groupby

from django.db import transaction
from django.utils import timezone

from publishing.accounts.variants import Variant, variants_for
from publishing.drafts.checks import check_storable, check_variants
from publishing.drafts.deleting import delete_draft
from publishing.drafts.pieces import Piece
from publishing.drafts.selection import find
from publishing.imports.accounts import accounts_at, accounts_for, describe, new_draft, places_to_name, save_all
from publishing.imports.amending import amend
from publishing.imports.changes import Amendment, correct, stop
from publishing.imports.duplicates import Earlier, EarlierRows, Missing
from publishing.imports.keys import key_of, same_time
from publishing.imports.sheets.marks import Marks
from publishing.imports.sheets.reading import Problem, Row, date_order, day_of, read_rows, read_table, unused_columns
from publishing.imports.sheets.table import Picks, Table
from publishing.imports.slots import FreeSlots
from publishing.imports.undoing import Receipt, Step, how_to_restore
from publishing.models import Draft, Part
from publishing.networks import stand_in_for
from publishing.schedule.consent import NO_ACCOUNT
from publishing.schedule.dates import depends_on_order
from publishing.schedule.pricing import price_of, require_affordable
from publishing.schedule.times import HORIZON, MAX_YEARS_AHEAD
from publishing.text.dividers import divide
from tenants.actors import current_actor
from tenants.connections import Accounts
from tenants.errors import InvalidInput
from tenants.keys.keytext import looks_like_key
from tenants.models import Connection, Tenant

_GOES_TO = "Goes to"
_FOR_OTHERS = "Imported before for another account, and that stays."


@dataclass
class Plan:
    new: list[Row] = field(default_factory=list)  # to be scheduled
    already_imported: int = 0
    repeats: list[int] = field(default_factory=list)  # of what is queued or posted
    problems: list[Problem] = field(default_factory=list)
    needs_date_order: bool = False
    drafts: list[Row] = field(default_factory=list)  # to be kept unscheduled
    repeats_in_file: list[int] = field(default_factory=list)
    slotted: list[int] = field(default_factory=list)
    left_out: dict[int, str] = field(default_factory=dict)  # why, by row
    unused_columns: list[str] = field(default_factory=list)
    unused_sheets: tuple[str, ...] = ()
    corrects: dict[int, list[Earlier]] = field(default_factory=dict)  # by row
    replaces: bool = False  # whether what it corrects gives way to it
    amendments: list[Amendment] = field(default_factory=list)
    withdrawn: dict[int, list[Earlier]] = field(default_factory=dict)  # by the row that cancels them
    missing: list[Missing] = field(default_factory=list)  # scheduled by earlier imports, and not in this file
    keys: dict[int, str] = field(default_factory=dict)  # by row
    deleted_before: set[int] = field(default_factory=set)  # the ids of the drafts whose rows it imports again
    accounts: dict[int, set[int]] = field(default_factory=dict)  # the ids of its connections, by row
    variants: dict[int, list[Variant]] = field(default_factory=dict)  # by row

    @property
    def price(self) -> Decimal:
        return sum([*map(self.price_of, self.new), *(each.price for each in self.amendments)], Decimal(0))

    @property
    def replaced(self) -> list[Earlier]:
        """The drafts that are deleted: those that are withdrawn, and those that a new one takes the place of."""
        rows = self.new + self.drafts if self.replaces else []
        return [*chain(*self.withdrawn.values(), *(self.corrects.get(row.number, ()) for row in rows))]

    @property
    def removed(self) -> list[Earlier]:
        return [each.earlier for each in self.missing if each.is_removed]

    def price_of(self, row: Row) -> Decimal:
        return price_of(self.variants.get(row.number, []))

    @property
    def fingerprint(self) -> str:
        """Equal for two plans only if they would do the same."""
        rows = "".join(key_of(row, UTC) for row in self.new + self.drafts)
        replaced = "".join(f" {each.draft_id}:{each.revision}" for each in self.replaced + self.removed)
        replaced += "".join(f" {each.earlier[:2]}{each.change}" for each in self.amendments)
        # The remarks name the accounts, unless there is only the X account that reads.
        rows += "".join(row.notice for row in self.new if _GOES_TO in row.notice)
        return hashlib.sha256((rows + replaced).encode()).hexdigest()


def plan_import(
    tenant: Tenant, data: bytes, *, day_first: bool | None = None, picks: Picks | None = None, replace: bool = False
) -> Plan:
    now = timezone.now()
    table = read_table(data, picks)
    accounts = Accounts(tenant)
    marks = Marks(table, places_to_name(accounts))
    sheet = read_rows(table, marks, zone=tenant.zone, now=now, day_first=day_first)
    plan = Plan(left_out=_not_for_us(accounts, table, marks), replaces=replace)
    plan.unused_columns, plan.unused_sheets = unused_columns(table, marks), table.other_sheets
    plan.problems = [problem for problem in sheet.problems if problem.number not in plan.left_out]
    if plan.problems and day_first is None and date_order(table, now) is None:
        failed = {problem.number for problem in plan.problems}
        plan.needs_date_order = any(
            depends_on_order(day_of(line, table)) for line in table.lines if line.number in failed
        )

    earlier = EarlierRows(tenant, accounts)
    ours = [row for row in sheet.rows if not row.destinations or accounts_for(accounts, row.destinations)]
    plan.withdrawn, plan.amendments, settled = stop(tenant, earlier, ours)
    for number in (*plan.withdrawn, *(each.number for each in plan.amendments)):
        plan.left_out.pop(number, None)
    rows = [row for row in ours if not row.is_over and row.number not in settled]
    fresh = _fresh(tenant, accounts, rows, earlier, plan)
    plan.corrects = earlier.corrected_by(rows, plan.accounts)
    plan.missing = earlier.missing_from(ours)
    plan.deleted_before = {each for row in fresh for each in earlier.deleted_before(row, plan.accounts[row.number])}
    slots = FreeSlots(tenant, fresh, plan.corrects if replace else {})
    for row in fresh:
        try:
            check_storable(divide(row.text))
            if looks_like_key(row.text):
                raise InvalidInput("The text looks like a key or a token.")
            _add(tenant, accounts, row, plan, slots)
        except InvalidInput as problem:
            plan.problems.append(Problem(row.number, str(problem)))
    plan.problems.sort(key=lambda problem: problem.number)
    _find_repeats(tenant, accounts, plan)
    _require_affordable(tenant, plan, (row for row in plan.new if not (replace and row.number in plan.corrects)))
    return plan


@transaction.atomic
def carry_out(tenant: Tenant, plan: Plan, *, withdraws_removed: bool = False) -> Receipt:
    if plan.problems:
        raise InvalidInput("The file has errors, so nothing was scheduled.")
    accounts = Accounts(tenant)
    if not accounts.connected and (plan.new or not (plan.drafts or plan.withdrawn or plan.amendments)):
        raise InvalidInput(NO_ACCOUNT)
    for connection_id in set().union(*plan.accounts.values()):
        accounts.require(connection_id)
    replaced = plan.corrects if plan.replaces else {}
    removed = plan.removed if withdraws_removed else []
    for earlier in plan.replaced + removed:
        delete_draft(tenant.chat_id, earlier.draft_id, earlier.revision)
    receipt = [how_to_restore(drafts) for drafts in (*plan.withdrawn.values(), *([each] for each in removed))]
    receipt += (_amend(tenant, each) for each in plan.amendments)
    _require_affordable(tenant, plan, plan.new)

    rows = plan.new + plan.drafts
    owned = Draft.objects.for_chat(tenant.chat_id)
    owned.filter(deleted_at__isnull=False, pk__in=plan.deleted_before).update(origin_key="")
    posts, now = [], timezone.now()
    for row in rows:
        draft, variants = new_draft(accounts, row.text, chat_id=tenant.chat_id, to=plan.accounts.get(row.number, ()))
        draft.origin_key, draft.created_at, draft.author = plan.keys[row.number], now, current_actor().member
        posts.append((draft, row.text, variants, None if row.unready else row.at))
    save_all(tenant, posts)
    made = zip((draft for draft, *_ in posts), rows, strict=True)
    return receipt + [{"id": draft.pk, **how_to_restore(replaced.get(row.number, []))} for draft, row in made]


def name_rows(numbers: Iterable[int]) -> str:
    """Write row numbers as "2-5, 9"."""
    runs = ([each for _, each in run] for _, run in groupby(enumerate(sorted(numbers)), lambda pair: pair[1] - pair[0]))
    return ", ".join(f"{run[0]}-{run[-1]}" if len(run) > 2 else ", ".join(map(str, run)) for run in runs)


def rows_by_reason(reasons: Iterable[tuple[int, str]]) -> dict[str, list[int]]:
    grouped = defaultdict(list)
    for number, reason in sorted(reasons):
        grouped[reason].append(number)
    return grouped


def _add(tenant: Tenant, accounts: Accounts, row: Row, plan: Plan, slots: FreeSlots) -> None:
    """Plan a new draft for the row or, if it corrects one that the user has worked on, a change to that one."""
    to, corrected = plan.accounts[row.number], plan.corrects.get(row.number, []) if plan.replaces else []
    if any(each.is_worked_on for each in corrected):
        has_moved = not row.unready and not same_time(plan.keys[row.number], corrected[0].key)
        at = _time_of(tenant, row, slots, accounts.among(to)) if has_moved else None
        plan.amendments += correct(tenant, row, corrected, to, at)
    elif row.unready:
        plan.drafts.append(row)
    else:
        plan.variants[row.number] = variants = _checked(tenant, accounts, row, to)
        at = _time_of(tenant, row, slots, [variant.connection for variant in variants])
        plan.new.append(row._replace(at=at, notice=_notice(accounts, row, variants)))
        plan.slotted += [] if row.at else [row.number]


def _time_of(tenant: Tenant, row: Row, slots: FreeSlots, connections: Sequence[Connection]) -> datetime:
    now, at = timezone.now(), row.at or slots.take(row, connections)
    if not now <= at <= now + HORIZON:
        why = "in the past" if at < now else f"more than {MAX_YEARS_AHEAD} years away"
        raise InvalidInput(f"{at.astimezone(tenant.zone):%Y-%m-%d %H:%M} is {why}.")
    return at


def _amend(tenant: Tenant, amendment: Amendment) -> Step:
    draft_id = amendment.earlier.draft_id
    was = amend(tenant, draft_id, amendment.earlier.revision, amendment.change)
    draft = find(tenant.chat_id, draft_id).draft
    return {"id": draft_id, "was": was, "key": draft.origin_key, "revision": draft.revision}


def _not_for_us(accounts: Accounts, table: Table, marks: Marks) -> dict[int, str]:
    reasons = dict.fromkeys(table.titles, "a title or a heading")
    for line in table.lines:
        named = marks.destinations(line)
        if named and not accounts_for(accounts, named):
            reasons[line.number] = f"for {', '.join(map(str, named))}, which is not connected"
        elif status := marks.over(line):
            reasons[line.number] = f"marked “{status}”"
    return reasons


def _checked(tenant: Tenant, accounts: Accounts, row: Row, to: set[int]) -> list[Variant]:
    draft, variants = new_draft(accounts, row.text, chat_id=tenant.chat_id, to=to)
    written = [Piece(text, []) for text in divide(row.text)]
    check_variants(variants or variants_for(draft, written, [stand_in_for(tenant)], accounts))
    return variants


def _notice(accounts: Accounts, row: Row, variants: list[Variant]) -> str:
    remarks = [row.notice]
    if len(accounts.connected) > 1:
        remarks.append(f"{_GOES_TO} {', '.join(map(describe, variants))}.")
    elif (parts := len(divide(row.text))) > 1:
        remarks.append(f"A thread of {parts} parts.")
    if missing := ", ".join(str(each) for each in row.destinations if not accounts_at(accounts, each)):
        remarks.append(f"Not sent to {missing}, which is not connected.")
    return " ".join(filter(None, remarks))


def _fresh(tenant: Tenant, accounts: Accounts, rows: list[Row], earlier: EarlierRows, plan: Plan) -> list[Row]:
    """The rows that neither an earlier import nor an earlier row has. The plan is told of the others."""
    fresh: dict[str, Row] = {}
    now = timezone.now()
    for row in rows:
        key, to = key_of(row, tenant.zone), accounts_for(accounts, row.destinations)
        if is_known := row in earlier:
            to = set() if row.at and row.at < now else earlier.accounts_left(row)
            row = row._replace(notice=f"{row.notice} {_FOR_OTHERS}".strip())
        if is_known and not to:
            plan.already_imported += 1
            plan.left_out[row.number] = "imported before"
        elif (first := fresh.setdefault(key, row)) is row:
            plan.keys[row.number], plan.accounts[row.number] = key_of(row, tenant.zone, to), to
        elif to <= plan.accounts[first.number] or row.unready != first.unready:
            plan.left_out[row.number] = "repeats the text and time of an earlier row"
        else:
            plan.accounts[first.number] |= to
            plan.keys[first.number] = key_of(first, tenant.zone, plan.accounts[first.number])
            plan.left_out[row.number] = "joined to an earlier row with the same text and time, which takes its account"
    return list(fresh.values())


def _find_repeats(tenant: Tenant, accounts: Accounts, plan: Plan) -> None:
    """Each account is judged by itself."""
    replaced = {each.draft_id for each in plan.replaced}
    parts = Part.objects.for_chat(tenant.chat_id).filter(
        delivery__status__in=[*Draft.UNDER_WAY, Draft.Status.PUBLISHED]
    )
    columns = ("delivery__draft", "delivery__connection", "text")
    known = {
        (accounts.current(connection_id).pk, text)
        for draft_id, connection_id, text in parts.values_list(*columns)
        if draft_id not in replaced
    }
    in_file: set[tuple[int, str]] = set()
    for row in plan.new:
        posts = {(each.connection.pk, each.pieces[0].text) for each in plan.variants[row.number]} or {(0, row.text)}
        plan.repeats += [row.number] if posts & known else []
        plan.repeats_in_file += [row.number] if posts & in_file else []
        in_file |= posts


def _require_affordable(tenant: Tenant, plan: Plan, rows: Iterable[Row]) -> None:
    require_affordable(tenant, ((row.at, plan.price_of(row)) for row in rows if row.at))
