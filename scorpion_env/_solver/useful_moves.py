"""Which moves a search needs under `any_card_fills_gap`. A *split* takes a card off its parent."""

import numpy as np
from numpy.typing import NDArray

from .._game.cards import (
    CLUBS,
    COLUMNS,
    DEAL,
    FIRST_GAP_ACTION,
    FIRST_KING,
    FIRST_TWO,
    PARENT,
    STOCK_SIZE,
)
from .._game.moves import State, distinct_gaps, list_actions, moved_card
from .._support.intrinsics import count, wide
from .._support.jit import kernel
from .deadlock import CHILDREN, knot, moves_left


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
