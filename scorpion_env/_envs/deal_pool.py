"""Which deals an environment draws from, and the compiled draw."""

import functools
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._game.deals import HALF_BITS, LAST_DEAL, Halves, check_deal, deal_halves
from .._game.rules import Rules
from .._solver.tables import SPLITS, proved_deals
from .._support.checks import InputError, whole_number
from .._support.jit import kernel
from .._support.random import draw_below

RANGE_KEYS = ("start", "stop", "step")
"""A range of deals is written in JSON as an object with these keys."""

_LOW_HALF = 2**HALF_BITS - 1
_INT64_END = 2**63


class DealPool(NamedTuple):
    """The deals to draw from: those `listed`, or else `size` of them from `first` by `stride`."""

    listed: Halves
    size: int
    first: int = 0
    stride: int = 0


@kernel
def draw_deal(pool: DealPool, generator: NDArray[np.uint64]) -> tuple[int, int]:
    """Draw a deal uniformly from `pool`, and return the low and high halves of its number."""
    index = draw_below(generator, pool.size)
    if len(pool.listed):
        return pool.listed[index, 0], pool.listed[index, 1]
    number = pool.first + index * pool.stride
    return number & _LOW_HALF, number >> HALF_BITS


def start_generator(np_random: np.random.Generator) -> int:
    """Return a first state for our generator: a raw draw, the same in every NumPy version."""
    return int(np_random.bit_generator.random_raw())


@functools.cache
def split_pool(split: str, winnable_only: bool, rules: Rules) -> DealPool:
    """Return the deals of a split, or only those that are proved winnable."""
    return users_pool(proved_deals(split, rules) if winnable_only else SPLITS[split])


def users_pool(deals: object) -> DealPool:
    """Check the keyword `deals`. A range may be of any length, as it is not listed."""
    if isinstance(deals, Mapping) and set(deals) == set(RANGE_KEYS):
        limit = 2 * LAST_DEAL
        start, stop, step = (whole_number(key, deals[key], -limit, limit) for key in RANGE_KEYS)
        deals = range(start, stop, step) if step else []
    if isinstance(deals, range) and deals:
        first, last = check_deal(deals[0]), check_deal(deals[-1])
        if max(first, last, abs(deals.step)) < _INT64_END:
            return DealPool(np.empty((0, 2), np.int64), len(deals), first, deals.step)
    listed = deal_halves("deals", deals)
    if not len(listed):
        raise InputError("deals is empty: there is nothing to draw from")
    return DealPool(listed, len(listed))
