"""When to publish, as people type it in their own time zone."""

import re
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta
from zoneinfo import ZoneInfo

from publishing.schedule.dates import Written, parse_date, take_apart, weekday_named
from tenants.errors import InvalidInput
from tenants.parsing.clock import When, parse_clock, tidy, with_each_half

MAX_YEARS_AHEAD = 10
HORIZON = timedelta(days=366 * MAX_YEARS_AHEAD)

_DAYS_AHEAD = {"today": 0, "tonight": 0, "tomorrow": 1, "tmrw": 1, "tmr": 1, "day after tomorrow": 2, "yesterday": -1}
_UNIT_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86_400, "w": 604_800}
_AMOUNT = r"(\d{1,9}(?:\.\d{1,3})?) ?(s(?:ec(?:ond)?s?)?|m(?:in(?:ute)?s?)?|h(?:(?:ou)?rs?)?|d(?:ays?)?|w(?:eeks?)?)"
_DELAY = re.compile(rf"(?:in |\+)(?:{_AMOUNT},? ?(?:and )?)+")
_BARE_HOUR = re.compile(r"(?:(?P<day>.*) )?(?P<hour>\d{1,2})")
# 12:30 is just after noon on either clock, and 03:15 is on the 24-hour one.
_EITHER_HALF = re.compile(r"(?<![^ @,])(?:(?:[1-9]|1[01])(?:[:.]\d\d)?|12)(?![^ ,])")
_HOUR = r"(?<![^ @,])(?P<hour>(?:[1-9]|1[01])(?:[:.]\d\d)?)"
_HALF = r"(?P<day>in the |this |tomorrow )?(?P<half>morning|afternoon|evening)"
_HALF_IN_WORDS = (re.compile(rf"{_HOUR} {_HALF}\b"), re.compile(rf"\b{_HALF},? (?:at )?{_HOUR}$"))
_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d \d+:")


def parse_when(text: str, *, zone: ZoneInfo, now: datetime) -> When:
    """Read "now", "in 2h", "tomorrow 9am", "fri 18:30", "14 March 9am" or ISO 8601."""
    text = _tidy(text)
    now = now.astimezone(UTC)
    if text in ("now", "right now", "asap"):
        return When(now)

    too_far = InvalidInput(f"That is more than {MAX_YEARS_AHEAD} years away. Choose an earlier time.")
    if (seconds := _delay_seconds(text)) is not None:
        if seconds > HORIZON.total_seconds():
            raise too_far
        return When(now + timedelta(seconds=seconds))

    if "tonight" in text:
        text = _EITHER_HALF.sub(lambda match: match[0] if match[0] == "12" else f"{match[0]}pm", text)
    written = _with_bare_hour(take_apart(text))
    if not written.day and written.clock is None:
        raise InvalidInput("Say when to publish, such as tomorrow 9am, fri 18:30 or in 2h.")
    options = [written.on(day, zone) for day in _days_meant(written, written.today(now, zone))]
    this_minute = now.replace(second=0, microsecond=0)
    when = next((option for option in options if option.at >= this_minute), None)
    if when is None:
        local = now.astimezone(zone)
        raise InvalidInput(
            f"That time is in the past: it is now {local:%H:%M} on {local.day} {local:%B %Y} in {zone.key}. "
            "Choose a later one."
        )
    if when.at > now + HORIZON:
        raise too_far
    if written.day.startswith("next ") and not when.notice:  # people disagree on which week that is
        local = when.at.astimezone(zone)
        return When(when.at, f"I took “{written.day}” to mean {local:%A} {local.day} {local:%B}.")
    return when


def readings_of_when(text: str, *, zone: ZoneInfo, now: datetime) -> dict[str, When | None]:
    """Read "3:15" with am and with pm, giving None for one that cannot be. Empty if the time is not in doubt."""
    text = _tidy(text)
    matches = list(_EITHER_HALF.finditer(text))
    if not matches or _ISO_DATE.search(text) or "tonight" in text:
        return {}
    timed = [match for match in matches if not match[0].isdecimal()]
    readings: dict[str, When | None] = dict.fromkeys(with_each_half(text, (timed or matches)[-1].end()))
    for reading in readings:
        with suppress(InvalidInput):
            readings[reading] = parse_when(reading, zone=zone, now=now)
    return readings if any(readings.values()) else {}


def _tidy(text: str) -> str:
    """Also put "9 o'clock in the morning" as "9am"."""

    def with_half(match: re.Match[str]) -> str:
        day = {"this ": "today ", "tomorrow ": "tomorrow "}.get(match["day"], "")
        return f"{day}{match['hour']}{'am' if match['half'] == 'morning' else 'pm'}"

    text = re.sub(r"(?<=\d) ?o['’]?clock\b", "", tidy(text))
    for pattern in _HALF_IN_WORDS:
        text = pattern.sub(with_half, text)
    return text


def _delay_seconds(text: str) -> float | None:
    text = re.sub(r"\ban? ", "1 ", text.replace("half an hour", "30m"))
    text = re.sub(r"(?<=\dh)(\d\d)$", r"\1m", text)
    if not _DELAY.fullmatch(text):
        return None
    return sum(float(amount) * _UNIT_SECONDS[unit[0]] for amount, unit in re.findall(_AMOUNT, text))


def _with_bare_hour(written: Written) -> Written:
    """Read the number in "tomorrow 18" as an hour, which also explains what is wrong with "tomorrow 9"."""
    match = _BARE_HOUR.fullmatch(written.day)
    if written.clock is not None or not match:
        return written
    day = match["day"] or ""
    if day and day not in _DAYS_AHEAD and weekday_named(day.split()[-1]) is None:
        return written
    return Written(day, parse_clock(match["hour"]))


def _days_meant(written: Written, today: date) -> list[date]:
    """The dates that the words can stand for, earliest first."""
    day = written.day
    if not day:
        return [today, today + timedelta(days=1)]
    if day == "tonight" and written.clock and written.clock.hour < 12:
        raise InvalidInput("That is a morning time. For tonight, write it like 9pm or 21:00.")
    if day in _DAYS_AHEAD:
        return [today + timedelta(days=_DAYS_AHEAD[day])]
    if match := re.fullmatch(r"in (\d{1,4}) ?(d|days?|w|weeks?)", day):
        return [today + timedelta(seconds=int(match[1]) * _UNIT_SECONDS[match[2][0]])]
    if (weekday := weekday_named(day.removeprefix("next ").removeprefix("this "))) is not None:
        start = today + timedelta(days=1) if day.startswith("next ") else today
        first = start + timedelta(days=(weekday - start.weekday()) % 7)
        return [first, first + timedelta(weeks=1)]
    if not re.search(r"\d", day) or day.startswith("in "):
        raise InvalidInput(f"I can't read “{day[:40]}” as a time. Try tomorrow 9am, fri 18:30 or in 2h.")
    return [parse_date(day, today=today)]
