"""The solver on one core, beside a plain baseline in C."""

import subprocess
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

from scorpion_env import Game, solve_many, winnable_deals
from scorpion_env._game.cards import card_name

from .measuring import Options, Row, Skipped, rounded, steps_a_second, use_cores

BASELINES_SLOWEST = (
    *(10914, 68594, 95387, 515, 32343, 47001, 98987, 26830, 19983, 97240),
    *(14829, 4585, 73624, 57654, 71446, 82566, 4929, 5435, 21082, 95950),
)
"""The 20 of deals 1 to 100,000 on which the baseline searches most positions, the worst last."""


def mean(options: Options) -> Iterator[Row]:
    """The mean time for deals 1 to 30,000."""
    deals = range(1, 1 + options.scaled(30_000))
    yield _compare(f"Solver, mean of {len(deals):,} deals", deals, options.baseline)


def slowest(options: Options) -> Iterator[Row]:
    """The mean time for the baseline's slowest deals."""
    deals = BASELINES_SLOWEST[: options.scaled(len(BASELINES_SLOWEST))]
    yield _compare(f"Solver, the baseline's {len(deals)} slowest", deals, options.baseline)


def winnable(options: Options) -> Iterator[Row]:
    """The mean time for a winnable deal, beside that for any deal: most are lost at a glance."""
    use_cores(1)
    deals = winnable_deals("test")[: options.scaled(10_000)].tolist()
    won, every = steps_a_second(
        lambda: len(solve_many(deals, threads=1)),
        lambda: len(solve_many(range(1, deals[-1] + 1), threads=1)),
    )
    ours, other = (f"{rounded(1e6 / rate)} µs a deal" for rate in (won, every))
    measure = f"Solver, mean of {len(deals):,} winnable deals"
    yield Row(measure, ours, f"all deals up to the last of them: {other}", every / won)


def _compare(measure: str, deals: Sequence[int], baseline: Path | None) -> Row:
    if baseline is None:
        raise Skipped("it needs --baseline")
    use_cores(1)
    solve_many(range(100_001, 100_101), threads=1)  # Loads the compiled code.
    start = time.process_time()
    solutions = solve_many(deals, threads=1)
    ours = time.process_time() - start
    verdicts, theirs = _run_baseline(baseline, deals)
    for deal, solution, verdict in zip(deals, solutions, verdicts, strict=True):
        if solution.winnable != verdict:
            raise RuntimeError(f"the solver and the baseline disagree on deal {deal}")
    ours_each, theirs_each = (f"{rounded(1e6 * t / len(deals))} µs a deal" for t in (ours, theirs))
    return Row(measure, ours_each, f"the baseline: {theirs_each}", theirs / ours)


def _run_baseline(baseline: Path, deals: Sequence[int]) -> tuple[list[bool], float]:
    """Its verdicts, and the processor seconds that it reports for its searches."""
    cards = "".join(map(dealing_order, deals))
    run = subprocess.run([baseline], input=cards, capture_output=True, text=True, check=True)
    return [line.startswith("win") for line in run.stdout.splitlines()], float(run.stderr)


def dealing_order(deal: int) -> str:
    """A line of the baseline's input: seven rows of seven cards, then the stock."""
    game = Game.from_deal(deal)
    rows = [card for row in zip(*game.columns, strict=True) for card in row]
    return " ".join(map(card_name, [*rows, *game.stock])) + "\n"
