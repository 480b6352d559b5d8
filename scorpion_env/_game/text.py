"""Positions as text: written one way, and read however people type or save them."""

import codecs
import re
import unicodedata
from typing import NamedTuple

from .._support.checks import InputError
from .cards import CARDS, COLUMNS, STOCK_SIZE, card_name
from .masked import unmask
from .piles import Layout, missing_cards

LONGEST_TEXT = 65_536
"""The most characters in a position, whose clean form has about 230."""

_STOCK = 0
"""The stock's label, beside those of the columns, which count from 1."""
_CARD_NAMED = {card_name(card): card for card in range(CARDS)}
_SPELLING = str.maketrans("♣♧♦♢♥♡♠♤", "CCDDHHSS", "\ufeff\ufe0e\ufe0f\u200b\u200e\u200f\u00ad")
_LINE_END = re.compile(r"\r\n|[\n\r\u2028\x85]")
_SEPARATORS = re.compile(r"[\s,;|\"'\u201c\u201d\u2018\u2019`]+")
_LABEL = re.compile(
    r"(?:(?P<stock>stock|talon)|(?:col(?:umn)? ?)?(?P<number>[0-9]{1,4}))(?: ?[:.)=]| |$)",
    re.IGNORECASE,
)
_TOKEN = re.compile(r"[<>]|[^<> ]+")
_EMPTY_PILE = ("-", "–", "—")


class _Pile(NamedTuple):
    line: int
    label: int | None
    cards: tuple[int, ...]
    face_down: int


def write_text(layout: Layout) -> str:
    lines = [["Stock:", *map(card_name, layout.stock)]]
    for index, column in enumerate(layout.columns):
        names = [card_name(card) for card in column]
        down = layout.face_down[index]
        lines.append([f"{index + 1}:", *(f"<{name}>" for name in names[:down]), *names[down:]])
    return "".join(" ".join(line) + "\n" for line in lines)


def decode_text(data: bytes) -> str:
    """The text of a position file: UTF-8, UTF-16 with its mark, or else Windows' code page."""
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return data.decode("utf-16", errors="replace")
    try:
        return data.decode("utf-8")
    except UnicodeDecodeError:
        return data.decode("cp1252", errors="replace")


def read_text(text: str) -> Layout:
    """Parse a position. Whether play could have left it is for `build_state` to say."""
    if not isinstance(text, str):
        raise InputError(f"a position must be text, not {type(text).__name__}")
    if len(text) > LONGEST_TEXT:
        raise InputError(f"a position has at most {LONGEST_TEXT:,} characters, not {len(text):,}")
    piles = _read_piles(unmask(unicodedata.normalize("NFKC", text).translate(_SPELLING)))
    if not piles:
        raise InputError("no position found: expected lines such as '1: <AS> <KH> <7S> 4D 3D'")
    stocks = [pile for pile in piles if pile.label == _STOCK]
    if len(stocks) > 1:
        raise InputError(f"line {stocks[1].line}: the stock is already on line {stocks[0].line}")
    stock = stocks[0].cards if stocks else ()
    if len(stock) not in (0, STOCK_SIZE):
        cause = f"the stock has {STOCK_SIZE} cards or none, not {len(stock)}"
        raise InputError(f"line {stocks[0].line}: {cause}{_also_missing(piles)}")
    _check_doubles(piles)
    columns = _order_columns([pile for pile in piles if pile.label != _STOCK])
    if missing := _missing(piles):
        raise InputError(missing if stocks else f"{missing}, and there is no 'Stock:' line")
    return Layout(tuple(c.cards for c in columns), tuple(c.face_down for c in columns), stock)


def _read_piles(text: str) -> list[_Pile]:
    piles: list[_Pile] = []
    for number, raw in enumerate(_LINE_END.split(text), start=1):
        line = _SEPARATORS.sub(" ", raw.partition("#")[0]).strip()
        if not line:
            continue
        label = None
        if match := _LABEL.match(line):
            label = _STOCK if match["stock"] else int(match["number"]) or COLUMNS + 1
            line = line[match.end() :].strip()
        tokens = [] if line in _EMPTY_PILE else _TOKEN.findall(line)
        if not piles and _is_title(label, tokens):
            continue
        if label is not None and label > COLUMNS:
            raise InputError(f"line {number}: columns are numbered from 1 to {COLUMNS}")
        piles.append(_read_pile(number, label, tokens))
    return piles


def _card(token: str) -> int | None:
    return _CARD_NAMED.get(token.upper().replace("10", "T"))


def _is_title(label: int | None, tokens: list[str]) -> bool:
    """Whether a line above the position is prose. A pile with a typing error in it is not."""
    words = [token for token in tokens if token not in "<>"]
    cards = sum(_card(word) is not None for word in words)
    if label is not None and label <= COLUMNS:
        return cards == 0 and any(len(word) > len("10H") for word in words)
    return 2 * cards < len(words) or (label is not None and not words)


def _read_pile(line: int, label: int | None, tokens: list[str]) -> _Pile:
    cards: list[int] = []
    face_down, inside = 0, False
    for token in tokens:
        if token in "<>":
            if inside == (token == "<"):
                raise InputError(f"line {line}: a '{token}' has no partner")
            inside = not inside
            continue
        card = _card(token)
        if card is None:
            raise InputError(f"line {line}: {token[:20]!r} is not a card, such as 7D, TH or 10H")
        if inside and face_down < len(cards) and label != _STOCK:
            raise InputError(f"line {line}: {card_name(card)} is face down on a face-up card")
        cards.append(card)
        face_down += inside
    if inside:
        raise InputError(f"line {line}: a '<' has no partner")
    return _Pile(line, label, tuple(cards), face_down)


def _missing(piles: list[_Pile]) -> str:
    return missing_cards({card for pile in piles for card in pile.cards})


def _also_missing(piles: list[_Pile]) -> str:
    missing = _missing(piles)
    return missing and f"; {missing}"


def _check_doubles(piles: list[_Pile]) -> None:
    line_of: dict[int, int] = {}
    for pile in piles:
        for card in pile.cards:
            if card in line_of:
                cause = f"{card_name(card)} is already on line {line_of[card]}"
                raise InputError(f"line {pile.line}: {cause}{_also_missing(piles)}")
            line_of[card] = pile.line


def _order_columns(piles: list[_Pile]) -> list[_Pile]:
    """A column without a label follows the one before it."""
    columns: dict[int, _Pile] = {}
    label = 0
    for pile in piles:
        label = pile.label or label + 1
        if label > COLUMNS:
            raise InputError(f"line {pile.line}: there are only {COLUMNS} columns")
        if label in columns:
            first = columns[label].line
            raise InputError(f"line {pile.line}: column {label} is already on line {first}")
        columns[label] = pile
    for label in range(1, COLUMNS + 1):
        if label not in columns:
            raise InputError(
                f"found {len(columns)} of {COLUMNS} columns, with no column {label}; "
                f"write an empty one as a bare '{label}:'"
            )
    return [columns[label] for label in sorted(columns)]
