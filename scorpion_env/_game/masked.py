"""Positions whose hidden cards are written `??`, under a title that names the deal.

A hidden card never leaves the place where it was dealt, so the deal says what each one is. A player
can thus hand a position to the solver without seeing them.
"""

import re

from .._support.checks import InputError
from .cards import card_name
from .deals import check_deal, deal_wide
from .piles import Layout, read_layout
from .rules import Rules, new_states

_MASK = "??"
_TITLE = re.compile(r"\bdeal[ \t:#]{1,4}([0-9]{1,40})\b", re.IGNORECASE)
_MASKED_PILE = re.compile(r"\W*(?:stock|talon|(?P<column>[1-7]))[^\w?]+\?\?", re.IGNORECASE)


def mask(text: str, deal: int | str) -> str:
    """Cover the hidden cards in `text`, the clean form of a position that came from `deal`."""
    stock, columns = text.split("\n", 1)
    stock = re.sub(r" \w\w", f" {_MASK}", stock)
    columns = re.sub(r"<\w\w>", f"<{_MASK}>", columns)
    return f"Deal {deal}\n{stock}\n{columns}"


def unmask(text: str) -> str:
    """Write out the cards that `mask` covered. Any other text comes back as it is."""
    if _MASK not in text:
        return text
    lines = text.splitlines(keepends=True)
    piles = [
        (index, pile) for index, line in enumerate(lines) if (pile := _MASKED_PILE.match(line))
    ]
    if not piles:
        return text
    title = _TITLE.search(text)
    if title is None:
        cause = f"cards written '{_MASK}' need a title that names their deal, such as 'Deal 37'"
        raise InputError(f"line {piles[0][0] + 1}: {cause}")
    dealt = _dealt(int(title[1]))
    for index, pile in piles:
        column = int(pile["column"] or 0) - 1
        hidden = dealt.stock if column < 0 else dealt.columns[column][: dealt.face_down[column]]
        lines[index] = _fill(lines[index], hidden)
    return "".join(lines)


def _dealt(number: int) -> Layout:
    high, low = divmod(check_deal(number), 2**32)
    state = new_states(1, Rules())[0]
    deal_wide(state, low, high)
    return read_layout(state)


def _fill(line: str, cards: tuple[int, ...]) -> str:
    for card in cards:
        line = line.replace(_MASK, card_name(card), 1)
    return line
