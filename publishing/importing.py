"""Scheduling the rows of a spreadsheet: all of them or none, and none twice."""

import hashlib
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from itertools import groupby

from django.db import transaction
from django.utils import timezone

from publishing.checks import check_storable, length_limit
from publishing.dates import depends_on_order
from publishing.drafts import delete_draft
from publishing.imported import Earlier, EarlierRows, key_of
from publishing.models import Draft, Part
from publishing.pricing import require_affordable, text_price
from publishing.scheduling import slots_of, taken_times
from publishing.sheets.marks import Destination, Marks
from publishing.sheets.reading import Problem, Row, date_order, day_of, read_rows, read_table, unused_columns
from publishing.sheets.table import Picks, Table
from publishing.slots import next_free_slot
from publishing.text.rules import check_text
from publishing.times import HORIZON, MAX_YEARS_AHEAD
from publishing.unimporting import Receipt, how_to_restore
from tenants.connections import Accounts
from tenants.context import X_NOT_CONNECTED
from tenants.errors import InvalidInput
from tenants.keytext import looks_like_key
from tenants.models import Connection, Tenant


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
    corrects: dict[int, Earlier] = field(default_factory=dict)  # by row
    replaces: bool = False  # whether what it corrects is deleted
    keys: dict[int, str] = field(default_factory=dict)  # by row

    @property
    def price(self) -> Decimal:
        return sum((text_price(row.text) for row in self.new), Decimal(0))

    @property
    def fingerprint(self) -> str:
        """Equal for two plans only if they would do the same."""
        rows = "".join(key_of(row, UTC) for row in self.new + self.drafts)
        replaced = "".join(f" {each.draft_id}:{each.revision}" for each in self.corrects.values() if self.replaces)
        return hashlib.sha256((rows + replaced).encode()).hexdigest()


def plan_import(
    tenant: Tenant, data: bytes, *, day_first: bool | None = None, picks: Picks | None = None, replace: bool = False
) -> Plan:
    now = timezone.now()
    table = read_table(data, picks)
    sheet = read_rows(table, zone=tenant.zone, now=now, day_first=day_first)
    plan = Plan(left_out=_not_for_us(tenant, table), replaces=replace)
    plan.unused_columns, plan.unused_sheets = unused_columns(table), table.other_sheets
    plan.problems = [problem for problem in sheet.problems if problem.number not in plan.left_out]
    if plan.problems and day_first is None and date_order(table, now) is None:
        failed = {problem.number for problem in plan.problems}
        plan.needs_date_order = any(
            depends_on_order(day_of(line, table)) for line in table.lines if line.number in failed
        )

    earlier = EarlierRows(tenant)
    rows = [row for row in sheet.rows if row.number not in plan.left_out]
    fresh = _fresh(tenant, rows, earlier, plan)
    plan.corrects = earlier.corrected_by([row for row in rows if row.number in plan.keys or row in earlier])
    slots = _FreeSlots(tenant, plan, fresh)
    for row in fresh:
        try:
            check_storable([row.text])
            if looks_like_key(row.text):
                raise InvalidInput("The text looks like a key or a token.")
            if row.unready:
                plan.drafts.append(row)
                continue
            check_text(row.text, limit=length_limit(tenant))
            at = row.at or slots.take(row)
            if not now <= at <= now + HORIZON:
                why = "in the past" if at < now else f"more than {MAX_YEARS_AHEAD} years away"
                raise InvalidInput(f"{at.astimezone(tenant.zone):%Y-%m-%d %H:%M} is {why}.")
        except InvalidInput as problem:
            plan.problems.append(Problem(row.number, str(problem)))
        else:
            plan.new.append(row._replace(at=at, notice=_notice(tenant, row)))
            plan.slotted += [] if row.at else [row.number]
    plan.problems.sort(key=lambda problem: problem.number)
    _find_repeats(tenant, plan)
    _require_affordable(tenant, (row for row in plan.new if not (replace and row.number in plan.corrects)))
    return plan


@transaction.atomic
def carry_out(tenant: Tenant, plan: Plan) -> Receipt:
    if plan.problems:
        raise InvalidInput("The file has errors, so nothing was scheduled.")
    if tenant.x_user_id is None and (plan.new or not plan.drafts):
        raise InvalidInput(X_NOT_CONNECTED)
    replaced = plan.corrects if plan.replaces else {}
    for earlier in replaced.values():
        delete_draft(tenant.chat_id, earlier.draft_id, earlier.revision)
    _require_affordable(tenant, plan.new)

    rows = plan.new + plan.drafts
    keys = [plan.keys.get(row.number) or key_of(row, tenant.zone) for row in rows]
    owned = Draft.objects.for_chat(tenant.chat_id)
    owned.filter(status=Draft.Status.DELETED, origin_key__in=keys).update(origin_key="")
    # In bulk, so that 5,000 rows do not keep SQLite's one write lock for long.
    reader = next((each for each in Accounts(tenant).connected if each.is_reader), None)
    drafts = owned.bulk_create(_draft(tenant, row, key, reader) for row, key in zip(rows, keys, strict=True))
    made = list(zip(drafts, rows, strict=True))
    Part.objects.for_chat(tenant.chat_id).bulk_create(
        Part(draft=draft, position=0, text=row.text) for draft, row in made
    )
    return [{"id": draft.pk, **how_to_restore(replaced.get(row.number))} for draft, row in made]


