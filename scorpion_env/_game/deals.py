"""From a deal's number to its cards. Deal N is PySolFC's Scorpion game N.

Below deal 32,000 the shuffle uses a linear congruential generator, and from there on the Mersenne
Twister as Python's `random.Random(N)` seeds it. Nearly all of a deal's time is that seeding, where
each word waits for the one before, so many generators, the *lanes*, are seeded side by side.
"""

import functools
import reprlib
from collections.abc import Iterable, Sequence, Set

import numpy as np
from numpy.typing import NDArray

from .._support.checks import InputError, whole_number
from .._support.intrinsics import scratch, wide
from .._support.jit import Kernel, kernel
from .cards import CARDS, COLUMNS, RANKS, STOCK_SIZE, SUITS
from .moves import FLOOR, IN_STOCK, NOWHERE, State, States
from .rules import FaceDown, Rules, new_states

LAST_DEAL = 10**20 - 1
HALF_BITS = 32
_MOST_LISTED = 100_000_000


_TOP = CARDS - 1  # Cards are dealt from the back of the deck.

Flags = NDArray[np.bool_]
Integers = NDArray[np.int64]
Halves = NDArray[np.int64]
"""Deal numbers, which can exceed 64 bits, as rows of `(number % 2**32, number // 2**32)`."""

Words = NDArray[np.uint32]

WORD = 0xFFFFFFFF
_WORDS = 624
"""The size of one Twister."""
_LANES = 16
_LANE_WORDS = _WORDS * _LANES

_FIRST_TWISTER_DEAL = 32_000
_SHIFT = 397
_FIRST_PASS, _SECOND_PASS = np.uint32(1664525), np.uint32(1566083941)  # 64 bits would be slower
_KEY_PERIOD = 6  # A key of one, two or three words repeats within so many.
_OUTPUTS = 2 * (CARDS - 1)

_DECK_BY_SUIT = np.array(
    [len(SUITS) * rank + SUITS.index(suit) for suit in "CSHD" for rank in range(len(RANKS))],
    np.uint8,
)


def check_deal(number: object) -> int:
    """Return `number` as an `int`, if it is a deal's number."""
    return whole_number("the deal number", number, 1, LAST_DEAL)


def deal_halves(name: str, deals: object) -> Halves:
    """Check a user's collection of deal numbers, and return them as halves, of shape `(n, 2)`."""
    if isinstance(deals, Set):
        deals = sorted(map(check_deal, deals))
    if isinstance(deals, range) and deals:
        if deals[_MOST_LISTED:]:
            raise InputError(f"{name} has more than {_MOST_LISTED:,} numbers")
        if max(check_deal(deals[0]), check_deal(deals[-1]), abs(deals.step)) < 2**63:
            deals = deals.start + deals.step * np.arange(len(deals), dtype=np.int64)
    if hasattr(deals, "__array__") and (array := np.asarray(deals)).ndim == 1:
        if array.dtype.kind == "i" and array.size:
            check_deal(array.min())
            numbers = array.astype(np.int64)
            return np.stack([numbers & WORD, numbers >> HALF_BITS], axis=1)
        deals = array.tolist()
    if not isinstance(deals, Sequence) or isinstance(deals, str | bytes):
        raise InputError(f"{name} must be a list of deal numbers, not {reprlib.repr(deals)}")
    return halves_of(map(check_deal, deals))


def halves_of(numbers: Iterable[int]) -> Halves:
    halves = [(number & WORD, number >> HALF_BITS) for number in numbers]
    return np.array(halves, np.int64).reshape(-1, 2)


@functools.lru_cache
def face_down_places(face_down: FaceDown) -> int:
    """Return `face_down` as kernels take it: bit `n` is set if the `n`th card dealt is hidden."""
    return sum(1 << row * COLUMNS + at for at, rows in enumerate(face_down) for row in range(rows))


def dealt_state(number: int, rules: Rules, face_down: FaceDown) -> States:
    """Return the starting state of one deal, as an array of one."""
    states = new_states(1, rules)
    deal_wide(states[0], number & WORD, number >> HALF_BITS, face_down_places(face_down))
    return states


def dealt_states(deals: Halves, rules: Rules, face_down: FaceDown) -> States:
    """Return the starting state of each deal. A row whose number is 0 is left empty."""
    states, (lows, highs) = new_states(len(deals), rules), deals.T.copy()
    deal_each(states, lows, highs, (lows | highs) != 0, face_down_places(face_down))
    return states


@kernel
def _lay_out(state: State, deck: NDArray[np.uint8], places: int) -> None:
    hidden = heads = 0
    for column in range(COLUMNS):
        under = FLOOR + column
        heads |= 1 << deck[_TOP - column]
        for row in range(COLUMNS):
            card = wide(deck[_TOP - row * COLUMNS - column])
            state.below[card], state.column[card], under = under, column, card
            hidden |= (places >> row * COLUMNS + column & 1) << card
        state.end[column] = under
    for place in range(STOCK_SIZE):
        card = wide(deck[STOCK_SIZE - 1 - place])
        state.stock[place], state.below[card], state.column[card] = card, NOWHERE, IN_STOCK
        hidden |= 1 << card
    state.hidden, state.heads, state.lifted, state.stock_left = hidden, heads, 0, True


