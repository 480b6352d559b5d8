"""The `cards` observation: a row of features for each card."""

import numpy as np
from numpy.typing import NDArray

from .._support.intrinsics import count, scratch, wide
from .._support.jit import kernel
from . import compact
from .cards import CARDS, COLUMNS, PARENT, RANKS, STOCK_SIZE, SUITS
from .compact import Bytes, Floats, count_face_down, whole
from .moves import FLOOR, IN_STOCK, NOWHERE, OFF_TABLE, State, gaps

FACE_UP = 0
FACE_DOWN = 1  # on the table or in the stock
LIFTED = 2
RANK = 3  # Ace 1 to King 13, times SCALE
COLUMN = 4  # 0 to 6, IN_STOCK if revealed there, or NO_COLUMN
DEPTH = 5  # cards under it, or its place in a revealed stock, times SCALE
BELOW = 6  # the card under it, or NO_CARD
ABOVE = 7  # the card on it, or NO_CARD
IS_END = 8
IS_HEAD = 9
ON_PARENT = 10  # it lies on its face-up parent
ON_FACE_DOWN = 11
COLUMN_FACE_DOWN = 12  # face-down cards in its column, times SMALL_SCALE
RIDERS = 13  # cards on top of it, times SCALE
STOCK_LEFT = 14  # the same in every row
GAPS = 15  # empty columns, times SMALL_SCALE; the same in every row
FEATURES = 16
_NAMES = (
    *("face_up", "face_down", "lifted", "rank", "column", "depth", "below", "above", "is_end"),
    *("is_head", "on_parent", "on_face_down", "column_face_down", "riders", "stock_left", "gaps"),
)
CARD_ROW = np.dtype([(name, np.float32) for name in _NAMES])
"""A row with its features named: `observation.view(CARD_ROW)["column"]`."""

NO_CARD = CARDS
NO_COLUMN = OFF_TABLE
SCALE = 1 / 16
SMALL_SCALE = 1 / 4

_SUITS = len(SUITS)
_NODES = 64  # the cards, the floors and NOWHERE, rounded up
_WORDS = CARDS * FEATURES // 8
_BYTE = tuple(1 << 8 * (feature % 8) for feature in range(FEATURES))  # a feature's 1, in its word
_SCALED = {
    RANK: SCALE,
    DEPTH: SCALE,
    RIDERS: SCALE,
    COLUMN_FACE_DOWN: SMALL_SCALE,
    GAPS: SMALL_SCALE,
}
_SCALES = np.array([_SCALED.get(feature, 1) for feature in range(FEATURES)] * CARDS, np.float32)

CARDS_HIGH = np.ones((CARDS, FEATURES), np.float32)
CARDS_HIGH[:, RANK] = len(RANKS) * SCALE
CARDS_HIGH[:, COLUMN] = NO_COLUMN
CARDS_HIGH[:, [DEPTH, RIDERS]] = (CARDS - 1) * SCALE
CARDS_HIGH[:, [BELOW, ABOVE]] = NO_CARD
CARDS_HIGH[:, COLUMN_FACE_DOWN] = (CARDS - 1) * SMALL_SCALE
CARDS_HIGH[:, GAPS] = COLUMNS * SMALL_SCALE


@kernel
def _count_riders(state: State, riders: NDArray[np.uint8], above: NDArray[np.uint8]) -> None:
    """Write for each card on the table how many cards lie on it, and the first of them.

    A floor's riders are its column's size. The columns are walked side by side, because one after
    the other costs a mispredicted branch for each.
    """
    below, reached = scratch(_NODES, np.uint8), scratch(COLUMNS, np.uint8)
    for node in range(_NODES):
        below[node], riders[node], above[node] = NOWHERE, 0, NO_CARD
    for card in range(CARDS):
        below[card] = state.below[card]
    for card in range(CARDS):
        above[below[card]] = card
    for column in range(COLUMNS):
        reached[column] = state.end[column]
    for passed in range(1, CARDS + 1):
        unfinished = False
        for column in range(COLUMNS):
            reached[column] = below[reached[column]]
            riders[reached[column]] = passed
            unfinished |= reached[column] < FLOOR
        if not unfinished:
            break


