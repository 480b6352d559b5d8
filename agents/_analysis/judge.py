"""Decide whether a move was the best by what could be seen."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from scorpion_env import Positions
from scorpion_env._core import compare_move, value_moves, whole_number

from .._agents.move_values import MOST_DRAWS
from .._support.statistics import sign_test

ERROR, BAD_LUCK, UNDECIDED = "error", "bad luck", "undecided"

_SIGNIFICANCE = 0.05
_FEWEST_DRAWS = 20
_PATIENCE = 4_000  # solver positions for each sample that is wanted
_SAMPLE_SHARE = 100  # A judgement solves thousands of samples, each on 1/100 of the budget.


class Judgement(NamedTuple):
    """The cause of a loss, with the values of the fatal move and of the best other move."""

    cause: str
    kept: float | None = None
    rival: int | None = None
    rival_kept: float | None = None


@dataclass(frozen=True)
class Judge:
    """Judges moves on two sets of `draws` samples, with `max_nodes` for a position of a game."""

    draws: int
    max_nodes: int
    seed: int
    threads: int | None = None

    def __post_init__(self) -> None:
        whole_number("draws", self.draws, _FEWEST_DRAWS, MOST_DRAWS)
        whole_number("max_nodes", self.max_nodes, 1)
        whole_number("seed", self.seed, 0)

    @property
    def budget(self) -> int:
        """The solver's budget for one sample."""
        return -(-self.max_nodes // _SAMPLE_SHARE)

    def values(self, position: Positions) -> tuple[NDArray[np.float64], bool]:
        """Return the value of each action in one position, and whether they are exact."""
        valuation = value_moves(position, self.draws, self.seed, self.budget)
        return valuation.values, valuation.exact

    def judge(self, position: Positions, action: int) -> Judgement:
        """Compare `action` with the other moves of one position, using only what is seen."""
        if not position.rules.any_card_fills_gap:
            values, exact = self.values(position)
            if exact:
                own, values[action] = float(values[action]), np.nan
                rival = int(np.nanargmax(values))
                cause = ERROR if values[rival] > own else BAD_LUCK
                return Judgement(cause, own, rival, float(values[rival]))
        return self._judge_by_samples(position, action)

    def _judge_by_samples(self, position: Positions, action: int) -> Judgement:
        """Give a verdict only if it would hold however the undecided samples came out."""
        patience = 2 * self.draws * _PATIENCE
        found = compare_move(position, action, self.draws, self.seed, patience, self.budget)
        if found is None or not (found.enumerated or found.own.shape[1] >= _FEWEST_DRAWS):
            return Judgement(UNDECIDED)
        beats = _beats if found.enumerated else _clearly_beats
        (own_sure, own_possible), (rival_sure, rival_possible) = found.own, found.rival
        if beats(rival_sure, own_possible):
            return Judgement(ERROR, _share(own_possible), found.rival_moves[0], _share(rival_sure))
        if beats(rival_possible, own_sure):
            return Judgement(UNDECIDED)
        return Judgement(BAD_LUCK, _share(own_sure), found.rival_moves[1], _share(rival_possible))


def _beats(kept: NDArray[np.bool_], other: NDArray[np.bool_]) -> bool:
    return bool(kept.sum() > other.sum())


def _clearly_beats(kept: NDArray[np.bool_], other: NDArray[np.bool_]) -> bool:
    return sign_test(int((kept & ~other).sum()), int((other & ~kept).sum())) < _SIGNIFICANCE


def _share(kept: NDArray[np.bool_]) -> float:
    return float(kept.mean())
