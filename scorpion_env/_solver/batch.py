"""Solve states: one inside a kernel, by the search that suits its rules, or arrays on all cores.

Each thread has memory of its own, and the answers do not depend on the number of threads.
"""

import threading
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._game.moves import STATE, State, States, is_won
from .._support.checks import whole_number
from .._support.intrinsics import scratch
from .._support.jit import kernel
from .._support.threads import StopFlag, new_stop_flag, run_in_chunks, thread_count
from .backjump import LOSS, Losses, backjump_search
from .best_first import NODE, Nodes, best_first_search, shorten
from .verdicts import LONGEST_LINE, LOST, UNDECIDED, WON

QUICK_NODES = 1 << 14
"""The budget of a first try, which settles nearly all positions in a few milliseconds at most."""
MOST_STORED = 1 << 21
"""The most positions that a search under `any_card_fills_gap` holds."""
_MOST_LOSSES = 1 << 21
_FIRST_STORED = 1 << 9
_MOST_SEARCHES = 1 << 36  # A search's number shares 64 bits with the rest of a key.

Verdicts = NDArray[np.int8]

NO_LIMIT = 2**62
"""A budget that leaves nothing undecided."""
_SECOND_NODES, _SECOND_ROOM = 1 << 21, 1 << 16
_CHUNK = 1024
_BLOCK_STATES = 1 << 17
"""Long arrays are solved a block at a time, so that they need little memory beyond the result."""
_FEW = 16
"""First tries of this many states are over too soon to need threads, or to hold up Ctrl-C."""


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


class Results(NamedTuple):
    verdicts: Verdicts
    nodes: NDArray[np.int64]
    lengths: NDArray[np.int16]
    lines: NDArray[np.int16]  # a row for each state, of no width if lines are not wanted


@kernel
def _shorten(state: State, store: Store | None, line: NDArray[np.int16], length: int) -> int:
    if store is not None:  # Without a store, `shorten` is not even compiled.
        return shorten(state, line, length) if state.any_card_fills_gap else length
    return length


@kernel
def _solve_rows(
    states: States, start: int, end: int, work: Workspace, budget: int, stop: StopFlag, out: Results
) -> None:
    for row in range(start, end):
        state = states[row]
        out.verdicts[row], length, nodes = search(state, work, budget, stop)
        out.nodes[row] += nodes
        if out.lines.shape[1]:
            length = _shorten(state, work.store, work.line, length)
            out.lengths[row] = length
            for index in range(length):
                out.lines[row, index] = work.line[index]


def _budget(max_nodes: int | None) -> int:
    return NO_LIMIT if max_nodes is None else whole_number("max_nodes", max_nodes, 1)


def _new_results(size: int, lines: bool) -> Results:
    return Results(
        verdicts=np.empty(size, np.int8),
        nodes=np.zeros(size, np.int64),
        lengths=np.zeros(size, np.int16),
        lines=np.empty((size, LONGEST_LINE * lines), np.int16),
    )


class _OneRow(threading.local):
    def __init__(self) -> None:
        self.out, self.stop = _new_results(1, lines=True), new_stop_flag()


_one_row = _OneRow()


def solve_one(states: States, any_card_fills_gap: bool, max_nodes: int | None) -> Results:
    """Solve an array of one state, into results that this thread's next call overwrites.

    Most positions take less time to solve than new arrays take to make.
    """
    budget, out = _budget(max_nodes), _one_row.out
    out.nodes[0], work = 0, quick_workspace(any_card_fills_gap)
    _solve_rows(states, 0, 1, work, min(budget, QUICK_NODES), _one_row.stop, out)
    if out.verdicts[0] == UNDECIDED:
        _try_harder(states, budget, 1, out)
    return out


def solve_states(
    states: States, max_nodes: int | None, threads: int | None, *, lines: bool
) -> Results:
    """Solve each state: first with a small budget, and then, if it is undecided, with the rest."""
    budget, size, out = _budget(max_nodes), len(states), _new_results(len(states), lines)
    any_wasp = bool(states["any_card_fills_gap"].any())
    if threads is not None or size > _FEW:  # Counting the cores takes as long as a few solves.
        threads = thread_count(threads)

    def try_quickly(rows: slice, stop: StopFlag) -> None:
        work = quick_workspace(any_wasp)
        _solve_rows(states, rows.start, rows.stop, work, min(budget, QUICK_NODES), stop, out)

    if threads is None or size <= _FEW:
        try_quickly(slice(0, size), new_stop_flag())
    else:
        run_in_chunks(try_quickly, size, min(_CHUNK, size // (8 * threads) + 1), threads)
    _try_harder(states, budget, threads, out)
    return out


def _try_harder(states: States, budget: int, threads: int | None, out: Results) -> None:
    """Spend the rest of the budget on the states that a quick try left undecided."""
    if budget <= QUICK_NODES or not (out.verdicts == UNDECIDED).any():
        return
    wasp = states["any_card_fills_gap"]

    def try_again(hard: NDArray[np.bool_], most: int, room: int) -> None:
        rows = (hard & (out.verdicts == UNDECIDED)).nonzero()[0].tolist()

        def solve_row(place: slice, stop: StopFlag) -> None:
            row = rows[place.start]
            rest = min(budget - int(out.nodes[row]), most)
            if rest > 0:
                work = new_workspace(min(rest, room), bool(wasp[row]))
                _solve_rows(states, row, row + 1, work, rest, stop, out)

        run_in_chunks(solve_row, len(rows), 1, threads)

    # The depth-first search can do without most of its memory, which is then never touched.
    try_again(~wasp, _SECOND_NODES, _SECOND_ROOM)
    try_again(np.ones(len(states), np.bool_), NO_LIMIT, NO_LIMIT)


def verdicts_of_states(
    states: States, max_nodes: int | None = None, threads: int | None = None
) -> Verdicts:
    """Return `WON`, `LOST` or `UNDECIDED` for each state."""
    verdicts = np.empty(len(states), np.int8)
    for block in blocks(len(states), _BLOCK_STATES):
        verdicts[block] = solve_states(states[block], max_nodes, threads, lines=False).verdicts
    return verdicts


def blocks(rows: int, size: int) -> Iterator[slice]:
    """Split `rows` into slices. There is at least one, so that the arguments are always checked."""
    return (slice(start, start + size) for start in range(0, rows or 1, size))
