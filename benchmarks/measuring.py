"""What all measurements share: the table's rows, and fair timing."""

import importlib.util
import os
import statistics
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

ROUNDS = 7
Work = Callable[[], int]
"""Does a fraction of a second's work, and returns how many steps that was."""


class Skipped(Exception):
    """A row cannot be measured here; the message says what it needs."""


@dataclass(frozen=True)
class Options:
    """The command's options: the built baseline, and the share of each workload to run."""

    baseline: Path | None = None
    scale: float = 1.0

    def scaled(self, count: int) -> int:
        return max(1, round(count * self.scale))


@dataclass(frozen=True)
class Row:
    """A line of the table: our figure, the one that it is compared with, and their ratio."""

    measure: str
    ours: str
    other: str
    ratio: float

    HEADER = "| Measure | This project | Compared with | Ratio |\n" + "| --- " * 4 + "|"

    def __str__(self) -> str:
        return f"| {self.measure} | {self.ours} | {self.other} | {rounded(self.ratio)} |"


def rounded(number: float) -> str:
    """Three significant figures, without an exponent."""
    return f"{float(f'{number:.3g}'):,.12g}"


def need(module: str, extra: str) -> None:
    """Skip the row unless `module` is installed."""
    if importlib.util.find_spec(module) is None:
        raise Skipped(f"{module} is not installed; it comes with the extra '{extra}'")


def use_cores(count: int) -> None:
    """Keep this process, and those that it starts, to `count` cores."""
    if not hasattr(os, "sched_setaffinity"):
        if count > 1:
            raise Skipped("this system cannot keep a process to chosen cores")
        return
    cores = sorted(os.sched_getaffinity(os.getppid()))
    if len(cores) < count:
        raise Skipped(f"it needs {count} cores")
    os.sched_setaffinity(0, cores[:count])


def steps_a_second(*works: Work) -> list[float]:
    """Each work's median rate by processor time. They take turns, so that drift hits all alike."""
    rounds = [[_rate(work) for work in works] for _ in range(1 + ROUNDS)]
    return [statistics.median(rates) for rates in zip(*rounds[1:], strict=True)]  # 0 warms up.


def _rate(work: Work) -> float:
    start = time.process_time()
    return work() / (time.process_time() - start)
