"""`make_puzzles`: an endless stream of different puzzles, in which no habit pays."""

import itertools
import re
from collections.abc import Iterable, Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from scorpion_env import Game
from scorpion_env._core import SPLITS, one_of, whole_number

from .._evaluation.deals import ALL_SPLITS
from .._support.progress import progress_bar
from .positions import LEVELS, line_puzzles, move_puzzles, walk
from .rows import KINDS, Puzzle, Row, as_row

_BLOCK = 1_000  # deals
_MOST_SHUFFLED = 1_000_000
_MOST_BARREN_BLOCKS = 100
_MOST_FOR_A_HABIT = 0.4


def make_puzzles(
    count: int,
    kind: str = "move",
    split: str = "train",
    seed: int = 0,
    *,
    difficulty: int | None = None,
    threads: int | None = None,
    progress: bool = True,
) -> list[Row]:
    """Return puzzles for a language model, as dictionaries of plain values for `score_reply`.

    The rows do not depend on `threads`, and a larger `count` only adds to them.

    Args:
        count: How many to make.
        kind: "move" asks for the best move in a position as a player sees it. "line" shows every
            card, and asks for a whole winning line.
        split: Whose deals they come from: "train", "validation", "test" or "fresh".
        seed: Fixes the rows.
        difficulty: From 1 to 3 for "move", and from 1 to 5 for "line". By default, a mix.
        threads: How many threads to use; by default one for each core.
        progress: Show a progress bar on standard error if the work is long.
    """
    count, seed = whole_number("count", count, 0), whole_number("seed", seed, 0)
    kind, split = one_of("kind", kind, KINDS), one_of("split", split, ALL_SPLITS)
    levels = list(range(1, LEVELS[kind] + 1))
    if difficulty is not None:
        levels = [whole_number(f'the difficulty of "{kind}" puzzles', difficulty, 1, len(levels))]
    rng = np.random.default_rng([seed, KINDS.index(kind), ALL_SPLITS.index(split)])
    stream = (as_row(each, kind, split) for each in _new_puzzles(kind, split, levels, rng, threads))
    rows = []
    with progress_bar("puzzles", count, "puzzles", progress) as bar:
        for row in itertools.islice(_balanced(stream) if kind == "move" else stream, count):
            rows.append(row)
            bar.update()
    return rows


def _new_puzzles(
    kind: str, split: str, levels: Sequence[int], rng: np.random.Generator, threads: int | None
) -> Iterator[Puzzle]:
    """Yield puzzles without end. One comes again only when the split seems to have no others."""
    find = move_puzzles if kind == "move" else line_puzzles
    seen: set[str] = set()
    last_fruitful = 0
    for block, deals in enumerate(_deal_blocks(split, rng)):
        if block > last_fruitful + _MOST_BARREN_BLOCKS:
            seen.clear()
        for puzzle in find(walk(deals, rng, threads), levels, rng, threads):
            if (position := puzzle.game.to_text()) not in seen:
                seen.add(position)
                last_fruitful = block
                yield puzzle


def _deal_blocks(split: str, rng: np.random.Generator) -> Iterator[NDArray[np.int64]]:
    """Yield deal numbers without end. A small split is gone through whole, again and again."""
    numbers = SPLITS.get(split) or range(SPLITS["train"].stop, 2**63 - 1)  # or the fresh ones
    while True:
        if len(numbers) > _MOST_SHUFFLED:
            yield rng.integers(numbers.start, numbers.stop, _BLOCK)
        else:
            yield from (numbers.start + rng.permutation(len(numbers))).reshape(-1, _BLOCK)


def _balanced(rows: Iterable[Row]) -> Iterator[Row]:
    """Pass over each move puzzle that would lift some habit's mean score above the limit."""
    totals, count = np.zeros(1), 0
    for row in rows:
        after = totals + _habit_scores(row)
        if after.max() <= 1 + _MOST_FOR_A_HABIT * count:
            totals, count = after, count + 1
            yield row


def _habit_scores(row: Row) -> list[float]:
    """Return what each habit is expected to score on a move puzzle.

    The habits are to take the first or the last move, by place in the prompt, by action or by
    riders, and to choose at random among the moves to a gap, or among the others.
    """
    game = Game.from_text(row["position"])
    words = {action: game.describe(action) for action in row["actions"]}
    listed = sorted(words, key=lambda action: row["prompt"].index(f"- {words[action]}"))
    riders = {a: int("".join(re.findall(r"(\d+) rider", words[a])) or 0) for a in listed}
    orders = listed, row["actions"], sorted(listed, key=riders.__getitem__)
    choices = [[order[end]] for order in orders for end in (0, -1)]
    choices += [
        [a for a in listed if ("gap" in words[a]) == gap] or listed for gap in (True, False)
    ]
    return [len(set(choice) & set(row["sound"])) / len(choice) for choice in choices]
