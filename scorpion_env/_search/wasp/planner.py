"""Choose the moves up to the next turned card, when any card fills a gap."""

import math

import numpy as np
from numpy.typing import NDArray

from ..._game.moves import States
from ..._positions.positions import Positions
from ..lines import Line, Lines, actions_of, empty_lines, solver_lines, winning_actions
from ..sampling import Generator, forget_hidden, sample_winnable, unknown_cards
from .explore import look_beyond, play_with_luck, rotations, shortlist
from .value import Weights, probability

_OUT_OF_REACH = 0.06  # A line whose value is so far behind the best is dropped at once.
_CLOSE = 0.004  # Lines whose values are all so near to 0 or to 1 are not worth telling apart.
_SOLVER_POSITIONS = 100_000
_SOLVER_LINES = 4


class WaspPlanner:
    """Best-first search by a learned value, and then successive halving among the best lines.

    Its choices depend on the seed and on what can be seen, and on nothing else.
    """

    def __init__(self, seed: int, effort: float, weights: Weights) -> None:
        self._seed, self._weights = seed, weights
        self._positions = math.ceil(200 + 4_000 * effort**0.75)  # to find lines in
        self._lines = math.ceil(20 * effort**0.75)  # to choose among
        self._searches = 400 * effort  # quick ones, in each round of the choice

    def plan(self, position: Positions) -> list[int]:
        """Return the next moves from its first row, ignoring the hidden cards; none if lost."""
        states, generator = forget_hidden(position._states, self._seed)
        if unknown_cards(states).bit_count() <= 1:
            return winning_actions(states, _SOLVER_POSITIONS)
        lines, logs = shortlist(self._weights, states, self._positions, self._lines)
        if not len(lines):  # It is lost, unless only a long way round shows a card.
            samples, _ = sample_winnable(states, generator, _SOLVER_LINES, 5_000, 1_000)
            lines = solver_lines(samples, _SOLVER_POSITIONS)
            logs = np.zeros(len(lines), np.float32)
        if not len(lines):
            return []
        return actions_of(self._best(states, generator, lines, probability(logs)))

    def rate(self, position: Positions) -> NDArray[np.float64]:
        """Return the probability of a win after each action in its first row."""
        states, generator = forget_hidden(position._states, self._seed)
        if not unknown_cards(states):
            verdicts = position.solve_actions(_SOLVER_POSITIONS // 10, threads=1)
            return (verdicts[0] > 0).astype(np.float64)
        (mask,) = position.masks()
        values, lines = np.zeros(len(mask)), empty_lines(mask.sum())
        lines[:, 0] = mask.nonzero()[0]
        values[mask] = play_with_luck(self._weights, states.repeat(len(lines)), lines, generator)[0]
        return values

    def _best(
        self, states: States, generator: Generator, lines: Lines, values: NDArray[np.float64]
    ) -> Line:
        """Return the best line. Each round drops half of them, and looks one line further.

        A line's value is the sum of what each step of looking ahead adds to it on average, so the
        shallow rounds still count in the deep ones.
        """
        hidden = unknown_cards(states).bit_count()
        gains, tries = np.zeros((len(lines), 0)), np.zeros(0)
        while len(lines) > 1 and _CLOSE < values[0] < 1 - _CLOSE:
            depth = len(tries) + 1
            rounds = max(round(self._searches / (len(lines) * hidden * depth)), 1)
            samples = rotations(states, rounds, generator)
            totals = look_beyond(self._weights, samples, lines, depth, generator).sum(axis=1)
            gains = np.pad(gains, ((0, 0), (0, 1))) + np.diff(totals, prepend=0)
            tries = np.append(tries, 0) + len(samples)
            values = (gains / tries).sum(axis=1)
            kept = np.argsort(-values, kind="stable")[: math.ceil(len(lines) / 2)]
            kept = kept[values[kept] > values[kept[0]] - _OUT_OF_REACH]
            lines, gains, values = lines[kept], gains[kept], values[kept]
        return lines[0]
