"""Whole processes: how soon one starts, and what a second core gives `census`."""

import os
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from typing import Any

from .measuring import ROUNDS, Options, Row, use_cores

IMPORTS = "import gymnasium, numba"
FIRST_STEP = """
import gymnasium, scorpion_env
env = gymnasium.make("Scorpion-v0")
env.reset(seed=0)
env.step(48)
"""


def startup(options: Options) -> Iterator[Row]:
    """Import, make and first step, beside importing Gymnasium and Numba."""
    use_cores(1)
    rounds = [
        [processor_seconds(("-c", code)) for code in (FIRST_STEP, IMPORTS)]
        for _ in range(1 + options.scaled(ROUNDS))
    ]
    ours, imports = map(statistics.median, zip(*rounds[1:], strict=True))  # 0 fills the cache.
    other = f"importing Gymnasium and Numba: {imports:.2f} s"
    yield Row("Import, make and first step", f"{ours:.2f} s", other, ours / imports)


def first_run(options: Options) -> Iterator[Row]:
    """Whole processes that start with an empty compile cache, beside their second run."""
    use_cores(1)
    solve = ("-m", "scorpion_agents", "solve", "37")
    for name, command in ("`scorpion solve 37`", solve), ("step", ("-c", FIRST_STEP)):
        with tempfile.TemporaryDirectory() as cache:
            variables = os.environ | {"NUMBA_CACHE_DIR": cache}
            cold, warm = (processor_seconds(command, env=variables) for _ in range(2))
        other = f"its second run: {warm:.1f} s"
        yield Row(f"First {name}, cache empty", f"{cold:.1f} s", other, cold / warm)


def processor_seconds(arguments: Sequence[str], **settings: Any) -> float:
    """The processor time of Python with these arguments. `settings` go to `subprocess.run`."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run([sys.executable, *arguments], capture_output=True, check=True, **settings)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def census(options: Options) -> Iterator[Row]:
    """The whole `scorpion census` command by the clock, on two cores and on one."""
    deals = options.scaled(10_000_000)
    _census_seconds(1_000, cores=2)  # Fills the cache.
    two, one = _census_seconds(deals, cores=2), _census_seconds(deals, cores=1)
    measure = f"`census` of {deals:,} deals, two cores"
    yield Row(measure, f"{two:.1f} s", f"one core: {one:.1f} s", one / two)


def _census_seconds(deals: int, cores: int) -> float:
    use_cores(cores)
    start = time.perf_counter()
    command = [sys.executable, "-m", "scorpion_agents", "census", "1", str(deals), "--json"]
    subprocess.run(command, capture_output=True, check=True)
    return time.perf_counter() - start
