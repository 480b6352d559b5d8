"""`winnable_only` for a `face_down` that has no shipped table.

Deals are drawn from the whole split, and those that cannot be won are skipped. That is uniform.
Each verdict is exact, however long it takes, so no change to the solver can change the deals.
"""

import numpy as np
from numpy.typing import NDArray

from .._game.deals import deal_wide
from .._game.moves import States
from .._game.rules import new_states
from .._solver import LOST, UNDECIDED, WON, verdicts_of_states
from .._solver.workspace import QUICK_NODES, Workspace, quick_workspace, search
from .._support.checks import InputError
from .._support.jit import kernel
from .._support.threads import StopFlag, new_stop_flag
from .deal_pool import DealPool, draw_deal
from .episode import Episodes
from .settings import Settings

_DRAWS_A_CALL = 2**13  # So many are over too soon to hold up Ctrl-C.
_MOST_DRAWS = 2**20


@kernel
def _skip(
    row: int,
    end: int,
    episodes: Episodes,
    chosen: NDArray[np.bool_],
    pool: DealPool,
    places: int,
    trial: States,
    work: Workspace,
    budget: int,
    stop: StopFlag,
) -> tuple[int, int]:
    """Return the first row that is not settled, and the verdict on the deal left in `trial`."""
    for _ in range(_DRAWS_A_CALL):
        while row < end and not chosen[row]:
            row += 1
        if row == end:
            break
        generator = episodes[row].generator
        before = generator[0]
        low, high = draw_deal(pool, generator)
        deal_wide(trial[0], low, high, places)
        verdict = search(trial[0], work, budget, stop)[0]
        if verdict != LOST:
            generator[0] = before
            if verdict == UNDECIDED:
                return row, UNDECIDED
            row += 1
    return row, LOST


def skip_lost_deals(
    start: int, stop: int, episodes: Episodes, chosen: NDArray[np.bool_], settings: Settings
) -> None:
    """Move each chosen row's generator on, until the next deal that it draws can be won."""
    pool, trial = settings.pool, new_states(1, settings.rules)
    tools = trial, quick_workspace(any_card_fills_gap=False), QUICK_NODES, new_stop_flag()
    row, in_vain = start, 0
    while row < stop:
        reached, verdict = _skip(row, stop, episodes, chosen, pool, settings.places, *tools)
        in_vain = in_vain + _DRAWS_A_CALL * (verdict == LOST) if reached == row else 0
        row = reached
        if verdict == UNDECIDED and verdicts_of_states(trial, None, 1)[0] == WON:
            row, in_vain = row + 1, 0
        elif verdict == UNDECIDED:
            draw_deal(pool, episodes["generator"][row])
        elif in_vain >= _MOST_DRAWS:
            raise InputError(
                f"none of {_MOST_DRAWS:,} deals drawn from the {settings.split} split can be won "
                f"with face_down={settings.face_down}: hide fewer cards, or set winnable_only=False"
            )
