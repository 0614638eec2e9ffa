"""CSV and its relatives, with whichever separator reveals a header."""

import re
from collections.abc import Iterator

from publishing.sheets.table import NO_HEADER, Table, find_table
from tenants.decoding import decode_text
from tenants.errors import InvalidInput

_SEPARATORS = ",;\t|"
_SEPARATOR_LINE = re.compile(r'"?sep=([^\n"])"?[,;\t ]*\n', re.IGNORECASE)
_MAX_COLUMNS = 16_384  # as in Excel


class _BrokenRow(InvalidInput):
    """The row cannot be split, which may only mean that the separator is another one."""

    def __init__(self, number: int, fault: str) -> None:
        super().__init__(f"Row {number} {fault}")
        self.number = number


def read_delimited(data: bytes) -> Table:
    text = decode_text(data).replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")
    text = text.rstrip().removesuffix("\n```")  # a table copied from a chat; its opening fence passes as a title
    separators = _SEPARATORS
    if declared := _SEPARATOR_LINE.match(text):  # spreadsheets hide this line, so it takes no row number
        text, separators = text[declared.end() :], declared[1] + separators

    failures = []
    for separator in (each for each in separators if each in text):
        try:
            if table := find_table(_rows(text, separator)):
                return table
        except _BrokenRow as error:
            failures.append(error)
    # The separator that got furthest is the likeliest to be the real one.
    raise max(failures, key=lambda error: error.number) if failures else InvalidInput(NO_HEADER)


def _rows(text: str, separator: str) -> Iterator[list[str]]:
    """Split into cells. The csv module would change posts: it drops the quotes from `"Yes" she said`."""
    mark = re.escape(separator)
    cell = re.compile(rf'(?: *+"(?P<quoted>(?:[^"]++|"")*+)" *|(?P<plain>[^{mark}\n]*+))(?P<end>{mark}|\n|\Z)')
    number = 1
    cells: list[str] = []
    for match in cell.finditer(text):
        plain = match["plain"]
        if plain and plain.lstrip().startswith('"') and plain.count('"') % 2:
            raise _BrokenRow(number, "opens a quotation mark that is not closed. Close it or remove it.")
        cells.append(match["quoted"].replace('""', '"') if plain is None else plain)
        if len(cells) > _MAX_COLUMNS:
            raise _BrokenRow(number, f"has more than {_MAX_COLUMNS:,} cells. Check that this is the right file.")
        if match["end"] != separator:
            yield cells
            number, cells = number + 1, []
