"""Positions whose hidden cards are written `??`.

A hidden card never leaves the place where it was dealt, so a title that names the deal says what
each one is. A player can thus hand a position to the solver without seeing them. With no deal, the
table still says which cards are hidden, though not where.
"""

import re

from .._support.checks import InputError
from .cards import CARDS, COLUMNS, RANKS, STOCK_SIZE, SUITS, card_name
from .deals import STANDARD_PLACES, check_deal, deal_wide
from .piles import Layout, read_layout
from .rules import Rules, new_states
from .typed_lines import MASK, UNSEEN, Card
from .typed_rules import write_rules

_NUMBER = r"([0-9]{1,3}(?:[,_][0-9]{3})++|[0-9](?:-?[0-9]){19}|[0-9]{1,40})\b"
_TITLES = [
    re.compile(rf"{start}{_NUMBER}", re.IGNORECASE | re.MULTILINE)
    for start in (r"\bdeal[ \t:#,;\"]{1,4}", r"(?:\b(?:game|scorpion|wasp)[ :#]{1,4}|^# ?)")
]


def conceal(layout: Layout) -> Layout:
    """Return what a player sees of `layout`: each hidden card is `UNSEEN`."""
    piles = zip(layout.columns, layout.face_down, strict=True)
    columns = tuple((UNSEEN,) * down + cards[down:] for cards, down in piles)
    return Layout(columns, layout.face_down, (UNSEEN,) * len(layout.stock))


def mask(text: str, deal: int | str, rules: Rules | None = None) -> str:
    """Cover the hidden cards in `text`, the clean form of a position that came from `deal`."""
    stock, columns = text.split("\n", 1)
    stock = re.sub(r" \w\w", f" {MASK}", stock)
    columns = re.sub(r"<\w\w>", f"<{MASK}>", columns)
    return f"Deal {deal}\n{stock}\n{columns}{'' if rules is None else write_rules(rules)}"


def unmask(piles: list[list[Card]], text: str) -> int | None:
    """Name the cards written `??` in the columns and the stock. Return the deal, if it took one."""
    masked = [card for pile in piles for card in pile if card.number == UNSEEN]
    if not masked:
        return None
    title = _TITLES[0].search(text) or _TITLES[1].search(text)
    if title is None:
        cause = f"cards written '{MASK}' need a title that names their deal, such as 'Deal 37'"
        raise InputError(f"line {min(card.line for card in masked)}: {cause}")
    deal = check_deal(int(re.sub("[^0-9]", "", title[1][:60])))
    dealt = _dealt(deal)
    for pile, cards in zip(piles, (*dealt.columns, dealt.stock), strict=True):
        for depth, card in enumerate(pile):
            if card.number == UNSEEN and depth >= len(cards):
                raise InputError(f"line {card.line}: no card was dealt where this '{MASK}' is")
            if card.number == UNSEEN:
                pile[depth] = card._replace(number=cards[depth])
    return deal


def fill_in(piles: list[list[Card]]) -> None:
    """Give the cards that are not on the table to those written `??`, in no particular order.

    A suit of which no card is named has been lifted, unless the count shows that it is all hidden.
    """
    for number, column in enumerate(piles[:COLUMNS], start=1):
        if column and column[-1].number == UNSEEN:
            cause = f"column {number} ends in '{MASK}', but its last card is always face up"
            raise InputError(f"line {column[-1].line}: {cause}")
    cards = sorted((card for pile in piles for card in pile), key=lambda card: card.line)
    line_of: dict[int, int] = {}
    for card in cards:
        if card.number in line_of:
            cause = f"{card_name(card.number)} is already on line {line_of[card.number]}"
            raise InputError(f"line {card.line}: {cause}")
        if card.number != UNSEEN:
            line_of[card.number] = card.line
    places, suits = len(cards) - len(line_of), {card % len(SUITS) for card in line_of}
    unnamed = [card for card in range(CARDS) if card not in line_of]
    unnamed.sort(key=lambda card: (card % len(SUITS) not in suits, card % len(SUITS)))
    needed = len(RANKS) * len(suits) - len(line_of)
    if places and (not needed <= places <= len(unnamed) or (places - needed) % len(RANKS)):
        names = ", ".join(map(card_name, unnamed[:needed])) or "none"
        cause = "a card is missing" if places < needed else f"there is a '{MASK}' too many"
        no_stock = not piles[COLUMNS] and needed - places == STOCK_SIZE
        hint = f"; an undealt stock is 'Stock: {MASK} {MASK} {MASK}'" * no_stock
        raise InputError(
            f"{cause}: the table has {places} written '{MASK}', and {needed} that it does not "
            f"name ({names}){hint}"
        )
    for pile in piles:
        pile[:] = [c._replace(number=unnamed.pop(0)) if c.number == UNSEEN else c for c in pile]


def _dealt(number: int) -> Layout:
    high, low = divmod(number, 2**32)
    state = new_states(1, Rules())[0]
    deal_wide(state, low, high, STANDARD_PLACES)
    return read_layout(state)
