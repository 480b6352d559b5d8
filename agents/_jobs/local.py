"""Running shards on this machine: in this process, or in worker processes."""

import contextlib
import functools
import itertools
import os
import signal
import threading
import time
import warnings
from collections.abc import Iterator
from concurrent.futures import BrokenExecutor

import loky
import psutil

from scorpion_env._core import core_count, whole_number

from .sending import Collect, CopyError, Work, keep_busy, pack, packed_outcome, unpack

_MOST_WORKERS = 256
# There is a worker to each core, so a library's own threads would only get in each other's way.
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
_packed_work = b""  # Set in worker processes only.


def checked_workers(workers: int | None) -> int:
    """Check `workers`. None means all the cores that this process and its container may use."""
    if workers is None:
        return core_count()
    return whole_number("workers", workers, 1, _MOST_WORKERS)


def run_locally(workers: int, work: Work, indices: Iterator[int], collect: Collect) -> None:
    """Run shards in up to `workers` fresh processes, which end with the job; or if one, in this."""
    first = list(itertools.islice(indices, workers))
    indices = itertools.chain(first, indices)
    if len(first) > 1:
        with contextlib.ExitStack() as stack:
            try:
                pool = stack.enter_context(_pool(len(first), work))
            except CopyError as error:
                message = f"using one core, as the agent cannot be copied: {error}"
                warnings.warn(message, stacklevel=2)
            else:
                submit = functools.partial(pool.submit, _run)
                return keep_busy(submit, indices, collect, lambda: 4 * workers)
    for index in indices:
        collect(index, work(index))


@contextlib.contextmanager
def _pool(workers: int, work: Work) -> Iterator[loky.ProcessPoolExecutor]:
    """Start a pool of processes, and check that they can load `work`."""
    start = (pack(work), os.getpid())
    pool = loky.ProcessPoolExecutor(workers, initializer=_start, initargs=start, env=_ONE_THREAD)
    try:
        with _ignoring_ctrl_c():  # The first task starts the workers, and they inherit that.
            loaded = pool.submit(_check_work)
        loaded.result()
        yield pool
    except BrokenExecutor as error:
        raise ChildProcessError("a worker process was killed, or crashed") from error
    finally:
        pool.shutdown(kill_workers=True)


@contextlib.contextmanager
def _ignoring_ctrl_c() -> Iterator[None]:
    handler = signal.getsignal(signal.SIGINT)
    if handler is None or threading.current_thread() is not threading.main_thread():
        yield
        return
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, handler)


def _start(packed_work: bytes, parent: int) -> None:
    global _packed_work
    _packed_work = packed_work
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent reports Ctrl-C and ends the workers.
    threading.Thread(target=_end_with, args=(parent,), daemon=True).start()


def _end_with(pid: int) -> None:
    """Leave no worker behind when the parent is killed."""
    with contextlib.suppress(psutil.NoSuchProcess):
        parent = psutil.Process(pid)
        while parent.is_running() and parent.status() != psutil.STATUS_ZOMBIE:
            time.sleep(0.5)
    os._exit(1)


@functools.cache
def _work() -> Work:
    return unpack(_packed_work)


def _check_work() -> None:
    _work()


def _run(index: int) -> bytes:
    return packed_outcome(_work(), index)
