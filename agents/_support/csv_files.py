"""CSV files in which a spreadsheet shows text as text, and never runs it as a formula."""

import csv
import io
import os
import re
from collections.abc import Mapping, Sequence
from typing import Any

from scorpion_env._core import write_atomically

_FORMULA = re.compile(r"'*\s*[-+=@]")


def write_csv(path: str | os.PathLike[str], rows: Sequence[Mapping[str, object]]) -> None:
    """Write a column for each key. Text that starts like a formula gets a leading apostrophe."""
    names = list(dict.fromkeys(name for row in rows for name in row))
    table: list[Sequence[object]] = [names, *([row.get(name) for name in names] for row in rows)]
    cells = [[_escape(cell) if isinstance(cell, str) else cell for cell in row] for row in table]
    # Some spreadsheets start a new cell at these, and `csv` would leave them unquoted.
    risky = any(re.search("[;\t\r]", cell) for row in table for cell in row if type(cell) is str)
    text = io.StringIO()
    quoting: Any = csv.QUOTE_ALL if risky else csv.QUOTE_MINIMAL
    csv.writer(text, lineterminator="\n", quoting=quoting).writerows(cells)
    write_atomically(path, text.getvalue())


def unescape(cell: str) -> str:
    """Return the text that `write_csv` was given for this cell."""
    return cell.removeprefix("'") if _FORMULA.match(cell) else cell


def _escape(text: str) -> str:
    return f"'{text}" if _FORMULA.match(text) else text
