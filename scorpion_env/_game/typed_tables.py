"""From typed lines to seven columns, whether a line is a column or a row of the table."""

from collections.abc import Sequence
from itertools import pairwise

from .._support.checks import InputError
from .cards import COLUMNS
from .typed_lines import Card, Line

_USUAL_COLUMNS, _USUAL_DEPTH = 4, 3
"""No named layout has a face-down card beyond these."""
_LABEL_THEM = "write each column on a line after its number, as in '1: <AS> <KH> <7S> 4D'"


def find_columns(
    lines: list[Line], with_gaps: list[Line], heading: bool | None, is_board: bool
) -> list[list[Card]]:
    """Return the cards of each column, from its head.

    Args:
        lines: Those that hold the table.
        with_gaps: The same, with the blank lines that stand for gaps.
        heading: What `read_heading` said of a line above them.
        is_board: The text is in PySolFC's board format, which is by columns.
    """
    labelled = any(line.label is not None for line in lines)
    in_doubt = heading is not None or not (labelled or is_board)
    if in_doubt and _are_rows(lines, bool(heading), len(with_gaps) == COLUMNS):
        return _transposed(lines)
    return _with_bars_read([line.cards for line in _in_order(with_gaps)])


def _are_rows(lines: list[Line], headed: bool, could_be_columns: bool) -> bool:
    """Judge whether the lines are rows, by a heading, their shape and their face-down cards."""
    if headed and not could_be_columns:
        return True
    sizes = [len(line.cards) for line in lines]
    if not sizes or sizes != sorted(sizes, reverse=True) or sizes[0] > COLUMNS or not sizes[-1]:
        return False
    if sizes[0] < COLUMNS and not (headed or any(map(_has_hole, lines))):
        return False
    marks = [
        (index, place)
        for index, line in enumerate(lines)
        for place in range(_face_down_reach(line.cards))
    ]
    as_columns = all(index < _USUAL_COLUMNS and place < _USUAL_DEPTH for index, place in marks)
    as_rows = all(index < _USUAL_DEPTH and place < _USUAL_COLUMNS for index, place in marks)
    if as_rows and (headed or not as_columns):
        return True
    if as_columns and not (headed or as_rows):
        return False
    if could_be_columns:
        cause = "these lines could be the table's rows or its columns"
        raise InputError(f"line {lines[0].number}: {cause}; {_LABEL_THEM}")
    return True


def _face_down_reach(cards: list[Card]) -> int:
    marked = [place + 1 for place, card in enumerate(cards) if card.face_down]
    bars = _breaks(cards, "|")
    return max(marked or (bars if len(bars) == 1 else [0]))


def _has_hole(line: Line) -> bool:
    wide = any("   " in card.before for card in line.cards)
    return wide or any(first is None and second for first, second in pairwise(line.cells))


def _transposed(rows: list[Line]) -> list[list[Card]]:
    columns: list[list[Card]] = [[] for _ in range(COLUMNS)]
    for depth, row in enumerate(rows):
        cells = row.cards if len(row.cards) == COLUMNS else row.cells
        if len(cells) < COLUMNS or any(cells[COLUMNS:]):
            raise InputError(
                f"line {row.number}: the table is typed row by row, so a line needs {COLUMNS} "
                f"cells, with '-' in an empty one; or {_LABEL_THEM}"
            )
        for number, (column, card) in enumerate(zip(columns, cells, strict=False), start=1):
            if card and len(column) < depth:
                raise InputError(f"line {row.number}: column {number} has an empty cell in it")
            column += [card] if card else []
    return columns


def _in_order(lines: list[Line]) -> list[Line]:
    """Sort the lines by column. A line without a label follows the one before it."""
    columns: dict[int, Line] = {}
    label = 0
    for line in lines:
        label = label + 1 if line.label is None else line.label
        if line.label is not None and not 1 <= label <= COLUMNS:
            raise InputError(f"line {line.number}: columns are numbered from 1 to {COLUMNS}")
        if label > COLUMNS:
            raise InputError(f"line {line.number}: there are only {COLUMNS} columns")
        if label in columns:
            first = columns[label].number
            raise InputError(f"line {line.number}: column {label} is already on line {first}")
        columns[label] = line
    for label in range(1, COLUMNS + 1):
        if label not in columns:
            raise InputError(
                f"found {len(columns)} of {COLUMNS} columns, with no column {label}; "
                f"write an empty one as a bare '{label}:'"
            )
    return [columns[label] for label in sorted(columns)]


def _with_bars_read(columns: list[list[Card]]) -> list[list[Card]]:
    """Take a lone bar to follow the face-down cards, and refuse what may be another such mark."""
    marked = any(card.face_down for cards in columns for card in cards)
    only_cells = all(len(_breaks(cards, "|")) >= len(cards) - 1 for cards in columns)
    for index, cards in enumerate(columns):
        bars, down = _breaks(cards, "|"), sum(card.face_down for card in cards)
        if len(bars) == 1 and not only_cells:
            usual = not marked and index < _USUAL_COLUMNS and bars[0] <= _USUAL_DEPTH
            if down != bars[0] and not usual:
                raise _doubt(cards, "the bar")
            cards[: bars[0]] = [card._replace(face_down=True) for card in cards[: bars[0]]]
        elif not marked and _sets_head_apart(_breaks(cards, ",;|\t\"'`"), cards):
            raise _doubt(cards, "the punctuation")
    lower = [[card.lower_case for card in cards] for cards in columns if cards]
    if not marked and all(case == sorted(case, reverse=True) and not case[-1] for case in lower):
        for cards in columns:
            if cards and cards[0].lower_case and not cards[0].face_down:
                raise _doubt(cards, "the lower case")
    return columns


def _breaks(cards: list[Card], signs: str) -> list[int]:
    """Return the places of the cards, past the first, that come after one of `signs`."""
    return [place for place, card in enumerate(cards) if place and set(card.before) & set(signs)]


def _sets_head_apart(breaks: Sequence[int], cards: list[Card]) -> bool:
    return 0 < len(breaks) < len(cards) - 1 and breaks[-1] <= _USUAL_DEPTH


def _doubt(cards: list[Card], sign: str) -> InputError:
    return InputError(
        f"line {cards[0].line}: {sign} may or may not mark face-down cards; "
        "put those in angle brackets, as in <AS>, and part all cards alike"
    )
