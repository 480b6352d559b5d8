"""From typed lines to seven columns of cards, whether a line is a column or a row of the table."""

import re
import unicodedata
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from .._support.checks import InputError
from .cards import CARDS, COLUMNS, card_name

STOCK = -1
"""The stock's label, beside those of the columns, which count from 1."""
UNSEEN = CARDS
"""Stands for a card that is not named."""
MASK = "??"

_USUAL_COLUMNS, _USUAL_DEPTH = 4, 3  # No ID has a face-down card beyond these.
_CARD_NAMED = {card_name(card): card for card in range(CARDS)} | {MASK: UNSEEN}
_INVISIBLE = dict.fromkeys(map(ord, "\ufeff\ufe0e\ufe0f\u200b\u200e\u200f\u00ad"))
_SUIT_LETTERS = str.maketrans("♣♧♦♢♥♡♠♤", "CCDDHHSS")
_OPEN, _CLOSE, _CELL_END = tuple("<[({"), tuple(">])}"), tuple(",;|\t")
_BETWEEN = r"\s,;|\"'\u201c\u201d\u2018\u2019`"
_COLUMN = "col(?:umn)?|pile|stack|tableau"
_LABEL = re.compile(
    rf"[{_BETWEEN}]*+(?:(?P<stock>stock|talon|reserve)|row ?[0-9]{{1,2}}|(?=:)"
    rf"|(?:(?P<column>{_COLUMN})[{_BETWEEN}]*+)?(?P<number>[0-9]{{1,4}}))"
    rf"(?:[{_BETWEEN}]*+[:.)=]|(?=[{_BETWEEN}]|$))|",
    re.IGNORECASE,
)
WORD = re.compile(rf"[^{_BETWEEN}<>\[\](){{}}]+")
_NOTHING = re.compile(r"[-–—.]{1,2}|empty|none|gap|dealt", re.IGNORECASE)
_LABEL_THEM = "write each column on a line of its own, as in 'Column 1: <AS> <KH> <7S> 4D'"


class Card(NamedTuple):
    number: int
    face_down: bool
    line: int
    before: str  # the separator between it and the card before
    lower_case: bool


class Line(NamedTuple):
    number: int
    label: int | None = None  # `Row 3` gives none: some call a column a row.
    called_a_column: bool = False
    cells: tuple[Card | None, ...] = ()  # None for an empty cell of a table

    @property
    def cards(self) -> list[Card]:
        return [cell for cell in self.cells if cell]


def plain(text: str) -> str:
    """Remove invisible characters, and turn wide or fancy letters into ordinary ones."""
    return unicodedata.normalize("NFKC", text).translate(_INVISIBLE)


def is_prose(text: str) -> bool:
    """Return whether a line outside the table is prose, and not a pile with a typing error."""
    label, _, rest = _split_label(text)
    words = [word for word in WORD.findall(rest) if word != MASK and not _NOTHING.fullmatch(word)]
    cards = sum(_card(word) is not None for word in words)
    if label and label <= COLUMNS:
        return cards == 0 and any(len(word) > len("10H") for word in words)
    return 2 * cards < len(words) or (label is not None and not WORD.search(rest))


def read_heading(number: int, text: str) -> bool | None:
    """Return True if a line names all columns, False if it only counts to seven, else None."""
    words = WORD.findall(text.replace(":", " "))
    named = re.findall(f"(?:{_COLUMN})([0-9])", "".join(words), re.IGNORECASE)
    if sorted(named or words) != list("1234567"):
        return None
    if (named or words) != list("1234567"):
        raise InputError(f"line {number}: a heading names the columns from 1 to 7, in order")
    return bool(named)


def read_line(number: int, text: str) -> Line:
    """Return the label and the cells of line `number`."""
    label, called_a_column, rest = _split_label(text)
    cells: list[Card | None] = []
    opened, before = "", ""
    filled = rest != text or rest.lstrip(" ").startswith("|")  # Then a cell ends before the first.
    for token in re.findall(rf"{WORD.pattern}| +|.", rest):
        if token in _OPEN or token in _CLOSE:
            if bool(opened) == (token in _OPEN):
                raise InputError(f"line {number}: a '{token}' has no partner")
            opened = "" if opened else token
        elif _NOTHING.fullmatch(token):
            cells.append(None)
            filled = True
        elif not WORD.match(token):
            if token in _CELL_END:
                cells += [] if filled else [None]
                filled = False
            before += token
        elif (card := _card(token)) is None:
            raise InputError(f"line {number}: {token[:20]!r} is not a card, such as 7D, TH or 10H")
        else:
            face_down = bool(opened) or card == UNSEEN
            cells.append(Card(card, face_down, number, before, token.islower()))
            before, filled = "", True
    if opened:
        raise InputError(f"line {number}: a '{opened}' has no partner")
    if not filled and not rest.rstrip(" ").endswith("|"):
        cells.append(None)
    return Line(number, label, called_a_column, tuple(cells))


def _split_label(text: str) -> tuple[int | None, bool, str]:
    match = next(_LABEL.finditer(text))
    label = STOCK if match["stock"] else int(match["number"]) if match["number"] else None
    return label, bool(match["column"]), text[match.end() :]


def _card(word: str) -> int | None:
    return _CARD_NAMED.get(word.translate(_SUIT_LETTERS).upper().replace("10", "T"))


