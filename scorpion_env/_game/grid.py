"""The `grid` observation: planes over column and depth."""

import numpy as np
from numpy.typing import NDArray

from .._support.intrinsics import scratch
from .._support.jit import kernel
from .card_rows import SCALE
from .cards import CARDS, COLUMNS, PARENT, STOCK_SIZE, SUITS
from .compact import COUNTS, FIRST_SEEN, GONE, IN_REVEALED_STOCK, UNSEEN, Bytes, Floats, whole
from .moves import FLOOR, IN_STOCK, State, joinable

FACE_UP_PLANE = 0
FACE_DOWN_PLANE = 1
STOCK_PLANE = 2  # the cells that the stock would land on
RANK_PLANE = 3
FIRST_SUIT_PLANE = 4
ON_PARENT_PLANE = 8
JOINABLE_PLANE = 9
LIFTED_PLANE = 10  # row `suit` is filled once that suit is lifted
PLANES = 11

GRID_HIGH = np.ones((PLANES, COLUMNS, CARDS), np.float32)

_SUITS = len(SUITS)
_CELLS = COLUMNS * CARDS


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
def _write_face(card: int, cell: int, out: Floats) -> None:
    out[RANK_PLANE * _CELLS + cell] = (card // _SUITS + 1) * SCALE
    out[(FIRST_SUIT_PLANE + card % _SUITS) * _CELLS + cell] = 1


@kernel
def write_grid(state: State, reveal_hidden: bool, out: Floats) -> None:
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


@kernel
def grid_to_compact(seen: Floats, out: Bytes) -> None:
    """Write the `compact` observation that shows the same. Any numbers at all are safe."""
    for card in range(CARDS):
        out[card] = GONE if seen[LIFTED_PLANE * _CELLS + card % _SUITS * CARDS] else UNSEEN
    out[COUNTS + IN_STOCK] = 0
    for column in range(COLUMNS):
        below, out[COUNTS + column] = FIRST_SEEN + column, 0
        for cell in range(column * CARDS, (column + 1) * CARDS):
            out[COUNTS + column] += seen[FACE_DOWN_PLANE * _CELLS + cell] != 0
            if seen[STOCK_PLANE * _CELLS + cell]:
                below, out[COUNTS + IN_STOCK] = IN_REVEALED_STOCK + column, STOCK_SIZE
            rank = whole(seen[RANK_PLANE * _CELLS + cell] / SCALE, CARDS // _SUITS)
            for suit in range(_SUITS if rank else 0):
                if seen[(FIRST_SUIT_PLANE + suit) * _CELLS + cell]:
                    card = _SUITS * (rank - 1) + suit
                    out[card], below = below, card