@kernel
def deal_wide(state: State, low: int, high: int, places: int) -> None:
    """Lay out deal `high * 2**32 + low`, which may be too large for 64 bits. The rules stay."""
    deck = scratch(CARDS, np.uint8)
    if _needs_twister(low, high):
        words, lows, highs = scratch(_WORDS, np.uint32), scratch(1, np.int64), scratch(1, np.int64)
        lows[0], highs[0] = low, high
        _twist_one(words, lows, highs)
        _shuffle_by_twister(deck, words, 0, 1)
    else:
        _shuffle_by_congruence(deck, low)
    _lay_out(state, deck, places)


@kernel
def deal_each(states: States, lows: Integers, highs: Integers, chosen: Flags, places: int) -> None:
    """Lay out deal `highs[row] * 2**32 + lows[row]` in each of the `chosen` states."""
    deck, words = scratch(CARDS, np.uint8), scratch(_LANE_WORDS, np.uint32)
    lane_lows, lane_highs = scratch(_LANES, np.int64), scratch(_LANES, np.int64)
    waiting, size = scratch(_LANES, np.int64), 0
    for lane in range(_LANES):
        lane_lows[lane] = lane_highs[lane] = 0
    for row in range(len(states)):
        if chosen[row] and _needs_twister(lows[row], highs[row]):
            waiting[size], lane_lows[size], lane_highs[size] = row, lows[row], highs[row]
            size += 1
        elif chosen[row]:
            _shuffle_by_congruence(deck, lows[row])
            _lay_out(states[row], deck, places)
        if size == _LANES or (size and row == len(states) - 1):
            _twist_lanes(words, lane_lows, lane_highs)
            for lane in range(size):
                _shuffle_by_twister(deck, words, lane, _LANES)
                _lay_out(states[waiting[lane]], deck, places)
            size = 0


def _unseeded_twister() -> Words:
    words = [19650218]
    for index in range(1, _WORDS):
        words.append((1812433253 * (words[-1] ^ (words[-1] >> 30)) + index) & WORD)
    return np.array(words, np.uint32)


_UNSEEDED = _unseeded_twister()


@kernel
def _needs_twister(low: int, high: int) -> bool:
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


def _twisters(lanes: int) -> Kernel:
    """Return a kernel that seeds `lanes` generators, and writes their first outputs to `words`.

    Output `index` of a lane goes to `words[index * lanes + lane]`.
    """
    unseeded, key_words, last = _UNSEEDED.repeat(lanes), _KEY_PERIOD * lanes, (_WORDS - 1) * lanes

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
        for period in range(_WORDS // _KEY_PERIOD):
            for at in range(key_words):
                words[period * key_words + at] = keys[at]
        for lane in range(lanes):
            words[lane] = unseeded[0]
        for at in range(lanes, _WORDS * lanes):
            words[at] = _stir(unseeded[at], words[at - lanes], _FIRST_PASS, wide(words[at]))
        for lane in range(lanes):
            addend = wide(keys[lane])
            words[lanes + lane] = _stir(
                words[lanes + lane], words[last + lane], _FIRST_PASS, addend
            )
        for at in range(2 * lanes, _WORDS * lanes):
            words[at] = _stir(words[at], words[at - lanes], _SECOND_PASS, -(np.uint32(at) // lanes))
        for lane in range(lanes):
            words[lanes + lane] = _stir(words[lanes + lane], words[last + lane], _SECOND_PASS, -1)
            words[lane] = 0x80000000
        for at in range(_OUTPUTS * lanes):
            words[at] = _output(words[at], words[at + lanes], words[at + _SHIFT * lanes])

    return twist


_twist_one, _twist_lanes = _twisters(1), _twisters(_LANES)


@kernel
def _shuffle_by_twister(deck: NDArray[np.uint8], outputs: Words, lane: int, lanes: int) -> None:
    for place in range(CARDS):
        deck[place] = _DECK_BY_SUIT[place]
    at, step = np.uint64(lane), np.uint64(lanes)  # Unsigned, an index needs no test for a sign.
    for size in range(CARDS, 1, -1):
        fraction = ((outputs[at] >> 5 << 26) + (outputs[at + step] >> 6)) / 2.0**53
        other = np.uint8(fraction * size)
        deck[size - 1], deck[other] = deck[other], deck[size - 1]
        at += step + step


@kernel
def _shuffle_by_congruence(deck: NDArray[np.uint8], seed: int) -> None:
    for place in range(CARDS):
        deck[place] = place
    for place in range(CARDS - 1, 0, -1):
        seed = (214013 * seed + 2531011) & (2**33 - 1)
        other = (seed >> 16 & 0x7FFF) % (place + 1)
        deck[place], deck[other] = deck[other], deck[place]
