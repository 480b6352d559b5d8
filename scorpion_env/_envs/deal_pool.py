"""Which deals an environment draws from, and the compiled draw."""

import bisect
import functools
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._game.deals import (
    HALF_BITS,
    LAST_DEAL,
    STANDARD_FACE_DOWN,
    FaceDown,
    Halves,
    check_deal,
    deal_halves,
)
from .._game.rules import Rules
from .._solver.tables import SPLITS, are_winnable, proved_deals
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

    @property
    def numbers(self) -> range:
        """The deals of a pool that lists none."""
        return range(self.first, self.first + self.size * self.stride, self.stride)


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
    return users_pool(
        proved_deals(split, rules, STANDARD_FACE_DOWN) if winnable_only else SPLITS[split]
    )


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


def within_split(pool: DealPool, split: str) -> DealPool:
    """Return the deals of `pool` that are in a split."""
    start, stop = SPLITS[split].start, SPLITS[split].stop
    if len(pool.listed):
        lows, highs = pool.listed.T
        numbers = lows + (highs.clip(max=2**30) << HALF_BITS)  # That is past every split.
        listed = pool.listed[(numbers >= start) & (numbers < stop)]
        pool = DealPool(listed, len(listed))
    else:
        order = 1 if pool.stride > 0 else -1
        rising = pool.numbers[::order]
        kept = rising[bisect.bisect_left(rising, start) : bisect.bisect_left(rising, stop)][::order]
        pool = pool._replace(size=len(kept), first=kept.start)
    if not pool.size:
        raise InputError(
            f"none of the listed deals is in the {split} split, which is deals {start:,} to "
            f"{stop - 1:,}: leave split out to draw from all of them"
        )
    return pool


def only_winnable(pool: DealPool, rules: Rules, face_down: FaceDown) -> DealPool:
    """Return the deals of `pool` that are proved winnable."""
    listed = pool.listed if len(pool.listed) else deal_halves("deals", pool.numbers)
    listed = listed[are_winnable(listed, rules, face_down)]
    if not len(listed):
        raise InputError(
            "none of the listed deals can be won: leave winnable_only out to play them"
        )
    return DealPool(listed, len(listed))
