"""Excel workbooks, with each cell written out as a CSV file would have it."""

from contextlib import closing
from datetime import datetime, time, timedelta
from io import BytesIO
from typing import Any
from zipfile import ZipFile

from publishing.sheets.table import MAX_BYTES, NO_HEADER, Table, find_table
from tenants.confinement import confined
from tenants.errors import InvalidInput

_MAX_SHEETS = 50
_HALF_SECOND = timedelta(milliseconds=500)


def read_workbook(data: bytes) -> Table:
    too_costly = InvalidInput("That workbook takes too much time or memory to read. Save the posts as CSV.")
    return confined(_read, data, too_costly=too_costly)


def _read(data: bytes) -> Table:
    try:
        tables = _tables(data)
    except (InvalidInput, MemoryError):
        raise
    except Exception as error:  # openpyxl lets through whatever its zip and XML readers raise
        raise InvalidInput("That file is damaged or is not an Excel workbook. Save it as .xlsx or CSV.") from error
    if not tables:
        raise InvalidInput(NO_HEADER)
    filled = [title for title, table in tables.items() if table.lines]
    if len(filled) > 1:
        raise InvalidInput(f"Both “{filled[0]}” and “{filled[1]}” hold posts. Put them all on one sheet.")
    return max(tables.values(), key=lambda table: len(table.lines))


def _tables(data: bytes) -> dict[str, Table]:
    # zipfile never reads past a member's declared size, so the declarations can be trusted as a bound.
    with ZipFile(BytesIO(data)) as archive:
        if sum(member.file_size for member in archive.infolist()) > MAX_BYTES:
            raise InvalidInput("That workbook unpacks to more than 5 MB. Save it as CSV, or split it.")

    from openpyxl import load_workbook  # large, and most processes never see a workbook

    tables = {}
    with closing(load_workbook(BytesIO(data), read_only=True, data_only=True, keep_links=False)) as workbook:
        if len(workbook.worksheets) > _MAX_SHEETS:
            raise InvalidInput(f"That workbook has more than {_MAX_SHEETS} sheets. Copy just the posts to a new file.")
        for sheet in workbook.worksheets:
            sheet.reset_dimensions()  # some programs declare too few rows
            grid = ([_written(cell) for cell in row] for row in sheet.iter_rows())
            if sheet.sheet_state == "visible" and (table := find_table(grid)):
                tables[sheet.title] = table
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
