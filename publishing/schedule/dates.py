"""Written dates, shared by typed times and imported sheets. Nothing ambiguous is guessed."""

import re
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta, timezone
from typing import NamedTuple
from zoneinfo import ZoneInfo

from tenants.errors import InvalidInput
from tenants.parsing.clock import When, parse_clock, resolve_local, tidy
from tenants.parsing.zones import is_zone_name, zone_of_time

WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_MONTHS = (
    *("january", "february", "march", "april", "may", "june"),
    *("july", "august", "september", "october", "november", "december"),
)
YEARS = range(1970, 2200)
# A date with no year that fell this recently is a slip, not a plan for next year.
_RECENT = timedelta(days=60)
_MAX_ZONE_WORDS = 3

_ISO = re.compile(r"\d{4}-?\d\d-?\d\dt\d[\d:.,z+-]+")
_CLOCK = re.compile(
    r"(?<![\d:])(?P<clock>\d{1,2}:\d\d(?::\d\d(?:[.,]\d+)?)?(?:am|pm)?|\d{1,2}(?:\.\d\d)?(?:am|pm)|\d{1,2}h(?:\d\d)?\b"
    r"|(?<![^ ])\d{1,2}\.\d\d$|\b(?:noon|midday|midnight)\b)(?!\d)"
    r"(?P<zone> ?(?:utc|gmt|z)?(?P<sign>[+-])(?P<hours>[01]?\d):?(?P<minutes>[0-5]\d)?\b| ?(?:utc|gmt|z)\b)?"
)
_FILLER = re.compile(r"\b(?:at|on|the|of)\b|(?<=\d)(?:st|nd|rd|th)\b|[,@]")
_NUMERIC = re.compile(r"(\d{1,2})[/. -]+(\d{1,2})(?:[/. -]+(\d{4}|\d\d))?\.?")
_YEAR_FIRST = re.compile(r"(\d{4})[/. 年-]+(\d{1,2})[/. 月-]+(\d{1,2})[.日]?|(\d{4})(\d\d)(\d\d)")
_WITH_MONTH_NAME = (
    re.compile(r"(?P<day>\d{1,2})[/. -]*(?P<month>[a-z]+)(?:[/. -]*(?P<year>\d{4}|\d\d))?"),
    re.compile(r"(?P<month>[a-z]+)[/. -]*(?P<day>\d{1,2})(?:[/. -]+(?P<year>\d{4}|\d\d))?"),
    re.compile(r"(?P<year>\d{4})[/. -]*(?P<month>[a-z]+)[/. -]*(?P<day>\d{1,2})"),
)


class Written(NamedTuple):
    """A date and time taken apart. The day is still text, since it may be a word such as "tomorrow"."""

    day: str
    clock: time | None
    offset: timezone | None = None
    zone_name: str = ""

    def on(self, day: date, zone: ZoneInfo) -> When:
        if self.clock is None:
            raise InvalidInput("That date has no time of day. Add one, such as 9am or 18:30.")
        if self.offset:
            return When(datetime.combine(day, self.clock, self.offset).astimezone(UTC))
        zone, notice = zone_of_time(self.zone_name, zone) if self.zone_name else (zone, "")
        when = resolve_local(datetime.combine(day, self.clock), zone)
        return When(when.at, f"{notice} {when.notice}".strip())

    def today(self, now: datetime, zone: ZoneInfo) -> date:
        """The date on the clock that the time is written for."""
        return now.astimezone(self.offset or (zone_of_time(self.zone_name, zone)[0] if self.zone_name else zone)).date()


def take_apart(text: str) -> Written:
    text = tidy(text)
    if _ISO.fullmatch(text):
        with suppress(ValueError):
            text = datetime.fromisoformat(text.upper()).isoformat(" ", "seconds")
    text = re.sub(r"(?<=\d)t(?=\d)", " ", text)
    match = _CLOCK.search(text)
    if not match:
        return Written(_without_filler(text), None)
    zone_name, after = ("", text[match.end() :]) if match["zone"] else _split_zone(text[match.end() :])
    day = _without_filler(f"{text[: match.start()]} {after}")
    if day and match["clock"] in ("midnight", "24:00"):
        raise InvalidInput("Midnight could be the start or the end of that day. Write 0:00 or 23:59.")
    offset = None
    if match["zone"]:
        ahead = timedelta(hours=int(match["hours"] or 0), minutes=int(match["minutes"] or 0))
        offset = timezone(-ahead if match["sign"] == "-" else ahead)
    return Written(day, parse_clock(match["clock"]), offset, zone_name)


