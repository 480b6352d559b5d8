"""The value of every move, for a player who cannot see the hidden cards."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from scorpion_env import Game, Positions, Rules
from scorpion_env._core import InputError, run_in_chunks, value_moves, whole_number

from .._support.progress import progress_bar

DRAWS = 200
MOST_DRAWS = 10_000


def check_listable(rules: Rules, what: str) -> None:
    """Refuse the rules under which `what`, such as "is no ceiling", for want of a list of lines."""
    if rules.any_card_fills_gap:
        raise InputError(
            f"there {what} when any card fills a gap (Wasp): that needs every line to the next "
            "turned card, and there are too many to list"
        )


def move_values(
    positions: Positions | Game,
    draws: int = DRAWS,
    seed: int = 0,
    *,
    threads: int | None = None,
    progress: bool = True,
) -> NDArray[np.float64]:
    """Return what each move is worth to a player who cannot see the hidden cards.

    A value is a share of the winnable layouts of the hidden cards, and depends only on what is seen
    and on the seed. With five hidden cards or fewer, it is exactly the share that the best play
    wins after the move. With more, it is the share that stays winnable along the move's best line
    to the next turned card, which estimates an upper bound.

    Args:
        positions: `n` positions, or one `Game`. Only Kings may fill gaps.
        draws: The winnable layouts that are sampled to choose the lines, and again to value them.
        seed: Fixes the samples.
        threads: How many threads to use; by default one for each core.
        progress: Show a progress bar on standard error if the work is long.

    Returns:
        An array of shape `(n, actions)`, with NaN for illegal actions. A position that is proved
        lost has 0 for the legal ones. One that cannot be valued, as when sampling finds no winnable
        layout, has NaN for all.
    """
    if not isinstance(positions, Positions | Game):
        raise InputError(f"positions must be Positions or a Game, not {type(positions).__name__}")
    batch = Positions.from_games([positions]) if isinstance(positions, Game) else positions.copy()
    check_listable(batch.rules, "are no move values")
    draws, seed = whole_number("draws", draws, 1, MOST_DRAWS), whole_number("seed", seed, 0)
    _, first, alike = np.unique(batch.keys(visible=True), return_index=True, return_inverse=True)
    values = np.empty((len(first), batch[:0].masks().shape[1]))

    with progress_bar("move values", len(first), "positions", progress) as bar:

        def value_row(rows: slice, stop: Any) -> None:
            values[rows] = value_moves(batch[first[rows]], draws, seed).values
            bar.update()

        run_in_chunks(value_row, len(first), 1, threads)
    return values[alike]
