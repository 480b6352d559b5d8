"""Best-first search for the most valuable lines. It never looks at a hidden card.

What a line could show is averaged over stratified determinizations.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..._game import moves
from ..._game.cards import COLUMNS, DEAL, PARENT, STOCK_SIZE
from ..._game.determinization import redraw_hidden, swap_hidden
from ..._game.moves import FLOOR, MOST_MOVES, STATE, State, States
from ..._solver.best_first import NODE, Nodes, digest, is_new, write_line
from ..._solver.deadlock import knot, moves_left
from ..._support.intrinsics import count, lowest, scratch, wide
from ..._support.jit import kernel
from ..lines import END, LONGEST, Line, Lines, can_wait, empty_lines, play_line
from ..sampling import Generator
from .value import Weights, log_odds, probability

NO_VALUE = -1e9

_MARGIN = 1.0  # in log odds: a position or a line that is so far behind the best is given up


class Tree(NamedTuple):
    """The memory of a search, which ends when it is full."""

    nodes: Nodes
    table: NDArray[np.int32]
    inner: NDArray[np.float32]  # the value of each node that is still to be expanded
    last: NDArray[np.float32]  # the value of each node that ends a line


def new_tree(positions: int) -> Tree:
    table = np.empty(2 << (positions - 1).bit_length(), np.int32)
    inner, last = np.empty((2, positions), np.float32)
    return Tree(np.empty(positions, NODE), table, inner, last)


@kernel
def _candidates(state: State, actions: NDArray[np.int16]) -> int:
    """List the moves to try. A card leaves its parent only to cut a knot or catch a stock card."""
    size, columns = moves.list_actions(state, wide(0), actions), moves.distinct_gaps(state)
    if not columns:
        return size
    wanted, catchers = moves_left(state), 0
    for column in range(COLUMNS):
        card = wide(state.end[column])
        if PARENT <= card < FLOOR and not state.hidden >> (card - PARENT) & 1:
            wanted |= knot(state, card - PARENT)
        while state.stock_left and card < FLOOR and (wanted & ~state.hidden) >> card & 1:
            card = wide(state.below[card])
        catchers |= wide(state.stock_left) << card
    while columns:
        column = lowest(columns)
        cards = moves.gap_fillers(state) & (wanted | catchers * (column < STOCK_SIZE))
        while cards:
            actions[size] = moves.gap_action(lowest(cards), column)
            size += 1
            cards &= cards - 1
        columns &= columns - 1
    return size


@kernel
def explore(weights: Weights, root: State, tree: Tree, margin: float) -> tuple[int, int]:
    """Expand the best position until none comes within `margin` of the best line.

    Returns the number of nodes, and the one that ends the best line: the root if there is no line.
    """
    nodes, inner, last = tree.nodes, tree.inner, tree.last
    actions = scratch(MOST_MOVES, np.int16)
    tree.table[:] = -1
    nodes[0].state, nodes[0].depth, last[0] = root, 0, NO_VALUE
    is_new(nodes, tree.table, wide(0))
    parent, best, size = 0, 0, 1
    while True:
        inner[parent], state = NO_VALUE, nodes[parent].state
        for action in actions[: _candidates(state, actions)]:
            if size == len(nodes):
                return size, best
            node = nodes[size]
            node.state = state
            node.parent, node.action, node.depth = parent, action, nodes[parent].depth + 1
            moves.play(node.state, wide(action))
            dealing = action == DEAL
            if dealing or is_new(nodes, tree.table, size):
                value = log_odds(weights, state if dealing else node.state, root.hidden, dealing)
                shows = node.state.hidden != root.hidden
                inner[size] = NO_VALUE if shows or node.depth == LONGEST else value
                last[size] = value if shows else NO_VALUE
                best = size if last[size] > last[best] else best
                size += 1
        parent, most = 0, np.float32(max(last[best] - margin, NO_VALUE))
        for index in range(size):
            if inner[index] > most:
                parent, most = index, inner[index]
        if not parent:
            return size, best


@kernel
def _best_lines(
    weights: Weights, states: States, tree: Tree, margin: float, lines: Lines, logs: Weights
) -> None:
    for row in range(len(states)):
        state = states[row]
        if state.hidden:
            best = explore(weights, state, tree, margin)[1]
            write_line(tree.nodes, tree.nodes[best], lines[row])
            logs[row] = tree.last[best]
        else:
            logs[row] = log_odds(weights, state, state.hidden, False)


def best_lines(
    weights: Weights, states: States, positions: int = 256, margin: float = 0.1
) -> tuple[Lines, NDArray[np.float32]]:
    """Return the best line that a quick search finds from each state, and its log odds."""
    lines = empty_lines(len(states))
    logs = np.empty(len(states), np.float32)
    _best_lines(weights, states, new_tree(positions), margin, lines, logs)
    return lines, logs


@kernel
def play_lines(states: States, lines: Lines) -> None:
    for row in range(len(states)):
        play_line(states[row], lines[row])


@kernel
def _put_off(root: State, line: Line, length: int) -> int:
    """Drop the moves that could be made after the card is seen. Return a digest of the result."""
    states = scratch(1, STATE)
    states[0] = root
    play_line(states[0], line)
    for index in range(length - 2, -1, -1):
        if can_wait(root, 0, line[:length], index, states[0]):
            for step in range(index, length):
                line[step] = line[step + 1]
            length -= 1
            states[0] = root
            play_line(states[0], line)
    return digest(states[0])


@kernel
def _distinct(
    root: State, tree: Tree, ends: NDArray[np.int64], lines: Lines, digests: NDArray[np.int64]
) -> int:
    """Write the lines to the nodes `ends`, and move the ends that gave new ones to the front."""
    found = 0
    for end in ends:
        lines[found] = END
        length = write_line(tree.nodes, tree.nodes[end], lines[found])
        ends[found], digests[found], new = end, _put_off(root, lines[found], length), True
        for other in range(found):
            new &= digests[other] != digests[found]
        found += new
        if found == len(lines):
            break
    return found


def shortlist(
    weights: Weights, states: States, positions: int, most: int
) -> tuple[Lines, NDArray[np.float32]]:
    """Return up to `most` lines from `states[0]`, the best first, and their log odds.

    They differ in more than moves that could wait.
    """
    tree = new_tree(positions)
    size, best = explore(weights, states[0], tree, _MARGIN)
    logs = tree.last[:size]
    ends = np.flatnonzero(logs > logs[best] - _MARGIN) if best else np.zeros(0, np.int64)
    ends = ends[np.argsort(-logs[ends], kind="stable")]
    lines = empty_lines(most)
    found = _distinct(states[0], tree, ends, lines, np.empty(most, np.int64))
    return lines[:found], logs[ends[:found]]


@kernel
def _rotate(state: State, generator: Generator, turn: int) -> None:
    """Shuffle the hidden cards at turn 0. In the turns after, each comes once to every place."""
    if not turn:
        redraw_hidden(state, generator)
        return
    cards = state.hidden
    while cards & cards - 1:
        card, cards = lowest(cards), cards & cards - 1
        swap_hidden(state, card, lowest(cards))


@kernel
def _fill(state: State, generator: Generator, samples: States) -> None:
    for row in range(len(samples)):
        samples[row] = samples[row - 1] if row else state
        _rotate(samples[row], generator, row % count(state.hidden))


def rotations(states: States, rounds: int, generator: Generator) -> States:
    """Sample `states[0]` so that in each round every hidden card lies once in every place."""
    samples = np.empty(rounds * int(states["hidden"][0]).bit_count(), STATE)
    _fill(states[0], generator, samples)
    return samples


@kernel
def _play_with_luck(
    weights: Weights, states: States, lines: Lines, generator: Generator, logs: Weights
) -> None:
    copies, size = scratch(2, STATE), len(states)
    for row in range(len(states)):
        state, sample, after = states[row], copies[0], copies[1]
        copies[0] = state
        for turn in range(count(state.hidden)):
            _rotate(sample, generator, turn)
            copies[1] = sample
            play_line(after, lines[row])
            logs[size] = log_odds(weights, after, after.hidden, False)
            size += 1
        play_line(state, lines[row])
        logs[row] = log_odds(weights, state, state.hidden, False)


def play_with_luck(
    weights: Weights, states: States, lines: Lines, generator: Generator
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Play a line in each state. Return the value to be expected after it, and the value met.

    The difference is luck. It averages to zero, so it serves as a control variate for a result.
    Each state must have a hidden card.
    """
    counts = np.bitwise_count(states["hidden"]).astype(np.int64)
    logs = np.empty(len(states) + counts.sum(), np.float32)
    _play_with_luck(weights, states, lines, generator, logs)
    met, drawn = np.split(probability(logs), [len(states)])
    return np.add.reduceat(drawn, counts.cumsum() - counts) / counts, met


def look_beyond(
    weights: Weights, samples: States, lines: Lines, depth: int, generator: Generator
) -> NDArray[np.float64]:
    """Return each line's value in each sample after 1 to `depth` more lines, less their luck.

    The result has the shape `(lines, samples, depth)`. The play does not see the hidden cards.
    """
    states = samples.take(np.arange(len(lines) * len(samples)), mode="wrap")
    play_lines(states, np.repeat(lines, len(samples), axis=0))
    values, luck = np.empty((len(states), depth)), np.zeros(len(states))
    rows = np.arange(len(states))
    for step in range(depth):
        following, logs = best_lines(weights, states)
        values[rows, step:] = (probability(logs) - luck[rows])[:, None]
        going = following[:, 0] != END
        if step + 1 < depth:
            states, rows = states.compress(going), rows[going]
            expected, met = play_with_luck(weights, states, following[going], generator)
            luck[rows] += met - expected
    return values.reshape(len(lines), len(samples), depth)
