"""The transposition table: lost positions with their causes. New entries replace old ones."""

import numpy as np
from numpy.typing import NDArray

from .._game.cards import (
    FIRST_KING,
    STOCK_SIZE,
    SUITS,
)
from .._game.moves import (
    FLOOR,
    State,
)
from .._support.intrinsics import wide
from .._support.jit import kernel
from .._support.random import mix

_PLACE_BITS = 6
_KEY_PLACES = len(SUITS)

LOSS = np.dtype([("left", np.int64), ("rest", np.int64), ("cause", np.int64), ("until", np.int64)])
"""A lost position and its claim. `left` and `rest` are the position's exact key."""
Losses = NDArray[np.void]


@kernel
def rest_of_key(state: State, root: State, number: int) -> int:
    """Return the part of a position's key that `moves_left` does not give.

    That is which Kings the stock would land on or, once it is dealt, what it lies on.
    The search's `number` goes in too, so that the entries of earlier searches miss.
    """
    for index in range(_KEY_PLACES):
        place = 0
        if state.stock_left:
            place = min(wide(state.column[FIRST_KING + index]), STOCK_SIZE)
        elif root.stock_left and index < STOCK_SIZE:
            place = min(wide(state.below[root.stock[index]]), FLOOR)
        number = number << _PLACE_BITS | place
    return number


@kernel
def slot_of(losses: Losses, left: int, rest: int) -> int:
    places = rest & ((1 << _KEY_PLACES * _PLACE_BITS) - 1)  # Earlier searches must not matter.
    return wide(mix(left ^ wide(mix(places))) >> np.uint64(1)) & (len(losses) - 1)
