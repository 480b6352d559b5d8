"""Checks on the arrays that users pass for many rows at once."""

import reprlib
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._game.deals import Integers
from .._support.checks import InputError, whole_number

_MOST_REPEATS = 2**32


class RowError(InputError, IndexError):
    """Bad input like any other, and also the `IndexError` that NumPy would raise."""


def one_a_row(name: str, values: object, rows: int) -> NDArray[Any]:
    array = _array(name, values)
    if array.shape != (rows,):
        raise InputError(f"{name} must have the shape ({rows},), one a row, not {array.shape}")
    return array


def check_actions(actions: object, rows: int, count: int, least: int = 0) -> Integers:
    """Check for an action a row from `least` to `count - 1`, and return them as a new array."""
    array = _integers("actions", one_a_row("actions", actions, rows))
    checked = array.astype(np.int64)
    shift = -least if array.dtype.kind == "i" else 0  # A negative one wraps round to the top.
    outside = (checked + shift if shift else checked).view(np.uint64) >= count + shift
    if np.count_nonzero(outside):
        row = outside.argmax()
        limits = f"from {least} to {count - 1}"
        raise InputError(f"actions must be {limits}, not {array[row]} (row {row})")
    return checked


def check_repeats(n: object, rows: int) -> Integers:
    """Check for one count for all rows, or one a row."""
    counts = _integers("n", _array("n", n))
    if counts.shape not in ((), (1,), (rows,)):
        raise InputError(f"n must be one count or {rows}, one a row, not of shape {counts.shape}")
    if counts.size:
        whole_number("n", counts.min(), 0)
        whole_number("n", counts.max(), 0, _MOST_REPEATS)
    return counts.astype(np.int64)


def check_rows(rows: object, size: int) -> Integers:
    """Return the indices that a slice, a list of indices or a mask chooses."""
    if isinstance(rows, slice):
        return np.arange(*rows.indices(size))
    array = _array("rows", rows)
    if array.ndim != 1 or isinstance(rows, tuple):
        raise RowError(
            f"rows must be a slice, a list of indices or a mask, not {reprlib.repr(rows)}; "
            "for one row use p[[row]] or p.game(row)"
        )
    if array.dtype == np.bool_:
        if len(array) != size:
            raise RowError(f"a mask must have one value for each of {size} rows, not {len(array)}")
        return array.nonzero()[0]
    indices = _integers("rows", array)
    if (outside := (indices < -size) | (indices >= size)).any():
        raise RowError(f"there is no row {indices[outside][0]} among {size:,}")
    return indices.astype(np.int64)


def _array(name: str, values: object) -> NDArray[Any]:
    try:
        return np.asarray(values)
    except (TypeError, ValueError):
        raise InputError(f"{name} must be an array, not {reprlib.repr(values)}") from None


def _integers(name: str, array: NDArray[Any]) -> NDArray[np.integer]:
    if array.dtype.kind not in "iu" and array.size:
        raise InputError(f"{name} must be integers, not {array.dtype}")
    return array
