"""Steps a second of the single environment, of the batch and of `Positions`."""

import tracemalloc
from collections.abc import Iterator

from . import players
from .measuring import Options, Row, Work, need, rounded, steps_a_second, use_cores
from .players import CARTPOLE, SCORPION

ROWS = 1_024


def _compare(measure: str, ours: Work, name: str, peer: Work) -> Row:
    rate, peers_rate = steps_a_second(ours, peer)
    return Row(measure, _steps(rate), f"{name}: {_steps(peers_rate)}", rate / peers_rate)


def _steps(rate: float) -> str:
    return f"{rounded(rate)} steps/s"


def single(options: Options) -> Iterator[Row]:
    """One environment through `gym.make`, beside CartPole and OpenSpiel."""
    use_cores(1)
    measure, steps = "Single environment", options.scaled(20_000)
    ours = players.gymnasium_single(SCORPION, steps)
    yield _compare(measure, ours, "`CartPole-v1`", players.gymnasium_single(CARTPOLE, steps))
    need("pyspiel", "bench")
    peer = players.open_spiel_solitaire(options.scaled(5_000), in_place=False)
    yield _compare(measure, ours, "OpenSpiel's `solitaire`", peer)
    peer = players.open_spiel_solitaire(steps, in_place=True)
    yield _compare(measure, ours, "the same, observing in place", peer)


def batch(options: Options) -> Iterator[Row]:
    """A batch of 1,024, beside CartPole's NumPy batch and Pgx."""
    use_cores(1)
    measure, calls = f"Batch of {ROWS:,}", options.scaled(400)
    ours = players.gymnasium_batch(SCORPION, ROWS, calls)
    peer = players.gymnasium_batch(CARTPOLE, ROWS, 5 * calls)
    yield _compare(measure, ours, "CartPole's NumPy batch", peer)
    need("pgx", "bench")
    yield _compare(measure, ours, "Pgx's `2048`", players.pgx_2048(ROWS, options.scaled(200)))


def compact(options: Options) -> Iterator[Row]:
    """The same batch on the compact observation, beside itself on `cards` and beside Pgx."""
    use_cores(1)
    measure, calls = f"Batch of {ROWS:,}, `compact`", options.scaled(400)
    ours = players.gymnasium_batch(SCORPION, ROWS, 2 * calls, observation="compact")
    yield _compare(measure, ours, "`cards`", players.gymnasium_batch(SCORPION, ROWS, calls))
    need("pgx", "bench")
    yield _compare(measure, ours, "Pgx's `2048`", players.pgx_2048(ROWS, options.scaled(200)))


def moves(options: Options) -> Iterator[Row]:
    """The same batch on the list of moves, beside itself on `cards`."""
    use_cores(1)
    measure, calls = f"Batch of {ROWS:,}, `moves`", options.scaled(400)
    ours = players.gymnasium_batch(SCORPION, ROWS, calls, observation="moves")
    yield _compare(measure, ours, "`cards`", players.gymnasium_batch(SCORPION, ROWS, calls))


def positions(options: Options) -> Iterator[Row]:
    """The time of calls on 1,024 `Positions`, beside that of a step of the batch."""
    use_cores(1)
    calls = options.scaled(400)
    step = players.gymnasium_batch(SCORPION, ROWS, calls)
    for name, work in (
        ("`redraw`", players.redraw_positions(ROWS, calls)),
        ("`masks` with `play`", players.play_positions(ROWS, calls)),
    ):
        ours, theirs = (1e6 * ROWS / rate for rate in steps_a_second(work, step))
        other = f"a step of the batch: {theirs:,.0f} µs"
        yield Row(f"{name}, {ROWS:,} positions", f"{ours:,.0f} µs", other, ours / theirs)
    rates = steps_a_second(*players.expand_positions(ROWS, calls))
    ours, theirs = (1e6 * ROWS / rate for rate in rates)
    other = f"`repeat` with `play`, on as many rows: {theirs:,.0f} µs"
    yield Row(f"`children`, {ROWS:,} positions", f"{ours:,.0f} µs", other, ours / theirs)


def scaling(options: Options) -> Iterator[Row]:
    """The time and memory of a step, for ten times the batch."""
    use_cores(1)
    for rows in (100, 1_000):
        calls = options.scaled(40_000 // rows)
        small, large = steps_a_second(
            players.gymnasium_batch(SCORPION, rows, 10 * calls),
            players.gymnasium_batch(SCORPION, 10 * rows, calls),
        )
        yield Row(
            f"Time of a step, batch of {10 * rows:,}",
            f"{1e6 * 10 * rows / large:,.0f} µs",
            f"batch of {rows:,}: {1e6 * rows / small:,.0f} µs",
            10 * small / large,
        )
    small, large = _peak_megabytes(1_000), _peak_megabytes(10_000)
    other = f"batch of 1,000: {small:.1f} MB"
    yield Row("Memory, batch of 10,000", f"{large:.1f} MB", other, large / small)


def _peak_megabytes(rows: int) -> float:
    tracemalloc.start()
    players.gymnasium_batch(SCORPION, rows, 50)()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6
