"""The `search` agent."""

import hashlib
import itertools
import numbers
from typing import Any

import numpy as np
from numpy.typing import NDArray

from scorpion_env import Rules
from scorpion_env._core import (
    InputError,
    Observation,
    observe_state,
    play,
    read_observation,
    whole_number,
)

from ..agent import Agent, Masks, Observations
from .planner import Planner
from .wasp.planner import WaspPlanner

_EFFORTS = (0.001, 100)
_REMEMBERED = 100_000
_NO_PLAN = -1
_JUST_BELOW = 0.999


def checked_effort(effort: float) -> float:
    least, most = _EFFORTS
    is_number = isinstance(effort, numbers.Real) and not isinstance(effort, bool)
    if not (is_number and least <= effort <= most):
        raise InputError(f"effort must be a number from {least} to {most}, not {effort!r}")
    return float(effort)


class SearchAgent(Agent):
    """Draws the hidden cards, and plays the line that does best over the draws.

    Its score for an action is the share of winnable draws that stay winnable after it, or when any
    card fills a gap the learned chance of a win. None is as high as that of the action it plays.

    Args:
        rules: The rules to play by.
        seed: Fixes its draws, and so its play.
        effort: Scales the work for each choice. The time for a game grows about in proportion.
    """

    def __init__(self, rules: Rules | None = None, seed: int = 0, effort: float = 1) -> None:
        super().__init__(rules)
        planner = WaspPlanner if self.rules.any_card_fills_gap else Planner
        self._planner = planner(whole_number("seed", seed, 0), checked_effort(effort))
        self._planned: dict[bytes, int] = {}  # the action for each observation along its lines

    def reseed(self, seed: int) -> None:
        """Forget the lines in hand. Its draws follow from its own seed and the observation."""
        self._planned.clear()

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_planned": {}}

    def choose_actions(self, observations: Observations, masks: Masks) -> NDArray[np.integer]:
        return np.array([self._choose(*row) for row in zip(observations, masks, strict=True)])

    def score_actions(self, observations: Observations, masks: Masks) -> NDArray[np.floating]:
        scores = np.empty(masks.shape)
        for row, (observation, mask) in enumerate(zip(observations, masks, strict=True)):
            shares = self._planner.rate(read_observation(observation, self.rules)[0], mask)
            chosen = self._choose(observation, mask)
            top = max(shares[chosen], 1 - _JUST_BELOW)
            scores[row] = np.minimum(shares, top * _JUST_BELOW)
            scores[row, chosen] = top
        return scores

    def _choose(self, observation: Observation, mask: NDArray[np.bool_]) -> int:
        if mask.sum() > 1:
            action = self._planned.get(_key(observation))
            if action is None:
                action = self._plan(observation)
            if action != _NO_PLAN and mask[action]:
                return action
        return int(mask.argmax())

    def _plan(self, observation: Observation) -> int:
        states, revealed = read_observation(observation, self.rules)
        if revealed:
            raise InputError("the search agent plays without reveal_hidden; use the solver with it")
        line = self._planner.plan(states) or [_NO_PLAN]
        if len(self._planned) > _REMEMBERED:
            self._planned.clear()
        self._planned[_key(observation)] = line[0]
        for action, following in itertools.pairwise(line):
            play(states[0], action)
            self._planned[_key(observe_state(states[0], "cards", False))] = following
        return line[0]


def _key(observation: Observation) -> bytes:
    return hashlib.blake2b(observation.tobytes(), digest_size=16).digest()
