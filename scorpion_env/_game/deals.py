"""From a deal's number to its cards. Deal N is PySolFC's Scorpion game N."""

import functools
import reprlib
from collections.abc import Iterable, Sequence, Set

import numpy as np
from numpy.typing import NDArray

from .._support.checks import InputError, whole_number
from .._support.intrinsics import scratch, wide
from .._support.jit import kernel
from .cards import CARDS, COLUMNS, STOCK_SIZE
from .moves import FLOOR, IN_STOCK, NOWHERE, State, States
from .rules import Rules, new_states
from .shuffles import (
    WORD,
    WORDS,
    needs_twister,
    shuffle_by_congruence,
    shuffle_by_twister,
    twisters,
)

LAST_DEAL = 10**20 - 1
HALF_BITS = 32
_MOST_LISTED = 100_000_000

FaceDown = tuple[int, ...]
"""A face-down pattern: a count for each column, from the left, with no zero at the end."""
STANDARD_FACE_DOWN = (3, 3, 3, 3)

_LANES = 16
_LANE_WORDS = WORDS * _LANES
_twist_one, _twist_lanes = twisters(1), twisters(_LANES)
_TOP = CARDS - 1  # Cards are dealt from the back of the deck.

Flags = NDArray[np.bool_]
Integers = NDArray[np.int64]
Halves = NDArray[np.int64]
"""Deal numbers, which can exceed 64 bits, as rows of `(number % 2**32, number // 2**32)`."""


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
    """Return `face_down` as kernels take it: bit `n` is set if the `n`th card dealt is hidden."""
    return sum(1 << row * COLUMNS + at for at, rows in enumerate(face_down) for row in range(rows))


STANDARD_PLACES = face_down_places(STANDARD_FACE_DOWN)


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
def deal_wide(state: State, low: int, high: int, places: int = STANDARD_PLACES) -> None:
    """Lay out deal `high * 2**32 + low`, which may be too large for 64 bits. The rules stay."""
    deck = scratch(CARDS, np.uint8)
    if needs_twister(low, high):
        words, lows, highs = scratch(WORDS, np.uint32), scratch(1, np.int64), scratch(1, np.int64)
        lows[0], highs[0] = low, high
        _twist_one(words, lows, highs)
        shuffle_by_twister(deck, words, 0, 1)
    else:
        shuffle_by_congruence(deck, low)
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
        if chosen[row] and needs_twister(lows[row], highs[row]):
            waiting[size], lane_lows[size], lane_highs[size] = row, lows[row], highs[row]
            size += 1
        elif chosen[row]:
            shuffle_by_congruence(deck, lows[row])
            _lay_out(states[row], deck, places)
        if size == _LANES or (size and row == len(states) - 1):
            _twist_lanes(words, lane_lows, lane_highs)
            for lane in range(size):
                shuffle_by_twister(deck, words, lane, _LANES)
                _lay_out(states[waiting[lane]], deck, places)
            size = 0
