"""What a policy means, whichever algorithm trained it and however it was loaded.

- Its logits give a softmax over the legal actions.
- Its value is the return that it expects, and a game that the step limit cuts off is lost.
- Once trained, it plays its highest logit. Where any card fills a gap, positions repeat and a fixed
  choice could go round for ever, so there it samples. Q-values are no logits: never sampled.
"""

import numpy as np
from numpy.typing import NDArray

from scorpion_env import Rules

from .agent import Actions, Bits, Masks, Observations, StatelessAgent


class PolicyAgent(StatelessAgent):
    """Plays by a network's outputs, which a subclass gives as `logits`. They are its scores."""

    def __init__(self, rules: Rules | None, seed: int = 0, q_values: bool = False) -> None:
        super().__init__(rules, seed)
        self.samples = self.rules.any_card_fills_gap and not q_values

    def logits(self, observations: Observations, masks: Masks) -> NDArray[np.floating]:
        """Return the network's output for each action, `(n, actions)`, in a subclass."""
        raise NotImplementedError

    def score_actions(self, observations: Observations, masks: Masks) -> NDArray[np.floating]:
        logits = self.logits(observations, masks)
        return np.where(np.isposinf(logits), np.nan, logits)  # An overflow is no preference.

    def choose_with(self, observations: Observations, masks: Masks, bits: Bits) -> Actions:
        scores = self._legal_scores(observations, masks)
        if not self.samples:
            return scores.argmax(axis=1)
        cumulative = np.exp(scores - scores.max(axis=1, keepdims=True)).cumsum(axis=1)
        uniform = (bits >> 12) / 2**52
        return (cumulative > (uniform * cumulative[:, -1])[:, None]).argmax(axis=1)
