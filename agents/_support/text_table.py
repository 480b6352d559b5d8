"""Results as plain text."""

from collections.abc import Sequence
from dataclasses import asdict

from scorpion_env import Rules


def text_table(rows: Sequence[Sequence[str]]) -> str:
    """Columns lined up: the first to the left, and the figures to the right."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join(
        "  ".join([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])]).rstrip()
        for row in rows
    )


def counted(count: int, noun: str) -> str:
    """Such as `1 move` or `2,000 deals`."""
    return f"{count:,} {noun}{'s' * (count != 1)}"


def rules_in_words(rules: Rules) -> str:
    """Such as `standard rules` or `any card fills gap`."""
    options = [name.replace("_", " ") for name, chosen in asdict(rules).items() if chosen]
    return ", ".join(options) or "standard rules"
