"""The pruning rules for `any_card_fills_gap`: needless moves, and positions that are lost.

A *split* is a move that takes a card off its parent.
"""

import numpy as np
from numpy.typing import NDArray

from .._game.cards import (
    ALL_CARDS,
    CARDS,
    CLUBS,
    COLUMNS,
    DEAL,
    FIRST_GAP_ACTION,
    FIRST_KING,
    FIRST_TWO,
    PARENT,
    STOCK_SIZE,
)
from .._game.moves import FLOOR, State, distinct_gaps, list_actions, moved_card, stock_cards
from .._support.intrinsics import count, lowest, scratch, wide
from .._support.jit import kernel
from .deadlock import CHILDREN, FLOORS, ends, knot, moves_left

_DEEPEST = CARDS + 1
_REMEMBERED = 127
_MOST_STEPS = 500
"""After this many parkings the question is left open."""

_PARKING = np.dtype(
    [("left", np.int64), ("exposed", np.int64), ("parked", np.int64), ("untried", np.int64)]
)

_ACES = (1 << FIRST_TWO) - 1


@kernel
def _pointless_splits(state: State, column: int) -> int:
    """Return the cards that need not be taken off their parents for the gap in `column` yet.

    Such a split can wait until just before the first move that it makes a difference to. That is a
    join whose knot it cuts or, while the stock is left, a lift that it would put off or a deal that
    lands on either column. No deal follows a split when the player must be stuck to deal.
    """
    left = moves_left(state)
    splits = CHILDREN & ~left
    for index in range(COLUMNS):
        child = state.end[index] - PARENT
        if 0 <= child < FIRST_KING and not state.hidden >> child & 1:
            splits &= ~knot(state, child)
    if state.stock_left:
        for suit in range(FIRST_TWO):
            if count(left & CHILDREN & (CLUBS << suit)) <= 1:
                splits &= ~(CLUBS << suit)
        if not state.deal_only_when_stuck:
            for card in range(FIRST_KING):
                splits &= ~(wide(min(state.column[card], column) < STOCK_SIZE) << card)
    return splits


@kernel
def useful_actions(state: State, actions: NDArray[np.int16]) -> int:
    """Write the legal actions that a search needs, joins first, and return how many."""
    if not state.any_card_fills_gap:
        return list_actions(state, distinct_gaps(state), actions)
    size, column, pointless = 0, -1, 0
    for action in actions[: list_actions(state, distinct_gaps(state), actions)]:
        if action > DEAL and (action - FIRST_GAP_ACTION) % COLUMNS != column:
            column = (action - FIRST_GAP_ACTION) % COLUMNS
            pointless = _pointless_splits(state, column)
        if action <= DEAL or not pointless >> moved_card(wide(action)) & 1:
            actions[size] = action
            size += 1
    return size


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
    """Return False if an easier game is lost, and True if it is won or takes too long.

    In it a card may join a parent that rides on it, and an undealt stock lies apart. Then no join
    can harm, and a split cannot help: the parent takes no other card. All that is left to choose is
    which cards to *park* in the gaps, each until it can join or is lifted.
    """
    frames = scratch(_DEEPEST, _PARKING)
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

    Some card can always fill a gap until then, so under `deal_only_when_stuck` the deal needs a
    *dead end* in all seven: an Ace, a card whose child is hidden, or one that rides on its own
    child. A column with the last kind holds a stray between the two. From that stray, riders and
    children lead round to the card under it; and no stray serves two columns.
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
