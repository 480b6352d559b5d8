"""The memory of one thread's searches, and the kernel that picks the search for the rules."""

import threading
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._game.moves import STATE, State, is_won
from .._support.intrinsics import scratch
from .._support.jit import kernel
from .._support.threads import StopFlag
from .backjump import backjump_search
from .best_first import NODE, Nodes, best_first_search
from .losses import LOSS, Losses
from .verdicts import LONGEST_LINE, LOST, UNDECIDED, WON

QUICK_NODES = 1 << 14
"""The budget of a first try, which settles nearly all positions in a few milliseconds at most."""
MOST_STORED = 1 << 21
"""The most positions that a search under `any_card_fills_gap` holds."""
_MOST_LOSSES = 1 << 21
_FIRST_STORED = 1 << 9
_MOST_SEARCHES = 1 << 36  # A search's number shares 64 bits with the rest of a key.


class Workspace(NamedTuple):
    losses: Losses
    searches: NDArray[np.int64]  # one number: how many have used `losses`
    nodes: Nodes
    table: NDArray[np.int32]
    line: NDArray[np.int16]


def new_workspace(max_nodes: int) -> Workspace:
    """Room for searches with this budget. The system lends each page only when it is used."""
    size = 1 << (max_nodes - 1).bit_length()
    stored = min(max(size, _FIRST_STORED), MOST_STORED)
    return Workspace(
        losses=np.zeros(min(size, _MOST_LOSSES), LOSS),
        searches=np.zeros(1, np.int64),
        nodes=np.empty(stored, NODE),
        table=np.empty(2 * stored, np.int32),
        line=np.empty(LONGEST_LINE, np.int16),
    )


_local = threading.local()


def quick_workspace() -> Workspace:
    """This thread's own workspace for budgets up to `QUICK_NODES`."""
    if not hasattr(_local, "workspace") or _local.workspace.searches[0] > _MOST_SEARCHES:
        _local.workspace = new_workspace(QUICK_NODES)
    return _local.workspace


@kernel
def _backjump(state: State, work: Workspace, budget: int, stop: StopFlag) -> tuple[int, int, int]:
    work.searches[0] += 1
    return backjump_search(state, work.losses, work.searches[0], budget, stop, work.line)


@kernel
def _best_first(state: State, work: Workspace, budget: int, stop: StopFlag) -> tuple[int, int, int]:
    """Start in a small corner of the workspace, which is quick to clear, and widen it as needed."""
    size, spent = _FIRST_STORED, 0
    while spent < budget:
        nodes = work.nodes[: min(size, budget - spent)]
        verdict, length, used = best_first_search(
            state, nodes, work.table[: 2 * size], stop, work.line
        )
        spent += used
        if verdict != UNDECIDED or used < size or size == len(work.nodes):
            return verdict, length, spent
        size = min(16 * size, len(work.nodes))
    return UNDECIDED, 0, spent


@kernel
def search(state: State, work: Workspace, budget: int, stop: StopFlag) -> tuple[int, int, int]:
    """Return the verdict, the length of the line left in `work.line`, and the positions entered."""
    if is_won(state):
        return WON, 0, 0
    spent = 0
    must_be_stuck = state.deal_only_when_stuck and state.stock_left
    if must_be_stuck or state.any_card_fills_gap:
        # Quick proofs first. Freedom to deal only adds moves, and any win opens a gap on the way.
        easier = scratch(1, STATE)
        easier[0] = state
        easier[0].deal_only_when_stuck = False
        verdict, _, spent = _backjump(easier[0], work, max(budget // 2, 1), stop)
        if verdict == LOST:
            return LOST, 0, spent
    if state.any_card_fills_gap:
        verdict, length, used = _best_first(state, work, budget - spent, stop)
    else:
        verdict, length, used = _backjump(state, work, budget - spent, stop)
    return verdict, length, spent + used
