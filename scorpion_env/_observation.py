"""What a player sees of a position, as numbers: the `cards` and `grid` observations."""

import numpy as np
from numpy.typing import NDArray

from ._cards import CARDS, COLUMNS, PARENT, RANKS, STOCK_SIZE, SUITS
from ._intrinsics import count, scratch
from ._jit import kernel
from ._rules import FLOOR, IN_STOCK, OFF_TABLE, State, gaps, joinable

Observation = NDArray[np.float32]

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

SHAPES = {"cards": (CARDS * FEATURES,), "grid": (PLANES, COLUMNS, CARDS)}
_SUITS = len(SUITS)
_CELLS = COLUMNS * CARDS


def upper_bounds(kind: str) -> Observation:
    """The largest value of each number in an observation. The smallest is 0."""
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
def _write_unplaced_rows(state: State, out: Observation) -> None:
    stock_left, gap_count = np.float32(state.stock_left), count(gaps(state)) * SMALL_SCALE
    for card in range(CARDS):
        row = card * FEATURES
        for feature in range(FEATURES):
            out[row + feature] = 0
        out[row + FACE_DOWN] = state.hidden >> card & 1
        out[row + LIFTED] = state.lifted >> card & 1
        out[row + RANK] = (card // _SUITS + 1) * SCALE
        out[row + COLUMN] = NO_COLUMN
        out[row + BELOW] = out[row + ABOVE] = NO_CARD
        out[row + STOCK_LEFT] = stock_left
        out[row + GAPS] = gap_count


@kernel
def write_cards(state: State, reveal_hidden: bool, out: Observation) -> None:
    """Fill the flat array `out` with a row of features for each card."""
    _write_unplaced_rows(state, out)
    cards = scratch(CARDS, np.uint8)
    for column in range(COLUMNS):
        size, face_down = _list_column(state, column, cards)
        seen = size if reveal_hidden else size - face_down
        above = NO_CARD
        for riders in range(seen):
            card, depth = np.int64(cards[riders]), size - 1 - riders
            row, below = card * FEATURES, state.below[card]
            out[row + FACE_UP] = depth >= face_down
            out[row + COLUMN] = column
            out[row + DEPTH] = depth * SCALE
            out[row + BELOW] = below if riders + 1 < seen else NO_CARD
            out[row + ABOVE] = above
            out[row + IS_END] = riders == 0
            out[row + IS_HEAD] = depth == 0
            out[row + ON_PARENT] = (depth > face_down) & (below == card + PARENT)
            out[row + ON_FACE_DOWN] = (depth > 0) & (depth <= face_down)
            out[row + COLUMN_FACE_DOWN] = face_down * SMALL_SCALE
            out[row + RIDERS] = riders * SCALE
            above = int(card)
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
