"""Games that Wasp's value plays by itself, and the TD(λ) targets that it is trained on."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..._game.cards import DEAL
from ..._game.moves import MOST_MOVES, STATE, States, gaps, list_actions, play
from ..._positions.positions import Positions
from ..._solver.batch import verdicts_of_states
from ..._solver.verdicts import WON
from ..._support.intrinsics import scratch, wide
from ..._support.jit import kernel
from ..lines import END, Lines
from .explore import best_lines, play_with_luck
from .features import MOST_FEATURES, describe
from .value import ROWS, WIDTH, Weights, probability

VALUE_SHAPE = ROWS, WIDTH
Bags = NDArray[np.int16]
"""The features of a position in each row, padded with -1."""

_DECIDED = 4  # log odds beyond which a game teaches little
_PLAY_ON = 0.6  # the probability that such a game goes on for another line
_SOLVER_NODES = 1_000
_BAG = 143


class Examples(NamedTuple):
    """Positions as `bags`, their λ-returns as `targets`, and the `moves` played to get them."""

    bags: Bags
    targets: NDArray[np.float64]
    moves: int


def position_bags(positions: Positions) -> Bags:
    """Return the features of each position as it stands."""
    no_moves = np.zeros(len(positions), np.int64)
    return _bags_after(positions._states, np.zeros((len(positions), 1), np.int16), no_moves)


def self_play(
    weights: Weights,
    starts: list[Positions],
    td_lambda: float,
    epsilon: float,
    random: np.random.Generator,
) -> Examples:
    """Play out `starts`. Each line gives two examples: a position on it, and its end.

    After a line, a random move follows with probability `epsilon`, and cuts the trace. The solver
    only says who has won, once all cards are face up.
    """
    states, steps, moves = np.concatenate([part._states for part in starts]), [], 0
    generator = random.integers(2**63, size=1, dtype=np.uint64)
    while len(states):
        lines, logs = best_lines(weights, states)
        lengths, values = (lines != END).sum(axis=1), probability(logs)
        known = states["hidden"] == 0
        values[known] = verdicts_of_states(states[known], _SOLVER_NODES, threads=1) == WON
        going = (lengths > 0) & ((abs(logs) < _DECIDED) | (random.random(len(states)) < _PLAY_ON))
        on_line = _bags_after(
            states, lines, (random.random(len(states)) ** 2 * lengths).astype(int)
        )
        states, lines = states[going], lines[going]
        at_end = _bags_after(states, lines, lengths[going])
        expected, met = play_with_luck(weights, states, lines, generator)
        strayed = random.random(len(states)) < epsilon
        _move_at_random(states, strayed.nonzero()[0], random.random(len(states)))
        steps.append((values, going, expected, met, td_lambda * ~strayed, at_end, on_line))
        moves += int(lengths[going].sum() + strayed.sum())
    bags, targets, returns = [], [], np.zeros(0)
    for values, going, expected, met, trace, at_end, on_line in reversed(steps):
        values[going] = expected + trace * (returns - met)
        bags += [at_end, on_line]
        targets += [values[going], returns := values]
    return Examples(np.concatenate(bags), np.concatenate(targets), moves)


def _bags_after(states: States, lines: Lines, moves: NDArray[np.int64]) -> Bags:
    """Return the features of each state after so many `moves` of its line."""
    bags = np.full((len(states), _BAG), -1, np.int16)
    _describe_after(states, lines, moves, bags)
    return bags


@kernel
def _describe_after(states: States, lines: Lines, moves: NDArray[np.int64], bags: Bags) -> None:
    copies, bag = scratch(1, STATE), scratch(MOST_FEATURES, np.int16)
    for row in range(len(states)):
        copies[0], dealing = states[row], False
        for action in lines[row, : moves[row]]:
            dealing = action == DEAL
            if not dealing:
                play(copies[0], wide(action))
        for index in range(min(describe(copies[0], states[row].hidden, dealing, bag), _BAG)):
            bags[row, index] = bag[index]


@kernel
def _move_at_random(states: States, rows: NDArray[np.int64], picks: NDArray[np.float64]) -> None:
    actions = scratch(MOST_MOVES, np.int16)
    for row in rows:
        size = list_actions(states[row], gaps(states[row]), actions)
        if size:
            play(states[row], wide(actions[wide(picks[row] * size)]))
