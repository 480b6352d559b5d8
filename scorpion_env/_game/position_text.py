"""Positions as text: written one way, and read however people type or save them.

A hidden card may be written `??`. It never leaves the place where it was dealt, so a title that
names the deal says which it is. With no deal, the table still says which cards are hidden, though
not where.
"""

import re
from dataclasses import asdict, dataclass, field

from .._support.checks import InputError
from . import typed_table
from .cards import CARDS, COLUMNS, RANKS, STOCK_SIZE, SUITS, card_name
from .deals import check_deal, dealt_state
from .piles import Piles, missing_cards, read_piles
from .rules import STANDARD_FACE_DOWN, Rules, check_rules
from .typed_table import MASK, STOCK, UNSEEN, WORD, Card, Line

LONGEST_TEXT = 65_536
"""The most characters in a position, whose clean form has about 230."""

_LIFTED = re.compile(r"\W*+(?:foundations?|lifted)\W*?(:|$|[CDHS]-|[,;\t])", re.IGNORECASE)
_RULED = re.compile(r"(?=.*[-=_]{3})[-=_+|:\s]*+$")
_RULES = re.compile(r"\W*+rules\b[\s\"]*+(?P<colon>[:=])?(?P<words>.*)", re.IGNORECASE)
_RULE_NAMES = re.compile("anycardfillsgap|dealonlywhenstuck|standard|scorpion|wasp|rules|and")
_PROMPT_RULES = "Any face-up card may move there", "dealt once, only when no card can move"
_DEAL_NUMBER = r"([0-9]{1,3}(?:[,_][0-9]{3})++|[0-9](?:-?[0-9]){19}|[0-9]{1,40})\b"
_TITLES = [
    re.compile(start + _DEAL_NUMBER, re.IGNORECASE | re.MULTILINE)
    for start in (r"\bdeal[ \t:#,;\"]{1,4}", r"(?:\b(?:game|scorpion|wasp)[ :#]{1,4}|^# ?)")
]


def write_text(piles: Piles) -> str:
    """Return the clean form. Its labels say `Column` where the lines could be taken for rows."""
    word = "Column " * typed_table.looks_like_rows(list(map(len, piles.columns)), piles.face_down)
    lines = [["Stock:", *map(_name, piles.stock)]]
    for number, (cards, down) in enumerate(zip(piles.columns, piles.face_down, strict=True), 1):
        hidden = [f"<{_name(card)}>" for card in cards[:down]]
        lines.append([f"{word}{number}:", *hidden, *map(_name, cards[down:])])
    return "".join(" ".join(line) + "\n" for line in lines)


def _name(card: int) -> str:
    return MASK if card == UNSEEN else card_name(card)


def conceal(piles: Piles) -> Piles:
    """Return what a player sees: each hidden card is `UNSEEN`."""
    pairs = zip(piles.columns, piles.face_down, strict=True)
    columns = tuple((UNSEEN,) * down + cards[down:] for cards, down in pairs)
    return Piles(columns, piles.face_down, (UNSEEN,) * len(piles.stock))


def mask(text: str, deal: int | str, rules: Rules | None = None) -> str:
    """Cover the hidden cards in `text`, the clean form of a position that came from `deal`."""
    stock, columns = text.split("\n", 1)
    stock, columns = re.sub(r" \w\w", f" {MASK}", stock), re.sub(r"<\w\w>", f"<{MASK}>", columns)
    named = "" if rules is None else f"Rules: {rules_in_words(rules).removesuffix(' rules')}\n"
    return f"Deal {deal}\n{stock}\n{columns}{named}"


def rules_in_words(rules: Rules) -> str:
    """Name the rules, as in `standard rules` or `any card fills gap`."""
    options = [name.replace("_", " ") for name, chosen in asdict(rules).items() if chosen]
    return ", ".join(options) or "standard rules"


@dataclass
class _Page:
    """The lines of a text, sorted by what they say."""

    table: list[Line] = field(default_factory=list)
    blank: set[int] = field(default_factory=set)
    stock: Line | None = None
    heading: bool | None = None
    lifted: tuple[int, str] | None = None  # our line `Lifted:`, or PySolFC's `Foundations:`
    rules: list[tuple[int, Rules]] = field(default_factory=list)


