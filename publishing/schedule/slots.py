"""Weekly publishing slots, kept in local time so that they hold their hour when the clocks change."""

import re
from collections.abc import Collection, Iterable
from datetime import UTC, datetime, time, timedelta
from itertools import count, groupby
from typing import NamedTuple
from zoneinfo import ZoneInfo

from publishing.schedule.dates import WEEKDAYS, weekday_named
from tenants.errors import InvalidInput
from tenants.parsing.clock import When, parse_clock, resolve_local, tidy

MAX_SLOTS = 100

_EVERY_DAY = range(7)
_DAY_GROUPS = {
    **dict.fromkeys(("daily", "day", "everyday"), _EVERY_DAY),
    **dict.fromkeys(("weekday", "weekdays"), range(5)),
    **dict.fromkeys(("weekend", "weekends"), range(5, 7)),
}
_RANGE_MARK = re.compile(r" ?(?:[-–—]|\b(?:to|through)\b) ?")
_GAP = re.compile(r"[ ,;&/]|(?<=[a-z]):|\b(?:and|at|on|every)\b")
_EXAMPLE = "Write slots like: mon-fri 9:00, 17:30; sat 11am"


class Slot(NamedTuple):
    weekday: int  # 0 is Monday
    hour: int
    minute: int


def parse_slots(text: str) -> list[Slot]:
    """Read "mon-fri 9:00, 17:30; sat 11am". Times with no days are daily."""
    words = [word for word in _GAP.split(_RANGE_MARK.sub("-", tidy(text))) if word]
    runs = [list(run) for _, run in groupby(words, key=lambda word: bool(_days_in(word)))]
    if len(runs) == 1 and not _days_in(words[0]):
        runs.insert(0, ["daily"])
    if not runs or len(runs) % 2:
        raise InvalidInput(f"Each day or group of days needs its times. {_EXAMPLE}")

    slots: set[Slot] = set()
    for pair in zip(runs[::2], runs[1::2], strict=True):
        days, clocks = pair if _days_in(pair[0][0]) else pair[::-1]  # "9am weekdays" is as clear
        for clock in map(_clock, clocks):
            slots.update(Slot(day, clock.hour, clock.minute) for word in days for day in _days_in(word))
    if len(slots) > MAX_SLOTS:
        raise InvalidInput(f"That makes {len(slots)} slots a week, and the limit is {MAX_SLOTS}. Give fewer times.")
    return sorted(slots)


def describe_slots(slots: Iterable[Slot]) -> str:
    """Write slots briefly, in a form that `parse_slots` reads back."""
    days_by_times: dict[str, list[int]] = {}
    for weekday, of_day in groupby(sorted(set(slots)), key=lambda slot: slot.weekday):
        times = ", ".join(f"{slot.hour}:{slot.minute:02}" for slot in of_day)
        days_by_times.setdefault(times, []).append(weekday)
    return "; ".join(f"{_describe_days(days)} {times}" for times, days in days_by_times.items())


def next_free_slot(slots: Collection[Slot], *, zone: ZoneInfo, after: datetime, taken: Collection[datetime]) -> When:
    """Return the first slot later than `after` that is not in `taken`."""
    if not slots:
        raise InvalidInput(f"You have no weekly slots yet. {_EXAMPLE}")
    busy = {moment.astimezone(UTC) for moment in taken}
    day = after.astimezone(zone).date()
    while True:
        clocks = [time(slot.hour, slot.minute) for slot in slots if slot.weekday == day.weekday()]
        moments = [resolve_local(datetime.combine(day, clock), zone) for clock in clocks]
        if free := [when for when in moments if when.at > after and when.at not in busy]:
            return min(free)
        day += timedelta(days=1)


def _days_in(word: str) -> list[int]:
    """The weekdays that "mon", "fri-mon" or "weekends" stands for; none if it is another word."""
    if word in _DAY_GROUPS:
        return list(_DAY_GROUPS[word])
    start, _, end = word.partition("-")
    first, last = weekday_named(start), weekday_named(end or start)
    if first is None or last is None:
        return []
    return [(first + step) % 7 for step in range((last - first) % 7 + 1)]


def _clock(word: str) -> time:
    if word[0].isdigit() or word in ("noon", "midday", "midnight"):
        return parse_clock(word)
    raise InvalidInput(f"I can't read “{word[:40]}” as a day or a time. {_EXAMPLE}")


def _describe_days(days: list[int]) -> str:
    if days == list(_EVERY_DAY):
        return "daily"
    steps = count()
    runs = [[WEEKDAYS[day][:3].title() for day in run] for _, run in groupby(days, key=lambda day: day - next(steps))]
    return ", ".join(f"{run[0]}-{run[-1]}" if len(run) > 2 else ", ".join(run) for run in runs)
