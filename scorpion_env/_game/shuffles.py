"""PySolFC's two shuffles, compiled. A deal's number comes as its halves, `low` and `high`.

Below deal 32,000 it uses a linear congruential generator, and from there on the Mersenne Twister as
Python's `random.Random(N)` seeds it. Nearly all of a deal's time is that seeding, where each word
waits for the one before, so many generators, the *lanes*, are seeded side by side.
"""

import numpy as np
from numpy.typing import NDArray

from .._support.intrinsics import scratch, wide
from .._support.jit import Kernel, kernel
from .cards import CARDS, RANKS, SUITS

Words = NDArray[np.uint32]

WORD = 0xFFFFFFFF
WORDS = 624
"""The size of one Twister."""

_FIRST_TWISTER_DEAL = 32_000
_SHIFT = 397
_FIRST_PASS, _SECOND_PASS = np.uint32(1664525), np.uint32(1566083941)  # 64 bits would be slower
_KEY_PERIOD = 6  # A key of one, two or three words repeats within so many.
_OUTPUTS = 2 * (CARDS - 1)

_DECK_BY_SUIT = np.array(
    [len(SUITS) * rank + SUITS.index(suit) for suit in "CSHD" for rank in range(len(RANKS))],
    np.uint8,
)


def _unseeded_twister() -> Words:
    words = [19650218]
    for index in range(1, WORDS):
        words.append((1812433253 * (words[-1] ^ (words[-1] >> 30)) + index) & WORD)
    return np.array(words, np.uint32)


_UNSEEDED = _unseeded_twister()


@kernel
def needs_twister(low: int, high: int) -> bool:
    return high != 0 or low >= _FIRST_TWISTER_DEAL


@kernel
def _stir(word: np.uint32, previous: np.uint32, factor: np.uint32, addend: int) -> np.uint32:
    return np.uint32((word ^ np.uint32((previous ^ (previous >> 30)) * factor)) + addend)


@kernel
def _output(word: np.uint32, following: np.uint32, shifted: np.uint32) -> np.uint32:
    """Twist one word and temper it. A shuffle needs too few outputs for a full twist."""
    joined = np.int64((word & 0x80000000) | (following & 0x7FFFFFFF))
    bits = np.int64(shifted) ^ (joined >> 1) ^ (0x9908B0DF * (joined & 1))
    bits ^= bits >> 11
    bits ^= (bits << 7) & 0x9D2C5680
    bits ^= (bits << 15) & 0xEFC60000
    return np.uint32(bits ^ (bits >> 18))


def twisters(lanes: int) -> Kernel:
    """Return a kernel that seeds `lanes` generators, and writes their first outputs to `words`.

    Output `index` of a lane goes to `words[index * lanes + lane]`.
    """
    unseeded, key_words, last = _UNSEEDED.repeat(lanes), _KEY_PERIOD * lanes, (WORDS - 1) * lanes

    @kernel
    def twist(words: Words, lows: NDArray[np.int64], highs: NDArray[np.int64]) -> None:
        # The key is repeated first, so that the long loops are flat and can be vectorised.
        keys = scratch(key_words, np.uint32)
        for lane in range(lanes):
            high = highs[lane]
            key = (lows[lane], (high & WORD) + 1, (high >> 32) + 2)  # each word, plus its index
            key_size = 3 if high >> 32 else 2 if high else 1
            for place in range(_KEY_PERIOD):
                keys[(place + 1) % _KEY_PERIOD * lanes + lane] = key[place % key_size]
        for period in range(WORDS // _KEY_PERIOD):
            for at in range(key_words):
                words[period * key_words + at] = keys[at]
        for lane in range(lanes):
            words[lane] = unseeded[0]
        for at in range(lanes, WORDS * lanes):
            words[at] = _stir(unseeded[at], words[at - lanes], _FIRST_PASS, wide(words[at]))
        for lane in range(lanes):
            addend = wide(keys[lane])
            words[lanes + lane] = _stir(
                words[lanes + lane], words[last + lane], _FIRST_PASS, addend
            )
        for at in range(2 * lanes, WORDS * lanes):
            words[at] = _stir(words[at], words[at - lanes], _SECOND_PASS, -(np.uint32(at) // lanes))
        for lane in range(lanes):
            words[lanes + lane] = _stir(words[lanes + lane], words[last + lane], _SECOND_PASS, -1)
            words[lane] = 0x80000000
        for at in range(_OUTPUTS * lanes):
            words[at] = _output(words[at], words[at + lanes], words[at + _SHIFT * lanes])

    return twist


@kernel
def shuffle_by_twister(deck: NDArray[np.uint8], outputs: Words, lane: int, lanes: int) -> None:
    for place in range(CARDS):
        deck[place] = _DECK_BY_SUIT[place]
    at, step = np.uint64(lane), np.uint64(lanes)  # Unsigned, an index needs no test for a sign.
    for size in range(CARDS, 1, -1):
        fraction = ((outputs[at] >> 5 << 26) + (outputs[at + step] >> 6)) / 2.0**53
        other = np.uint8(fraction * size)
        deck[size - 1], deck[other] = deck[other], deck[size - 1]
        at += step + step


@kernel
def shuffle_by_congruence(deck: NDArray[np.uint8], seed: int) -> None:
    for place in range(CARDS):
        deck[place] = place
    for place in range(CARDS - 1, 0, -1):
        seed = (214013 * seed + 2531011) & (2**33 - 1)
        other = (seed >> 16 & 0x7FFF) % (place + 1)
        deck[place], deck[other] = deck[other], deck[place]
