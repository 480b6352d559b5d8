"""The potential behind `reward="progress"`."""

from .._game.cards import FIRST_KING, PARENT, STOCK_SIZE
from .._game.moves import State
from .._support.intrinsics import count
from .._support.jit import kernel

_FACE_DOWN_AT_START = 12
_POINTS_FOR_A_WIN = 64


@kernel
def potential(state: State) -> float:
    """How far the visible position has come: about 0 for a new deal, and 1 for a win.

    There is a point for each of the 12 face-down table cards that has turned up, one for each card
    on its face-up parent, and 13 for a lifted run. Dealing the stock earns nothing by itself.
    """
    on_parent = 0
    for card in range(FIRST_KING):
        on_parent |= (state.below[card] == card + PARENT) << card
    joined = count(on_parent & ~(state.hidden >> PARENT))
    face_down = count(state.hidden) - STOCK_SIZE * state.stock_left
    return (_FACE_DOWN_AT_START - face_down + joined + count(state.lifted)) / _POINTS_FOR_A_WIN
