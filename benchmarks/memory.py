"""Whether memory stays flat over a long run."""

import resource
import sys
import tracemalloc
from collections.abc import Callable, Iterator

from scorpion_env import Positions, solve_many

from . import players
from .measuring import Options, Row

PARTS = 100
_BYTES_A_UNIT = 1 if sys.platform == "darwin" else 1024


def steps(options: Options) -> Iterator[Row]:
    """Ten million steps of a batch."""
    calls = options.scaled(100)
    work = players.gymnasium_batch(players.SCORPION, 1_000, calls)
    yield _growth(f"{PARTS * calls * 1_000:,} steps", lambda _: work())


def deals(options: Options) -> Iterator[Row]:
    """A million solved deals."""
    size = options.scaled(10_000)
    yield _growth(
        f"{PARTS * size:,} solved deals",
        lambda part: solve_many(range(1 + part * size, 1 + (part + 1) * size)),
    )


def actions(options: Options) -> Iterator[Row]:
    """All that `solve_actions` allocates for a million rows, beside its result."""
    positions = Positions.from_deals(range(1, 1 + options.scaled(1_000_000)))
    positions[:1].solve_actions()  # Loads the compiled code.
    tracemalloc.start()
    result = positions.solve_actions(max_nodes=1_000).nbytes / 1e6
    peak = tracemalloc.get_traced_memory()[1] / 1e6
    measure = f"Peak allocation of `solve_actions`, {len(positions):,} rows"
    yield Row(measure, f"{peak:.0f} MB", f"its result: {result:.0f} MB", peak / result)


def _growth(what: str, do_part: Callable[[int], object]) -> Row:
    peaks = []
    for part in range(PARTS):
        do_part(part)
        peaks.append(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * _BYTES_A_UNIT / 1e6)
    early, late = peaks[PARTS // 10 - 1], peaks[-1]
    other = f"after a tenth of them: {early:.0f} MB"
    return Row(f"Peak memory after {what}", f"{late:.0f} MB", other, late / early)