def has_destination(tenant: Tenant, destination: Destination) -> bool:
    """Whether the user has the network, and the account, that a row names."""
    is_own_handle = destination.handle.lower() in ("", tenant.x_handle.lower())
    return tenant.x_user_id is not None and destination.network in ("", "x") and is_own_handle


def name_rows(numbers: Iterable[int]) -> str:
    """Write row numbers as "2-5, 9"."""
    runs = ([each for _, each in run] for _, run in groupby(enumerate(sorted(numbers)), lambda pair: pair[1] - pair[0]))
    return ", ".join(f"{run[0]}-{run[-1]}" if len(run) > 2 else ", ".join(map(str, run)) for run in runs)


def rows_by_reason(reasons: Iterable[tuple[int, str]]) -> dict[str, list[int]]:
    grouped = defaultdict(list)
    for number, reason in sorted(reasons):
        grouped[reason].append(number)
    return grouped


def _not_for_us(tenant: Tenant, table: Table) -> dict[int, str]:
    marks = Marks(table)
    reasons = dict.fromkeys(table.titles, "a title or a heading")
    for line in table.lines:
        named = marks.destinations(line)
        if named and not any(has_destination(tenant, each) for each in named):
            reasons[line.number] = f"for {', '.join(map(str, named))}, which is not connected"
        elif status := marks.over(line):
            reasons[line.number] = f"marked “{status}”"
    return reasons


def _notice(tenant: Tenant, row: Row) -> str:
    missing = ", ".join(str(each) for each in row.destinations if not has_destination(tenant, each))
    return f"{row.notice} Not sent to {missing}, which is not connected.".strip() if missing else row.notice


def _fresh(tenant: Tenant, rows: list[Row], earlier: EarlierRows, plan: Plan) -> list[Row]:
    """The rows that neither an earlier import nor an earlier row has. The plan is told of the others."""
    fresh: dict[str, Row] = {}
    for row in rows:
        key = key_of(row, tenant.zone)
        if row in earlier:
            plan.already_imported += 1
            plan.left_out[row.number] = "imported before"
        elif fresh.setdefault(key, row) is not row:
            plan.left_out[row.number] = "repeats the text and time of an earlier row"
        else:
            plan.keys[row.number] = key
    return list(fresh.values())


def _find_repeats(tenant: Tenant, plan: Plan) -> None:
    replaced = {each.draft_id for each in plan.corrects.values() if plan.replaces}
    parts = Part.objects.for_chat(tenant.chat_id).filter(draft__status__in=[*Draft.UNDER_WAY, Draft.Status.PUBLISHED])
    texts = {text for draft_id, text in parts.values_list("draft_id", "text") if draft_id not in replaced}
    plan.repeats = [row.number for row in plan.new if row.text in texts]
    first = {row.text: row.number for row in reversed(plan.new)}
    plan.repeats_in_file = [row.number for row in plan.new if first[row.text] != row.number]


def _require_affordable(tenant: Tenant, rows: Iterable[Row]) -> None:
    require_affordable(tenant, ((row.at, text_price(row.text)) for row in rows if row.at))


class _FreeSlots:
    """Hands the user's weekly slots to rows with no time, passing over the queue's times and the file's."""

    def __init__(self, tenant: Tenant, plan: Plan, rows: list[Row]) -> None:
        self._zone, self._slots, self._now = tenant.zone, slots_of(tenant), timezone.now()
        self._taken = taken_times(tenant.chat_id) | {row.at for row in rows if row.at}
        self._inherited = {number: each.at for number, each in plan.corrects.items() if plan.replaces}
        self._last = self._now

    def take(self, row: Row) -> datetime:
        at = self._inherited.get(row.number)
        if at and at > self._now and row.day in (None, at.astimezone(self._zone).date()):
            return at
        if row.day:
            return self._take_on(row.day)
        self._last = self._take_after(self._last)
        return self._last

    def _take_on(self, day: date) -> datetime:
        start = datetime.combine(day, time.min, self._zone)
        return self._take_after(max(self._now, start - timedelta(seconds=1)), before=start + timedelta(days=1))

    def _take_after(self, at: datetime, before: datetime | None = None) -> datetime:
        while True:
            at = next_free_slot(self._slots, zone=self._zone, after=at, taken=()).at
            if before and at >= before:
                raise InvalidInput("That date has no time of day and no free slot. Add a time, such as 9am or 18:30.")
            if at not in self._taken:
                self._taken.add(at)
                return at


def _draft(tenant: Tenant, row: Row, key: str, reader: Connection | None) -> Draft:
    if row.unready:
        return Draft(origin=Draft.Origin.IMPORTED, origin_key=key)
    return Draft(
        status=Draft.Status.SCHEDULED,
        origin=Draft.Origin.IMPORTED,
        origin_key=key,
        scheduled_at=row.at,
        due_at=row.at,
        revision=1,
        consent_revision=1,
        connection=reader,
        consent_x_user_id=tenant.x_user_id,
        price=text_price(row.text),
    )
