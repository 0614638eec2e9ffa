"""Scheduling the rows of a spreadsheet: all of them or none, and none twice."""

import hashlib
from dataclasses import dataclass, field
from datetime import UTC, tzinfo
from decimal import Decimal

from django.db import transaction
from django.utils import timezone

from publishing.checks import check_storable, length_limit
from publishing.models import Draft, Part
from publishing.pricing import require_affordable, text_price
from publishing.sheets.reading import Problem, Row, read_schedule
from publishing.text.rules import check_text
from publishing.times import HORIZON, MAX_YEARS_AHEAD
from tenants.context import X_NOT_CONNECTED
from tenants.errors import InvalidInput
from tenants.keytext import looks_like_key
from tenants.models import Tenant


@dataclass
class Plan:
    new: list[Row] = field(default_factory=list)
    already_imported: int = 0
    repeats: list[int] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    needs_date_order: bool = False

    @property
    def price(self) -> Decimal:
        return sum((text_price(row.text) for row in self.new), Decimal(0))

    @property
    def fingerprint(self) -> str:
        """Equal for two plans only if they would schedule the same posts."""
        return hashlib.sha256("".join(_key(row, UTC) for row in self.new).encode()).hexdigest()


def plan_import(tenant: Tenant, data: bytes, *, day_first: bool | None = None) -> Plan:
    now = timezone.now()
    sheet = read_schedule(data, zone=tenant.zone, now=now, day_first=day_first)
    earlier = _EarlierRows(tenant)
    out_or_queued = [*Draft.UNDER_WAY, Draft.Status.PUBLISHED]
    parts = Part.objects.for_chat(tenant.chat_id).filter(draft__status__in=out_or_queued)
    texts = set(parts.values_list("text", flat=True))
    plan = Plan(problems=list(sheet.problems))
    if sheet.problems and day_first is None:
        plan.needs_date_order = (
            read_schedule(data, zone=tenant.zone, now=now, day_first=True).problems != sheet.problems
        )
    for row in sheet.rows:
        if not earlier.admit(row):
            plan.already_imported += 1
            continue
        try:
            check_storable([row.text])
            check_text(row.text, limit=length_limit(tenant))
            if looks_like_key(row.text):
                raise InvalidInput("The text looks like a key or a token.")
            if not now <= row.at <= now + HORIZON:
                why = "in the past" if row.at < now else f"more than {MAX_YEARS_AHEAD} years away"
                raise InvalidInput(f"{row.at.astimezone(tenant.zone):%Y-%m-%d %H:%M} is {why}.")
        except InvalidInput as problem:
            plan.problems.append(Problem(row.number, str(problem)))
        else:
            plan.new.append(row)
            plan.repeats += [row.number] if row.text in texts else []
    plan.problems.sort(key=lambda problem: problem.number)
    require_affordable(tenant, ((row.at, text_price(row.text)) for row in plan.new))
    return plan


@transaction.atomic
def carry_out(tenant: Tenant, plan: Plan) -> None:
    if plan.problems:
        raise InvalidInput("The file has errors, so nothing was scheduled.")
    if tenant.x_user_id is None:
        raise InvalidInput(X_NOT_CONNECTED)
    # In bulk, so that 5,000 rows do not keep SQLite's one write lock for long.
    drafts = Draft.objects.for_chat(tenant.chat_id).bulk_create(
        Draft(
            status=Draft.Status.SCHEDULED,
            origin=Draft.Origin.IMPORTED,
            origin_key=_key(row, tenant.zone),
            scheduled_at=row.at,
            due_at=row.at,
            revision=1,
            consent_revision=1,
            consent_x_user_id=tenant.x_user_id,
            price=text_price(row.text),
        )
        for row in plan.new
    )
    parts = (Part(draft=draft, position=0, text=row.text) for draft, row in zip(drafts, plan.new, strict=True))
    Part.objects.for_chat(tenant.chat_id).bulk_create(parts)


class _EarlierRows:
    """A row is known by its text and its moment, or its time on the clock: the user may since have changed zone."""

    def __init__(self, tenant: Tenant) -> None:
        self._zone = tenant.zone
        self._known: set[tuple[str, str]] = set()
        imported = Draft.objects.for_chat(tenant.chat_id).filter(origin=Draft.Origin.IMPORTED)
        for key, status in imported.values_list("origin_key", "status"):
            _, text, moment, clock = key.split(":")
            # Deleting what was imported in the wrong zone makes room for it in the right one.
            self._known |= {(text, moment)} if status == Draft.Status.DELETED else {(text, moment), (text, clock)}

    def admit(self, row: Row) -> bool:
        _, text, moment, clock = _key(row, self._zone).split(":")
        is_new = self._known.isdisjoint({(text, moment), (text, clock)})
        self._known.add((text, moment))
        return is_new


def _key(row: Row, zone: tzinfo) -> str:
    text = hashlib.sha256(row.text.encode(errors="replace")).hexdigest()[:32]
    return f"import:{text}:{row.at.timestamp():.0f}:{row.at.astimezone(zone):%Y%m%dT%H%M%S}"
