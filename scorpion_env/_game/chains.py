"""Chains and knots: what the face-up cards show of the joins to come. No state is changed here.

A card is *loose* unless it lies on its face-up parent or is a King at the head of a column. A loose
card that moves uncovers another, whose child can then join it, and so on: that is a *chain*.

A parent that rides on its own child is a *knot*. The child cannot join until one of the loose cards
between them, the parent included, has moved away. Those cards are the knot's *cutters*.

The list of moves, the card graph and Wasp's value are all built on these kernels.
"""

import numpy as np
from numpy.typing import NDArray

from .._support.intrinsics import scratch, wide
from .._support.jit import kernel
from .cards import ALL_CARDS, CARDS, COLUMNS, FIRST_KING, KINGS, PARENT
from .moves import FLOOR, NOWHERE, State

PLACES = NOWHERE + 1
Riders = NDArray[np.int64]
"""For each seen card the set of cards on it, and for each floor its column's seen cards."""

_STRIDE = 10  # Most columns are walked in one stride, which saves a mispredicted branch for each.


@kernel
def survey(state: State, unseen: int, riders: Riders) -> tuple[int, int]:
    """Fill `riders`. Return the set of loose cards, and the set of the children in knots."""
    seen, below = ALL_CARDS & ~(unseen | state.lifted), scratch(PLACES, np.uint8)
    for place in range(PLACES):
        below[place] = NOWHERE
    for card in range(CARDS):
        below[card] = state.below[card]
    for column in range(COLUMNS):
        reached, above = np.uint64(state.end[column]), 0
        while seen >> wide(reached) & 1:
            for _ in range(_STRIDE):
                riders[reached], above = above, above | 1 << wide(reached)
                reached = np.uint64(below[reached])
        riders[FLOOR + column] = above & seen
    placed, knots = state.heads & KINGS, 0
    for card in range(FIRST_KING):
        placed |= wide(state.below[card] == card + PARENT) << card
        knots |= riders[card] >> PARENT & 1 << card
    return seen & ~(placed & ((seen & ~state.hidden) >> PARENT | KINGS)), knots & seen


@kernel
def between(riders: Riders, lower: int, upper: int) -> int:
    """Return the set of cards from the one on `lower` up to `upper`, which rides on it."""
    return riders[lower] & ~riders[upper]


@kernel
def tied_by_join(riders: Riders, card: int, base: int) -> int:
    """Return the set of parents in the knots that are tied if `card` moves onto the set `base`."""
    return (riders[card] | 1 << card) & base << PARENT


@kernel
def between_after_join(riders: Riders, card: int, base: int, parent: int) -> int:
    """Return `between` for the knot of `parent` after that move, less the placed `card`."""
    return between(riders, card, parent) | (base & riders[parent - PARENT])


@kernel
def follow_chain(
    state: State, riders: Riders, seen: int, movable: int, card: int, base: int
) -> tuple[int, int, int, int]:
    """Move `card` onto the set `base`, and go on while the next card of the chain is `movable`.

    Where a card then lies is worked out from the piles that moved before it.

    Returns:
        The card or floor that is uncovered last; the set of the chain's cards; the set of those
        before its first knot; and the set of cards that lie in that knot, which is empty if the
        whole chain can be played.
    """
    piles, bases = scratch(CARDS, np.int64), scratch(CARDS, np.int64)
    moves, cards, clear, knot = 0, 0, 0, 0
    while True:
        bit, index = 1 << card, np.uint64(card)
        cards |= bit
        if not knot:
            pile = riders[index] | bit
            under = riders[FLOOR + state.column[index]] & ~pile
            for move in range(moves):
                moved, target = piles[move], bases[move]
                rode, took = -(moved >> card & 1), -(target >> card & 1)  # all ones, or zero
                under = under & (moved | ~rode) | target & rode
                pile = pile & (~moved | rode) | moved & took & ~rode
            piles[moves], bases[moves], moves = pile, base, moves + 1
            knot, base = (pile & ~cards) * (base >> card & 1), under
            clear = clear if knot else cards
        last = wide(state.below[index])
        if not (seen & (movable & ~cards) << PARENT) >> last & 1:
            return last, cards, clear, knot
        card = last - PARENT
