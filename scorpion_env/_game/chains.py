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
from .cards import ALL_CARDS, CARDS, COLUMNS, KINGS, PARENT
from .moves import FLOOR, State

PLACES = FLOOR + COLUMNS
Riders = NDArray[np.int64]
"""For each seen card the set of cards on it, and for each floor its column's seen cards."""


@kernel
def survey(state: State, unseen: int, riders: Riders) -> tuple[int, int]:
    """Fill `riders`. Return the set of loose cards, and the set of the children in knots."""
    seen, placed, knots = ALL_CARDS & ~(unseen | state.lifted), state.heads & KINGS, 0
    for column in range(COLUMNS):
        card, above = wide(state.end[column]), 0
        while seen >> card & 1:
            riders[card] = above
            knots |= above >> PARENT & 1 << card
            above |= 1 << card
            below = wide(state.below[np.uint64(card)])
            placed |= wide(below == card + PARENT) << card
            card = below
        riders[FLOOR + column] = above
    return seen & ~(placed & ((seen & ~state.hidden) >> PARENT | KINGS)), knots


@kernel
def between(riders: Riders, lower: int, upper: int) -> int:
    """The set of cards from the one on `lower` up to `upper`, which rides on it."""
    return riders[lower] & ~riders[upper]


@kernel
def tied_by_join(riders: Riders, card: int, base: int) -> int:
    """The set of parents in the knots that are tied if `card` moves onto the set `base`."""
    return (riders[card] | 1 << card) & base << PARENT


@kernel
def between_after_join(riders: Riders, card: int, base: int, parent: int) -> int:
    """`between` for the knot of `parent` after that move, less `card`, which is then in place."""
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
                under = under & moved | target if moved & bit else under
                pile = pile if moved & bit else pile | moved if target & bit else pile & ~moved
            piles[moves], bases[moves], moves = pile, base, moves + 1
            knot, base = (pile & ~cards) * (base >> card & 1), under
            clear = clear if knot else cards
        last = wide(state.below[index])
        if not (seen & (movable & ~cards) << PARENT) >> last & 1:
            return last, cards, clear, knot
        card = last - PARENT
