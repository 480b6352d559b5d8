"""The verdicts of a range of deals."""

import numpy as np

from .._game.deals import (
    STANDARD_FACE_DOWN,
    FaceDown,
    check_deal,
    deal_each,
    deal_halves,
    face_down_places,
)
from .._game.moves import States
from .._game.rules import Rules, new_states
from .._support.checks import whole_number
from .._support.threads import StopFlag, run_in_chunks
from .batch import Verdicts, verdicts_of_states

BLOCK = 1 << 17
_CHUNK = 1 << 11


def census_verdicts(
    first: int,
    last: int,
    rules: Rules,
    max_nodes: int | None = None,
    threads: int | None = None,
    face_down: FaceDown = STANDARD_FACE_DOWN,
) -> Verdicts:
    """Return `WON`, `LOST` or `UNDECIDED` for each deal from `first` to `last`, both included."""
    first = check_deal(first)
    last = whole_number("the last deal", check_deal(last), first, last)
    verdicts = np.empty(last - first + 1, np.int8)
    for start in range(0, len(verdicts), BLOCK):
        block = verdicts[start : start + BLOCK]
        states = _dealt(range(first + start, first + start + len(block)), rules, face_down, threads)
        block[:] = verdicts_of_states(states, max_nodes, threads)
    return verdicts


def _dealt(deals: range, rules: Rules, face_down: FaceDown, threads: int | None) -> States:
    states, places = new_states(len(deals), rules), face_down_places(face_down)
    lows, highs = deal_halves("deals", deals).T.copy()
    every = np.ones(len(deals), np.bool_)

    def deal_rows(rows: slice, _: StopFlag) -> None:
        deal_each(states[rows], lows[rows], highs[rows], every[rows], places)

    run_in_chunks(deal_rows, len(deals), _CHUNK, threads)
    return states
