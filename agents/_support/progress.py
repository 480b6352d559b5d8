"""The progress bar of long jobs."""

import sys
import threading
from typing import Any

from tqdm import tqdm


class _Bar(tqdm):
    """A bar with a thread's lock. tqdm's own is a semaphore, which a worker that is ended leaks."""


_Bar.set_lock(threading.RLock())


def progress_bar(label: str, total: int, unit: str, shown: bool, done: int = 0) -> "tqdm[Any]":
    """Make a bar on standard error. In a log file it updates rarely, and a quick job shows none."""
    live = sys.stderr is not None and (sys.stderr.isatty() or "ipykernel" in sys.modules)
    return _Bar(
        desc=label,
        total=total,
        initial=done,
        unit=f" {unit}",
        unit_scale=total >= 100_000,
        smoothing=0.05,
        leave=not live,
        delay=0.5 if live else 5,
        mininterval=0.2 if live else 10,
        disable=not shown or sys.stderr is None,
    )
