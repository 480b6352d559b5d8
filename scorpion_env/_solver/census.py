"""The verdicts of a range of deals."""

import numpy as np

from .._game.deals import check_deal, deal_each
from .._game.game import Game
from .._game.moves import States
from .._game.rules import Rules, new_states
from .._support.checks import whole_number
from .._support.threads import StopFlag, run_in_chunks
from . import Verdicts, verdicts_of_states

_BLOCK = 1 << 17
_CHUNK = 1 << 11


def table_nodes(rules: Rules) -> int | None:
    """The budget for each deal of the shipped table; `None` is no limit."""
    return 300_000 if rules.any_card_fills_gap else None


def census_verdicts(
    first: int, last: int, rules: Rules, max_nodes: int | None = None, threads: int | None = None
) -> Verdicts:
    """`WON`, `LOST` or `UNDECIDED` for each deal from `first` to `last`, both included."""
    first = check_deal(first)
    last = whole_number("the last deal", check_deal(last), first, last)
    verdicts = np.empty(last - first + 1, np.int8)
    for start in range(0, len(verdicts), _BLOCK):
        block = verdicts[start : start + _BLOCK]
        states = _dealt(first + start, len(block), rules, threads)
        block[:] = verdicts_of_states(states, max_nodes, threads)
    return verdicts


def _dealt(first: int, size: int, rules: Rules, threads: int | None) -> States:
    if first + size >= 2**63:
        return np.concatenate([Game.from_deal(first + i, rules)._states for i in range(size)])
    states, numbers = new_states(size, rules), np.arange(first, first + size, dtype=np.int64)

    def deal_rows(rows: slice, _: StopFlag) -> None:
        deal_each(states[rows], numbers[rows])

    run_in_chunks(deal_rows, size, _CHUNK, threads)
    return states
