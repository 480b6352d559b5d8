"""Solve arrays of states on all cores. The answers do not depend on the number of threads."""

import threading
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._game.moves import State, States
from .._support.checks import whole_number
from .._support.jit import kernel
from .._support.threads import StopFlag, new_stop_flag, run_in_chunks, thread_count
from .best_first import shorten
from .verdicts import LONGEST_LINE, UNDECIDED
from .workspace import QUICK_NODES, Store, Workspace, new_workspace, quick_workspace, search

Verdicts = NDArray[np.int8]

_NO_LIMIT = 2**62
_SECOND_NODES, _SECOND_ROOM = 1 << 21, 1 << 16
_CHUNK = 1024
_BLOCK_STATES = 1 << 17
"""Long arrays are solved a block at a time, so that they need little memory beyond the result."""
_FEW = 16
"""First tries of this many states are over too soon to need threads, or to hold up Ctrl-C."""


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
    return _NO_LIMIT if max_nodes is None else whole_number("max_nodes", max_nodes, 1)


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
    try_again(np.ones(len(states), np.bool_), _NO_LIMIT, _NO_LIMIT)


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
