"""`make_puzzles`: an endless stream of different puzzles, none of which is in two splits."""

import hashlib
from collections.abc import Iterator, Sequence
from itertools import islice, pairwise

import numpy as np
from numpy.typing import NDArray

from scorpion_env import Game
from scorpion_env._core import PARENT, SPLITS, one_of, whole_number

from .._evaluation.deals import ALL_SPLITS
from .._support.progress import progress_bar
from .positions import LEVELS, line_puzzles, move_puzzles, walk
from .rows import KINDS, Puzzle, Row, as_row

_BLOCK = 1_000  # deals
_MOST_SHUFFLED = 1_000_000
_MOST_BARREN_BLOCKS = 100
_MOST_SHARED_RUNS = 8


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
        difficulty: From 1 to 3 for "move", and from 1 to 5 for "line". By default, a mix,
            in which only the train split has lines of level 1, as random play solves those.
        threads: How many threads to use; by default one for each core.
        progress: Show a progress bar on standard error if the work is long.
    """
    count, seed = whole_number("count", count, 0), whole_number("seed", seed, 0)
    kind, split = one_of("kind", kind, KINDS), one_of("split", split, ALL_SPLITS)
    levels = list(range(1, LEVELS[kind] + 1))
    if difficulty is not None:
        levels = [whole_number(f'the difficulty of "{kind}" puzzles', difficulty, 1, len(levels))]
    elif kind == "line" and split != "train":
        levels.remove(1)
    rng = np.random.default_rng([seed, KINDS.index(kind), ALL_SPLITS.index(split)])
    rows = []
    with progress_bar("puzzles", count, "puzzles", progress) as bar:
        for puzzle in islice(_new_puzzles(kind, split, levels, rng, threads), count):
            rows.append(as_row(puzzle, kind, split))
            bar.update()
    return rows


def _new_puzzles(
    kind: str, split: str, levels: Sequence[int], rng: np.random.Generator, threads: int | None
) -> Iterator[Puzzle]:
    """Yield puzzles without end. One comes again only when the split seems to have no others."""
    find = move_puzzles if kind == "move" else line_puzzles
    seen: set[tuple[object, ...]] = set()
    last_fruitful = 0
    for block, deals in enumerate(_deal_blocks(split, rng)):
        if block > last_fruitful + _MOST_BARREN_BLOCKS:
            seen.clear()
        for puzzle in find(walk(deals, rng, threads), levels, rng, threads):
            position = tuple(sorted(puzzle.game.columns))
            if position not in seen and _may_be_in(split, puzzle.game):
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


def _may_be_in(split: str, game: Game) -> bool:
    """Near their ends, many deals lead to one position. A hash gives it to one split only."""
    joined = sum(
        below - card == PARENT for cards in game.columns for below, card in pairwise(cards)
    )
    if sum(map(len, game.columns)) - joined > _MOST_SHARED_RUNS:
        return True
    digest = hashlib.sha256(repr(sorted(game.columns)).encode()).digest()
    return ALL_SPLITS[digest[0] % len(ALL_SPLITS)] == split
