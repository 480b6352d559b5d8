"""Large arrays without the cost of fresh memory."""

import collections
import weakref
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .intrinsics import CACHE_LINE

_ITEM_SIZE = np.dtype(np.float32).itemsize


class Recycler:
    """Hands out flat float32 arrays, reusing the memory of those that nothing refers to any more.

    The allocator does the same for small blocks. Large ones it gives back to the system, and having
    them mapped and zeroed again takes about as long as stepping the games that fill them.
    """

    def __init__(self, size: int) -> None:
        self._size = size
        self._spare: collections.deque[memoryview] = collections.deque(maxlen=2)

    def __reduce__(self) -> tuple[Any, ...]:
        return Recycler, (self._size,)

    def take(self) -> NDArray[np.float32]:
        """Return an uninitialised array whose memory nothing else can still reach."""
        memory = self._spare.pop() if self._spare else self._allocate()
        # As `memory` is no array, NumPy makes `array` the base of all its views: it outlives them.
        array = np.frombuffer(memory, np.float32)
        weakref.finalize(array, self._spare.append, memory)
        return array

    def _allocate(self) -> memoryview:
        block = np.empty(self._size * _ITEM_SIZE + CACHE_LINE, np.uint8)
        start = -block.ctypes.data % CACHE_LINE
        return block[start : start + self._size * _ITEM_SIZE].data
