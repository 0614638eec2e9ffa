"""Times of day as people type them, and what they mean when the clocks change."""

import re
from datetime import UTC, datetime, time
from typing import NamedTuple
from zoneinfo import ZoneInfo

from tenants.decoding import strip_invisible
from tenants.errors import InvalidInput

_MAX_CHARACTERS = 1000
_NAMED_TIMES = {"noon": time(12), "midday": time(12), "midnight": time(0), "24:00": time(0)}
_CLOCK = re.compile(
    r"(?P<hour>\d{1,2})(?:[:.h](?P<minute>\d\d)(?::(?P<second>\d\d)(?:[.,]\d{1,9})?)?|(?P<h>h))?(?P<half>am|pm)?"
)
_HALF_OF_DAY = re.compile(r"(?<=\d) ?([ap])\.? ?m\b\.?")
_RANGE = re.compile(r"(?:from )?(.+?) ?(?:-|–|—|\bto\b|\buntil\b|\btill\b) ?(.+)")


class When(NamedTuple):
    at: datetime  # in UTC
    notice: str = ""  # set when the user should know how their words were read


def tidy(text: str) -> str:
    """Put a typed date or time in lower case with single spaces, and "9 p.m." as "9pm"."""
    if len(text) > _MAX_CHARACTERS:
        raise InvalidInput("That is too long to be a time. Send only the time, such as 18:30.")
    return _HALF_OF_DAY.sub(r"\1m", " ".join(strip_invisible(text).lower().split()))


def parse_clock(text: str) -> time:
    """Read "9am", "18:30" or "noon". A time with minutes and no am or pm is on the 24-hour clock."""
    text = tidy(text)
    if text in _NAMED_TIMES:
        return _NAMED_TIMES[text]
    unreadable = InvalidInput(f"I can't read “{text[:40]}” as a time of day. Write it like 9am or 18:30.")
    match = _CLOCK.fullmatch(text)
    if not match:
        raise unreadable
    hour, minute, second = (int(match[part] or 0) for part in ("hour", "minute", "second"))
    if text.isdecimal() and 1 <= hour <= 12 and not text.startswith("0"):
        raise InvalidInput(f"“{hour}” could be morning or evening. Write {hour}am or {hour}pm.")
    if match["half"]:
        if not 1 <= hour <= 12:
            raise unreadable
        hour = hour % 12 + (12 if match["half"] == "pm" else 0)
    try:
        return time(hour, minute, second)
    except ValueError:
        raise unreadable from None


def parse_clocks(text: str) -> list[time]:
    """Read a list such as "9am, 13:00 and 6pm", and return it in order without repeats."""
    pieces = [piece for piece in re.split(r"[ ,;&]|\band\b", tidy(text)) if piece]
    if not pieces:
        raise InvalidInput("Give at least one time of day, such as 9am or 18:30.")
    return sorted({parse_clock(piece) for piece in pieces})


def parse_clock_range(text: str) -> tuple[time, time]:
    """Read "22:00-7:00", "10pm to 7am" or "22-7". The range may cross midnight."""
    text = tidy(text)
    match = _RANGE.fullmatch(text)
    if not match:
        raise InvalidInput("Give a start and an end, such as 22:00-7:00 or 10pm to 7am.")
    ends = match.groups()
    if not _HALF_OF_DAY.search(text):  # with no am or pm in sight, bare hours are on the 24-hour clock
        ends = tuple(f"{end}:00" if end.isdecimal() else end for end in ends)
    start, end = map(parse_clock, ends)
    if start == end:
        raise InvalidInput("The start and the end are the same. Give two different times, such as 22:00-7:00.")
    return start, end


def resolve_local(naive: datetime, zone: ZoneInfo) -> When:
    """Find the moment at which clocks in `zone` show `naive`: later if they skip it, the first if they repeat it."""
    first, second = (naive.replace(tzinfo=zone, fold=fold).astimezone(UTC) for fold in (0, 1))
    if first == second:
        return When(first)
    day = f"{naive.day} {naive:%B}"
    if first < second:
        return When(first, f"The clocks go back on {day}, so {naive:%H:%M} comes twice. I used the first.")
    shown = first.astimezone(zone)
    return When(first, f"The clocks go forward on {day} and skip {naive:%H:%M}, so I used {shown:%H:%M}.")
