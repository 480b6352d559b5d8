"""Making puzzles and scoring replies on one core, beside the work that each is built on."""

import itertools
from collections.abc import Callable, Iterator
from typing import Any

from scorpion_agents import make_puzzles, move_values, score_reply
from scorpion_env import Game, Positions, solve

from .measuring import Options, Row, rounded, steps_a_second, use_cores

_THINKING = (
    f"<think>{'TS onto JS leaves 5H on the face-down cards, so let me check. ' * 64}</think>"
)
_ONE_CORE: dict[str, Any] = {"threads": 1, "progress": False}


def puzzles(options: Options) -> Iterator[Row]:
    """Puzzles made, and replies of 4,000 characters scored, a second."""
    use_cores(1)
    for kind in "move", "line":
        yield from _rows(kind, options.scaled(100))


def _rows(kind: str, count: int) -> Iterator[Row]:
    rows, seeds = make_puzzles(count, kind, **_ONE_CORE), itertools.count(1)
    games = [Game.from_text(row["position"]) for row in rows]
    judge: Callable[[], int] = (
        (lambda: len(move_values(Positions.from_games(games), **_ONE_CORE)))
        if kind == "move"
        else (lambda: len(list(map(solve, games))))
    )
    made, scored, judged = steps_a_second(
        lambda: len(make_puzzles(count, kind, seed=next(seeds), **_ONE_CORE)),
        lambda: len([score_reply(_THINKING + row["answer"], row) for row in rows]),
        judge,
    )
    other = f"`{'move_values' if kind == 'move' else 'solve'}` on them: {rounded(judged)} a second"
    for measure, rate in (f'"{kind}" puzzles made', made), (f'"{kind}" replies scored', scored):
        yield Row(measure, f"{rounded(rate)} a second", other, rate / judged)
