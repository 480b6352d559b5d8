"""Whether a move was the best by what could be seen.

A move is worth the share of possible layouts of the hidden cards that stay winnable along its best
line to the next turned card. Judging the move alone would favour any move that merely puts off a
guess. The best lines are chosen on one sample of layouts and compared on a second, so that the
luck of the first cannot make a difference look real. Where there are few layouts, all are counted.
"""

import itertools
import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from scorpion_env import Game, observe
from scorpion_env._game.moves import States
from scorpion_env._game.views import read_observation
from scorpion_env._solver import LOST, WON, Verdicts, verdicts_of_states
from scorpion_env._support.checks import whole_number

from .._players.search.layouts import every_layout, random_layouts
from .._support.statistics import sign_test
from .lines import BestLine, after, best_line, legal_moves

ERROR, BAD_LUCK, UNDECIDED = "error", "bad luck", "undecided"

_SIGNIFICANCE = 0.05
_FEWEST_DRAWS = 20
_MOST_DRAWS = 10_000
_TRIES_FOR_A_DRAW = 200
_LAYOUT_SHARE = 100  # A judgement solves thousands of layouts, each on 1/100 of the budget.

_Wins = NDArray[np.bool_]


class Judgement(NamedTuple):
    """The shares are of the layouts that are proved winnable before the move."""

    cause: str
    kept: float | None = None
    rival: int | None = None
    rival_kept: float | None = None


@dataclass(frozen=True)
class Judge:
    """Judges moves on two samples of `draws` layouts, with `max_nodes` for a position of a game."""

    draws: int
    max_nodes: int
    seed: int
    threads: int | None = None

    def __post_init__(self) -> None:
        whole_number("draws", self.draws, _FEWEST_DRAWS, _MOST_DRAWS)
        whole_number("max_nodes", self.max_nodes, 1)
        whole_number("seed", self.seed, 0)

    def judge(self, game: Game, action: int) -> Judgement:
        """Compare `action` with the other moves of `game`, of which it uses only what is seen."""
        seen, _ = read_observation(observe(game), game.rules)
        if math.factorial(int(seen["hidden"][0]).bit_count()) <= 2 * self.draws:
            layouts = self._winnable(every_layout(seen))
            if len(layouts):
                return self._compare(action, layouts, layouts, _beats)
        else:
            sample, fresh = np.array_split(self._draw_winnable(seen), 2)
            if len(fresh) >= _FEWEST_DRAWS:
                return self._compare(action, sample, fresh, _clearly_beats)
        return Judgement(UNDECIDED)

    def _compare(
        self, action: int, sample: States, fresh: States, beats: Callable[[_Wins, _Wins], bool]
    ) -> Judgement:
        """Whatever the solver or the search leaves open counts against the conclusion at hand."""
        others = [move for move in legal_moves(sample) if move != action]
        own = best_line(sample, [action], self._not_lost)
        rival = best_line(sample, others, self._not_lost)
        own_sure, own_possible = self._wins(fresh, own)
        rival_sure, rival_possible = self._wins(fresh, rival)
        if rival.found and beats(rival_sure, own_possible):
            return Judgement(ERROR, _share(own_possible), rival.found[0], _share(rival_sure))
        if beats(rival_possible, own_sure):
            return Judgement(UNDECIDED)
        return Judgement(BAD_LUCK, _share(own_sure), rival.bound[0], _share(rival_possible))

    def _wins(self, layouts: States, best: BestLine) -> tuple[_Wins, _Wins]:
        """The layouts that the best line surely keeps winnable, and those that it may."""
        possible = self._verdicts(after(layouts, best.bound)) != LOST
        if best.found is None:
            return np.zeros_like(possible), possible
        return self._verdicts(after(layouts, best.found)) == WON, possible

    def _draw_winnable(self, seen: States) -> States:
        wanted, kept = 2 * self.draws, seen[:0]
        for layouts in itertools.islice(random_layouts(seen, wanted, self.seed), _TRIES_FOR_A_DRAW):
            kept = np.concatenate([kept, self._winnable(layouts)], dtype=seen.dtype)
            if len(kept) >= wanted:
                break
        return kept[:wanted]

    def _winnable(self, layouts: States) -> States:
        """The layouts worth comparing moves on: in any other, no move is known to win."""
        return layouts[self._verdicts(layouts) == WON]

    def _not_lost(self, layouts: States) -> States:
        return layouts[self._verdicts(layouts) != LOST]

    def _verdicts(self, layouts: States) -> Verdicts:
        return verdicts_of_states(layouts, -(-self.max_nodes // _LAYOUT_SHARE), self.threads)


def _beats(wins: _Wins, other_wins: _Wins) -> bool:
    return bool(wins.sum() > other_wins.sum())


def _clearly_beats(wins: _Wins, other_wins: _Wins) -> bool:
    better, worse = int((wins & ~other_wins).sum()), int((other_wins & ~wins).sum())
    return sign_test(better, worse) < _SIGNIFICANCE


def _share(wins: _Wins) -> float:
    return float(wins.mean())
