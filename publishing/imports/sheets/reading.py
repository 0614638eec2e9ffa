"""A schedule of posts, read from a CSV, TSV or xlsx file."""

import re
from contextlib import suppress
from datetime import date, datetime
from typing import NamedTuple
from zoneinfo import ZoneInfo

import filetype

from publishing.imports.sheets.delimited import read_delimited
from publishing.imports.sheets.marks import Destination, Marks
from publishing.imports.sheets.moments import read_cells, resolve
from publishing.imports.sheets.table import MAX_BYTES, Line, Picks, Table
from publishing.imports.sheets.workbook import read_workbook
from publishing.imports.sheets.writing import restore
from publishing.schedule.dates import depends_on_order, parse_date, shows_day_first, weekday_named
from tenants.errors import InvalidInput
from tenants.parsing.zones import find_zone, is_zone_name, zone_of_time

_OLD_OFFICE = b"\xd0\xcf\x11\xe0"  # filetype cannot see into one that has a password
_LINKS = re.compile(r"(?:https?://|www\.|[\w-]+\.[a-z]{2,}\b).{0,2000}", re.IGNORECASE | re.DOTALL)
_MAX_ZONES = 10  # looking up a city takes a moment
_ZONE_IN_HEADER = re.compile(
    r"(?i:utc|gmt)(?: ?[+-][\d:]+)?|(?<=[(\[])(?:[A-Z]{1,3}T|[A-Z][a-z]{2,}/[A-Z]\w{3,})(?=[)\]])"
)


class Row(NamedTuple):
    number: int  # as the spreadsheet shows it
    text: str
    at: datetime | None  # in UTC, and possibly in the past; None if the file leaves it open
    notice: str = ""
    day: date | None = None  # if the file gives only that
    destinations: tuple[Destination, ...] = ()
    unready: str = ""  # the mark, such as "draft", that keeps it from being scheduled
    is_over: bool = False  # whether that mark, such as "cancelled", leaves nothing to publish


class Problem(NamedTuple):
    number: int
    message: str


class Sheet(NamedTuple):
    rows: list[Row]
    problems: list[Problem]


def read_schedule(data: bytes, *, zone: ZoneInfo, now: datetime, day_first: bool | None = None) -> Sheet:
    """Give each row of the file as a Row or a Problem. A fault of the whole file raises InvalidInput."""
    table = read_table(data)
    return read_rows(table, Marks(table), zone=zone, now=now, day_first=day_first)


def read_table(data: bytes, picks: Picks | None = None) -> Table:
    if len(data) > MAX_BYTES:
        raise InvalidInput("That file is larger than 5 MB. Split it into smaller files.")
    kind = filetype.guess_extension(data)
    if data.startswith(_OLD_OFFICE) and kind not in ("doc", "ppt"):
        raise InvalidInput("That is an old or password-protected Excel file. Save it as plain .xlsx or CSV.")
    if kind in ("xlsx", "zip"):
        table = read_workbook(data, picks)
    elif kind in ("pdf", "rtf") or (kind and b"\0" in data):  # text can begin like a binary format, as "BMW" does
        raise InvalidInput(f"That file is not a spreadsheet: its format is {kind.upper()}. Send CSV or .xlsx.")
    else:
        table = read_delimited(data, picks)
    if not table.lines:
        raise InvalidInput("The file has a header but no rows. Add one post a row under it.")
    return table


def read_rows(table: Table, marks: Marks, *, zone: ZoneInfo, now: datetime, day_first: bool | None = None) -> Sheet:
    zones = _zones(table, zone)
    if day_first is None:
        day_first = date_order(table, now)
    width = max((column for column, name in enumerate(table.header.cells, start=1) if name.strip()), default=0)
    sheet, post = Sheet([], []), ""
    for line in table.lines:
        try:
            if table.is_delimited:
                _check_width(line, table, width)
            text, notice = _text(line, table)
            unready, is_over = marks.unready(line), bool(marks.over(line))
            row = Row(line.number, text, None, notice, None, marks.destinations(line), unready, is_over)
            cells = [line.cell(column) for column in table.columns.when]
            if any(cells):
                row_zone = zones[line.cell(table.columns.zone)]
                # The time of a row that is not to go out serves only to know it again.
                with suppress(*[InvalidInput] if unready else []):
                    row = _timed(row, cells, row_zone, now, day_first, is_time_blank=len(cells) == 2 or table.is_picked)
        except InvalidInput as error:
            sheet.problems.append(Problem(line.number, str(error)))
        else:
            if marks.is_export and sheet.rows and line.cell(1) not in ("", "1") and line.cell(0) == post:
                # Our own export has a row for each part of a thread.
                sheet.rows[-1] = sheet.rows[-1]._replace(text=f"{sheet.rows[-1].text}\n---\n{text}")
            else:
                sheet.rows.append(row)
            post = line.cell(0)
    return sheet


