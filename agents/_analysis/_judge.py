"""Whether a move was the best by what could be seen.

A move is worth the share of possible layouts of the hidden cards that stay winnable along its best
line to the next turned card. Judging the move alone would favour any move that merely puts off a
guess. The best lines are chosen on one sample of layouts and compared on a second, so that the
luck of the first cannot make a difference look real. Where there are few layouts, all are counted.
"""

import itertools
import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from scorpion_env import Game, observe
from scorpion_env._checks import whole_number
from scorpion_env._rules import States
from scorpion_env._solver import LOST, WON, verdicts_of_states
from scorpion_env._views import read_observation

from .._statistics import sign_test
from ._layouts import every_layout, random_layouts
from ._lines import Line, after, best_line, legal_moves

ERROR, BAD_LUCK, UNDECIDED = "error", "bad luck", "undecided"

_SIGNIFICANCE = 0.05
_FEWEST_DRAWS = 20
_MOST_DRAWS = 10_000
_TRIES_FOR_A_DRAW = 200


class Judgement(NamedTuple):
    """The shares are of the drawn layouts that the solver does not prove lost before the move."""

    cause: str
    kept: float | None = None
    rival: int | None = None
    rival_kept: float | None = None


@dataclass(frozen=True)
class Judge:
    """Judges moves on `draws` layouts twice over, with `max_nodes` positions for each solve."""

    draws: int
    max_nodes: int
    seed: int
    threads: int | None = None

    def __post_init__(self) -> None:
        whole_number("draws", self.draws, _FEWEST_DRAWS, _MOST_DRAWS)
        whole_number("max_nodes", self.max_nodes, 1)
        whole_number("seed", self.seed, 0)

    def verdicts(self, states: States) -> NDArray[np.int8]:
        """The solver's verdict on each state."""
        return verdicts_of_states(states, self.max_nodes, self.threads)

    def verdicts_after(self, states: States, line: Line | None) -> NDArray[np.int8]:
        """The verdict on each state once `line`, which is legal in all, has been played."""
        if line is None:
            return np.full(len(states), LOST, np.int8)
        return self.verdicts(after(states, line))

    def judge(self, game: Game, action: int) -> Judgement:
        """Compare `action` with the other moves of `game`, of which it uses only what is seen.

        Whatever the solver or the search leaves open counts against the conclusion being drawn.
        """
        seen, _ = read_observation(observe(game), game.rules)
        if math.factorial(int(seen["hidden"][0]).bit_count()) <= 2 * self.draws:
            sample = fresh = self._not_lost(every_layout(seen))
            beats = _beats
        else:
            sample, fresh = np.array_split(self._draw_winnable(seen), 2)
            beats = _clearly_beats
            if len(fresh) < _FEWEST_DRAWS:
                return Judgement(UNDECIDED)
        own = best_line(sample, [action], self._not_lost)
        others = [move for move in legal_moves(sample) if move != action]
        rival = best_line(sample, others, self._not_lost)
        own_sure = self.verdicts_after(fresh, own.found) == WON
        own_possible = self.verdicts_after(fresh, own.bound) != LOST
        rival_sure = self.verdicts_after(fresh, rival.found) == WON
        rival_possible = self.verdicts_after(fresh, rival.bound) != LOST
        if rival.found and beats(rival_sure, own_possible):
            return Judgement(ERROR, _share(own_possible), rival.found[0], _share(rival_sure))
        if beats(rival_possible, own_sure):
            return Judgement(UNDECIDED)
        return Judgement(BAD_LUCK, _share(own_sure), rival.bound[0], _share(rival_possible))

    def _not_lost(self, states: States) -> States:
        return states[self.verdicts(states) != LOST]

    def _draw_winnable(self, seen: States) -> States:
        """Layouts that look like `seen` and may be won. No move does better in any other."""
        wanted, kept = 2 * self.draws, seen[:0]
        for layouts in itertools.islice(random_layouts(seen, wanted, self.seed), _TRIES_FOR_A_DRAW):
            kept = np.concatenate([kept, self._not_lost(layouts)], dtype=seen.dtype)
            if len(kept) >= wanted:
                break
        return kept[:wanted]


def _beats(wins: NDArray[np.bool_], other_wins: NDArray[np.bool_]) -> bool:
    return bool(wins.sum() > other_wins.sum())


def _clearly_beats(wins: NDArray[np.bool_], other_wins: NDArray[np.bool_]) -> bool:
    better, worse = int((wins & ~other_wins).sum()), int((other_wins & ~wins).sum())
    return sign_test(better, worse) < _SIGNIFICANCE


def _share(wins: NDArray[np.bool_]) -> float:
    return float(wins.mean())