def read_position(text: str, rules: Rules | None, any_order: bool = False) -> tuple[Piles, Rules]:
    """Parse a position, and settle its rules. Whether play could leave it is for `build_state`.

    Cards written `??` are looked up by the deal in the title, or filled in if `any_order` will do.
    """
    checked = check_rules(rules)
    if not isinstance(text, str):
        raise InputError(f"a position must be text, not {type(text).__name__}")
    if len(text) > LONGEST_TEXT:
        raise InputError(f"a position has at most {LONGEST_TEXT:,} characters, not {len(text):,}")
    lines = typed_table.plain(text).splitlines()
    page = _sort_lines(lines)
    if not (page.table or page.stock):
        raise InputError("no position found: expected lines such as '1: <AS> <KH> <7S> 4D 3D'")
    columns = typed_table.find_columns(_with_gaps(page), page.heading, bool(page.lifted))
    piles = [*columns, page.stock.cards if page.stock else []]
    face_down = tuple(_count_face_down(*column) for column in enumerate(columns, start=1))
    named = _check_once_each(piles, "")
    if any(card.number == UNSEEN for pile in piles for card in pile):
        piles = _filled_in(piles, named) if any_order else _looked_up(piles, "\n".join(lines))
    *numbers, stock = (tuple(card.number for card in pile) for pile in piles)
    _check_suits(page, set(stock).union(*numbers))
    if page.rules and rules is None:
        checked = page.rules[0][1]
    for number, own in page.rules:
        if own != checked:
            raise InputError(
                f"line {number}: the position has its own rules ({rules_in_words(own)}), and "
                f"others were given ({rules_in_words(checked)}); drop those, or this line"
            )
    return Piles(tuple(numbers), face_down, stock), checked


def _sort_lines(lines: list[str]) -> _Page:
    """Prose may come before the table, and after its line `Lifted:`, as it does in a prompt."""
    page, outside = _Page(), True
    for number, raw in enumerate(lines, start=1):
        text = raw.partition("#")[0]
        if not WORD.search(raw):
            page.blank.add(number)
        elif not WORD.search(text) or _RULED.match(text):
            continue
        elif rules := _read_rules(number, text) or _prompt_rules(text, lines):
            page.rules.append((number, rules))
        elif _LIFTED.match(text):
            page.lifted, outside = (number, text.upper()), outside or len(page.table) >= COLUMNS
        elif not page.table and (heading := typed_table.read_heading(number, text)) is not None:
            page.heading = heading
        elif not (outside and typed_table.is_prose(text)):
            line, outside = typed_table.read_line(number, text), False
            if line.label != STOCK:
                page.table.append(line)
            elif page.stock:
                raise InputError(f"line {number}: the stock is already on line {page.stock.number}")
            else:
                page.stock = line
    return page


def _read_rules(number: int, text: str) -> Rules | None:
    """Return the rules that a line such as `Rules: any card fills gap` names."""
    if not (match := _RULES.match(text)):
        return None
    letters = re.sub(r"[\W_]", "", match["words"].lower())
    names = set(_RULE_NAMES.findall(letters))
    rules = Rules(bool(names & {"anycardfillsgap", "wasp"}), "dealonlywhenstuck" in names)
    if names and not _RULE_NAMES.sub("", letters) and ("standard" not in names or rules == Rules()):
        return rules
    if match["colon"]:
        raise InputError(
            f"line {number}: the rules are 'standard', or one or both of 'any card fills gap' "
            "and 'deal only when stuck'"
        )
    return None


def _prompt_rules(text: str, lines: list[str]) -> Rules | None:
    """Return the rules that the first text of a `TextGame` spells out, at its first line."""
    if text.startswith("You are playing Scorpion, a solitaire"):
        return Rules(*(any(words in line for line in lines) for words in _PROMPT_RULES))
    return None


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
    gaps = [Line(number) for number in page.blank if first <= number <= last]
    lines = sorted([*table, *gaps])
    # Editors add and drop blank lines at the end. Which columns are gaps matters only to the stock.
    sure = lines[: len(table)] == table or not (page.stock and page.stock.cards)
    if page.lifted and sure and not any(line.cards for line in lines[COLUMNS:]):
        return [*lines, *[Line(last)] * COLUMNS][:COLUMNS]
    return lines if len(lines) == COLUMNS else table


