"""From a deal's number to its cards. Deal N is PySolFC's Scorpion game N.

Both of PySolFC's generators are here: a linear congruential one below deal 32,000, and from there
on the Mersenne Twister as Python's `random.Random(N)` seeds it.
"""

import numpy as np
from numpy.typing import NDArray

from ._cards import CARDS, COLUMNS, RANKS, STOCK_SIZE, SUITS
from ._checks import whole_number
from ._intrinsics import scratch
from ._jit import kernel
from ._rules import IN_STOCK, NOWHERE, State, States, clear, put

LAST_DEAL = 10**20 - 1
_FIRST_TWISTER_DEAL = 32_000
_FACE_DOWN_ROWS = 3
_FACE_DOWN_COLUMNS = 4

_DECK_BY_SUIT = np.array(
    [len(SUITS) * rank + SUITS.index(suit) for suit in "CSHD" for rank in range(len(RANKS))],
    np.uint8,
)

_WORD = 0xFFFFFFFF
_WORDS = 624
_SHIFT = 397


def _unseeded_twister() -> NDArray[np.uint32]:
    words = [19650218]
    for index in range(1, _WORDS):
        words.append((1812433253 * (words[-1] ^ (words[-1] >> 30)) + index) & _WORD)
    return np.array(words, np.uint32)


_UNSEEDED = _unseeded_twister()


def check_deal(number: object) -> int:
    """Return `number` as an `int`, if it is a deal's number."""
    return whole_number("the deal number", number, 1, LAST_DEAL)


@kernel
def _stir(word: int, previous: int, factor: int, addend: int) -> np.uint32:
    return np.uint32((word ^ np.uint32((previous ^ (previous >> 30)) * factor)) + addend)


@kernel
def _seed_twister(words: NDArray[np.uint32], low: int, high: int) -> None:
    key = (low, (high & _WORD) + 1, (high >> 32) + 2)  # each 32-bit word, plus its index
    key_size = 3 if high >> 32 else 2 if high else 1
    word, place = _UNSEEDED[0], 0
    for index in range(1, _WORDS):
        word = words[index] = _stir(_UNSEEDED[index], word, 1664525, key[place])
        place = place + 1 if place + 1 < key_size else 0
    word = words[1] = _stir(words[1], word, 1664525, key[place])
    for index in range(2, _WORDS):
        word = words[index] = _stir(words[index], word, 1566083941, -index)
    words[1] = _stir(words[1], word, 1566083941, -1)
    words[0] = 0x80000000


@kernel
def _twister_output(words: NDArray[np.uint32], index: int) -> int:
    """Output `index` of a newly seeded generator; a shuffle needs too few for a full twist."""
    joined = np.int64((words[index] & 0x80000000) | (words[index + 1] & 0x7FFFFFFF))
    bits = np.int64(words[index + _SHIFT]) ^ (joined >> 1) ^ (0x9908B0DF * (joined & 1))
    bits ^= bits >> 11
    bits ^= (bits << 7) & 0x9D2C5680
    bits ^= (bits << 15) & 0xEFC60000
    return int(bits ^ (bits >> 18))


@kernel
def _shuffle_by_twister(deck: NDArray[np.uint8], low: int, high: int) -> None:
    words = scratch(_WORDS, np.uint32)
    _seed_twister(words, low, high)
    for place in range(CARDS):
        deck[place] = _DECK_BY_SUIT[place]
    for draw in range(CARDS - 1):
        upper, lower = _twister_output(words, 2 * draw), _twister_output(words, 2 * draw + 1)
        fraction = ((upper >> 5 << 26) + (lower >> 6)) / 2.0**53
        place = CARDS - 1 - draw
        other = int(fraction * (place + 1))
        deck[place], deck[other] = deck[other], deck[place]


@kernel
def _shuffle_by_congruence(deck: NDArray[np.uint8], seed: int) -> None:
    for place in range(CARDS):
        deck[place] = place
    for place in range(CARDS - 1, 0, -1):
        seed = (214013 * seed + 2531011) & (2**33 - 1)
        other = (seed >> 16 & 0x7FFF) % (place + 1)
        deck[place], deck[other] = deck[other], deck[place]


@kernel
def deal_wide(state: State, low: int, high: int) -> None:
    """Lay out deal `high * 2**32 + low`, which may be too large for 64 bits. The rules stay."""
    deck = scratch(CARDS, np.uint8)
    if high == 0 and low < _FIRST_TWISTER_DEAL:
        _shuffle_by_congruence(deck, low)
    else:
        _shuffle_by_twister(deck, low, high)
    clear(state)
    for row in range(COLUMNS):
        for column in range(COLUMNS):
            card = np.int64(deck[CARDS - 1 - row * COLUMNS - column])
            put(state, card, column)
            if row < _FACE_DOWN_ROWS and column < _FACE_DOWN_COLUMNS:
                state.hidden |= 1 << card
    for place in range(STOCK_SIZE):
        card = state.stock[place] = deck[STOCK_SIZE - 1 - place]
        state.below[card] = NOWHERE
        state.column[card] = IN_STOCK
        state.hidden |= 1 << card
    state.stock_left = True


@kernel
def deal(state: State, number: int) -> None:
    """Lay out deal `number`. The rules stay."""
    deal_wide(state, number & _WORD, number >> 32)


@kernel
def deal_each(states: States, numbers: NDArray[np.int64]) -> None:
    """Lay out a deal in each state, and leave alone those whose number is 0."""
    for row in range(len(states)):
        if numbers[row]:
            deal(states[row], numbers[row])
