"""Parse single lines of a typed position: the label, the cards and their separators."""

import re
import unicodedata
from typing import NamedTuple

from .._support.checks import InputError
from .cards import CARDS, COLUMNS, card_name

STOCK = -1
"""The stock's label, beside those of the columns, which count from 1."""
UNSEEN = CARDS
"""Stands for a card that is not named."""
MASK = "??"

_CARD_NAMED = {card_name(card): card for card in range(CARDS)} | {MASK: UNSEEN}
_INVISIBLE = dict.fromkeys(map(ord, "\ufeff\ufe0e\ufe0f\u200b\u200e\u200f\u00ad"))
_SUIT_LETTERS = str.maketrans("♣♧♦♢♥♡♠♤", "CCDDHHSS")
_LINE_END = re.compile(r"\r\n|[\n\r\u2028\x85]")
_OPEN, _CLOSE, _CELL_END = tuple("<[({"), tuple(">])}"), tuple(",;|\t")
_BETWEEN = r"\s,;|\"'\u201c\u201d\u2018\u2019`"
_COLUMN = "col(?:umn)?|pile|stack|tableau"
_IN_ORDER = "1234567"
_LABEL = re.compile(
    rf"[{_BETWEEN}]*+(?:(?P<stock>stock|talon|reserve)|(?P<row>row ?[0-9]{{1,2}}|(?=:))"
    rf"|(?:(?:{_COLUMN})[{_BETWEEN}]*+)?(?P<number>[0-9]{{1,4}}))"
    rf"(?:[{_BETWEEN}]*+[:.)=]|(?=[{_BETWEEN}]|$))",
    re.IGNORECASE,
)
_WORD = rf"[^{_BETWEEN}<>\[\](){{}}]+"
_TOKEN = re.compile(rf"{_WORD}| +|.")
_NOTHING = re.compile(r"[-–—.]{1,2}|empty|none|gap|dealt", re.IGNORECASE)


class Card(NamedTuple):
    number: int
    face_down: bool
    line: int
    before: str  # the separator between it and the card before
    lower_case: bool


class Line(NamedTuple):
    number: int
    label: int | None
    cells: tuple[Card | None, ...]  # None for an empty cell of a table

    @property
    def cards(self) -> list[Card]:
        return [cell for cell in self.cells if cell]


def plain(text: str) -> str:
    """Remove invisible characters, and turn wide or fancy letters into ordinary ones."""
    return unicodedata.normalize("NFKC", text).translate(_INVISIBLE)


def split_lines(text: str) -> list[str]:
    lines = _LINE_END.split(text)
    return lines if lines[-1] else lines[:-1]


def words_of(text: str) -> list[str]:
    return re.findall(_WORD, text)


def is_title(text: str) -> bool:
    """Return whether a line above the position is prose, and not a pile with a typing error."""
    label, rest = _split_label(text)
    words = [word for word in words_of(rest) if word != MASK and not _NOTHING.fullmatch(word)]
    cards = sum(_card(word) is not None for word in words)
    if label is not None and label != 0 and label <= COLUMNS:
        return cards == 0 and any(len(word) > len("10H") for word in words)
    return 2 * cards < len(words) or (label is not None and not words_of(rest))


def read_heading(number: int, text: str) -> bool | None:
    """Return True if a line names all columns, False if it only counts to seven, else None."""
    words = "".join(words_of(text.replace(":", " ")))
    named = "".join(re.findall(f"(?:{_COLUMN})([0-9])", words, re.IGNORECASE))
    counted = words if len(words_of(text)) == COLUMNS else ""
    if "".join(sorted(named or counted)) != _IN_ORDER:
        return None
    if _IN_ORDER not in (named, counted):
        raise InputError(
            f"line {number}: a heading names the columns from 1 to {COLUMNS}, in order"
        )
    return bool(named)


def read_line(number: int, text: str) -> Line:
    label, rest = _split_label(text)
    cells: list[Card | None] = []
    opened, before = "", ""
    filled = rest != text or rest.lstrip(" ").startswith("|")  # Then a cell ends before the first.
    for token in _TOKEN.findall(rest):
        if token in _OPEN or token in _CLOSE:
            if bool(opened) == (token in _OPEN):
                raise InputError(f"line {number}: a '{token}' has no partner")
            opened = "" if opened else token
        elif _NOTHING.fullmatch(token):
            cells.append(None)
            filled = True
        elif not words_of(token):
            if token in _CELL_END:
                cells += [] if filled else [None]
                filled = False
            before += token
        elif (card := _card(token)) is None:
            raise InputError(f"line {number}: {token[:20]!r} is not a card, such as 7D, TH or 10H")
        else:
            cells.append(
                Card(card, bool(opened) or card == UNSEEN, number, before, token.islower())
            )
            before, filled = "", True
    if opened:
        raise InputError(f"line {number}: a '{opened}' has no partner")
    if not filled and not rest.rstrip(" ").endswith("|"):
        cells.append(None)
    return Line(number, label, tuple(cells))


def _split_label(text: str) -> tuple[int | None, str]:
    """Return the line's label and the rest. `Row 3` gives none: some call a column a row."""
    match = _LABEL.match(text)
    if match is None:
        return None, text
    label = STOCK if match["stock"] else int(match["number"]) if match["number"] else None
    return label, text[match.end() :]


def _card(word: str) -> int | None:
    return _CARD_NAMED.get(word.translate(_SUIT_LETTERS).upper().replace("10", "T"))
