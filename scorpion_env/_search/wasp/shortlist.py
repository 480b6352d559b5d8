"""The few best lines from a position that differ in more than moves that could wait."""

import numpy as np
from numpy.typing import NDArray

from ..._game.moves import STATE, State, States
from ..._solver.best_first import digest, write_line
from ..._support.intrinsics import scratch
from ..._support.jit import kernel
from ..lines import END, Line, Lines, can_wait, empty_lines, play_line
from .explore import Tree, explore, new_tree
from .value import Weights

_MARGIN = 1.0  # in log odds: a position or a line that is so far behind the best is given up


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
    """Return up to `most` lines from `states[0]`, the best first, and their log odds."""
    tree = new_tree(positions)
    size, best = explore(weights, states[0], tree, _MARGIN)
    logs = tree.last[:size]
    ends = np.flatnonzero(logs > logs[best] - _MARGIN) if best else np.zeros(0, np.int64)
    ends = ends[np.argsort(-logs[ends], kind="stable")]
    lines = empty_lines(most)
    found = _distinct(states[0], tree, ends, lines, np.empty(most, np.int64))
    return lines[:found], logs[ends[:found]]
