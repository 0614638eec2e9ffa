"""The moment that a row's date and time cells stand for."""

import re
from datetime import UTC, date, datetime, time, timedelta
from zoneinfo import ZoneInfo

from publishing.schedule.dates import Written, parse_date, take_apart
from tenants.errors import InvalidInput
from tenants.parsing.clock import When, parse_clock

_SERIAL_EPOCH = date(1899, 12, 30)
_SERIAL = re.compile(r"(?P<days>[3-9]\d{4})(?:[.,](?P<fraction>\d{1,20}))?")
_SHARE_OF_DAY = re.compile(r"0[.,](\d{1,20})")
_UNIX_TIME = re.compile(r"[12]\d{9}")
_MINUTES_A_DAY = 24 * 60


def read_cells(cells: list[str]) -> Written:
    """Read one cell that holds both date and time, or a date cell and a time cell."""
    written = _read_cell(cells[0])
    if len(cells) == 1:
        return written
    if not cells[1]:  # a date cell's 0:00 is padding, not a time that somebody chose
        return written if written.clock != time(0) else Written(written.day, None)
    timed = _read_time_cell(cells[1])
    if written.clock not in (None, time(0), timed.clock) or (written.day and timed.day not in ("", written.day)):
        raise InvalidInput("The date and time columns disagree. Put only the date in one and the time in the other.")
    return Written(
        written.day or timed.day, timed.clock, timed.offset or written.offset, timed.zone_name or written.zone_name
    )


def resolve(written: Written, *, zone: ZoneInfo, now: datetime, day_first: bool | None) -> When:
    """Words such as "tomorrow" are refused: the file would mean something else each day it was imported."""
    if not written.day:
        raise InvalidInput(f"There is no date{'' if written.clock else ' or time'}. Add one like 2027-03-14 9:00.")
    return written.on(parse_date(written.day, today=now.astimezone(zone).date(), day_first=day_first), zone)


def _read_cell(cell: str) -> Written:
    if serial := _SERIAL.fullmatch(cell):  # days since 1899, which is how a date looks when it loses its format
        day = _SERIAL_EPOCH + timedelta(days=int(serial["days"]))
        return Written(day.isoformat(), _clock_at(serial["fraction"]) if serial["fraction"] else None)
    if _UNIX_TIME.fullmatch(cell):
        moment = datetime.fromtimestamp(int(cell), UTC)
        return Written(moment.date().isoformat(), moment.time(), UTC)
    return take_apart(cell.removeprefix("'"))


def _read_time_cell(cell: str) -> Written:
    if share := _SHARE_OF_DAY.fullmatch(cell):
        if len(share[1]) == 2 and int(share[1]) < 60:
            raise InvalidInput(f"“{cell}” could be a time or a share of a day. Write it like 6:00.")
        return Written("", _clock_at(share[1]))
    written = _read_cell(cell)
    return written if written.clock else Written("", parse_clock(cell))


def _clock_at(decimals: str) -> time:
    minutes = min(round(float(f"0.{decimals}") * _MINUTES_A_DAY), _MINUTES_A_DAY - 1)
    return time(*divmod(minutes, 60))
