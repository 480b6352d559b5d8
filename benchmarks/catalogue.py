"""The benchmarks by name, and what they ran on."""

import contextlib
import os
import platform
import re
from importlib import metadata
from pathlib import Path

from . import commands, environments, memory, puzzles, solver, training, values
from .measuring import Options, Row, Skipped

BENCHMARKS = {
    "single": environments.single,
    "batch": environments.batch,
    "compact": environments.compact,
    "moves": environments.moves,
    "positions": environments.positions,
    "solver": solver.mean,
    "slowest": solver.slowest,
    "winnable": solver.winnable,
    "values": values.speed,
    "policy-values": values.policy,
    "common-numbers": values.common_numbers,
    "puzzles": puzzles.puzzles,
    "census": commands.census,
    "startup": commands.startup,
    "first-run": commands.first_run,
    "quickstart": training.quickstart,
    "scaling": environments.scaling,
    "memory-steps": memory.steps,
    "memory-deals": memory.deals,
    "memory-actions": memory.actions,
    "memory-values": values.memory,
}
_PACKAGES = ("numpy", "numba", "gymnasium", "open-spiel", "pgx", "jax", "torch")


def run(name: str, options: Options) -> tuple[list[Row], str | None]:
    """A benchmark's rows, and why any were skipped."""
    rows = []
    try:
        for row in BENCHMARKS[name](options):
            rows.append(row)
    except Skipped as reason:
        return rows, str(reason)
    return rows, None


def describe_machine() -> str:
    """The processor and the versions, in a line."""
    processor = platform.processor() or platform.machine()
    with contextlib.suppress(OSError):
        if model := re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text()):
            processor = model[1]
    versions = [f"Python {platform.python_version()}"]
    for package in _PACKAGES:
        with contextlib.suppress(metadata.PackageNotFoundError):
            versions.append(f"{package} {metadata.version(package)}")
    return f"{processor}, {os.cpu_count()} cores; {', '.join(versions)}."
