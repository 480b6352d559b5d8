"""Agents that play by a trained network: the shipped one, or a run folder's. None needs torch."""

import dataclasses
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from scorpion_env import Rules
from scorpion_env._game.rules import check_rules
from scorpion_env._support.checks import InputError

from .._networks.forward import forward
from .._storage.run_folder import RunFolder
from .._storage.weights import Weights, read_weights
from .agent import Agent, Masks, Observations

_DATA = Path(__file__).parents[1] / "data"


class TrainedAgent(Agent):
    """Plays the action that its network rates highest. Its scores are the network's logits.

    Where any card fills a gap, positions repeat and a fixed choice could go round for ever. There
    it draws its action with the chances that the logits give.
    """

    def __init__(self, weights: Weights, seed: int = 0) -> None:
        super().__init__(weights.architecture.rules)
        self.observation = weights.architecture.observation
        self._weights = weights
        self.reseed(seed)

    def reseed(self, seed: int) -> None:
        """Restart the stream of random numbers."""
        self._bits = np.random.PCG64(seed)

    def _scores(self, observations: Observations, masks: Masks) -> NDArray[np.floating]:
        return forward(self._weights.architecture, self._weights.arrays, observations)[0]

    def _act(self, observations: Observations, masks: Masks) -> NDArray[np.integer]:
        scores = np.where(masks, self._scores(observations, masks), -np.inf)
        if not self.rules.any_card_fills_gap or self._weights.algorithm == "dqn":
            return scores.argmax(axis=1)
        chances = np.exp(scores - scores.max(axis=1, keepdims=True), dtype=float).cumsum(axis=1)
        draws = (self._bits.random_raw(len(masks)) >> 12) / 2**52 * chances[:, -1]
        return (chances > draws[:, None]).argmax(axis=1)


class NetworkAgent(TrainedAgent):
    """The shipped card-graph network.

    There are weights for each rule on gaps. Both also play under `deal_only_when_stuck`, which only
    takes a choice away.
    """

    def __init__(self, rules: Rules | None = None, seed: int = 0) -> None:
        super().__init__(shipped_weights(check_rules(rules)), seed)


def shipped_weights(rules: Rules) -> Weights:
    """The weights in the package that play by `rules`."""
    name = "wasp" if rules.any_card_fills_gap else "scorpion"
    weights = read_weights(_DATA / f"{name}.safetensors")
    architecture = dataclasses.replace(weights.architecture, rules=rules)
    return dataclasses.replace(weights, architecture=architecture)


def load_run(path: Path, rules: Rules | None = None, seed: int = 0) -> TrainedAgent:
    """The agent with a run folder's best weights. `rules`, if given, must be the run's own."""
    weights = RunFolder.open(path).weights()
    if rules is not None and rules != weights.architecture.rules:
        raise InputError(
            f"{path} was trained under {weights.architecture.rules}, and cannot play under {rules}"
        )
    return TrainedAgent(weights, seed)
