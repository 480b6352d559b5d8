"""The agents that play at random: `random`, and `stock-last`, which keeps the stock for last."""

import numpy as np
from numpy.typing import NDArray

from scorpion_env._core import DEAL

from .agent import Actions, Bits, Masks, Observations, StatelessAgent


class RandomAgent(StatelessAgent):
    """Plays a uniformly random legal action. Its scores are those probabilities."""

    samples = True

    def score_actions(self, observations: Observations, masks: Masks) -> NDArray[np.floating]:
        return masks / masks.sum(axis=1, keepdims=True)

    def choose_with(self, observations: Observations, masks: Masks, bits: Bits) -> Actions:
        rows, actions = np.divmod(np.flatnonzero(masks), masks.shape[1])
        counts = np.bincount(rows)
        choices = (bits % counts.astype(np.uint64)).astype(np.int64)
        return actions[counts.cumsum() - counts + choices]


class StockLastAgent(RandomAgent):
    """Plays a uniformly random legal action, but deals the stock only when nothing else is legal.

    It reads only the mask, so it is the floor that a learner must beat to show that it has learned
    anything from its observations.
    """

    def score_actions(self, observations: Observations, masks: Masks) -> NDArray[np.floating]:
        return super().score_actions(observations, _without_early_deals(masks))

    def choose_with(self, observations: Observations, masks: Masks, bits: Bits) -> Actions:
        return super().choose_with(observations, _without_early_deals(masks), bits)


def _without_early_deals(masks: Masks) -> Masks:
    allowed = masks.copy()
    allowed[:, DEAL] &= masks.sum(axis=1) == 1
    return allowed
