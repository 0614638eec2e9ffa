"""Finding the posts in a grid of cells: by the header, by what the cells hold, or as the user picks."""

import re
from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, datetime
from itertools import chain, islice
from string import ascii_uppercase
from typing import NamedTuple

from publishing.imports.sheets.names import columns_by_role, is_header
from publishing.schedule.dates import depends_on_order, parse_date, take_apart
from tenants.errors import InvalidInput

MAX_BYTES = 5 * 1024 * 1024
MAX_ROWS = 5000
MAX_ROWS_ABOVE_HEADER = 50
NO_HEADER = "I can't find the header row. Name one column “text” and another “time”, or use “date” and “time”."

_MAX_CELLS = 1_000_000
_MAX_COLUMNS_TO_PICK = 52
_PAGE_ADDRESS = re.compile(r"https?://(?!\S+\.(?:jpe?g|png|gif|webp|mp4|mov)\b)\S+", re.IGNORECASE)

# The columns chosen so far: the text's, the date's and the time's. None is "there is no such column".
Picks = Sequence[int | None]


class Line(NamedTuple):
    number: int  # as the spreadsheet shows it
    cells: list[str]

    def cell(self, column: int | None) -> str:
        return self.cells[column].strip() if column is not None and column < len(self.cells) else ""


class Columns(NamedTuple):
    text: int
    when: tuple[int, ...]  # none, one column, or the date's and the time's
    zone: int | None
    link: int | None = None


class Table(NamedTuple):
    header: Line  # with no cells, if the file has none
    columns: Columns
    lines: list[Line]
    titles: tuple[int, ...] = ()  # the rows above the header, and its repeats
    is_named: bool = True  # whether the header says which column is which
    is_picked: bool = False
    is_delimited: bool = False
    other_sheets: tuple[str, ...] = ()

    def name_of(self, column: int) -> str:
        return " ".join(self.header.cell(column).split())[:40] or f"Column {letter_of(column)}"


class Choice(NamedTuple):
    column: int
    name: str
    sample: str


class UnclearColumns(InvalidInput):
    """The user has to pick the next column: that of the text, the date or the time."""

    def __init__(self, message: str, choices: list[Choice]) -> None:
        super().__init__(message)
        self.choices = choices


def letter_of(column: int) -> str:
    return (letter_of(column // 26 - 1) if column >= 26 else "") + ascii_uppercase[column % 26]


def find_table(grid: Iterable[list[str]], picks: Picks | None = None) -> Table | None:
    """Return the header and the rows under it, or None if nothing near the top of `grid` looks like posts."""
    lines = _filled_lines(grid)
    top = list(islice(lines, MAX_ROWS_ABOVE_HEADER))
    start = _first_post(top)
    if start is None:
        return None
    header = top[start - 1] if start else Line(0, [])
    rest = list(islice(chain(top[start:], lines), 2 * MAX_ROWS + 1))
    body = [line for line in rest if line.cells != header.cells]
    if len(body) > MAX_ROWS or len(rest) > 2 * MAX_ROWS:
        raise InvalidInput(f"The file has more than {MAX_ROWS:,} rows. Split it into smaller files.")
    titles = [*top[: max(start - 1, 0)], *(line for line in rest if line.cells == header.cells)]
    table = Table(header, Columns(0, (), None), body, tuple(line.number for line in titles), is_header(header.cells))
    return table._replace(columns=_columns(table, picks), is_picked=picks is not None)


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


def _first_post(top: list[Line]) -> int | None:
    """Where the posts start: under a header, or else at the first row that has a date."""
    for index, line in enumerate(top):
        if is_header(line.cells):
            return index + 1
    dated = (index for index, line in enumerate(top) if any(map(_has_date, line.cells[:_MAX_COLUMNS_TO_PICK])))
    start = next(dated, None)
    for index, line in enumerate(top[:start]):
        if columns_by_role(line.cells)["text"]:
            return index + 1
    return start


def _columns(table: Table, picks: Picks | None) -> Columns:
    roles = columns_by_role(table.header.cells)
    if picks is not None:
        text, when = _picked(table, picks)
    elif table.is_named:
        text, when = _named(table, roles)
    else:
        text, when = _evident(table)
    links = (
        roles["link"] if table.header.cells else [column for column in _filled(table) if _holds_links(table, column)]
    )
    zone, link = (next((each for each in found if each not in (text, *when)), None) for found in (roles["zone"], links))
    return Columns(text, when, zone, link)


def _named(table: Table, roles: dict[str, list[int]]) -> tuple[int, tuple[int, ...]]:
    day, time = roles["date"], roles["time"]
    when = [day, time] if day and time and day != time else [roles["both"] or day or time]
    for found in (roles["text"], *when):
        if len(found) > 1:
            first, second = map(table.name_of, found[:2])
            raise _unclear(table, f"The columns “{first}” and “{second}” mean the same thing.")
    return roles["text"][0], tuple(found[0] for found in when)


def _evident(table: Table) -> tuple[int, tuple[int, ...]]:
    """Read a file that has no header, if only one column can be the text and only one the date."""
    filled = _filled(table)
    days = [column for column in filled if any(map(_has_date, _samples(table, column)))]
    times = [column for column in filled if column not in days and all(map(_is_clock, _samples(table, column)))]
    texts = [column for column in filled if column not in days + times and not _holds_links(table, column)]
    if table.header.cells or len(days) != 1 or len(times) > 1 or len(texts) != 1:
        raise _unclear(table, "The header does not say which columns hold the text and the time.")
    return texts[0], (*days, *times)


def _picked(table: Table, picks: Picks) -> tuple[int, tuple[int, ...]]:
    width = max(len(line.cells) for line in [table.header, *table.lines])
    if beyond := [column for column in picks if column is not None and column >= width]:
        raise InvalidInput(f"The file has no column {letter_of(beyond[0])}.")
    when = tuple(column for column in picks[1:] if column is not None)
    lacks_time = len(picks) == 2 and when and not any(map(_has_clock, _samples(table, when[0])))
    if len(picks) < 2 or picks[0] is None or lacks_time:
        raise _unclear(table, "", taken=picks)
    return picks[0], when


def _unclear(table: Table, message: str, taken: Picks = ()) -> UnclearColumns:
    free = [column for column in _filled(table) if column not in taken]
    return UnclearColumns(message, [Choice(each, table.name_of(each), _samples(table, each)[0][:60]) for each in free])


def _filled(table: Table) -> list[int]:
    return [column for column in range(_MAX_COLUMNS_TO_PICK) if _samples(table, column)]


def _samples(table: Table, column: int) -> list[str]:
    return list(islice(filter(None, (line.cell(column) for line in table.lines)), 20))


def _holds_links(table: Table, column: int) -> bool:
    return all(map(_PAGE_ADDRESS.fullmatch, _samples(table, column)))


def _has_date(cell: str) -> bool:
    try:
        day = take_apart(cell).day
        return bool(parse_date(day, today=datetime.now(UTC).date(), day_first=True if depends_on_order(day) else None))
    except InvalidInput:
        return False


def _has_clock(cell: str) -> bool:
    try:
        return take_apart(cell).clock is not None
    except InvalidInput:
        return False


def _is_clock(cell: str) -> bool:
    return _has_clock(cell) and not take_apart(cell).day
