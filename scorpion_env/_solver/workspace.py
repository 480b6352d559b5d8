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
from .learning import LOSS, Losses
from .verdicts import LONGEST_LINE, LOST, UNDECIDED, WON

QUICK_NODES = 1 << 14
"""The budget of a first try, which settles nearly all positions in a few milliseconds at most."""
MOST_STORED = 1 << 21
"""The most positions that a search under `any_card_fills_gap` holds."""
_MOST_LOSSES = 1 << 21
_FIRST_STORED = 1 << 9
_MOST_SEARCHES = 1 << 36  # A search's number shares 64 bits with the rest of a key.


class Store(NamedTuple):
    """The positions of a search under `any_card_fills_gap`."""

    nodes: Nodes
    table: NDArray[np.int32]


class Workspace(NamedTuple):
    losses: Losses
    searches: NDArray[np.int64]  # one number: how many have used `losses`
    line: NDArray[np.int16]
    store: Store | None


def new_workspace(max_nodes: int, any_card_fills_gap: bool = True) -> Workspace:
    """Allocate the memory for searches with this budget. Pages that stay unused cost nothing.

    A workspace that is not for `any_card_fills_gap` leaves such games undecided. In return, the
    kernels that take it are compiled without the search for them, in half the time.
    """
    size = 1 << (max_nodes - 1).bit_length()
    stored = min(max(size, _FIRST_STORED), MOST_STORED)
    store = None
    if any_card_fills_gap:
        store = Store(np.empty(stored, NODE), np.empty(2 * stored, np.int32))
    losses = np.zeros(min(size, _MOST_LOSSES), LOSS)
    return Workspace(losses, np.zeros(1, np.int64), np.empty(LONGEST_LINE, np.int16), store)


_local = threading.local()


def quick_workspace(any_card_fills_gap: bool = True) -> Workspace:
    """Return this thread's own workspace for budgets up to `QUICK_NODES`."""
    name = "with_store" if any_card_fills_gap else "without_store"
    work = getattr(_local, name, None)
    if work is None or work.searches[0] > _MOST_SEARCHES:
        work = new_workspace(QUICK_NODES, any_card_fills_gap)
        setattr(_local, name, work)
    return work


@kernel
def _best_first(
    state: State, store: Store | None, budget: int, stop: StopFlag, line: NDArray[np.int16]
) -> tuple[int, int, int]:
    """Run the best-first search in a small part of the store, and in larger ones as needed."""
    size, spent = _FIRST_STORED, 0
    if store is not None:  # Numba settles this from the type, and compiles nothing for `None`.
        while spent < budget:
            nodes, table = store.nodes[: min(size, budget - spent)], store.table[: 2 * size]
            verdict, length, used = best_first_search(state, nodes, table, stop, line)
            spent += used
            if verdict != UNDECIDED or used < size or size == len(store.nodes):
                return verdict, length, spent
            size = min(16 * size, len(store.nodes))
    return UNDECIDED, 0, spent


@kernel
def search(state: State, work: Workspace, budget: int, stop: StopFlag) -> tuple[int, int, int]:
    """Return the verdict, the length of the line left in `work.line`, and the positions entered."""
    if is_won(state):
        return WON, 0, 0
    work.searches[0] += 2  # Each depth-first search needs a number of its own.
    spent, losses, number, line = 0, work.losses, work.searches[0], work.line
    must_be_stuck = state.deal_only_when_stuck and state.stock_left
    if must_be_stuck or state.any_card_fills_gap:
        # Quick proofs first. Freedom to deal only adds moves, and any win opens a gap on the way.
        easier = scratch(1, STATE)
        easier[0] = state
        easier[0].deal_only_when_stuck = False
        verdict, _, spent = backjump_search(
            easier[0], losses, number - 1, max(budget // 2, 1), stop, line
        )
        if verdict == LOST:
            return LOST, 0, spent
    if state.any_card_fills_gap:
        verdict, length, used = _best_first(state, work.store, budget - spent, stop, line)
    else:
        verdict, length, used = backjump_search(state, losses, number, budget - spent, stop, line)
    return verdict, length, spent + used
