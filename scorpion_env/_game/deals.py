"""From a deal's number to its cards. Deal N is PySolFC's Scorpion game N.

Both of PySolFC's generators are here: a linear congruential one below deal 32,000, and from there
on the Mersenne Twister as Python's `random.Random(N)` seeds it.
"""

import functools
import reprlib
from collections.abc import Sequence, Set

import numpy as np
from numpy.typing import NDArray

from .._support.checks import InputError, whole_number
from .._support.intrinsics import scratch
from .._support.jit import Constant, kernel
from .cards import CARDS, COLUMNS, RANKS, STOCK_SIZE, SUITS
from .moves import IN_STOCK, NOWHERE, State, States, clear, put
from .rules import Rules, new_states

LAST_DEAL = 10**20 - 1
_FIRST_TWISTER_DEAL = 32_000
HALF_BITS = 32
_MOST_LISTED = 100_000_000

FaceDown = tuple[int, ...]
"""How many cards of each column are dealt face down, from the left, with no zero at the end."""
STANDARD_FACE_DOWN = (3, 3, 3, 3)

_DECK_BY_SUIT = np.array(
    [len(SUITS) * rank + SUITS.index(suit) for suit in "CSHD" for rank in range(len(RANKS))],
    np.uint8,
)

_WORD = 0xFFFFFFFF
_WORDS = 624
_SHIFT = 397
_KEY_PERIOD = 6  # A key of one, two or three words repeats within so many.

_LANES = 8  # How many Twisters are seeded side by side.
_LANE_WORDS = _WORDS * _LANES
_KEY_WORDS = _KEY_PERIOD * _LANES

Integers = NDArray[np.int64]
Halves = NDArray[np.int64]
"""Deal numbers, which can exceed 64 bits, as rows of `(number % 2**32, number // 2**32)`."""


def _unseeded_twister() -> NDArray[np.uint32]:
    words = [19650218]
    for index in range(1, _WORDS):
        words.append((1812433253 * (words[-1] ^ (words[-1] >> 30)) + index) & _WORD)
    return np.array(words, np.uint32)


_UNSEEDED = _unseeded_twister()


def check_deal(number: object) -> int:
    """Return `number` as an `int`, if it is a deal's number."""
    return whole_number("the deal number", number, 1, LAST_DEAL)


def deal_halves(name: str, deals: object) -> Halves:
    """Check a user's collection of deal numbers."""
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
            return np.stack([numbers & _WORD, numbers >> HALF_BITS], axis=1)
        deals = array.tolist()
    if not isinstance(deals, Sequence) or isinstance(deals, str | bytes):
        raise InputError(f"{name} must be a list of deal numbers, not {reprlib.repr(deals)}")
    halves = [(number & _WORD, number >> HALF_BITS) for number in map(check_deal, deals)]
    return np.array(halves, np.int64).reshape(-1, 2)


def check_face_down(face_down: object) -> FaceDown:
    """Return a user's `face_down` in the one form that compares equal; `None` is the standard."""
    if face_down is None:
        return STANDARD_FACE_DOWN
    if isinstance(face_down, np.ndarray):
        face_down = face_down.tolist()
    if not isinstance(face_down, Sequence) or isinstance(face_down, str | bytes):
        raise InputError(
            "face_down must be a count for each column, such as (3, 3, 3, 3), "
            f"not {reprlib.repr(face_down)}"
        )
    if len(face_down) > COLUMNS:
        raise InputError(f"face_down has at most {COLUMNS} counts, not {len(face_down)}")
    counts = [whole_number("each count in face_down", n, 0, COLUMNS - 1) for n in face_down]
    while counts and not counts[-1]:
        counts.pop()
    return tuple(counts)


@functools.lru_cache
def face_down_places(face_down: FaceDown) -> int:
    """The layout as kernels take it: bit `n` is set if the `n`th card dealt lies face down."""
    return sum(1 << row * COLUMNS + at for at, rows in enumerate(face_down) for row in range(rows))


STANDARD_PLACES = face_down_places(STANDARD_FACE_DOWN)


def dealt_states(deals: Halves, rules: Rules, face_down: FaceDown) -> States:
    """The start of each deal."""
    states, (lows, highs) = new_states(len(deals), rules), deals.T.copy()
    deal_each_wide(states, lows, highs, face_down_places(face_down))
    return states


@kernel
def _stir(word: int, previous: int, factor: Constant, addend: int) -> np.uint32:
    return np.uint32((word ^ np.uint32((previous ^ (previous >> 30)) * factor)) + addend)


