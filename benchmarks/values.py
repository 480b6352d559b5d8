"""The cost of `move_values`, in time and in memory."""

import time
import tracemalloc
from collections.abc import Iterator

import numpy as np

from scorpion_agents import load_agent, move_values
from scorpion_env import Positions, winnable_deals

from .measuring import Options, Row, rounded, use_cores

DRAWS = 200


def speed(options: Options) -> Iterator[Row]:
    """All moves of a position, beside one choice of `search` with as many draws."""
    use_cores(1)
    positions = _choices(options.scaled(20))
    observations, masks = positions.observe(), positions.masks()
    search = load_agent("search", effort=DRAWS / 1_000)
    search.act(observations[:1], masks[:1])  # These two load the compiled code.
    move_values(positions[:1], DRAWS, progress=False)
    ours = other = 0.0
    for row in range(len(positions)):
        search.reseed(0)  # It would otherwise follow a line that it has chosen already.
        start = time.process_time()
        search.act(observations[row, None], masks[row, None])
        middle = time.process_time()
        move_values(positions[[row]], DRAWS, threads=1, progress=False)
        other, ours = other + middle - start, ours + time.process_time() - middle
    times = [f"{rounded(1e3 * total / len(positions))} ms" for total in (ours, other)]
    measure = f"`move_values` of a position, {DRAWS} draws"
    yield Row(measure, times[0], f"a choice of `search`: {times[1]}", ours / other)


def memory(options: Options) -> Iterator[Row]:
    """The peak of allocated memory for ten times the positions, results included."""
    positions = Positions.from_deals(range(200_001, 200_001 + 10 * options.scaled(100)))
    move_values(positions[:1], 10, progress=False)
    peaks = []
    for size in len(positions) // 10, len(positions):
        tracemalloc.start()
        move_values(positions[:size], 10, threads=1, progress=False)
        peaks.append(tracemalloc.get_traced_memory()[1] / 1e6)
        tracemalloc.stop()
    measure = f"Peak allocation of `move_values`, {len(positions):,} positions"
    yield Row(measure, f"{peaks[1]:.1f} MB", f"a tenth: {peaks[0]:.1f} MB", peaks[1] / peaks[0])


def _choices(games: int) -> Positions:
    """The winnable positions in `greedy`'s games that have a choice, and a card still hidden."""
    greedy, met = load_agent("greedy"), []
    positions = Positions.from_deals(winnable_deals("validation")[:games])
    while len(positions):
        met.append(positions[positions.masks().sum(axis=1) > 1])
        positions.play(greedy.act(positions.observe(), positions.masks()))
        hidden = np.not_equal(positions.keys(), positions.keys(visible=True))
        positions = positions[hidden & (positions.solve() == 1)]
    return Positions.concatenate(met)
