"""The `search` agent."""

import functools
import numbers
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from scorpion_env import Positions, Rules
from scorpion_env._core import InputError, Planner, WaspPlanner, shipped, whole_number

from .._storage.documents import read_arrays
from .._storage.weights import Weights
from .agent import Agent, Masks, Observations

VALUE_FILE = Path(__file__).parents[1] / "data" / "wasp-value.safetensors"
VALUE_FORMAT = "wasp-value", 1
WASP_VALUE = "wasp-value"  # the algorithm that trains such a value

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


@functools.cache
def shipped_value() -> NDArray[np.float32]:
    """Return the weights of the value network that `search` plays Wasp by."""
    return read_arrays(shipped(VALUE_FILE), *VALUE_FORMAT)[0]["weights"].astype(np.float32)


class SearchAgent(Agent):
    """Samples the hidden cards, and plays the line that does best over the samples.

    Its score for an action is the move's value, or when any card fills a gap the learned
    probability of a win. None is as high as that of the action it plays.

    Args:
        rules: The rules to play by.
        seed: Fixes its samples, and so its play.
        effort: Scales the work for each choice. The time for a game grows about in proportion.
    """

    def __init__(self, rules: Rules | None = None, seed: int = 0, effort: float = 1) -> None:
        super().__init__(rules)
        settings = whole_number("seed", seed, 0), checked_effort(effort)
        wasp = self.rules.any_card_fills_gap
        self._planner = WaspPlanner(*settings, shipped_value()) if wasp else Planner(*settings)
        self._planned: dict[int, int] = {}  # the action for each information state on its lines

    def reseed(self, seed: int) -> None:
        """Forget the lines in hand. Its samples follow from its own seed and the observation."""
        self._planned.clear()

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_planned": {}}

    def choose_actions(self, observations: Observations, masks: Masks) -> NDArray[np.integer]:
        return self._choose(self._positions(observations), masks)

    def score_actions(self, observations: Observations, masks: Masks) -> NDArray[np.floating]:
        positions, rows = self._positions(observations), np.arange(len(masks))
        values = np.nan_to_num([self._planner.rate(positions[[row]]) for row in rows])
        chosen = self._choose(positions, masks)
        top = np.maximum(values[rows, chosen], 1 - _JUST_BELOW)
        scores = np.minimum(values, top[:, None] * _JUST_BELOW)
        scores[rows, chosen] = top
        return scores

    def _positions(self, observations: Observations) -> Positions:
        positions = Positions.from_observations(observations, self.rules)
        if not np.array_equal(positions.observe(self.observation), observations):
            raise InputError("the search agent plays without reveal_hidden; use the solver with it")
        return positions

    def _choose(self, positions: Positions, masks: Masks) -> NDArray[np.integer]:
        actions, keys = masks.argmax(axis=1), positions.keys(visible=True).tolist()
        for row in np.flatnonzero(masks.sum(axis=1) > 1):
            if keys[row] not in self._planned:
                self._plan(positions[[row]])
            action = self._planned[keys[row]]
            if action != _NO_PLAN and masks[row, action]:
                actions[row] = action
        return actions

    def _plan(self, position: Positions) -> None:
        """Choose a line from `position`, which is used up, and remember each of its moves."""
        if len(self._planned) > _REMEMBERED:
            self._planned.clear()
        for action in self._planner.plan(position) or [_NO_PLAN]:
            self._planned[int(position.keys(visible=True)[0])] = action
            position.play([action])


class WaspValueAgent(SearchAgent):
    """Plays a run of `wasp-value` as `search:effort=0.01` would with the run's weights."""

    def __init__(self, weights: Weights, seed: int = 0) -> None:
        super().__init__(weights.architecture.rules)
        self._planner = WaspPlanner(seed, 0.01, weights.arrays["weights"])
        self.face_down = weights.face_down
