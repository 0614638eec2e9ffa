"""CSV and its relatives."""

import csv
import re
from collections.abc import Iterator
from io import StringIO
from itertools import islice

from publishing.imports.sheets.names import is_header
from publishing.imports.sheets.table import MAX_ROWS_ABOVE_HEADER, NO_HEADER, Picks, Table, find_table
from tenants.errors import InvalidInput
from tenants.parsing.decoding import decode_text

_SEPARATORS = "\t;|,"  # the likelier in a post, the later
_SEPARATOR_LINE = re.compile(r'"?sep=([^\n" ])"?[,;\t ]*\n', re.IGNORECASE)
_MAX_COLUMNS = 16_384  # as in Excel
_UNCLOSED = "Row {} opens a quotation mark that is not closed. Close it or remove it."


def read_delimited(data: bytes, picks: Picks | None = None) -> Table:
    text = decode_text(data).replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")
    text = text.rstrip().removesuffix("\n```")  # a table copied from a chat; its opening fence passes as a title
    if not text:
        raise InvalidInput("That file is empty. Add a header row, then one post a row.")
    separators = _SEPARATORS
    if declared := _SEPARATOR_LINE.match(text):  # spreadsheets hide this line, so it takes no row number
        text, separators = text[declared.end() :], declared[1] + separators
    if table := find_table(_rows(text, _separator(text, separators)), picks):
        return table._replace(is_delimited=True)
    raise InvalidInput(NO_HEADER)


def _separator(text: str, separators: str) -> str:
    """The header's, or else the one on most lines. csv.Sniffer is misled by titles and by the commas in posts."""
    top = [match[0][:2000] for match in islice(re.finditer(r"\S.*", text), MAX_ROWS_ABOVE_HEADER)]
    header = next((line for line in top if is_header(re.split(f"[{re.escape(separators)}]", line))), None)
    if header:
        return max(separators, key=re.sub(r'"[^"]*"|\([^()]*\)', "", header).count)
    return max(separators, key=lambda separator: sum(separator in line for line in top))


def _rows(text: str, separator: str) -> Iterator[list[str]]:
    stream = StringIO(f"{text}\n\n")
    number = start = 0
    try:
        for number, cells in enumerate(csv.reader(stream, delimiter=separator, skipinitialspace=True), start=1):
            if len(cells) > _MAX_COLUMNS:
                raise InvalidInput(
                    f"Row {number} has more than {_MAX_COLUMNS:,} cells. Check that it is the right file."
                )
            if cells and stream.tell() > len(text) + 1:
                raise InvalidInput(_UNCLOSED.format(number))
            yield _with_quotations(cells, text[start : stream.tell()], separator, number)
            start = stream.tell()
    except csv.Error:
        raise InvalidInput(f"Row {number + 1} has a cell far too long for a post. Is a quotation mark open?") from None


def _with_quotations(cells: list[str], source: str, separator: str, number: int) -> list[str]:
    """Put back the marks that the csv module drops from a post such as `"Yes" she said`."""
    if '"' not in source:
        return cells
    mark = re.escape(separator)
    found = re.findall(rf'(?:^|{mark}) *+(?=("((?:[^"]|"")*+)"( *+[^ {mark}\n][^{mark}\n]*+)))', source)
    written = {quoted.replace('""', '"') + rest: whole for whole, quoted, rest in found}
    if any(written[cell].count('"') % 2 or "\n" in cell for cell in cells if cell in written):
        raise InvalidInput(_UNCLOSED.format(number))
    return [written.get(cell, cell) for cell in cells]