def _count_face_down(number: int, cards: list[Card]) -> int:
    count = sum(card.face_down for card in cards)
    for card in cards[count:]:
        if card.face_down:
            name = _name(card.number)
            raise InputError(f"line {card.line}: {name} is face down on a face-up card")
    if cards and cards[-1].number == UNSEEN:
        cause = f"column {number} ends in '{MASK}', but its last card is always face up"
        raise InputError(f"line {cards[-1].line}: {cause}")
    return count


def _check_once_each(piles: list[list[Card]], hint: str) -> set[int]:
    """Return the cards that are named, and refuse one that is there twice."""
    cards = sorted((card for pile in piles for card in pile), key=lambda card: card.line)
    named, line_of = {card.number for card in cards}, dict[int, int]()
    if UNSEEN not in named and (missing := missing_cards(named)):
        hint = f"; {missing}{hint}"
    for card in cards:
        if card.number in line_of and card.number != UNSEEN:
            cause = f"{card_name(card.number)} is already on line {line_of[card.number]}"
            raise InputError(f"line {card.line}: {cause}{hint}")
        line_of[card.number] = card.line
    return named - {UNSEEN}


def _check_suits(page: _Page, cards: set[int]) -> None:
    if missing := missing_cards(cards):
        raise InputError(missing if page.stock else f"{missing}, and there is no 'Stock:' line")
    number, lifted = page.lifted or (0, "")
    for suit in re.findall(r"\b(?:[CDHS]-K|CLUBS|DIAMONDS|HEARTS|SPADES)\b", lifted):
        if SUITS.index(suit[0]) in cards:
            raise InputError(f"line {number}: {suit} is a lifted suit, but its cards are in play")


def _looked_up(piles: list[list[Card]], text: str) -> list[list[Card]]:
    """Name each card written `??` as the one that the deal in the title put in its place."""
    if not (title := _TITLES[0].search(text) or _TITLES[1].search(text)):
        line = min(card.line for pile in piles for card in pile if card.number == UNSEEN)
        cause = f"cards written '{MASK}' need a title that names their deal, such as 'Deal 37'"
        raise InputError(f"line {line}: {cause}")
    deal = check_deal(int(re.sub("[^0-9]", "", title[1][:60])))
    dealt = read_piles(dealt_state(deal, Rules(), STANDARD_FACE_DOWN)[0])
    for pile, cards in zip(piles, (*dealt.columns, dealt.stock), strict=True):
        for depth, card in enumerate(pile):
            if card.number == UNSEEN and depth >= len(cards):
                raise InputError(f"line {card.line}: no card was dealt where this '{MASK}' is")
            if card.number == UNSEEN:
                pile[depth] = card._replace(number=cards[depth])
    _check_once_each(piles, f"; is this really deal {deal}?")
    return piles


def _filled_in(piles: list[list[Card]], named: set[int]) -> list[list[Card]]:
    """Give the cards that are not `named` to those written `??`, in no particular order.

    A suit of which no card is named has been lifted, unless the count shows that it is all hidden.
    """
    places, suits = sum(map(len, piles)) - len(named), {card % len(SUITS) for card in named}
    unnamed = [card for card in range(CARDS) if card not in named]
    unnamed.sort(key=lambda card: (card % len(SUITS) not in suits, card % len(SUITS)))
    needed = len(RANKS) * len(suits) - len(named)
    if not needed <= places <= len(unnamed) or (places - needed) % len(RANKS):
        names = ", ".join(map(card_name, unnamed[:needed])) or "none"
        cause = "a card is missing" if places < needed else f"there is a '{MASK}' too many"
        no_stock = not piles[COLUMNS] and needed - places == STOCK_SIZE
        hint = f"; an undealt stock is 'Stock: {MASK} {MASK} {MASK}'" * no_stock
        raise InputError(
            f"{cause}: the table has {places} written '{MASK}', and {needed} that it does not "
            f"name ({names}){hint}"
        )
    return [
        [card._replace(number=unnamed.pop(0)) if card.number == UNSEEN else card for card in pile]
        for pile in piles
    ]
