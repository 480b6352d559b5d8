"""The `compact` observation: a byte for each card, one for each column, and one for the stock."""

import numpy as np
from numpy.typing import NDArray

from .._support.intrinsics import lowest, scratch, wide
from .._support.jit import kernel
from .cards import ALL_CARDS, CARDS, CLUBS, COLUMNS, STOCK_SIZE, SUITS
from .moves import FLOOR, IN_STOCK, NOWHERE, OFF_TABLE, State, clear, ends_in_run, put

Bytes = NDArray[np.uint8]
Floats = NDArray[np.float32]

# A card's byte is the card that it is seen to lie on, or else one of these.
FIRST_SEEN = FLOOR  # plus its column: no card under it is seen
GONE = NOWHERE  # lifted
UNSEEN = GONE + 1
IN_REVEALED_STOCK = UNSEEN + 1  # plus its place there
_CODES = IN_REVEALED_STOCK + STOCK_SIZE

COUNTS = CARDS
"""From this byte on: how many cards lie face down in each column, and then in the stock."""
COMPACT_SIZE = COUNTS + COLUMNS + 1
COMPACT_HIGH = np.array([_CODES - 1] * CARDS + [CARDS - 1] * COLUMNS + [STOCK_SIZE], np.uint8)

_SUITS = len(SUITS)


@kernel
def count_face_down(state: State) -> int:
    """Count the face-down cards of each column and then of the stock, a byte of the result each."""
    counts = 0
    for card in range(CARDS):
        counts += (state.hidden >> card & 1) << 8 * (state.column[card] % 8)
    return counts


@kernel
def write_compact(state: State, reveal_hidden: bool, out: Bytes) -> None:
    """Fill `out` with the `COMPACT_SIZE` bytes."""
    unseen, counts = 0 if reveal_hidden else state.hidden, count_face_down(state)
    for card in range(CARDS):
        below = wide(state.below[card])
        seen_on = FIRST_SEEN + wide(state.column[card]) if unseen >> below & 1 else below
        out[card] = UNSEEN if unseen >> card & 1 else seen_on
    for column in range(COLUMNS + 1):
        out[COUNTS + column] = counts >> 8 * column & 0xFF
    if reveal_hidden and state.stock_left:
        for place in range(STOCK_SIZE):
            out[state.stock[place]] = IN_REVEALED_STOCK + place


@kernel
def copy_compact(seen: Bytes, out: Bytes) -> None:
    for index in range(COMPACT_SIZE):
        out[index] = seen[index]


@kernel
def whole(value: float, most: int) -> int:
    """Return `value` as an integer from 0 to `most`, safe as an index even if it was NaN."""
    return int(value + 0.5) if 0 <= value <= most else most


@kernel
def _lay_column(state: State, column: int, face_down: int, above: Bytes, unseen: int) -> int:
    """Lay a column out, and return the unseen cards that are left, or -1 if it cannot be done."""
    depth = 0
    while unseen and depth < face_down:
        put(state, lowest(unseen), column)
        state.hidden |= unseen & -unseen
        unseen &= unseen - 1
        depth += 1
    card = wide(above[FIRST_SEEN + column])
    while card < CARDS:  # This ends, as no card is above two others.
        put(state, card, column)
        state.hidden |= wide(depth < face_down) << card
        card = wide(above[card])
        depth += 1
    return -1 if 0 < depth <= face_down or ends_in_run(state, column) else unseen


@kernel
def read_compact(seen: Bytes, state: State) -> tuple[bool, bool]:
    """Fill `state` from any bytes. Return whether that is a position, and whether it is revealed.

    Unseen cards fill the face-down places in ascending order. The position need not look like
    `seen`: the caller writes its observation again, and compares.
    """
    above, unseen, lifted = scratch(_CODES, np.uint8), 0, 0
    for code in range(_CODES):
        above[code] = CARDS
    clear(state)
    for card in range(CARDS):
        above[seen[card] % _CODES] = card
        unseen |= wide(seen[card] == UNSEEN) << card
        lifted |= wide(seen[card] == GONE) << card
        state.below[card], state.column[card] = NOWHERE, OFF_TABLE
    state.lifted, revealed = lifted, unseen == 0
    for column in range(COLUMNS):
        unseen = _lay_column(state, column, wide(seen[COUNTS + column]), above, unseen)
        if unseen < 0:
            return False, revealed
    state.stock_left = seen[COUNTS + IN_STOCK] != 0
    for place in range(STOCK_SIZE * state.stock_left):
        card = lowest(unseen) if unseen else wide(above[IN_REVEALED_STOCK + place])
        if card == CARDS:
            return False, revealed
        state.stock[place], state.column[card] = card, IN_STOCK
        state.hidden |= 1 << card
        unseen &= unseen - 1
    placed = lifted
    for card in range(CARDS):
        placed |= wide(state.column[card] != OFF_TABLE) << card
    whole_suits = lifted == CLUBS * (lifted & (1 << _SUITS) - 1)
    return placed == ALL_CARDS and whole_suits, revealed and state.hidden != 0
