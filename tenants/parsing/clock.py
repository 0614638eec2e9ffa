"""Times of day as people type them, and what they mean when the clocks change."""

import re
from collections.abc import Sequence
from datetime import UTC, datetime, time
from typing import NamedTuple
from zoneinfo import ZoneInfo

from tenants.errors import InvalidInput
from tenants.parsing.decoding import strip_invisible

_MAX_CHARACTERS = 1000
_NAMED_TIMES = {"noon": time(12), "midday": time(12), "midnight": time(0), "24:00": time(0)}
_CLOCK = re.compile(
    r"(?P<hour>\d{1,2})(?:[:.h](?P<minute>\d\d)(?::(?P<second>\d\d)(?:[.,]\d{1,9})?)?|(?P<h>h))?(?P<half>am|pm)?"
)
_HALF_OF_DAY = re.compile(r"(?<=\d) ?([ap])\.? ?m\b\.?")
_RANGE = re.compile(r"(?:from )?(.+?) ?(?:-|–|—|\bto\b|\buntil\b|\btill\b) ?(.+)")
_UNMARKED = re.compile(r"(?<![\d:.h])(?P<hour>\d{1,2})(?P<minutes>[:.]\d\d)?(?![\dh]|[:.]\d|am|pm)")
_HALF_NAMED = {
    **dict.fromkeys(("am", "a.m.", "morning"), 0),
    **dict.fromkeys(("pm", "p.m.", "afternoon", "evening", "night"), 1),
}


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


def readings_of_clocks(text: str) -> list[str]:
    """Rewrite a list of times with am, and with pm, after the first that could be either. Empty if none could."""
    text = tidy(text)
    for match in _UNMARKED.finditer(text):
        is_plain = match["minutes"] and (match["hour"] == "12" or _shows_24_hours(text))
        if not is_plain and not _shows_24_hours(match[0]):
            return with_each_half(text, match.end())
    return []


def readings_of_range(text: str) -> list[str]:
    """Give "10am-7pm" and "10pm-7am" for "10-7". Empty if the range can be read only one way."""
    text = tidy(text)
    match = _RANGE.fullmatch(text)
    if not match or _shows_24_hours(text) or not any(map(_UNMARKED.fullmatch, match.groups())):
        return []
    starts, ends = (with_each_half(end, len(end)) if _UNMARKED.fullmatch(end) else [end] for end in match.groups())
    pairs = [(start, end) for start in starts for end in ends if parse_clock(start) != parse_clock(end)]
    # Nobody means 10am to 7am by "10-7".
    likely = [(start, end) for start, end in pairs if start[-2:] != end[-2:] or parse_clock(start) < parse_clock(end)]
    return ["-".join(pair) for pair in (likely if len(pairs) > 2 else pairs)]


def with_each_half(text: str, position: int) -> list[str]:
    return [f"{text[:position]}{half}{text[position:]}" for half in ("am", "pm")]


def reading_named(answer: str, readings: Sequence[str]) -> str:
    """Take "pm" or "in the morning" as a choice between two readings. Any other answer stands for itself."""
    half = _HALF_NAMED.get(answer.strip().lower().removeprefix("in the "))
    return readings[half] if half is not None and len(readings) == 2 else answer


def _shows_24_hours(text: str) -> bool:
    return any(match["hour"].startswith("0") or int(match["hour"]) > 12 for match in _UNMARKED.finditer(text))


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
