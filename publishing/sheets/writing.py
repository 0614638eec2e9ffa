"""CSV that is safe to open in a spreadsheet."""

import csv
import re
from collections.abc import Iterable, Sequence
from io import StringIO

# Text that already has apostrophes before the sign gets one more, so that reading can always take exactly one off.
_FORMULA = re.compile(r"'*(?:[\t\r]|\s*[=+\-@＝＋－＠])")


def write_csv(header: Sequence[str], rows: Iterable[Sequence[object]]) -> bytes:
    buffer = StringIO()
    # Quoting everything keeps "a;=1" in one cell where the spreadsheet splits at semicolons.
    writer = csv.writer(buffer, quoting=csv.QUOTE_ALL)
    writer.writerow(map(_neutralised, header))
    writer.writerows(map(_neutralised, row) for row in rows)
    return buffer.getvalue().encode("utf-8-sig", "replace")  # without the mark, Excel assumes a legacy encoding


def restore(cell: str) -> str:
    """Undo what `write_csv` does to text that looks like a formula."""
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def _neutralised(value: object) -> object:
    if value is None or isinstance(value, int | float):
        return value
    text = str(value)
    return f"'{text}" if _FORMULA.match(text) else text
