"""The chains of joins that a player can see.

A card is *loose* unless it lies on its face-up parent or is a King at the head of a column. A loose
card that moves uncovers another, whose child can then join it, and so on: each loose card is in one
such *chain*. Where the chains start and stop says which gaps can be had, or had back.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..._game.cards import (
    ALL_CARDS,
    CARDS,
    COLUMNS,
    FIRST_KING,
    FIRST_TWO,
    KINGS,
    PARENT,
    STOCK_SIZE,
)
from ..._game.moves import FLOOR, State
from ..._support.intrinsics import lowest, scratch, wide
from ..._support.jit import kernel

PLACES = FLOOR + COLUMNS
Riders = NDArray[np.int64]
"""The cards that lie on each face-up card, and at a floor all the face-up cards of its column."""

# A chain starts at a column's end: in the open, where the stock will land, or where it is landing.
# Or it starts with a King, with a card whose parent is hidden, or anywhere in a cycle.
OPEN, AT_RISK, COVERED, KING, ORPHAN, CYCLE, STARTS = range(7)
# It stops at an Ace, at a card whose child is hidden, at its own start, at a gap that the stock
# will or will not land on, or by turning a column's last hidden card, its last but one or another.
ACE, WAIT, ROUND, RISKY_GAP, GAP, TURN = range(6)
STOPS = TURN + 3

CHAIN = np.dtype(
    [
        ("start", np.int64),
        ("stop", np.int64),
        ("first", np.int64),  # its first card, unless it starts at a column's end
        ("last", np.int64),  # the card or floor that it uncovers last
        ("cards", np.int64),
        ("clear", np.int64),  # those before the first knot, if this chain is played alone
        ("cutters", np.int64),  # the loose cards that would undo that knot by moving away
    ]
)
Chain = Any
Chains = NDArray[np.void]


@kernel
def survey(state: State, hidden: int, riders: Riders) -> tuple[int, int]:
    """Fill `riders`. Return the loose cards, and those on which their own parent rides."""
    seen, placed, knots = ALL_CARDS & ~(hidden | state.lifted), state.heads & KINGS, 0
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
    return seen & ~(placed & (seen >> PARENT | KINGS)), knots


@kernel
def _follow(
    state: State, riders: Riders, seen: int, left: int, card: int, base: int, chain: Chain
) -> None:
    """Move `card` onto the cards `base`, and go on while the next is among the loose ones `left`.

    No state is changed: where a card then lies is worked out from the piles moved before it.
    """
    piles, bases = scratch(CARDS, np.int64), scratch(CARDS, np.int64)
    moves, cards, clear, cutters = 0, 0, 0, 0
    while True:
        bit, index = 1 << card, np.uint64(card)
        cards |= bit
        if not cutters:
            pile = riders[index] | bit
            under = riders[FLOOR + state.column[index]] & ~pile
            for move in range(moves):
                moved, target = piles[move], bases[move]
                under = under & moved | target if moved & bit else under
                pile = pile if moved & bit else pile | moved if target & bit else pile & ~moved
            piles[moves], bases[moves], moves = pile, base, moves + 1
            cutters, base = (pile & ~cards) * (base >> card & 1), under
            clear = clear if cutters else cards
        last = wide(state.below[index])
        if not (seen & (left & ~cards) << PARENT) >> last & 1:
            chain.last, chain.cards, chain.clear, chain.cutters = last, cards, clear, cutters
            return
        card = last - PARENT


@kernel
def _stop(state: State, hidden: int, chain: Chain) -> int:
    place = chain.last
    if place >= FLOOR:
        return RISKY_GAP if state.stock_left and place < FLOOR + STOCK_SIZE else GAP
    if not hidden >> place & 1:
        return ROUND if chain.start == CYCLE else WAIT if place >= FIRST_TWO else ACE
    stop, under = TURN, wide(state.below[place])
    while under < FLOOR and stop + 1 < STOPS:
        stop, under = stop + 1, wide(state.below[under])
    return stop


@kernel
def list_chains(
    state: State, hidden: int, dealing: bool, riders: Riders, loose: int, chains: Chains
) -> int:
    """Write the chains, first the one from each column's end, and return how many."""
    seen, left, size = ALL_CARDS & ~(hidden | state.lifted), loose, 0
    while size < COLUMNS or left:
        chain = chains[size]
        if size < COLUMNS:
            chain.start = (AT_RISK + dealing) * (state.stock_left and size < STOCK_SIZE)
            chain.last, chain.cards, chain.clear, chain.cutters = state.end[size], 0, 0, 0
            card, base = chain.last - PARENT, riders[FLOOR + size]
            moves = (seen & left << PARENT) >> chain.last & 1
        else:
            firsts = left & (KINGS | hidden >> PARENT)
            card, base, moves = lowest(firsts if firsts else left), 0, 1
            chain.start = KING if card >= FIRST_KING else ORPHAN if firsts else CYCLE
            chain.first = card
        if moves:
            _follow(state, riders, seen, left, card, base, chain)
        chain.cutters &= loose
        chain.stop = _stop(state, hidden, chain)
        left, size = left & ~chain.cards, size + 1
    return size
