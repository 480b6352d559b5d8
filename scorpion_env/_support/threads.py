"""Run kernels on all cores. Unlike Numba's own threading layer, this survives a fork."""

import contextlib
import functools
import itertools
import os
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextvars import ContextVar

import numpy as np
from numpy.typing import NDArray

from .checks import whole_number

StopFlag = NDArray[np.uint8]
"""One byte that long kernels watch with `is_raised`; they return early once it is set."""

_MOST_THREADS = 256
_check: ContextVar[Callable[[], None]] = ContextVar("check", default=lambda: None)


def core_count() -> int:
    """Return the number of cores that this process may use, within its container's quota."""
    import loky  # Not at the top: it is slow to import, and many programs never ask.

    return min(loky.cpu_count(), _MOST_THREADS)


def thread_count(threads: int | None) -> int:
    """Check a user's number of threads; `None` is one for each core."""
    return core_count() if threads is None else whole_number("threads", threads, 1, _MOST_THREADS)


def new_stop_flag() -> StopFlag:
    return np.zeros(1, np.uint8)


@functools.cache
def pool() -> ThreadPoolExecutor:
    """Return the process's thread pool. Its threads start only when needed."""
    return ThreadPoolExecutor(_MOST_THREADS, thread_name_prefix="scorpion")


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=pool.cache_clear)  # A child inherits none of the threads.


@contextlib.contextmanager
def interrupted_by(check: Callable[[], None]) -> Iterator[None]:
    """Have this thread call `check` while it waits in `run_in_chunks`, to stop that by raising."""
    token = _check.set(check)
    try:
        yield
    finally:
        _check.reset(token)


def run_in_chunks(
    work: Callable[[slice, StopFlag], object], size: int, chunk: int, threads: int | None = None
) -> None:
    """Call `work(rows, stop)` for each slice of `chunk` rows in `range(size)`, on pool threads.

    The calling thread only waits, so Ctrl-C reaches it at once. That, or an error in any chunk,
    raises `stop`, and is passed on when all threads have returned.
    """
    stop = new_stop_flag()
    starts = itertools.count(0, chunk)

    def take_chunks() -> None:
        try:
            while not stop[0] and (start := next(starts)) < size:
                work(slice(start, min(start + chunk, size)), stop)
        except BaseException:
            stop[0] = 1
            raise

    futures, check = [], _check.get()
    check()
    try:
        for _ in range(min(thread_count(threads), -(-size // chunk))):
            futures.append(pool().submit(take_chunks))
        while wait(futures, timeout=0.1).not_done:  # Windows interrupts only a wait that ends.
            check()
    finally:
        stop[0] = 1
        wait(futures)
    for future in futures:
        future.result()
