"""The agent that plays any legal move with equal chance."""

import numpy as np
from numpy.typing import NDArray

from scorpion_env import Rules

from .agent import Agent, Masks, Observations


class RandomAgent(Agent):
    """Plays a uniformly random legal action. Its scores are those chances."""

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
