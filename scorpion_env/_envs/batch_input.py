"""Checks on what users pass to a batch. Each returns a new array that kernels can trust."""

import reprlib
from collections.abc import Sequence

import numpy as np
from gymnasium.vector import AutoresetMode

from .._support.checks import InputError, one_of
from .batch import Flags, Integers
from .deal_pool import Halves, deal_halves
from .resets import check_seed


def check_autoreset_mode(mode: object) -> AutoresetMode:
    if isinstance(mode, AutoresetMode):
        return mode
    return AutoresetMode(one_of("autoreset_mode", mode, [known.value for known in AutoresetMode]))


def check_actions(actions: object, rows: int, action_count: int) -> Integers:
    array = _one_a_row("actions", actions, rows)
    if array.dtype.kind not in "iu":
        raise InputError(f"actions must be integers, not {array.dtype}")
    checked = array.astype(np.int64)
    outside = checked.view(np.uint64) >= action_count  # A negative one wraps round to the top.
    if outside.any():
        row = outside.argmax()
        raise InputError(
            f"actions must be from 0 to {action_count - 1}, not {array[row]} (row {row})"
        )
    return checked


def check_reset_mask(mask: object, rows: int) -> Flags:
    array = _one_a_row("reset_mask", mask, rows)
    if array.dtype != np.bool_:
        raise InputError(f"reset_mask must be of dtype bool, not {array.dtype}")
    return array.copy()


def check_deals(deals: object, rows: int) -> Halves:
    """One deal for all rows, or one a row."""
    if not _is_several(deals):
        return deal_halves("deal", [deals]).repeat(rows, axis=0)
    halves = deal_halves("deal", deals)
    if len(halves) != rows:
        raise InputError(f"deal must be one number or {rows}, one a row, not {len(halves)}")
    return halves


def check_seeds(seed: object, rows: int) -> list[int | None]:
    """One seed a row; a single one counts up from row to row, as in Gymnasium's own batches."""
    if not _is_several(seed):
        first = check_seed(seed)
        return [None if first is None else first + row for row in range(rows)]
    return [check_seed(one) for one in _one_a_row("seed", np.array(seed, object), rows)]


def _is_several(value: object) -> bool:
    if isinstance(value, Sequence):
        return not isinstance(value, str | bytes)
    return getattr(value, "ndim", 0) > 0


def _one_a_row(name: str, values: object, rows: int) -> np.ndarray:
    try:
        array = np.asarray(values)
    except (TypeError, ValueError):
        raise InputError(f"{name} must be an array, not {reprlib.repr(values)}") from None
    if array.shape != (rows,):
        raise InputError(f"{name} must have the shape ({rows},), one a row, not {array.shape}")
    return array
