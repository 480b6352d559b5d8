"""The lines that a player can choose among: moves up to the next one that shows a hidden card.

Nothing is learned along a line, so it can be chosen whole, and it is legal in every draw.
"""

import numpy as np
from numpy.typing import NDArray

from scorpion_env._core import (
    CHILDREN,
    CLUBS,
    DEAL,
    FIRST_TWO,
    MOST_MOVES,
    NODE,
    STATE,
    Nodes,
    State,
    States,
    copy_states,
    is_legal,
    is_new,
    kernel,
    moves_left,
    play,
    same_position,
    scratch,
    solve_states,
    useful_actions,
    wide,
    write_line,
)

LONGEST = 63
END = -1
Line = NDArray[np.int16]
Lines = NDArray[np.int16]
"""A line in each row of `LONGEST + 1` entries, filled up with `END`."""


@kernel
def play_line(state: State, line: NDArray[np.int16]) -> None:
    for action in line:
        if action == END:
            break
        play(state, wide(action))


@kernel
def _play_in_all(states: States, line: NDArray[np.int16]) -> None:
    for row in range(len(states)):
        play_line(states[row], line)


def after(states: States, line: Line) -> States:
    """Copies of `states` in which `line`, which must be legal in each, has been played."""
    states = copy_states(states)
    _play_in_all(states, line)
    return states


@kernel
def can_wait(root: State, line: NDArray[np.int16], index: int, result: State) -> bool:
    """Whether move `index` could be made last, after seeing the card, with the same result."""
    if line[index] == DEAL:  # Whether the player is stuck, and may deal, could hang on that card.
        return False
    states = scratch(1, STATE)
    states[0] = root
    state = states[0]
    for step in range(len(line)):
        action = wide(line[index if step == len(line) - 1 else step + (step >= index)])
        if not is_legal(state, action):
            return False
        play(state, action)
    return same_position(state, result)


@kernel
def _may_lift(state: State, action: int) -> bool:
    """Whether `action` deals, and could finish a run with a hidden Ace.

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
    root: State, known: int, nodes: Nodes, table: NDArray[np.int32], lines: Lines
) -> tuple[int, bool]:
    """Write the lines from `root` into `new_room`. Return how many, and whether that is all."""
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
            index = -1 if _may_lift(nodes[parent].state, wide(action)) else length - 2
            while index >= 0 and not can_wait(root, line[:length], index, node.state):
                index -= 1
            found += index < 0
            if found == len(lines):
                return found, False
        parent += 1
    return found, parent == size and size + 1 < len(nodes)


def starting_with(action: int, lines: Lines | None = None) -> Lines:
    """Each of `lines` with `action` put first, or by default that move alone."""
    longer = np.full((1 if lines is None else len(lines), LONGEST + 1), END, np.int16)
    longer[:, 0] = action
    if lines is not None:
        longer[:, 1:] = lines[:, :-1]
    return longer


def new_room(most: int) -> tuple[Nodes, NDArray[np.int32], Lines]:
    """The arrays that `fill_lines` needs to go through `most` positions."""
    table = np.empty(2 << most.bit_length(), np.int32)
    return np.empty(most, NODE), table, np.empty((most, LONGEST + 1), np.int16)


def list_lines(states: States, most: int, known: int = 0) -> tuple[Lines, bool]:
    """The lines from `states[0]` through `most` positions, shortest first, and if that is all.

    A line is left out if one of its moves could just as well be made after the card is seen.
    Turning a card that is `known` shows nothing, so a line goes on past it.
    """
    nodes, table, lines = new_room(most)
    found, complete = fill_lines(states[0], known, nodes, table, lines)
    return lines[:found], complete


def winning_starts(draws: States, budget: int) -> Lines:
    """For each draw, the line that the solver's win begins with. These may be long."""
    results = solve_states(draws, budget, 1, lines=True)
    lines = np.full((len(draws), LONGEST + 1), END, np.int16)
    for row, state in enumerate(draws.copy()):
        for step, action in enumerate(results.lines[row, : min(results.lengths[row], LONGEST)]):
            lines[row, step] = action
            play(state, int(action))
            if state["hidden"] != draws["hidden"][row]:
                break
    return np.unique(lines[lines[:, 0] != END], axis=0)
