"""SplitMix64, a generator small enough to run inside kernels and the same on every machine."""

import numpy as np
from numpy.typing import NDArray

from .jit import kernel

_STEP = np.uint64(0x9E3779B97F4A7C15)


@kernel
def mix(value: int) -> np.uint64:
    """Scramble 64 bits, one to one."""
    bits = np.uint64(value)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


@kernel
def draw_below(generator: NDArray[np.uint64], limit: int) -> np.int64:
    """Draw a uniform integer in `range(limit)`; `generator[0]` is the state, and advances."""
    size = np.uint64(limit)
    uneven = (np.uint64(0) - size) % size
    while True:
        generator[0] += _STEP
        bits = mix(generator[0])
        if bits >= uneven:
            return np.int64(bits % size)
