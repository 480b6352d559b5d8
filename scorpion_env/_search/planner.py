"""Choose the moves up to the next turned card, when only Kings fill gaps."""

import contextlib
import math

import numpy as np
from numpy.typing import NDArray

from .._game.moves import States
from .._positions.positions import Positions
from .._solver.batch import NO_LIMIT
from . import sampling
from .lines import Line, actions_of, list_lines, solver_lines, winning_actions
from .race import Expectimax, Race, TooMuchWork
from .sampling import Generator
from .values import value_moves

_RATED = 100  # the most samples behind a score
_BUDGET = 2_000  # solver positions for one sample; one that needs more counts as lost
_POSITIONS = 1_500  # that the lines may pass through
_SOLVER_LINES = 8  # that are added to a list of lines which is cut short


class Planner:
    """Perfect-information Monte Carlo over lines, and expectimax once few cards are hidden.

    Its choices depend on the seed and on what can be seen, and on nothing else. `effort` scales the
    work, which is counted in samples and positions and never in seconds.
    """

    def __init__(self, seed: int, effort: float) -> None:
        self._seed = seed
        self._samples = math.ceil(1_000 * effort)
        self._most_enumerated = math.ceil(720 * effort)
        self._exact_work = math.ceil(500_000 * effort)

    def plan(self, position: Positions) -> list[int]:
        """Return the next moves from its first row, ignoring the hidden cards; none if lost."""
        states = position._states
        if not sampling.unknown_cards(states):
            return winning_actions(states, None)
        line = self._best_line(*sampling.forget_hidden(states, self._seed))
        return [] if line is None else actions_of(line)

    def rate(self, position: Positions) -> NDArray[np.float64]:
        """Return the value of each action in its first row, on a few samples."""
        return value_moves(position, min(self._samples, _RATED), self._seed, _BUDGET).values

    def _best_line(self, states: States, generator: Generator) -> Line | None:
        lines, complete = list_lines(states, _POSITIONS)
        if complete and len(lines) <= 1:
            return lines[0] if len(lines) else None
        if sampling.determinization_count(states) <= self._most_enumerated:
            samples, _ = sampling.all_winnable(states, NO_LIMIT)
            if len(samples):
                with contextlib.suppress(TooMuchWork):
                    return Expectimax(_POSITIONS, self._exact_work).best_line(samples)[0]
        else:
            patience = sampling.patience_for(self._samples)
            samples, _ = sampling.sample_winnable(
                states, generator, self._samples, patience, _BUDGET
            )
        if not complete:
            lines = np.concatenate([lines, solver_lines(samples[:_SOLVER_LINES], _BUDGET)])
        best = Race(samples, lines, _BUDGET).next()
        # With no winnable sample in sight, turning a card up is still the only hope.
        return best.line if best else lines[0] if len(lines) else None
