"""Text files that people and spreadsheets save or open."""

import csv
import io
import os
import re
from collections.abc import Mapping, Sequence
from typing import Any

from scorpion_env._core import InputError, write_atomically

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


def decode_text(data: bytes) -> str:
    """Read UTF-8, UTF-16 with its mark, or Windows' code page 1252."""
    from ftfy import guess_bytes  # Slow to import, and most commands read no file.

    try:
        return guess_bytes(data)[0].removeprefix("\N{BYTE ORDER MARK}")
    except UnicodeDecodeError as error:
        raise InputError(f"the text starts as UTF-16 but is damaged: {error.reason}") from None
