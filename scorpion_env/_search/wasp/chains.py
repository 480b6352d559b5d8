"""Every chain of a position, by where it starts and stops: that says which gaps can be had back.

Each loose card is in one chain. `_game/chains.py` defines the words.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..._game.cards import ALL_CARDS, COLUMNS, FIRST_KING, FIRST_TWO, KINGS, PARENT, STOCK_SIZE
from ..._game.chains import Riders, follow_chain
from ..._game.moves import FLOOR, State
from ..._support.intrinsics import lowest, wide
from ..._support.jit import kernel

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
            followed = follow_chain(state, riders, seen, left, card, base)
            chain.last, chain.cards, chain.clear, chain.cutters = followed
        chain.cutters &= loose
        chain.stop = _stop(state, hidden, chain)
        left, size = left & ~chain.cards, size + 1
    return size
