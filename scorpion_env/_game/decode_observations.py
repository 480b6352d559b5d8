"""Rebuilding states from observations. Each kind is read by way of the compact one."""

import functools
import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .._support.checks import InputError
from .._support.intrinsics import scratch
from .._support.jit import Kernel, kernel
from .compact import COMPACT_SIZE, read_compact
from .moves import States
from .observation import OBSERVATIONS, Observation, kinds_by_shape
from .rules import Rules, new_states

_NO_POSITION = "no position gives this observation: was it scaled, or changed by a wrapper?"


def read_observation(observation: ArrayLike, rules: Rules) -> tuple[States, bool]:
    """Return a state that looks like `observation`, and whether that reveals the hidden cards.

    Unseen cards fill the face-down places in ascending order. Raises `ValueError` unless some
    position gives exactly this observation.
    """
    seen = _numbers(observation)
    if seen.shape not in kinds_by_shape():
        shapes = " or ".join(map(str, _readable_shapes()))
        raise InputError(f"an observation has the shape {shapes}, not {seen.shape}")
    states, revealed, wrong = _read(seen[None], rules)
    if wrong >= 0:
        raise InputError(_NO_POSITION)
    return states, bool(revealed[0])


def read_observations(observations: ArrayLike, rules: Rules) -> tuple[States, NDArray[np.bool_]]:
    """Apply `read_observation` to each row."""
    seen = _numbers(observations)
    if seen.shape == (0,):
        seen = seen.reshape(0, COMPACT_SIZE)
    if seen.shape[1:] not in kinds_by_shape():
        shapes = " or ".join(f"(n, {', '.join(map(str, shape))})" for shape in _readable_shapes())
        hint = ": put a single one in a list" if seen.shape in kinds_by_shape() else ""
        raise InputError(f"observations have the shape {shapes}, not {seen.shape}{hint}")
    states, revealed, wrong = _read(seen, rules)
    if wrong >= 0:
        raise InputError(f"row {wrong}: {_NO_POSITION}")
    return states, revealed


def _readable_shapes() -> list[tuple[int, ...]]:
    return [shape for shape, name in kinds_by_shape().items() if OBSERVATIONS[name].to_compact]


def _numbers(observations: ArrayLike) -> Observation:
    if isinstance(observations, np.ndarray) and observations.dtype == np.uint8:
        return observations
    try:
        return np.asarray(observations, np.float32)
    except (TypeError, ValueError, OverflowError):
        raise InputError("an observation must be an array of numbers") from None


def _read(seen: Observation, rules: Rules) -> tuple[States, NDArray[np.bool_], int]:
    """Return the states, which are revealed, and the first row that no position gives, or -1."""
    name, size = kinds_by_shape()[seen.shape[1:]], math.prod(seen.shape[1:])
    if OBSERVATIONS[name].to_compact is None:
        raise InputError(
            f"no position can be rebuilt from the observation {name!r}, which does not say where "
            "the cards lie; use 'compact' or 'cards'"
        )
    dtype = OBSERVATIONS[name].high(rules, False).dtype
    if dtype == np.uint8 and seen.dtype != np.uint8:
        seen = np.where((seen >= 0) & (seen < 255) & (seen == seen.round()), seen, 255)
    rows = np.require(seen, dtype, ["C", "A", "W"]).reshape(len(seen), size)
    states, revealed = new_states(len(rows), rules), np.empty(len(rows), np.bool_)
    return states, revealed, _reader(name)(rows, states, revealed, np.empty(size, rows.dtype))


@functools.cache
def _reader(name: str) -> Kernel:
    to_compact: Any = OBSERVATIONS[name].to_compact
    write = OBSERVATIONS[name].write

    @kernel
    def read_rows(
        seen: Observation, states: States, revealed: NDArray[np.bool_], again: Observation
    ) -> int:
        packed = scratch(COMPACT_SIZE, np.uint8)
        for row in range(len(states)):
            to_compact(seen[row], packed)
            fits, revealed[row] = read_compact(packed, states[row])
            if fits:
                write(states[row], revealed[row], again)
                for index in range(len(again)):
                    fits &= again[index] == seen[row, index]
            if not fits:
                return row
        return -1

    return read_rows
