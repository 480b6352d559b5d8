"""The compiled loops of `Positions`."""

import numpy as np
from numpy.typing import NDArray

from .._game.cards import ALL_ACTIONS, NO_ACTION
from .._game.compact import COMPACT_SIZE, write_compact
from .._game.deals import Integers
from .._game.move_list import SlotActions, write_slot_actions
from .._game.moves import MOST_MOVES, STATE, States, gaps, is_legal, is_over, list_actions, play
from .._support.intrinsics import lowest, scratch
from .._support.jit import kernel
from .._support.random import mix

_WORD = 32
_ACTION_WORDS = -(-ALL_ACTIONS // _WORD)
_KEY_WORDS = -(-COMPACT_SIZE // 8)


@kernel
def write_over(states: States, over: NDArray[np.bool_]) -> None:
    for row in range(len(states)):
        over[row] = is_over(states[row])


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


def children_of(states: States) -> tuple[States, Integers, Integers]:
    """Return the state after each legal action of each state, its row and the action, ascending."""
    size = _count_children(states)
    after, (parents, actions) = np.empty(size, STATE), np.empty((2, size), np.int64)
    _write_children(states, after, parents, actions)
    return after, parents, actions


@kernel
def _count_children(states: States) -> int:
    listed, total = scratch(MOST_MOVES, np.int16), 0
    for row in range(len(states)):
        total += list_actions(states[row], gaps(states[row]), listed)
    return total


@kernel
def _write_children(states: States, after: States, parents: Integers, actions: Integers) -> None:
    listed, bits, row = scratch(MOST_MOVES, np.int16), scratch(_ACTION_WORDS, np.int64), 0
    bits[:] = 0
    for parent in range(len(states)):
        end = row + list_actions(states[parent], gaps(states[parent]), listed)
        for action in listed[: end - row]:  # A set of bits sorts them in linear time.
            bits[action // _WORD] |= 1 << action % _WORD
        word = 0
        while row < end:
            while not bits[word]:
                word += 1
            parents[row], actions[row] = parent, word * _WORD + lowest(bits[word])
            bits[word] &= bits[word] - 1
            after[row] = states[parent]
            play(after[row], actions[row])
            row += 1


def keys_of(states: States, visible: bool) -> NDArray[np.uint64]:
    """Return a hash of each state, or of what is `visible` of it."""
    keys = np.empty(len(states), np.uint64)
    _write_keys(states, visible, keys)
    return keys


@kernel
def _write_keys(states: States, visible: bool, keys: NDArray[np.uint64]) -> None:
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
