"""A schedule of posts, read from a CSV, TSV or xlsx file."""

import re
from contextlib import suppress
from datetime import datetime
from typing import NamedTuple
from zoneinfo import ZoneInfo

from publishing.dates import shows_day_first
from publishing.sheets.delimited import read_delimited
from publishing.sheets.moments import read_cells, resolve
from publishing.sheets.table import MAX_BYTES, Line, Table
from publishing.sheets.workbook import read_workbook
from publishing.sheets.writing import restore
from tenants.errors import InvalidInput
from tenants.zones import find_zone

_ZIP = b"PK\x03\x04"
_OLD_EXCEL = b"\xd0\xcf\x11\xe0"
_MAX_ZONES = 10  # looking up a city takes a moment
_ZONE_IN_HEADER = re.compile(
    r"(?i:utc|gmt)(?: ?[+-][\d:]+)?|(?<=[(\[])(?:[A-Z]{1,3}T|[A-Z][a-z]{2,}/[A-Z]\w{3,})(?=[)\]])"
)


class Row(NamedTuple):
    number: int  # as the spreadsheet shows it
    text: str
    at: datetime  # in UTC, and possibly in the past
    notice: str = ""


class Problem(NamedTuple):
    number: int
    message: str


class Sheet(NamedTuple):
    rows: list[Row]
    problems: list[Problem]


def read_schedule(data: bytes, *, zone: ZoneInfo, now: datetime, day_first: bool | None = None) -> Sheet:
    """Give each row of the file as a Row or a Problem. A fault of the whole file raises InvalidInput."""
    if len(data) > MAX_BYTES:
        raise InvalidInput("That file is larger than 5 MB. Split it into smaller files.")
    if data.startswith(_OLD_EXCEL):
        raise InvalidInput("That is an old or password-protected Excel file. Save it as plain .xlsx or CSV.")
    is_workbook = data.startswith(_ZIP)
    table = read_workbook(data) if is_workbook else read_delimited(data)
    if not table.lines:
        raise InvalidInput("The file has a header but no rows. Add one post a row under it.")

    zones = _zones(table, zone)
    if day_first is None:
        day_first = _day_first(table)
    sheet = Sheet([], [])
    for line in table.lines:
        try:
            if not is_workbook:
                _check_width(line, table.header)
            text = restore(line.cell(table.columns.text)).strip()
            if not text:
                raise InvalidInput("There is no text. Add some, or delete the row.")
            written = read_cells([line.cell(column) for column in table.columns.when])
            if isinstance(row_zone := zones[line.cell(table.columns.zone)], str):
                raise InvalidInput(row_zone)
            when = resolve(written, zone=row_zone, now=now, day_first=day_first)
        except InvalidInput as error:
            sheet.problems.append(Problem(line.number, str(error)))
        else:
            sheet.rows.append(Row(line.number, text, when.at, when.notice))
    return sheet


def _check_width(line: Line, header: Line) -> None:
    """Catch a post that an unquoted separator cut in two."""
    width = max(column for column, name in enumerate(header.cells, start=1) if name.strip())
    if any(map(str.strip, line.cells[width:])):
        raise InvalidInput("There are more cells than column names. Put the text in double quotes, or name the column.")


def _day_first(table: Table) -> bool | None:
    """The order of day and month, if the file's unambiguous dates, or a "DD/MM" in its header, all agree on one."""
    evidence = set()
    if hint := re.search(r"(dd)[/.-]mm|(?<![y/.-])mm[/.-]dd", table.header.cell(table.columns.when[0]).lower()):
        evidence.add(bool(hint[1]))
    for line in table.lines:
        with suppress(InvalidInput):  # reported when the row itself is read
            order = shows_day_first(read_cells([line.cell(table.columns.when[0])]).day)
            if order is not None:
                evidence.add(order)
    return evidence.pop() if len(evidence) == 1 else None


def _zones(table: Table, default: ZoneInfo) -> dict[str, ZoneInfo | str]:
    """Map each value of the time zone column to its zone. A header such as "Time (UTC)" replaces the default."""
    if named := _ZONE_IN_HEADER.search(" ".join(map(table.header.cell, table.columns.when))):
        default = ZoneInfo(find_zone(named[0]))
    names = {line.cell(table.columns.zone) for line in table.lines} - {""}
    if len(names) > _MAX_ZONES:
        raise InvalidInput(f"The file names {len(names)} time zones, and the limit is {_MAX_ZONES}. Split it.")
    return {"": default} | {name: _zone(name) for name in names}


def _zone(name: str) -> ZoneInfo | str:
    """Or what is wrong with the name, for each row that has it."""
    try:
        return ZoneInfo(find_zone(restore(name)))
    except InvalidInput as problem:
        return str(problem)
