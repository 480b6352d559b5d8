"""Checks on what users pass to a batch. Each returns a new array that kernels can trust."""

from collections.abc import Sequence

import numpy as np
from gymnasium.vector import AutoresetMode

from .._game.deals import Halves, deal_halves
from .._positions.checks import one_a_row
from .._support.checks import InputError, one_of
from .batch import Flags
from .resets import check_seed


def check_autoreset_mode(mode: object) -> AutoresetMode:
    if isinstance(mode, AutoresetMode):
        return mode
    return AutoresetMode(one_of("autoreset_mode", mode, [known.value for known in AutoresetMode]))


def check_reset_mask(mask: object, rows: int) -> Flags:
    array = one_a_row("reset_mask", mask, rows)
    if array.dtype != np.bool_:
        raise InputError(f"reset_mask must be of dtype bool, not {array.dtype}")
    return array.copy()


def check_deals(deals: object, rows: int) -> Halves:
    """Return a deal for each row, given one deal for all or one for each."""
    if not _is_several(deals):
        return deal_halves("deal", [deals]).repeat(rows, axis=0)
    halves = deal_halves("deal", deals)
    if len(halves) != rows:
        raise InputError(f"deal must be one number or {rows}, one a row, not {len(halves)}")
    return halves


def check_seeds(seed: object, rows: int) -> list[int | None]:
    """Return a seed for each row. A single one counts up from row to row, as in Gymnasium."""
    if not _is_several(seed):
        first = check_seed(seed)
        return [None if first is None else first + row for row in range(rows)]
    return [check_seed(one) for one in one_a_row("seed", np.array(seed, object), rows)]


def _is_several(value: object) -> bool:
    if isinstance(value, Sequence):
        return not isinstance(value, str | bytes)
    return getattr(value, "ndim", 0) > 0