@kernel
def _seed_twisters(
    words: NDArray[np.uint32], lows: Integers, highs: Integers, lanes: Constant
) -> None:
    """Seed `lanes` generators side by side: a lane's word `index` is at `index * lanes + lane`."""
    keys = scratch(_KEY_WORDS, np.uint32)
    for lane in range(lanes):
        low, high = lows[lane], highs[lane]
        key = (low, (high & _WORD) + 1, (high >> 32) + 2)  # each 32-bit word, plus its index
        key_size = 3 if high >> 32 else 2 if high else 1
        for place in range(_KEY_PERIOD):
            keys[place * lanes + lane] = key[place % key_size]
        words[lane] = _UNSEEDED[0]
    place, last = 0, (_WORDS - 1) * lanes
    for index in range(1, _WORDS):
        for lane in range(lanes):
            previous, addend = words[(index - 1) * lanes + lane], keys[place * lanes + lane]
            words[index * lanes + lane] = _stir(_UNSEEDED[index], previous, 1664525, addend)
        place = place + 1 if place + 1 < _KEY_PERIOD else 0
    for lane in range(lanes):
        addend = keys[place * lanes + lane]
        words[lanes + lane] = _stir(words[lanes + lane], words[last + lane], 1664525, addend)
    for at in range(2 * lanes, _WORDS * lanes):
        words[at] = _stir(words[at], words[at - lanes], 1566083941, -(at // lanes))
    for lane in range(lanes):
        words[lanes + lane] = _stir(words[lanes + lane], words[last + lane], 1566083941, -1)
        words[lane] = 0x80000000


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
def _shuffle_by_twister(deck: NDArray[np.uint8], words: NDArray[np.uint32]) -> None:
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
def _needs_twister(low: int, high: int) -> bool:
    return high != 0 or low >= _FIRST_TWISTER_DEAL


@kernel
def _lay_out(state: State, low: int, high: int, places: int, words: NDArray[np.uint32]) -> None:
    """Shuffle and deal; `words` is the deal's seeded Twister, if it needs one."""
    deck = scratch(CARDS, np.uint8)
    if _needs_twister(low, high):
        _shuffle_by_twister(deck, words)
    else:
        _shuffle_by_congruence(deck, low)
    clear(state)
    for row in range(COLUMNS):
        for column in range(COLUMNS):
            card = np.int64(deck[CARDS - 1 - row * COLUMNS - column])
            put(state, card, column)
            state.hidden |= (places >> row * COLUMNS + column & 1) << card
    for place in range(STOCK_SIZE):
        card = state.stock[place] = deck[STOCK_SIZE - 1 - place]
        state.below[card] = NOWHERE
        state.column[card] = IN_STOCK
        state.hidden |= 1 << card
    state.stock_left = True


@kernel
def deal_wide(state: State, low: int, high: int, places: int = STANDARD_PLACES) -> None:
    """Lay out deal `high * 2**32 + low`, which may be too large for 64 bits. The rules stay."""
    words, lows, highs = scratch(_WORDS, np.uint32), scratch(1, np.int64), scratch(1, np.int64)
    lows[0], highs[0] = low, high
    if _needs_twister(low, high):
        _seed_twisters(words, lows, highs, 1)
    _lay_out(state, low, high, places, words[::1])


@kernel
def deal(state: State, number: int, places: int = STANDARD_PLACES) -> None:
    """Lay out deal `number`. The rules stay."""
    deal_wide(state, number & _WORD, number >> 32, places)


@kernel
def _deal_together(
    states: States, rows: Integers, lows: Integers, highs: Integers, places: int
) -> None:
    """Deal up to `_LANES` rows.

    Nearly all of a deal's time is the Twister's seeding, where each word waits for the one before.
    Eight seedings side by side take less time than two in turn.
    """
    words = scratch(_LANE_WORDS, np.uint32)
    lane_lows, lane_highs = scratch(_LANES, np.int64), scratch(_LANES, np.int64)
    for lane in range(_LANES):
        row = rows[min(lane, len(rows) - 1)]
        lane_lows[lane], lane_highs[lane] = lows[row], highs[row]
    _seed_twisters(words, lane_lows, lane_highs, _LANES)
    for lane, row in enumerate(rows):
        _lay_out(states[row], lows[row], highs[row], places, words[lane::_LANES])


@kernel
def deal_each_wide(states: States, lows: Integers, highs: Integers, places: int) -> None:
    """`deal_wide` for each state, faster. Those whose number is 0 are left alone."""
    waiting, size = scratch(_LANES, np.int64), 0
    for row in range(len(states)):
        if _needs_twister(lows[row], highs[row]):
            waiting[size] = row
            size += 1
        elif lows[row]:
            deal_wide(states[row], lows[row], highs[row], places)
        if size == _LANES:
            _deal_together(states, waiting, lows, highs, places)
            size = 0
    if size > 1:
        _deal_together(states, waiting[:size], lows, highs, places)
    elif size:
        deal_wide(states[waiting[0]], lows[waiting[0]], highs[waiting[0]], places)


@kernel
def deal_each(states: States, numbers: Integers, places: int = STANDARD_PLACES) -> None:
    """Lay out a deal in each state, and leave alone those whose number is 0."""
    lows, highs = scratch(_LANES, np.int64), scratch(_LANES, np.int64)
    for start in range(0, len(states), _LANES):
        for lane, number in enumerate(numbers[start : start + _LANES]):
            lows[lane], highs[lane] = number & _WORD, number >> 32
        deal_each_wide(states[start : start + _LANES], lows, highs, places)
