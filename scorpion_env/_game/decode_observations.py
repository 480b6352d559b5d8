"""From observations back to states. Each kind is read by way of the compact one."""

import functools
import math

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .._support.checks import InputError
from .._support.intrinsics import scratch
from .._support.jit import Kernel, kernel
from .._support.variants import variant
from . import observation as ob
from .cards import CARDS, COLUMNS, STOCK_SIZE, SUITS
from .compact import (
    COMPACT_SIZE,
    COUNTS,
    FIRST_SEEN,
    GONE,
    IN_REVEALED_STOCK,
    UNSEEN,
    Bytes,
    read_compact,
)
from .moves import IN_STOCK, States
from .observation import DTYPES, SHAPES, WRITERS, Observation
from .rules import Rules, new_states

_KIND_OF_SHAPE = {shape: kind for kind, shape in SHAPES.items()}
_SUITS = len(SUITS)
_CELLS = COLUMNS * CARDS
_NO_POSITION = "no position gives this observation: was it scaled, or changed by a wrapper?"


def read_observation(observation: ArrayLike, rules: Rules) -> tuple[States, bool]:
    """A state that looks like `observation`, and whether that reveals the hidden cards.

    Unseen cards fill the face-down places in ascending order. Raises `ValueError` unless some
    position gives exactly this observation.
    """
    seen = _numbers(observation)
    if seen.shape not in _KIND_OF_SHAPE:
        shapes = " or ".join(map(str, SHAPES.values()))
        raise InputError(f"an observation has the shape {shapes}, not {seen.shape}")
    states, revealed, wrong = _read(seen[None], rules)
    if wrong >= 0:
        raise InputError(_NO_POSITION)
    return states, bool(revealed[0])


def read_observations(observations: ArrayLike, rules: Rules) -> tuple[States, NDArray[np.bool_]]:
    """`read_observation` for each row."""
    seen = _numbers(observations)
    if seen.shape == (0,):
        seen = seen.reshape(0, COMPACT_SIZE)
    if seen.shape[1:] not in _KIND_OF_SHAPE:
        shapes = " or ".join(f"(n, {', '.join(map(str, shape))})" for shape in SHAPES.values())
        hint = ": put a single one in a list" if seen.shape in _KIND_OF_SHAPE else ""
        raise InputError(f"observations have the shape {shapes}, not {seen.shape}{hint}")
    states, revealed, wrong = _read(seen, rules)
    if wrong >= 0:
        raise InputError(f"row {wrong}: {_NO_POSITION}")
    return states, revealed


def _numbers(observations: ArrayLike) -> Observation:
    if isinstance(observations, np.ndarray) and observations.dtype == np.uint8:
        return observations
    try:
        return np.asarray(observations, np.float32)
    except (TypeError, ValueError, OverflowError):
        raise InputError("an observation must be an array of numbers") from None


def _read(seen: Observation, rules: Rules) -> tuple[States, NDArray[np.bool_], int]:
    """The states, which of them are revealed, and the first row that no position gives, or -1."""
    kind, size = _KIND_OF_SHAPE[seen.shape[1:]], math.prod(seen.shape[1:])
    if kind == "compact" and seen.dtype != np.uint8:
        seen = np.where((seen >= 0) & (seen < 255) & (seen == seen.round()), seen, 255)
    rows = np.require(seen, DTYPES[kind], ["C", "A", "W"]).reshape(len(seen), size)
    states, revealed = new_states(len(rows), rules), np.empty(len(rows), np.bool_)
    return states, revealed, _reader(kind)(rows, states, revealed, np.empty(size, rows.dtype))


@kernel
def _whole(value: float, most: int) -> int:
    """`value` as a whole number that is safe to use as an index, whatever it was."""
    return int(value) if 0 <= value <= most else most


@kernel
def _pack_cards(seen: Observation, out: Bytes) -> None:
    for column in range(COLUMNS):
        out[COUNTS + column] = 0
    out[COUNTS + IN_STOCK] = STOCK_SIZE * (seen[ob.STOCK_LEFT] != 0)
    for card in range(CARDS):
        row = card * ob.FEATURES
        column = _whole(seen[row + ob.COLUMN], ob.NO_COLUMN)
        if column == ob.NO_COLUMN:
            out[card] = GONE if seen[row + ob.LIFTED] else UNSEEN
        elif column == IN_STOCK:
            out[card] = IN_REVEALED_STOCK + _whole(seen[row + ob.DEPTH] / ob.SCALE, STOCK_SIZE - 1)
        else:
            below = _whole(seen[row + ob.BELOW], ob.NO_CARD)
            out[card] = FIRST_SEEN + column if below == ob.NO_CARD else below
            out[COUNTS + column] = _whole(seen[row + ob.COLUMN_FACE_DOWN] / ob.SMALL_SCALE, CARDS)


@kernel
def _pack_grid(seen: Observation, out: Bytes) -> None:
    for card in range(CARDS):
        out[card] = GONE if seen[ob.LIFTED_PLANE * _CELLS + card % _SUITS * CARDS] else UNSEEN
    out[COUNTS + IN_STOCK] = 0
    for column in range(COLUMNS):
        below, out[COUNTS + column] = FIRST_SEEN + column, 0
        for cell in range(column * CARDS, (column + 1) * CARDS):
            out[COUNTS + column] += seen[ob.FACE_DOWN_PLANE * _CELLS + cell] != 0
            if seen[ob.STOCK_PLANE * _CELLS + cell]:
                below, out[COUNTS + IN_STOCK] = IN_REVEALED_STOCK + column, STOCK_SIZE
            rank = _whole(seen[ob.RANK_PLANE * _CELLS + cell] / ob.SCALE, CARDS // _SUITS)
            for suit in range(_SUITS if rank else 0):
                if seen[(ob.FIRST_SUIT_PLANE + suit) * _CELLS + cell]:
                    card = _SUITS * (rank - 1) + suit
                    out[card], below = below, card


@kernel
def _pack_compact(seen: Bytes, out: Bytes) -> None:
    for index in range(COMPACT_SIZE):
        out[index] = seen[index]


@functools.cache
def _reader(kind: str) -> Kernel:
    pack = {"cards": _pack_cards, "grid": _pack_grid, "compact": _pack_compact}[kind]
    write = WRITERS[kind]

    @variant(kind)
    def read_rows(
        seen: Observation, states: States, revealed: NDArray[np.bool_], again: Observation
    ) -> int:
        packed = scratch(COMPACT_SIZE, np.uint8)
        for row in range(len(states)):
            pack(seen[row], packed)
            fits, revealed[row] = read_compact(packed, states[row])
            if fits:
                write(states[row], revealed[row], again)
                for index in range(len(again)):
                    fits &= again[index] == seen[row, index]
            if not fits:
                return row
        return -1

    return read_rows
