"""The rewards. Each is the points that a move gains, as a share of those of a won game."""

from .._game.cards import CARDS, FIRST_KING, PARENT, STOCK_SIZE
from .._game.deals import FaceDown
from .._game.moves import State, is_won
from .._support.intrinsics import count
from .._support.jit import kernel


@kernel
def _progress(state: State) -> int:
    """Return the potential of the visible position, in points.

    There is a point for each card on its face-up parent, 13 for a lifted run, and one less for each
    face-down card in the columns. Dealing the stock earns nothing by itself.
    """
    on_parent = 0
    for card in range(FIRST_KING):
        on_parent |= (state.below[card] == card + PARENT) << card
    joined = count(on_parent & ~(state.hidden >> PARENT))
    face_down = count(state.hidden) - STOCK_SIZE * state.stock_left
    return joined + count(state.lifted) - face_down


POINTS = {"win": is_won, "progress": _progress}
"""For each reward, the kernel that gives a position its points."""


def points_for_a_win(reward: str, face_down: FaceDown) -> int:
    """Return the points of a won game less those of a new deal with no card on its parent."""
    return CARDS + sum(face_down) if reward == "progress" else 1
