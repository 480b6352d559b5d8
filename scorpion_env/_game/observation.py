"""What a player sees of a position, as numbers: the three kinds of observation."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._support.intrinsics import count, scratch
from .._support.jit import kernel
from .cards import CARDS, COLUMNS, PARENT, RANKS, STOCK_SIZE, SUITS
from .compact import COMPACT_BOUNDS, write_compact
from .moves import FLOOR, IN_STOCK, NOWHERE, OFF_TABLE, State, gaps, joinable

Observation = NDArray[Any]
"""Of the dtype that `DTYPES` gives for its kind."""

# The features of a row of `cards`.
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

NO_CARD = CARDS
NO_COLUMN = OFF_TABLE
SCALE = 1 / 16
SMALL_SCALE = 1 / 4

# The planes of `grid`.
FACE_UP_PLANE = 0
FACE_DOWN_PLANE = 1
STOCK_PLANE = 2  # the cells that the stock would land on
RANK_PLANE = 3
FIRST_SUIT_PLANE = 4
ON_PARENT_PLANE = 8
JOINABLE_PLANE = 9
LIFTED_PLANE = 10  # row `suit` is filled once that suit is lifted
PLANES = 11

SHAPES = {
    "cards": (CARDS * FEATURES,),
    "grid": (PLANES, COLUMNS, CARDS),
    "compact": COMPACT_BOUNDS.shape,
}
DTYPES = {"cards": np.float32, "grid": np.float32, "compact": np.uint8}
_SUITS = len(SUITS)
_CELLS = COLUMNS * CARDS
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


def upper_bounds(kind: str) -> Observation:
    """The largest value of each number in an observation. The smallest is 0."""
    if kind == "compact":
        return COMPACT_BOUNDS.copy()
    bounds = np.ones(SHAPES[kind], np.float32)
    if kind == "cards":
        rows = bounds.reshape(CARDS, FEATURES)
        rows[:, RANK] = len(RANKS) * SCALE
        rows[:, COLUMN] = NO_COLUMN
        rows[:, [DEPTH, RIDERS]] = (CARDS - 1) * SCALE
        rows[:, [BELOW, ABOVE]] = NO_CARD
        rows[:, COLUMN_FACE_DOWN] = (CARDS - 1) * SMALL_SCALE
        rows[:, GAPS] = COLUMNS * SMALL_SCALE
    return bounds


@kernel
def _list_column(state: State, column: int, cards: NDArray[np.uint8]) -> tuple[int, int]:
    """Write a column's cards, end first. Return how many, and how many are face down."""
    size = face_down = 0
    card = state.end[column]
    while card < FLOOR:
        cards[size] = card
        size += 1
        face_down += state.hidden >> card & 1
        card = state.below[card]
    return size, face_down


@kernel
def _count_riders(state: State, riders: NDArray[np.uint8], above: NDArray[np.uint8]) -> None:
    """For each card on the table write how many cards lie on it, and the first of them.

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
def _count_by_column(state: State, riders: NDArray[np.uint8]) -> tuple[int, int]:
    """How many cards the columns have, and how many face down: two words, a byte a column."""
    sizes = face_down = 0
    for column in range(COLUMNS):
        sizes += riders[FLOOR + column] * (1 << 8 * column)
    for card in range(CARDS):
        face_down += (state.hidden >> card & 1) << 8 * (state.column[card] % 8)
    return sizes, face_down


@kernel
def _pack_rows(state: State, reveal_hidden: bool, words: NDArray[np.int64]) -> None:
    """Write each card's features as bytes, two words a card, in a loop that has no branch."""
    riders, above = scratch(_NODES, np.uint8), scratch(_NODES, np.uint8)
    _count_riders(state, riders, above)
    sizes, face_down = _count_by_column(state, riders)
    hidden, lifted = state.hidden, state.lifted
    unseen = lifted if reveal_hidden else lifted | hidden
    unplaced = _BYTE[COLUMN] * NO_COLUMN | _BYTE[BELOW] * NO_CARD | _BYTE[ABOVE] * NO_CARD
    everywhere = _BYTE[STOCK_LEFT] * state.stock_left | _BYTE[GAPS] * count(gaps(state))
    for card in range(CARDS):
        column, below = np.int64(state.column[card]), np.int64(state.below[card])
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
def write_cards(state: State, reveal_hidden: bool, out: Observation) -> None:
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
def _write_face(card: int, cell: int, out: Observation) -> None:
    out[RANK_PLANE * _CELLS + cell] = (card // _SUITS + 1) * SCALE
    out[(FIRST_SUIT_PLANE + card % _SUITS) * _CELLS + cell] = 1


@kernel
def write_grid(state: State, reveal_hidden: bool, out: Observation) -> None:
    """Fill the flat array `out` with planes over column and depth."""
    for index in range(PLANES * _CELLS):
        out[index] = 0
    cards, can_join = scratch(CARDS, np.uint8), joinable(state)
    for column in range(COLUMNS):
        size, face_down = _list_column(state, column, cards)
        for depth in range(size):
            card, cell = np.int64(cards[size - 1 - depth]), column * CARDS + depth
            out[(FACE_UP_PLANE if depth >= face_down else FACE_DOWN_PLANE) * _CELLS + cell] = 1
            if depth >= face_down or reveal_hidden:
                _write_face(card, cell, out)
            on_parent = depth > face_down and state.below[card] == card + PARENT
            out[ON_PARENT_PLANE * _CELLS + cell] = on_parent
            out[JOINABLE_PLANE * _CELLS + cell] = can_join >> card & 1
        if state.stock_left and column < STOCK_SIZE:
            out[STOCK_PLANE * _CELLS + column * CARDS + size] = 1
            if reveal_hidden:
                _write_face(np.int64(state.stock[column]), column * CARDS + size, out)
    for suit in range(_SUITS):
        for depth in range(CARDS):
            out[LIFTED_PLANE * _CELLS + suit * CARDS + depth] = state.lifted >> suit & 1


WRITERS = {"cards": write_cards, "grid": write_grid, "compact": write_compact}