def find_columns(lines: list[Line], heading: bool | None, by_columns: bool) -> list[list[Card]]:
    """Return the cards of each column, from its head.

    Args:
        lines: Those that hold the table, with the blank ones that stand for gaps.
        heading: What `read_heading` said of a line above them.
        by_columns: The text is in a format that never gives rows.
    """
    rows = [line for line in lines if line.cells]
    sizes, reaches = [len(row.cards) for row in rows], [_reach(row.cards) for row in rows]
    holes = any(first is None and then for row in rows for first, then in pairwise(row.cells))
    lined_up = any("   " in card.before for row in rows for card in row.cards)
    if heading and len(lines) != COLUMNS:
        return _transposed(rows)
    if heading is None and (by_columns or any(line.called_a_column for line in lines)):
        in_doubt = False
    elif heading is None and any(line.label for line in lines):
        holed_rows = holes and _could_be_rows([*filter(None, sizes)], True)
        in_doubt = (holed_rows and _are_usual(reaches)[1]) or looks_like_rows(sizes, reaches)
    elif _could_be_rows(sizes, holes or lined_up or bool(heading)):
        as_columns, as_rows = _are_usual(reaches)
        in_doubt = bool(heading) or as_rows or not as_columns
        if (as_rows and (heading or not as_columns)) or (in_doubt and len(lines) != COLUMNS):
            return _transposed(rows)
    else:
        in_doubt = False
    if in_doubt:
        cause = "these lines could be the table's rows or its columns"
        advice = f"{_LABEL_THEM}, or put rows under a heading from 'Column 1' to 'Column 7'"
        raise InputError(f"line {lines[0].number}: {cause}; {advice}")
    return _with_bars_read([line.cards for line in _in_order(lines)])


def looks_like_rows(sizes: Sequence[int], face_down: Sequence[int]) -> bool:
    """Return whether lines with these counts of cards are a usual table as rows, and only so."""
    return _could_be_rows(sizes, True) and _are_usual(face_down) == (False, True)


def _could_be_rows(sizes: Sequence[int], has_gaps: bool) -> bool:
    shrinking = all(above >= below for above, below in pairwise([COLUMNS, *sizes, 1]))
    return bool(sizes) and shrinking and (has_gaps or sizes[0] == COLUMNS)


def _are_usual(face_down: Sequence[int]) -> tuple[bool, bool]:
    """Return whether the face-down cards lie as in an ID if the lines are columns, and if rows."""
    lines = max((number for number, count in enumerate(face_down, start=1) if count), default=0)
    return (
        lines <= _USUAL_COLUMNS and max(face_down) <= _USUAL_DEPTH,
        lines <= _USUAL_DEPTH and max(face_down) <= _USUAL_COLUMNS,
    )


def _reach(cards: list[Card]) -> int:
    """Return how far into a line the face-down cards go, by their brackets or by a lone bar."""
    marked = [place + 1 for place, card in enumerate(cards) if card.face_down]
    bars = _breaks(cards, "|")
    return max(marked or (bars if len(bars) == 1 else [0]))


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
        if not 1 <= label <= COLUMNS:
            raise InputError(f"line {line.number}: there are only 7 columns, numbered from 1")
        if (first := columns.setdefault(label, line).number) != line.number:
            raise InputError(f"line {line.number}: column {label} is already on line {first}")
    if missing := set(range(1, COLUMNS + 1)) - set(columns):
        raise InputError(
            f"found {len(columns)} of {COLUMNS} columns, with no column {min(missing)}; "
            f"write an empty one as a bare '{min(missing)}:'"
        )
    return [columns[label] for label in sorted(columns)]


def _with_bars_read(columns: list[list[Card]]) -> list[list[Card]]:
    """Take a lone bar to follow the face-down cards, and refuse what may be another such mark."""
    marked = any(card.face_down for cards in columns for card in cards)
    only_cells = all(len(_breaks(cards, "|")) >= len(cards) - 1 for cards in columns)
    cases = [[card.lower_case for card in cards] for cards in columns if cards]
    lower_heads = all(case == sorted(case, reverse=True) and not case[-1] for case in cases)
    for index, cards in enumerate(columns):
        bars, signs, doubt = _breaks(cards, "|"), _breaks(cards, ",;|\t\"'`"), ""
        if len(bars) == 1 and not only_cells:
            usual = not marked and index < _USUAL_COLUMNS and bars[0] <= _USUAL_DEPTH
            doubt = "" if usual or bars[0] == sum(card.face_down for card in cards) else "the bar"
            cards[: bars[0]] = [card._replace(face_down=True) for card in cards[: bars[0]]]
        elif not marked and 0 < len(signs) < len(cards) - 1 and signs[-1] <= _USUAL_DEPTH:
            doubt = "the punctuation"
        elif not marked and lower_heads and cards and cards[0].lower_case:
            doubt = "the lower case"
        if doubt:
            raise InputError(
                f"line {cards[0].line}: {doubt} may or may not mark face-down cards; "
                "put those in angle brackets, as in <AS>, and part all cards alike"
            )
    return columns


def _breaks(cards: list[Card], signs: str) -> list[int]:
    """Return the places of the cards, past the first, that come after one of `signs`."""
    return [place for place, card in enumerate(cards) if place and set(card.before) & set(signs)]
