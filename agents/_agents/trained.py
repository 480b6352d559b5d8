"""Agents that play by a trained network: the shipped one, or a run's. Ours need no torch."""

import dataclasses
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from scorpion_env import Rules
from scorpion_env._core import InputError, check_rules, one_of, shipped

from .._networks.forward import forward
from .._storage.run_folder import RunFolder
from .._storage.weights import Weights, read_weights
from .._support.extras import require
from .agent import Agent, Masks, Observations

if TYPE_CHECKING:
    from .._networks.custom import NetworkFactory
    from .._networks.modules import Network

_DATA = Path(__file__).parents[1] / "data"
PASS_THE_NETWORK = (
    "pass the function that makes it as network=, or as --network module:name on the command line"
)
_CPU_BATCH = 128  # larger ones fall out of the cache


class TrainedAgent(Agent):
    """Plays the action that its network rates highest. Its scores are the network's logits.

    Where any card fills a gap, positions repeat and a fixed choice could go round for ever. There
    it draws its action with the chances that the logits give.
    """

    def __init__(self, weights: Weights, seed: int = 0) -> None:
        super().__init__(weights.architecture.rules)
        self.observation = weights.architecture.observation
        self.reveal_hidden, self.face_down = weights.reveal_hidden, weights.face_down
        self._weights = weights
        self.reseed(seed)

    def reseed(self, seed: int) -> None:
        """Restart the stream of random numbers."""
        self._bits = np.random.PCG64(seed)

    def score_actions(self, observations: Observations, masks: Masks) -> NDArray[np.floating]:
        return forward(self._weights.architecture, self._weights.arrays, observations)[0]

    def choose_actions(self, observations: Observations, masks: Masks) -> NDArray[np.integer]:
        scores = np.zeros(masks.shape, np.float32)
        if (unforced := masks.sum(axis=1) > 1).any():
            scores[unforced] = self.score_actions(observations[unforced], masks[unforced])
        scores[~masks] = -np.inf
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
        self.face_down = None


class TorchAgent(TrainedAgent):
    """Plays through a torch module that holds `weights`, on its device and in its present mode."""

    def __init__(self, weights: Weights, network: "Network", seed: int = 0) -> None:
        super().__init__(weights, seed)
        self._network = network

    def reseed(self, seed: int) -> None:
        """Restart the streams of random numbers: a network may be random even as it plays."""
        super().reseed(seed)
        self._torch_seeds = np.random.PCG64([seed, 1])

    def score_actions(self, observations: Observations, masks: Masks) -> NDArray[np.floating]:
        import torch

        device = next(self._network.parameters()).device
        rows = torch.tensor(observations, dtype=torch.float32, device=device)
        with torch.no_grad(), torch.random.fork_rng([]):
            torch.default_generator.manual_seed(self._torch_seeds.random_raw())
            batches = [rows] if rows.is_cuda else rows.split(_CPU_BATCH)
            return torch.cat([self._network(batch)[0] for batch in batches]).cpu().numpy()


class CustomAgent(TorchAgent):
    """Plays by a user's own network. Its pickle holds the arrays and the code, but no tensors."""

    def __init__(self, weights: Weights, factory: "NetworkFactory", seed: int = 0) -> None:
        super().__init__(weights, _custom_network(weights, factory), seed)
        self._factory = factory

    def __getstate__(self) -> dict[str, Any]:
        return {key: value for key, value in vars(self).items() if key != "_network"}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._network = _custom_network(self._weights, self._factory)


def _custom_network(weights: Weights, factory: "NetworkFactory") -> "Network":
    torch = require("torch", "train")
    from .._networks.custom import CustomNetwork

    with torch.random.fork_rng([]):
        network = CustomNetwork(weights.architecture, factory)
    network.load_arrays(weights.arrays)
    return network.eval()


def shipped_weights(rules: Rules, small: bool = False) -> Weights:
    """The weights in the package that play by `rules`.

    The `small` ones have four layers and no knots. Stored configs of that shape start from them.
    """
    name = ("wasp" if rules.any_card_fills_gap else "scorpion") + "-small" * small
    weights = read_weights(shipped(_DATA / f"{name}.safetensors"))
    architecture = dataclasses.replace(weights.architecture, rules=rules)
    return dataclasses.replace(weights, architecture=architecture)


def load_run(
    path: Path,
    rules: Rules | None = None,
    seed: int = 0,
    network: "NetworkFactory | None" = None,
    weights: str = "best",
) -> TrainedAgent:
    """The agent with a run's best or final weights. `rules`, if given, must be the run's own."""
    folder = RunFolder.open(path)
    final = one_of("weights", weights, ("best", "final")) == "final"
    found = folder.final_weights() if final else folder.weights()
    if rules is not None and rules != found.architecture.rules:
        raise InputError(
            f"{path} was trained under {found.architecture.rules}, and cannot play under {rules}"
        )
    if not found.is_custom:
        return TrainedAgent(found, seed)
    if network is None:
        raise InputError(f"{path} was trained with a network of your own; {PASS_THE_NETWORK}")
    try:
        return CustomAgent(found, network, seed)
    except InputError as error:
        raise InputError(f"{path}: {error}") from error.__cause__
