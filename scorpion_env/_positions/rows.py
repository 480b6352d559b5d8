"""The compiled loops of `Positions`."""

import numpy as np
from numpy.typing import NDArray

from .._game.cards import NO_ACTION
from .._game.compact import COMPACT_SIZE, write_compact
from .._game.move_list import SlotActions, write_slot_actions
from .._game.moves import States, is_legal, is_over, play, write_mask
from .._support.intrinsics import scratch
from .._support.jit import kernel
from .._support.random import mix

_KEY_WORDS = -(-COMPACT_SIZE // 8)


@kernel
def write_over(states: States, over: NDArray[np.bool_]) -> None:
    for row in range(len(states)):
        over[row] = is_over(states[row])


@kernel
def write_masks(states: States, masks: NDArray[np.int8]) -> None:
    for row in range(len(states)):
        write_mask(states[row], masks[row])


@kernel
def play_rows(states: States, actions: NDArray[np.int64], after: States) -> int:
    """Write each state as its action leaves it. Return the first row where it is illegal, or -1."""
    for row in range(len(states)):
        after[row] = states[row]
        if actions[row] != NO_ACTION:
            if not is_legal(states[row], actions[row]):
                return row
            play(after[row], actions[row])
    return -1


@kernel
def write_children(
    states: States, size: int, actions: NDArray[np.int64], parents: NDArray[np.int64], after: States
) -> None:
    """Play each of `actions`, which come as ascending indices into flat masks of `size` a row."""
    parent = 0
    for row in range(len(actions)):
        while actions[row] >= (parent + 1) * size:
            parent += 1
        actions[row] -= parent * size
        parents[row], after[row] = parent, states[parent]
        play(after[row], actions[row])


@kernel
def write_keys(states: States, visible: bool, keys: NDArray[np.uint64]) -> None:
    """Digest each compact observation, which holds the whole position if it is revealed."""
    words = scratch(_KEY_WORDS, np.uint64)
    words[_KEY_WORDS - 1] = 0
    for row in range(len(states)):
        write_compact(states[row], not visible, words.view(np.uint8))
        key = np.uint64(0)
        for index in range(_KEY_WORDS):
            key = mix(key ^ words[index])
        keys[row] = key


@kernel
def write_slots(states: States, reveal_hidden: bool, actions: SlotActions) -> None:
    for row in range(len(states)):
        write_slot_actions(states[row], reveal_hidden, actions[row])
