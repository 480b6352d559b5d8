"""A relaxation of Wasp that is quick to solve. A position that is lost in it is lost in Wasp.

In it a card may join a parent that rides on it, and an undealt stock lies apart. Then no join can
harm, and taking a card off its parent cannot help: the parent takes no other card. All that is left
to choose is which cards to *park* in the gaps, each until it can join or is lifted.
"""

import numpy as np

from .._game.cards import ALL_CARDS, CARDS, CLUBS, FIRST_KING, FIRST_TWO, PARENT
from .._game.moves import State, stock_cards
from .._support.intrinsics import count, lowest, scratch
from .._support.jit import kernel
from .deadlock import CHILDREN, FLOORS, ends, moves_left

_DEEPEST = CARDS + 1
_REMEMBERED = 127
_MOST_STEPS = 500
"""After this many parkings the question is left open."""

_FRAME = np.dtype(
    [("left", np.int64), ("exposed", np.int64), ("parked", np.int64), ("untried", np.int64)]
)


@kernel
def _join_all(state: State, left: int, exposed: int, parked: int) -> tuple[int, int, int]:
    while True:
        moves = left & CHILDREN & (exposed >> PARENT) & (exposed | ~state.hidden)
        if not moves:
            before = exposed
            for ace in range(FIRST_TWO):
                if not left & CHILDREN & (CLUBS << ace) and exposed >> ace & 1:
                    left &= ~(1 << (FIRST_KING + ace))
                    exposed |= 1 << state.below[FIRST_KING + ace]
            if exposed == before:
                return left, exposed, parked & left
        left ^= moves
        while moves:
            exposed |= 1 << state.below[lowest(moves)]
            moves &= moves - 1


@kernel
def may_win_by_parking(state: State) -> bool:
    """Return False if the relaxed game is lost, and True if it is won or takes too long."""
    frames = scratch(_DEEPEST, _FRAME)
    seen_left, seen_parked = scratch(_REMEMBERED, np.int64), scratch(_REMEMBERED, np.int64)
    seen_left[:] = 0
    movable = ~(state.heads | stock_cards(state)) & ALL_CARDS
    left, exposed, parked = _join_all(state, moves_left(state), ends(state) | stock_cards(state), 0)
    depth = 0
    for _ in range(_MOST_STEPS):
        if not left & CHILDREN:
            return True
        slot = (left + 3 * parked) % _REMEMBERED
        seen = seen_left[slot] == left and seen_parked[slot] == parked
        if count(exposed & FLOORS) > count(parked) and not seen:
            seen_left[slot], seen_parked[slot] = left, parked
            frame = frames[depth]
            frame.left, frame.exposed, frame.parked = left, exposed, parked
            frame.untried = left & movable & (exposed | ~state.hidden) & ~parked
            depth += 1
        while depth and not frames[depth - 1].untried:
            depth -= 1
        if not depth:
            return False
        frame = frames[depth - 1]
        card = lowest(frame.untried)
        frame.untried ^= 1 << card
        exposed, parked = frame.exposed | 1 << state.below[card], frame.parked | 1 << card
        left, exposed, parked = _join_all(state, frame.left, exposed, parked)
        if not parked & ~frame.parked:
            # The card left its gap again, so this is the position before with more done: if it is
            # lost, so is that one, and no other card needs trying there.
            frame.untried = 0
    return True
