"""The agents that play at random: `random`, and `stock-last`, which keeps the stock for last."""

import numpy as np
from numpy.typing import NDArray

from scorpion_env import Rules
from scorpion_env._core import DEAL

from .agent import Agent, Masks, Observations


class RandomAgent(Agent):
    """Plays a uniformly random legal action. Its scores are those probabilities."""

    def __init__(self, rules: Rules | None = None, seed: int = 0) -> None:
        super().__init__(rules)
        self.reseed(seed)

    def reseed(self, seed: int) -> None:
        """Restart the stream of random numbers."""
        self._bits = np.random.PCG64(seed)  # NumPy keeps raw streams fixed between its versions.

    def score_actions(self, observations: Observations, masks: Masks) -> NDArray[np.floating]:
        return masks / masks.sum(axis=1, keepdims=True)

    def choose_actions(self, observations: Observations, masks: Masks) -> NDArray[np.integer]:
        legal_so_far = masks.cumsum(axis=1, dtype=np.uint64)
        choice = self._bits.random_raw(len(masks)) % legal_so_far[:, -1]
        return (legal_so_far > choice[:, None]).argmax(axis=1)


class StockLastAgent(RandomAgent):
    """Plays a uniformly random legal action, but deals the stock only when nothing else is legal.

    It reads only the mask, so it is the floor that a learner must beat to show that it has learned
    anything from its observations.
    """

    def score_actions(self, observations: Observations, masks: Masks) -> NDArray[np.floating]:
        return super().score_actions(observations, _without_early_deals(masks))

    def choose_actions(self, observations: Observations, masks: Masks) -> NDArray[np.integer]:
        return super().choose_actions(observations, _without_early_deals(masks))


def _without_early_deals(masks: Masks) -> Masks:
    allowed = masks.copy()
    allowed[:, DEAL] &= masks.sum(axis=1) == 1
    return allowed
