"""Agents that play by stored weights. Those of our own networks need no torch."""

import numpy as np
from numpy.typing import NDArray

from scorpion_env import Positions, Rules
from scorpion_env._core import OBSERVATIONS, check_rules

from .._networks.forward import LABELLED, forward
from .._storage.baselines import shipped_weights
from .._storage.weights import Weights
from .agent import Actions, Bits, Masks, Observations
from .policy import PolicyAgent


class TrainedAgent(PolicyAgent):
    """Plays by `weights`, under the rules and on the observation that they were trained with."""

    def __init__(self, weights: Weights, seed: int = 0) -> None:
        self.weights, self.observation = weights, weights.architecture.observation
        self.reveal_hidden, self.face_down = weights.architecture.reveal_hidden, weights.face_down
        super().__init__(weights.architecture.rules, seed, q_values=weights.algorithm == "dqn")

    def logits(self, observations: Observations, masks: Masks) -> NDArray[np.floating]:
        return forward(self.weights.architecture, self.weights.arrays, observations)[0]

    def choose_with(self, observations: Observations, masks: Masks, bits: Bits) -> Actions:
        listed = self.weights.architecture.has_graph or OBSERVATIONS[self.observation].has_slots
        if self.weights.arrays[LABELLED] and not listed:  # It knows one of each set of like gaps.
            actions = Positions.from_observations(observations, self.rules).slot_actions()
            masks = masks & (actions[:, :, None] == np.arange(masks.shape[1])).any(axis=1)
        return super().choose_with(observations, masks, bits)


def network_agent(rules: Rules | None = None, seed: int = 0) -> TrainedAgent:
    """Return the agent `network`. It plays any `face_down` alike."""
    agent = TrainedAgent(shipped_weights(check_rules(rules)), seed)
    agent.face_down = None
    return agent
