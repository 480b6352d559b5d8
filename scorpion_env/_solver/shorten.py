"""Take needless moves out of a winning line under `any_card_fills_gap`."""

import numpy as np
from numpy.typing import NDArray

from .._game.cards import DEAL, PARENT
from .._game.moves import STATE, State, gap_action, gaps, is_legal, is_won, moved_card, play
from .._support.intrinsics import lowest, scratch, wide
from .._support.jit import kernel
from .verdicts import LONGEST_LINE

Line = NDArray[np.int16]


@kernel
def _replay_without(root: State, line: Line, dropped: int, shorter: Line) -> int:
    """Play `line` but for one move, into `shorter`. Return its length if it still wins, else 0.

    Joins that are then in place already go too, and a card whose gap is taken tries another.
    """
    states, length = scratch(1, STATE), 0
    states[0] = root
    state = states[0]
    for index in range(len(line)):
        action = wide(line[index])
        card = moved_card(action)
        if index == dropped or (action != DEAL and state.lifted >> card & 1):
            continue
        if action < DEAL and state.below[card] == card + PARENT:
            continue
        if action > DEAL and gaps(state) and not is_legal(state, action):
            action = gap_action(card, lowest(gaps(state)))
        if not is_legal(state, action):
            return 0
        play(state, action)
        shorter[length] = action
        length += 1
    return length if is_won(state) else 0


@kernel
def shorten(root: State, line: Line, length: int) -> int:
    """Drop each move to a gap that `line[:length]` wins without, and return the new length."""
    shorter = scratch(LONGEST_LINE, np.int16)
    for dropped in range(length - 1, -1, -1):
        if dropped < length and line[dropped] > DEAL:
            new_length = _replay_without(root, line[:length], dropped, shorter)
            for index in range(new_length):
                line[index] = shorter[index]
            length = new_length or length
    return length
