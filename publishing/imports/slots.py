"""Times for the rows that have none."""

from collections.abc import Mapping, Sequence
from datetime import date, datetime, time, timedelta
from functools import cache

from django.utils import timezone

from publishing.imports.duplicates import Earlier
from publishing.imports.sheets.reading import Row
from publishing.schedule.scheduling import slots_of, taken_times
from publishing.schedule.slots import Slot, next_free_slot
from tenants.errors import InvalidInput
from tenants.models import Connection, Tenant

_Slots = tuple[Slot, ...]


class FreeSlots:
    """Hands the user's weekly slots to rows with no time, passing over the queue's times and the file's."""

    def __init__(self, tenant: Tenant, rows: list[Row], replaced: Mapping[int, list[Earlier]]) -> None:
        self._zone, self._now = tenant.zone, timezone.now()
        self._slots_of = cache(lambda connection: tuple(slots_of(tenant, connection)))
        self._taken = taken_times(tenant.chat_id) | {row.at for row in rows if row.at and not row.unready}
        self._inherited = {number: drafts[0].at for number, drafts in replaced.items()}
        self._last: dict[_Slots, datetime] = {}

    def take(self, row: Row, connections: Sequence[Connection]) -> datetime:
        """A row has one time, so accounts whose slots differ get one of the user's."""
        at = self._inherited.get(row.number)
        if at and at > self._now and row.day in (None, at.astimezone(self._zone).date()):
            return at
        each_own = {self._slots_of(connection) for connection in connections}
        slots = each_own.pop() if len(each_own) == 1 else self._slots_of(None)
        if row.day:
            return self._take_on(slots, row.day)
        self._last[slots] = self._take_after(slots, self._last.get(slots, self._now))
        return self._last[slots]

    def _take_on(self, slots: _Slots, day: date) -> datetime:
        start = datetime.combine(day, time.min, self._zone)
        return self._take_after(slots, max(self._now, start - timedelta(seconds=1)), before=start + timedelta(days=1))

    def _take_after(self, slots: _Slots, at: datetime, before: datetime | None = None) -> datetime:
        while True:
            at = next_free_slot(slots, zone=self._zone, after=at, taken=()).at
            if before and at >= before:
                raise InvalidInput("That date has no time of day and no free slot. Add a time, such as 9am or 18:30.")
            if at not in self._taken:
                self._taken.add(at)
                return at
