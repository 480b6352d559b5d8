"""Positions as text: written one way, and read however people type or save them."""

import re
from dataclasses import dataclass, field

from .._support.checks import InputError
from .cards import COLUMNS, STOCK_SIZE, SUITS, card_name
from .concealed_text import fill_in, unmask
from .piles import Layout, missing_cards
from .rules import Rules, check_rules
from .typed_lines import (
    MASK,
    STOCK,
    UNSEEN,
    Card,
    Line,
    is_title,
    plain,
    read_heading,
    read_line,
    split_lines,
    words_of,
)
from .typed_rules import read_rules, rules_in_words
from .typed_tables import find_columns

LONGEST_TEXT = 65_536
"""The most characters in a position, whose clean form has about 230."""

_FOUNDATIONS = re.compile(r"\W*+foundations?\W*?(:|$|[CDHS]-)", re.IGNORECASE)
_RULED = re.compile(r"(?=.*[-=_]{3})[-=_+|:\s]*+$")


@dataclass
class _Page:
    """The lines of a text, sorted by what they say."""

    table: list[Line] = field(default_factory=list)
    blank: set[int] = field(default_factory=set)
    stock: Line | None = None
    heading: bool | None = None
    foundations: tuple[int, str] | None = None
    rules: list[tuple[int, Rules]] = field(default_factory=list)


def write_text(layout: Layout) -> str:
    def name(card: int) -> str:
        return MASK if card == UNSEEN else card_name(card)

    lines = [["Stock:", *map(name, layout.stock)]]
    for index, column in enumerate(layout.columns):
        names = [name(card) for card in column]
        down = layout.face_down[index]
        lines.append([f"{index + 1}:", *(f"<{name}>" for name in names[:down]), *names[down:]])
    return "".join(" ".join(line) + "\n" for line in lines)


def read_position(text: str, rules: Rules | None, any_order: bool = False) -> tuple[Layout, Rules]:
    """Parse a position, and settle its rules. Whether play could leave it is for `build_state`.

    Cards written `??` are looked up by the deal in the title, or filled in if `any_order` will do.
    """
    checked = check_rules(rules)
    if not isinstance(text, str):
        raise InputError(f"a position must be text, not {type(text).__name__}")
    if len(text) > LONGEST_TEXT:
        raise InputError(f"a position has at most {LONGEST_TEXT:,} characters, not {len(text):,}")
    lines = split_lines(plain(text))
    page = _sort_lines(lines)
    if not (page.table or page.stock):
        raise InputError("no position found: expected lines such as '1: <AS> <KH> <7S> 4D 3D'")
    stock = page.stock.cards if page.stock else []
    columns = find_columns(page.table, _with_gaps(page), page.heading, bool(page.foundations))
    face_down = tuple(map(_count_face_down, columns))
    if any_order:
        fill_in([*columns, stock])
    deal = unmask([*columns, stock], "\n".join(lines))
    _check_cards(page, [card for pile in (*columns, stock) for card in pile], deal)
    *piles, dealt_last = (tuple(card.number for card in pile) for pile in (*columns, stock))
    if page.rules and rules is None:
        checked = page.rules[0][1]
    for number, named in page.rules:
        if named != checked:
            raise InputError(
                f"line {number}: the position has its own rules ({rules_in_words(named)}), and "
                f"others were given ({rules_in_words(checked)}); drop those, or this line"
            )
    return Layout(tuple(piles), face_down, dealt_last), checked


def _sort_lines(lines: list[str]) -> _Page:
    page = _Page()
    for number, raw in enumerate(lines, start=1):
        text = raw.partition("#")[0]
        if not words_of(raw):
            page.blank.add(number)
        elif not words_of(text) or _RULED.match(text):
            continue
        elif rules := read_rules(number, text):
            page.rules.append((number, rules))
        elif _FOUNDATIONS.match(text):
            page.foundations = number, text.upper()
        elif not page.table and (heading := read_heading(number, text)) is not None:
            page.heading = heading
        elif page.table or page.stock or not is_title(text):
            line = read_line(number, text)
            if line.label != STOCK:
                page.table.append(line)
            elif page.stock:
                raise InputError(f"line {number}: the stock is already on line {page.stock.number}")
            else:
                page.stock = line
    return page


def _with_gaps(page: _Page) -> list[Line]:
    """Return the table's lines, with blank ones as gaps where that makes seven columns."""
    table = page.table
    if not 0 < len(table) < COLUMNS or any(line.label is not None for line in table):
        return table
    first, last = table[0].number, table[-1].number
    while first - 1 in page.blank:
        first -= 1
    while last + 1 in page.blank:
        last += 1
    typed = {line.number: line for line in table}
    lines = [
        typed.get(number, Line(number, None, ()))
        for number in range(first, last + 1)
        if number in typed or number in page.blank
    ]
    if len(lines) == COLUMNS:
        return lines
    # Editors add and drop blank lines at the end. Which columns are gaps matters only to the stock.
    sure = lines[: len(table)] == table or not (page.stock and page.stock.cards)
    if page.foundations and sure and not any(line.cards for line in lines[COLUMNS:]):
        return [*lines, *[Line(last, None, ())] * COLUMNS][:COLUMNS]
    return table


def _count_face_down(cards: list[Card]) -> int:
    count = sum(card.face_down for card in cards)
    for card in cards[count:]:
        if card.face_down:
            name = MASK if card.number == UNSEEN else card_name(card.number)
            raise InputError(f"line {card.line}: {name} is face down on a face-up card")
    return count


def _check_cards(page: _Page, cards: list[Card], deal: int | None) -> None:
    missing = missing_cards({card.number for card in cards})
    also = missing and f"; {missing}"
    if page.stock and (size := len(page.stock.cards)) not in (0, STOCK_SIZE):
        cause = f"the stock has {STOCK_SIZE} cards or none, not {size}"
        raise InputError(f"line {page.stock.number}: {cause}{also}")
    line_of: dict[int, int] = {}
    for card in sorted(cards, key=lambda card: card.line):
        if card.number in line_of:
            cause = f"{card_name(card.number)} is already on line {line_of[card.number]}{also}"
            doubt = f"; is this really deal {deal}?" if deal else ""
            raise InputError(f"line {card.line}: {cause}{doubt}")
        line_of[card.number] = card.line
    if missing:
        raise InputError(missing if page.stock else f"{missing}, and there is no 'Stock:' line")
    number, foundations = page.foundations or (0, "")
    for suit in re.findall(r"\b([CDHS])-K\b", foundations):
        if SUITS.index(suit) in line_of:
            raise InputError(f"line {number}: {suit}-K is a lifted suit, but its cards are in play")