def unused_columns(table: Table, marks: Marks) -> list[str]:
    """Name the columns that hold something which is not imported."""
    used = {table.columns.text, *table.columns.when, table.columns.zone, table.columns.link, *marks.columns}
    filled = {column for line in table.lines for column, cell in enumerate(line.cells) if cell.strip()}
    return [table.name_of(column) for column in sorted(filled - used)]


def day_of(line: Line, table: Table) -> str:
    """The row's date as it is written. Empty if that cannot be told, which is reported when the row is read."""
    with suppress(InvalidInput):
        return read_cells([line.cell(table.columns.when[0])]).day if table.columns.when else ""
    return ""


def date_order(table: Table, now: datetime) -> bool | None:
    """Whether days come first, if a "DD/MM" in the header and the file's dates, or else its weekdays, agree on it."""
    days = [day_of(line, table) for line in table.lines]
    evidence = set(map(shows_day_first, days)) - {None}
    names = " ".join(map(table.header.cell, table.columns.when[:1])).lower()
    if hint := re.search(r"(dd)[/.-]mm|(?<![y/.-])mm[/.-]dd", names):
        evidence.add(bool(hint[1]))
    if not evidence:
        pairs = zip(table.lines, days, strict=True)
        evidence = {_order_by_weekday(line, day, now) for line, day in pairs if depends_on_order(day)} - {None}
    return evidence.pop() if len(evidence) == 1 else None


def _order_by_weekday(line: Line, day: str, now: datetime) -> bool | None:
    weekdays = {weekday_named(cell.strip().lower()) for cell in line.cells if 3 <= len(cell) <= 10} - {None}
    fitting = []
    for day_first in (True, False):
        with suppress(InvalidInput):  # the date's own cell names another weekday
            if weekdays <= {parse_date(day, today=now.date(), day_first=day_first).weekday()}:
                fitting.append(day_first)
    return fitting[0] if len(fitting) == 1 else None


def _text(line: Line, table: Table) -> tuple[str, str]:
    """The post with its link, and a notice if the link's cell holds something else."""
    text, link = restore(line.cell(table.columns.text)).strip(), line.cell(table.columns.link)
    if not text:
        raise InvalidInput("There is no text. Add some, or delete the row.")
    if link and not _LINKS.fullmatch(link):
        return text, f"“{link[:40]}” is not a link, so it was not added."
    missing = [each for each in re.split(r",?\s+|,(?=http)", link) if each not in text]
    return " ".join([text, *missing]), ""


def _timed(
    row: Row, cells: list[str], zone: ZoneInfo | str, now: datetime, day_first: bool | None, *, is_time_blank: bool
) -> Row:
    written = read_cells(cells)
    if isinstance(zone, str):
        raise InvalidInput(zone)
    if written.clock is None and is_time_blank:
        return row._replace(day=parse_date(written.day, today=now.astimezone(zone).date(), day_first=day_first))
    when = resolve(written, zone=zone, now=now, day_first=day_first)
    return row._replace(at=when.at, notice=f"{row.notice} {when.notice}".strip())


def _check_width(line: Line, table: Table, width: int) -> None:
    """Catch a post that an unquoted separator or line break cut in two."""
    if table.is_named and any(map(str.strip, line.cells[width:])):
        raise InvalidInput("There are more cells than column names. Put the text in double quotes, or name the column.")
    if len(line.cells) <= min(table.columns.when, default=-1):
        raise InvalidInput("The row ends before its date or time. Add one, or an empty cell for the next slot.")


def _zones(table: Table, own: ZoneInfo) -> dict[str, ZoneInfo | str]:
    """Map each value of the time zone column to its zone. A header such as "Time (UTC)" replaces the user's own."""
    named = _ZONE_IN_HEADER.search(" ".join(map(table.header.cell, table.columns.when)))
    names = {line.cell(table.columns.zone) for line in table.lines} - {""}
    if len(names) > _MAX_ZONES:
        raise InvalidInput(f"The file names {len(names)} time zones, and the limit is {_MAX_ZONES}. Split it.")
    return {"": _zone(named[0], own) if named else own} | {name: _zone(name, own) for name in names}


def _zone(name: str, own: ZoneInfo) -> ZoneInfo | str:
    """Or what is wrong with the name, for each row that has it."""
    try:
        # A city is looked up by its size: the tz database's San Juan and Cordoba are not the best known.
        is_abbreviation = is_zone_name(name) and (len(name) <= 4 or name.lower().endswith(("time", "central")))
        return zone_of_time(name, own)[0] if is_abbreviation else ZoneInfo(find_zone(restore(name)))
    except InvalidInput as problem:
        return str(problem)
