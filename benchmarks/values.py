"""The cost of `move_values` and `policy_values`."""

import time
import tracemalloc
from collections.abc import Iterator
from typing import Any

import numpy as np

from scorpion_agents import load_agent, move_values, policy_values
from scorpion_env import Positions, winnable_deals
from scorpion_env._core import layouts_of

from .measuring import Options, Row, rounded, use_cores

DRAWS = 200
POLICY = "quickstart/seed-0"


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


def policy(options: Options) -> Iterator[Row]:
    """`policy_values`, beside a bare loop that is handed the same games and only plays them."""
    use_cores(1)
    agent, (positions, openings) = load_agent(POLICY), _visited(POLICY, options.scaled(1_000))
    settings = {"draws": DRAWS, "workers": 1, "progress": False}
    policy_values(agent, positions[:1], openings=openings[:1], **settings)  # loads the code
    ours = bare = 0.0
    for first in range(0, len(positions), 20):  # They take turns, so that drift hits both alike.
        some, starts = positions[first : first + 20], openings[first : first + 20]
        games = layouts_of(some, starts, DRAWS, 0)[0].children()[0]
        start = time.process_time()
        policy_values(agent, some, openings=starts, **settings)
        middle = time.process_time()
        for row in range(0, len(games), 4_000):
            _play_out(agent, games[row : row + 4_000])
        ours, bare = ours + middle - start, bare + time.process_time() - middle
    measure = f"`policy_values` of `{POLICY}`, {len(positions):,} positions, {DRAWS} draws"
    other = f"its forward passes and steps alone: {rounded(bare)} s"
    yield Row(measure, f"{rounded(ours)} s", other, ours / bare)


def common_numbers(options: Options) -> Iterator[Row]:
    """The advantages' mean variance, beside what it is if Q and V have draws of their own."""
    for name in POLICY, "stock-last":
        positions, openings = _visited(name, options.scaled(300))
        values = policy_values(name, positions, DRAWS, openings=openings, progress=False)
        choices = positions.masks() & (positions.masks().sum(axis=1, keepdims=True) > 1)
        common = np.mean(values.advantage_errors[choices] ** 2)
        apart = np.mean((values.action_errors**2 + values.state_errors[:, None] ** 2)[choices])
        measure = f"Variance of an advantage of `{name}`, {DRAWS} draws"
        yield Row(measure, f"{common:.2g}", f"separate draws: {apart:.2g}", common / apart)


def _play_out(agent: Any, games: Positions) -> None:
    while len(games := games[~games.over]):
        slots = games.slot_actions()
        logits = np.where(slots >= 0, agent.logits(games.observe("moves"), slots >= 0), -np.inf)
        games.play(slots[np.arange(len(games)), logits.argmax(axis=1)])


def _visited(name: str, count: int) -> tuple[Positions, Positions]:
    """Positions drawn from an agent's games on winnable validation deals, and their openings."""
    agent, met = load_agent(name), []
    openings = Positions.from_deals(winnable_deals("validation")[:count])
    positions = openings.copy()
    while len(positions):
        met.append((positions.copy(), openings))
        positions.play(agent.act(positions.observe(), positions.masks()))
        positions, openings = positions[~positions.over], openings[~positions.over]
    positions, openings = map(Positions.concatenate, zip(*met, strict=True))
    rows = np.random.default_rng(0).choice(len(positions), count, replace=False)
    return positions[rows], openings[rows]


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
