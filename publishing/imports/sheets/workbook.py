"""Excel workbooks, with each cell written out as a CSV file would have it."""

from contextlib import closing
from datetime import datetime, time, timedelta
from io import BytesIO
from typing import Any
from zipfile import ZipFile

from publishing.imports.sheets.table import MAX_BYTES, NO_HEADER, Picks, Table, UnclearColumns, find_table
from tenants.errors import InvalidInput
from tenants.runtime.confinement import confined

_MAX_SHEETS = 50
_HALF_SECOND = timedelta(milliseconds=500)


def read_workbook(data: bytes, picks: Picks | None = None) -> Table:
    too_costly = InvalidInput("That workbook takes too much time or memory to read. Save the posts as CSV.")
    return confined(_read, data, picks, too_costly=too_costly)


def _read(data: bytes, picks: Picks | None) -> Table:
    try:
        found = _tables(data, picks)
    except (InvalidInput, MemoryError):
        raise
    except Exception as error:  # openpyxl lets through whatever its zip and XML readers raise
        raise InvalidInput("That file is damaged or is not an Excel workbook. Save it as .xlsx or CSV.") from error
    tables = {title: table for title, table in found.items() if isinstance(table, Table)}
    # Beside a sheet with a header, one that merely has dates in it is somebody's notes.
    tables = {title: table for title, table in tables.items() if table.is_named and table.lines} or tables
    if not tables:
        raise next((each for each in found.values() if isinstance(each, UnclearColumns)), InvalidInput(NO_HEADER))
    filled = [title for title, table in tables.items() if table.lines]
    if len(filled) > 1:
        raise InvalidInput(f"Both “{filled[0]}” and “{filled[1]}” hold posts. Put them all on one sheet.")
    chosen = max(tables, key=lambda title: len(tables[title].lines))
    return tables[chosen]._replace(other_sheets=tuple(title for title in found if title != chosen))


def _tables(data: bytes, picks: Picks | None) -> dict[str, Table | UnclearColumns]:
    # zipfile never reads past a member's declared size, so the declarations can be trusted as a bound.
    with ZipFile(BytesIO(data)) as archive:
        if sum(member.file_size for member in archive.infolist()) > MAX_BYTES:
            raise InvalidInput("That workbook unpacks to more than 5 MB. Save it as CSV, or split it.")

    from openpyxl import load_workbook  # large, and most processes never see a workbook

    tables: dict[str, Table | UnclearColumns] = {}
    with closing(load_workbook(BytesIO(data), read_only=True, data_only=True, keep_links=False)) as workbook:
        if len(workbook.worksheets) > _MAX_SHEETS:
            raise InvalidInput(f"That workbook has more than {_MAX_SHEETS} sheets. Copy just the posts to a new file.")
        for sheet in workbook.worksheets:
            sheet.reset_dimensions()  # some programs declare too few rows
            grid = ([_written(cell) for cell in row] for row in sheet.iter_rows())
            try:
                if sheet.sheet_state == "visible" and (table := find_table(grid, picks)):
                    tables[sheet.title] = table
            except UnclearColumns as question:
                tables[sheet.title] = question
    return tables


def _written(cell: Any) -> str:
    value = cell.value
    if value is None or cell.data_type == "e":  # an error such as #REF! must never be posted as text
        return ""
    if isinstance(value, datetime):
        value += _HALF_SECOND  # times are stored as fractions, so 9:00 can come back as 8:59:59.999
        only_a_date = value.time() == time(microsecond=500_000) and "h" not in cell.number_format.lower()
        return f"{value:%Y-%m-%d}" if only_a_date else f"{value:%Y-%m-%d %H:%M:%S}"
    if isinstance(value, time):
        value = timedelta(hours=value.hour, minutes=value.minute, seconds=value.second, microseconds=value.microsecond)
    if isinstance(value, timedelta):
        return str(timedelta(seconds=round(value.total_seconds())))
    if isinstance(value, float) and 0 < value < 1:
        return f"{value:.6f}"  # a share of a day, with enough digits not to pass for a time such as 0.25
    return str(value).replace("_x000D_", "").replace("\r\n", "\n")