def weekday_named(word: str) -> int | None:
    """Return 0 for "mon", "monday" or "mondays", and so on."""
    return _position(word.removesuffix("s"), WEEKDAYS)


def shows_day_first(day: str) -> bool | None:
    """True for 14/03 and False for 03/14; None if `day` is no evidence either way."""
    match = _NUMERIC.fullmatch(_split_weekday(day)[1])
    if not match:
        return None
    low, high = sorted((int(match[1]), int(match[2])))
    return int(match[1]) == high if low <= 12 < high <= 31 else None


def depends_on_order(day: str) -> bool:
    """True for 03/04, which is another date if the day comes first."""
    match = _NUMERIC.fullmatch(_split_weekday(day)[1])
    return bool(match and int(match[1]) != int(match[2]) and all(1 <= int(match[n]) <= 12 for n in (1, 2)))


def parse_date(day: str, *, today: date, day_first: bool | None = None) -> date:
    """Read the `day` of a Written as a calendar date. Without a year, it is the next such date."""
    weekday, rest = _split_weekday(day)
    year, month, number = _fields(rest, day_first)
    for candidate in range(today.year - 1, today.year + 5) if year is None else [year]:
        if candidate not in YEARS:
            raise InvalidInput(f"The year {candidate} is too far away. Check the date.")
        try:
            found = date(candidate, month, number)
        except ValueError:
            continue
        if year is None and found < today - _RECENT:
            continue
        if weekday not in (None, found.weekday()):
            raise InvalidInput(f"{found.day} {found:%B %Y} is a {found:%A}. Check the date and the weekday.")
        return found
    raise InvalidInput(f"There is no such date as “{rest}”. Check the day and the month.")


def _fields(text: str, day_first: bool | None) -> tuple[int | None, int, int]:
    """Return the year, if there is one, the month and the day."""
    if match := _YEAR_FIRST.fullmatch(text):
        year, month, day = map(int, filter(None, match.groups()))
        return year, month, day
    if match := _NUMERIC.fullmatch(text):
        first, second = int(match[1]), int(match[2])
        if day_first is None and depends_on_order(text):
            one, other = f"{first} {_MONTHS[second - 1].title()}", f"{second} {_MONTHS[first - 1].title()}"
            raise InvalidInput(f"“{text}” is ambiguous: it could be {one} or {other}. Write the month as a word.")
        day, month = (first, second) if (first > 12 if day_first is None else day_first) else (second, first)
        return _year(match[3]), month, day

    for pattern in _WITH_MONTH_NAME:
        if (match := pattern.fullmatch(text)) and (index := _position(match["month"], _MONTHS)) is not None:
            return _year(match["year"]), index + 1, int(match["day"])
    raise InvalidInput(f"I can't read “{text[:40]}” as a date. Write it like 14 March 9am or 2027-03-14 9:00.")


def _year(digits: str | None) -> int | None:
    if digits is None:
        return None
    return int(digits) + (2000 if len(digits) == 2 else 0)


def _split_zone(text: str) -> tuple[str, str]:
    """Take a zone's name off either end of what follows the time of day."""
    words = text.split()
    for length in range(min(len(words), _MAX_ZONE_WORDS), 0, -1):
        for name, rest in ((words[:length], words[length:]), (words[-length:], words[:-length])):
            if is_zone_name(zone_name := " ".join(name).strip(",.")):
                return zone_name, " ".join(rest)
    return "", text


def _split_weekday(day: str) -> tuple[int | None, str]:
    first, _, rest = day.partition(" ")
    weekday = weekday_named(first.rstrip("."))
    return (weekday, rest) if weekday is not None and rest else (None, day)


def _position(word: str, names: tuple[str, ...]) -> int | None:
    return next((index for index, name in enumerate(names) if len(word) >= 3 and name.startswith(word)), None)


def _without_filler(text: str) -> str:
    return " ".join(_FILLER.sub(" ", text).split()).strip(" .-")
