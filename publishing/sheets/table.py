"""Finding the header in a grid of cells, and the rows below it."""

import re
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import NamedTuple

from tenants.decoding import strip_invisible
from tenants.errors import InvalidInput

MAX_BYTES = 5 * 1024 * 1024
MAX_ROWS = 5000
NO_HEADER = "I can't find the header row. Name one column “text” and another “time”, or use “date” and “time”."

_MAX_CELLS = 1_000_000
_MAX_ROWS_ABOVE_HEADER = 50
_MAX_NAME_LENGTH = 60
# Each role's names, best first, in lower case and without gaps.
_SCHEDULED = "(?:scheduled?|publish(?:ing|ed)?|publication|post(?:ing)?|tweet|send|due|local)"
_TEXT = ("(?:post|tweet|draft)?text", "(?:post|tweet)?(?:content|body|copy|message|caption)", "tweets?|posts?|drafts?")
_DATE = (f"{_SCHEDULED}?date", "day")
_TIME = (f"{_SCHEDULED}?time(?:ofday)?", "hour")
_BOTH = (f"{_SCHEDULED}?(?:date(?:and)?time|timestamp|when|at)|{_SCHEDULED}(?:for|on)|scheduled?",)
_ZONE = ("(?:time)?zone|tz",)


class Line(NamedTuple):
    number: int  # as the spreadsheet shows it
    cells: list[str]

    def cell(self, column: int | None) -> str:
        return self.cells[column].strip() if column is not None and column < len(self.cells) else ""


class Columns(NamedTuple):
    text: int
    when: tuple[int, ...]  # one column, or the date's and the time's
    zone: int | None


class Table(NamedTuple):
    header: Line
    columns: Columns
    lines: list[Line]


def find_table(grid: Iterable[list[str]]) -> Table | None:
    """Return the header and the rows under it, or None if `grid` has no header near its top."""
    lines = _filled_lines(grid)
    for header in islice(lines, _MAX_ROWS_ABOVE_HEADER):
        if columns := _columns(header):
            body = list(islice((line for line in lines if line.cells != header.cells), MAX_ROWS + 1))
            if len(body) > MAX_ROWS:
                raise InvalidInput(f"The file has more than {MAX_ROWS:,} rows. Split it into smaller files.")
            return Table(header, columns, body)
    return None


def _filled_lines(grid: Iterable[list[str]]) -> Iterator[Line]:
    seen = characters = 0
    for number, cells in enumerate(grid, start=1):
        seen += len(cells) or 1
        if seen > _MAX_CELLS:
            raise InvalidInput(f"The file has more than {_MAX_CELLS:,} cells. Copy just the posts to a new file.")
        characters += sum(map(len, cells))
        if characters > MAX_BYTES:  # a workbook can repeat one long string in every cell
            raise InvalidInput("The file has more than 5 million characters. Split it into smaller files.")
        if any(map(str.strip, cells)):
            yield Line(number, cells)


def _columns(header: Line) -> Columns | None:
    names = [_plain_name(cell) for cell in header.cells]
    text, date, time, both, zone = (_matching(names, role) for role in (_TEXT, _DATE, _TIME, _BOTH, _ZONE))
    when = [date, time] if date and time else [both or date or time]
    if not text or not when[0]:
        return None
    for found in (text, *when):
        if len(found) > 1:
            first, second = (header.cell(column) for column in found[:2])
            raise InvalidInput(f"The columns “{first}” and “{second}” mean the same thing. Remove or rename one.")
    return Columns(text[0], tuple(found[0] for found in when), zone[0] if zone else None)


def _plain_name(cell: str) -> str:
    if len(cell) > _MAX_NAME_LENGTH:
        return ""
    return re.sub(r"\(.*\)|\[.*\]|(?:utc|gmt)\s*$|[\W_]", "", strip_invisible(cell).lower())


def _matching(names: list[str], patterns: tuple[str, ...]) -> list[int]:
    for pattern in patterns:
        if found := [column for column, name in enumerate(names) if name and re.fullmatch(pattern, name)]:
            return found
    return []
