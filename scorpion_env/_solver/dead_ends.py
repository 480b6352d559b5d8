"""Prove that the stock can never be dealt, under Wasp with `deal_only_when_stuck`.

While the stock is left some card can always fill a gap, so all seven columns must have a *dead
end*: an Ace, a card whose child is hidden, or one that rides on its own child.
"""

from .._game.cards import ALL_CARDS, CLUBS, COLUMNS, FIRST_TWO, PARENT
from .._game.moves import FLOOR, State, stock_cards
from .._support.intrinsics import count, lowest, wide
from .._support.jit import kernel

_ACES = (1 << FIRST_TWO) - 1


@kernel
def _may_ride_on(state: State, card: int, strays: int) -> int:
    """Return the set of `card` and all cards that could come to ride on it.

    `strays` lie on a card other than their parent. Play makes no new ones before the deal.
    """
    riders, new = 0, 1 << card
    while new:
        while new:
            riders |= CLUBS << lowest(new) % PARENT & (2 << lowest(new)) - 1
            new &= new - 1
        others = strays & ~riders
        while others:
            new |= (riders >> state.below[lowest(others)] & 1) << lowest(others)
            others &= others - 1
    return riders


@kernel
def most_dead_ends(state: State) -> int:
    """Return an upper bound on how many columns can have dead ends before the stock is dealt.

    A column whose end rides on its own child holds a stray between the two. From that stray, riders
    and children lead round to the card under it; and no stray serves two columns.
    """
    table = ALL_CARDS & ~(state.lifted | stock_cards(state))
    ends = count(table & (_ACES | state.hidden << PARENT))
    if ends >= COLUMNS:
        return COLUMNS
    strays = 0
    for card in range(FLOOR):
        below = wide(state.below[card])
        strays |= wide(below < FLOOR and below != card + PARENT) << card
    untried = strays
    while untried and ends < COLUMNS:
        card, untried = lowest(untried), untried & untried - 1
        ends += _may_ride_on(state, card, strays) >> state.below[card] & 1
    return ends