@kernel
def _pack_rows(state: State, reveal_hidden: bool, words: NDArray[np.int64]) -> None:
    """Write each card's features as bytes, two words a card, in a loop that has no branch."""
    riders, above = scratch(_NODES, np.uint8), scratch(_NODES, np.uint8)
    _count_riders(state, riders, above)
    sizes, face_down = 0, count_face_down(state)  # Both have a byte for each column.
    for column in range(COLUMNS):
        sizes += wide(riders[FLOOR + column]) << 8 * column
    hidden, lifted = state.hidden, state.lifted
    unseen = lifted if reveal_hidden else lifted | hidden
    unplaced = _BYTE[COLUMN] * NO_COLUMN | _BYTE[BELOW] * NO_CARD | _BYTE[ABOVE] * NO_CARD
    everywhere = _BYTE[STOCK_LEFT] * state.stock_left | _BYTE[GAPS] * count(gaps(state))
    for card in range(CARDS):
        column, below = wide(state.column[card]), wide(state.below[card])
        covered = face_down >> 8 * (column % 8) & 0xFF
        depth = (sizes >> 8 * (column % 8) & 0xFF) - 1 - np.int64(riders[card])
        place = (
            _BYTE[FACE_UP] * (depth >= covered)
            | _BYTE[COLUMN] * column
            | _BYTE[DEPTH] * depth
            | _BYTE[BELOW] * (below if depth > (0 if reveal_hidden else covered) else NO_CARD)
            | _BYTE[ABOVE] * above[card]
        )
        details = (
            _BYTE[IS_END] * (riders[card] == 0)
            | _BYTE[IS_HEAD] * (depth == 0)
            | _BYTE[ON_PARENT] * ((depth > covered) & (below == card + PARENT))
            | _BYTE[ON_FACE_DOWN] * ((depth > 0) & (depth <= covered))
            | _BYTE[COLUMN_FACE_DOWN] * covered
            | _BYTE[RIDERS] * riders[card]
        )
        placed = (unseen >> card & 1 == 0) & (column < COLUMNS)
        words[2 * card] = (
            (place if placed else unplaced)
            | _BYTE[FACE_DOWN] * (hidden >> card & 1)
            | _BYTE[LIFTED] * (lifted >> card & 1)
            | _BYTE[RANK] * (card // _SUITS + 1)
        )
        words[2 * card + 1] = everywhere | (details if placed else 0)


@kernel
def write_cards(state: State, reveal_hidden: bool, out: Floats) -> None:
    """Fill the flat array `out` with a row of features for each card.

    This is most of a step's time. Packing bytes and then scaling them all lets the compiler use
    vector instructions for both, and takes half as long as writing each number to `out`.
    """
    words = scratch(_WORDS, np.int64)
    _pack_rows(state, reveal_hidden, words)
    values = words.view(np.uint8)
    for index in range(CARDS * FEATURES):
        out[index] = np.float32(values[index]) * _SCALES[index]
    if reveal_hidden and state.stock_left:
        for place in range(STOCK_SIZE):
            out[state.stock[place] * FEATURES + COLUMN] = IN_STOCK
            out[state.stock[place] * FEATURES + DEPTH] = place * SCALE


@kernel
def cards_to_compact(seen: Floats, out: Bytes) -> None:
    """Write the `compact` observation that shows the same. Any numbers at all are safe."""
    for column in range(COLUMNS):
        out[compact.COUNTS + column] = 0
    out[compact.COUNTS + IN_STOCK] = STOCK_SIZE * (seen[STOCK_LEFT] != 0)
    for card in range(CARDS):
        row = card * FEATURES
        column = whole(seen[row + COLUMN], NO_COLUMN)
        if column == NO_COLUMN:
            out[card] = compact.GONE if seen[row + LIFTED] else compact.UNSEEN
        elif column == IN_STOCK:
            out[card] = compact.IN_REVEALED_STOCK + whole(seen[row + DEPTH] / SCALE, STOCK_SIZE - 1)
        else:
            below = whole(seen[row + BELOW], NO_CARD)
            out[card] = compact.FIRST_SEEN + column if below == NO_CARD else below
            out[compact.COUNTS + column] = whole(seen[row + COLUMN_FACE_DOWN] / SMALL_SCALE, CARDS)
