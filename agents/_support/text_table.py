"""Results as plain text."""

from collections.abc import Sequence


def text_table(rows: Sequence[Sequence[str]]) -> str:
    """Format rows as a table, with the first column aligned left and the others right."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join(
        "  ".join([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])]).rstrip()
        for row in rows
    )


def counted(count: int, noun: str) -> str:
    """Format a count with its noun, such as `1 move` or `2,000 deals`."""
    return f"{count:,} {noun}{'s' * (count != 1)}"
