"""List the lines that a player can choose among: the moves up to the next one that shows a card.

Nothing is learned along a line, so it can be chosen whole, and it is legal in every
determinization.
"""

import numpy as np
from numpy.typing import NDArray

from .._game.cards import CLUBS, DEAL, FIRST_TWO
from .._game.moves import MOST_MOVES, STATE, State, States, copy_states, is_legal, play
from .._solver.batch import solve_states
from .._solver.best_first import NODE, Nodes, is_new, same_position, write_line
from .._solver.deadlock import CHILDREN, moves_left
from .._solver.pruning import useful_actions
from .._support.intrinsics import scratch, wide
from .._support.jit import kernel

LONGEST = 63
END = -1
Line = NDArray[np.int16]
"""`LONGEST + 1` actions, filled up with `END`."""
Lines = NDArray[np.int16]
"""A line in each row."""


def empty_lines(size: int) -> Lines:
    return np.full((size, LONGEST + 1), END, np.int16)


def actions_of(line: Line) -> list[int]:
    return line[line != END].tolist()


@kernel
def play_line(state: State, line: Line) -> None:
    for action in line:
        if action == END:
            break
        play(state, wide(action))


@kernel
def _play_in_all(states: States, line: Line) -> None:
    for row in range(len(states)):
        play_line(states[row], line)


def after(states: States, line: Line) -> States:
    """Return copies of `states` in which `line`, which must be legal in each, has been played."""
    states = copy_states(states)
    _play_in_all(states, line)
    return states


@kernel
def can_wait(root: State, known: int, line: Line, index: int, result: State) -> bool:
    """Return whether move `index` of `line` could as well be made once the cards have been seen.

    The other moves must show the same cards without it, and making it last must give the same
    `result`. Leaving the line out then loses no win: the shorter one keeps that choice open.
    """
    states = scratch(1, STATE)
    states[0] = root
    state = states[0]
    for step in range(len(line)):
        if step != index:
            if not is_legal(state, wide(line[step])):
                return False
            play(state, wide(line[step]))
    if (state.hidden ^ result.hidden) & ~known or not is_legal(state, wide(line[index])):
        return False
    play(state, wide(line[index]))
    return same_position(state, result)


@kernel
def _may_lift(state: State, action: int) -> bool:
    """Return whether `action` deals, and could finish a run with a hidden Ace.

    In no other way can what a line does depend on where the hidden cards lie.
    """
    if action != DEAL:
        return False
    loose = moves_left(state) & CHILDREN
    for ace in range(FIRST_TWO):
        if state.hidden >> ace & 1 and loose & (CLUBS << ace) == 1 << ace:
            return True
    return False


@kernel
def fill_lines(
    root: State, known: int, nodes: Nodes, table: NDArray[np.int32], lines: Lines, prune: bool
) -> tuple[int, bool]:
    """Write the lines from `root`, breadth first. Return how many, and whether that is all.

    A position is entered once, up to the order of columns that are alike, and one such gap stands
    for all. That loses no win, as the same moves can follow whichever way it was reached.
    """
    actions = scratch(MOST_MOVES, np.int16)
    table[:] = -1
    nodes[0].state, nodes[0].depth = root, 0
    is_new(nodes, table, 0)
    parent, size, found = 0, 1, 0
    while parent < size and nodes[parent].depth < LONGEST:
        for action in actions[: useful_actions(nodes[parent].state, actions)]:
            node = nodes[size]
            node.state = nodes[parent].state
            node.parent, node.action, node.depth = parent, action, nodes[parent].depth + 1
            play(node.state, wide(action))
            if not (node.state.hidden ^ root.hidden) & ~known:
                size += size + 1 < len(nodes) and is_new(nodes, table, size)
                continue
            line = lines[found]
            line[:] = END
            length = write_line(nodes, node, line)
            index = length - 2 if prune and not _may_lift(nodes[parent].state, wide(action)) else -1
            while index >= 0 and not can_wait(root, known, line[:length], index, node.state):
                index -= 1
            found += index < 0
            if found == len(lines):
                return found, False
        parent += 1
    return found, parent == size and size + 1 < len(nodes)


def new_buffers(positions: int) -> tuple[Nodes, NDArray[np.int32], Lines]:
    """Return the arrays that `fill_lines` needs to go through so many positions."""
    table = np.empty(2 << positions.bit_length(), np.int32)
    return np.empty(positions, NODE), table, np.empty((positions, LONGEST + 1), np.int16)


def list_lines(
    states: States, positions: int, known: int = 0, prune: bool = True
) -> tuple[Lines, bool]:
    """Return the lines from `states[0]`, shortest first, and whether the list is complete.

    Args:
        states: An array whose first state is used.
        positions: The most positions that the lines may pass through.
        known: Face-down cards that show nothing when they turn, so that a line goes on past them.
        prune: Leave a line out if one of its moves `can_wait`.
    """
    nodes, table, lines = new_buffers(positions)
    found, complete = fill_lines(states[0], known, nodes, table, lines, prune)
    return lines[:found], complete


def starting_with(action: int, lines: Lines | None = None) -> Lines:
    """Return each of `lines` with `action` put first, or by default that move alone."""
    longer = empty_lines(1 if lines is None else len(lines))
    longer[:, 0] = action
    if lines is not None:
        longer[:, 1:] = lines[:, :-1]
    return longer


def winning_actions(states: States, budget: int | None) -> list[int]:
    """Return the solver's whole win of `states[0]`; no actions if it finds none."""
    results = solve_states(states, budget, 1, lines=True)
    return results.lines[0, : results.lengths[0]].tolist()


def solver_lines(states: States, budget: int) -> Lines:
    """Return the distinct lines with which the solver's wins of `states` begin."""
    results = solve_states(states, budget, 1, lines=True)
    lines = empty_lines(len(states))
    for row, state in enumerate(states.copy()):
        for step, action in enumerate(results.lines[row, : min(results.lengths[row], LONGEST)]):
            lines[row, step] = action
            play(state, int(action))
            if state["hidden"] != states["hidden"][row]:
                break
    return np.unique(lines[lines[:, 0] != END], axis=0)
