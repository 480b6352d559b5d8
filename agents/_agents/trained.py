"""Agents that play by a trained network: the shipped one, or a run's. Ours need no torch."""

import dataclasses
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from scorpion_env import Positions, Rules
from scorpion_env._core import (
    CARD_ROW,
    COLUMNS,
    DEAL,
    OBSERVATIONS,
    STOCK_SIZE,
    InputError,
    WaspPlanner,
    check_rules,
    flag,
    one_of,
    shipped,
)

from .._networks.architecture import Architecture
from .._networks.forward import forward
from .._storage.run_folder import RunFolder
from .._storage.weights import CUSTOM, Weights, read_weights
from .._support.extras import require
from .agent import Agent, Masks, Observations
from .search import SearchAgent

if TYPE_CHECKING:
    from .._networks.custom import NetworkFactory
    from .._networks.modules import Network

_DATA = Path(__file__).parents[1] / "data"
PASS_THE_NETWORK = (
    "pass the function that makes it as network=, or as --network module:name on the command line"
)
WASP_VALUE, _VALUE_EFFORT = "wasp-value", 0.01
_CPU_BATCH = 128  # larger ones fall out of the cache
_SOLVER_LABELLED = ("teacher", "reinforce")  # These train on one of each set of like gaps.


class TrainedAgent(Agent):
    """Plays the action that its network rates highest. Its scores are the network's logits.

    Where any card fills a gap, positions repeat and a fixed choice could go round for ever. There
    it samples from its policy, over the actions that it was offered in training.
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
        return overflow_as_nan(self._logits(observations))

    def choose_actions(self, observations: Observations, masks: Masks) -> NDArray[np.integer]:
        scores = np.where(masks, 0.0, -np.inf)
        if (unforced := masks.sum(axis=1) > 1).any():
            scores[unforced] = self._legal_scores(observations[unforced], masks[unforced])
        has_slots = OBSERVATIONS[self.observation].has_slots
        if self._weights.algorithm in _SOLVER_LABELLED and not has_slots:
            scores[_repeated_gaps(observations, masks, self.rules)] = -np.inf
        if not self.rules.any_card_fills_gap or self._weights.algorithm == "dqn":
            return scores.argmax(axis=1)
        cumulative = np.exp(scores - scores.max(axis=1, keepdims=True)).cumsum(axis=1)
        uniform = (self._bits.random_raw(len(masks)) >> 12) / 2**52
        return (cumulative > (uniform * cumulative[:, -1])[:, None]).argmax(axis=1)

    def _logits(self, observations: Observations) -> NDArray[np.floating]:
        return forward(self._weights.architecture, self._weights.arrays, observations)[0]


def overflow_as_nan(logits: NDArray[np.floating]) -> NDArray[np.floating]:
    """Replace `inf` by NaN, which agents refuse: from a network it is no preference."""
    return np.where(np.isposinf(logits), np.nan, logits)


def _repeated_gaps(observations: Observations, masks: Masks, rules: Rules) -> Masks:
    """Mark the moves to a gap that is like one further left, `(n, actions)`.

    To a player the gaps that the stock will land on are alike, and so are all the others.
    """
    repeated = np.zeros_like(masks)
    moves = masks[:, DEAL + 1 :].reshape(len(masks), -1, COLUMNS)
    if (rows := (moves.sum(axis=2) > 1).any(axis=1)).any():
        cards = Positions.from_observations(observations[rows], rules).observe("cards")
        stock_left = cards.view(CARD_ROW)["stock_left"][:, :1, None] > 0
        under_stock = stock_left & (np.arange(COLUMNS) < STOCK_SIZE)
        for alike in moves[rows] & under_stock, moves[rows] & ~under_stock:
            later = alike & (alike.cumsum(axis=2) > 1)
            repeated[rows, DEAL + 1 :] |= later.reshape(len(later), -1)
    return repeated


class NetworkAgent(TrainedAgent):
    """The shipped graph neural network.

    There are weights for each rule on gaps. Both also play under `deal_only_when_stuck`, which only
    takes a choice away.
    """

    def __init__(self, rules: Rules | None = None, seed: int = 0) -> None:
        super().__init__(shipped_weights(check_rules(rules)), seed)
        self.face_down = None


class WaspValueAgent(TrainedAgent):
    """Plays a run of `wasp-value` as `search:effort=0.01` would with the run's weights."""

    def __init__(self, weights: Weights, seed: int = 0) -> None:
        self._search = SearchAgent(weights.architecture.rules)
        self._search._planner = WaspPlanner(seed, _VALUE_EFFORT, weights.arrays["weights"])
        super().__init__(weights, seed)

    def reseed(self, seed: int) -> None:
        self._search.reseed(seed)

    def score_actions(self, observations: Observations, masks: Masks) -> NDArray[np.floating]:
        return self._search.score_actions(observations, masks)

    def choose_actions(self, observations: Observations, masks: Masks) -> NDArray[np.integer]:
        return self._search.choose_actions(observations, masks)


class TorchAgent(TrainedAgent):
    """Plays through a torch module that holds `weights`, on its device and in evaluation mode."""

    def __init__(self, weights: Weights, network: "Network", seed: int = 0) -> None:
        super().__init__(weights, seed)
        self._network = network

    def reseed(self, seed: int) -> None:
        """Restart the streams of random numbers: a network may be random even as it plays."""
        super().reseed(seed)
        self._torch_seeds = np.random.PCG64([seed, 1])

    def _logits(self, observations: Observations) -> NDArray[np.floating]:
        import torch

        from .._networks.modules import device_of, evaluating

        rows = torch.tensor(observations, dtype=torch.float32, device=device_of(self._network))
        with evaluating(self._network):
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


def module_agent(module: Any, rules: Rules | None) -> TorchAgent:
    """Return an agent that plays a torch module which `train` accepts, as its run would.

    It reads the observation that its attribute `observation` names, or else the first that fits.
    """
    from .._networks.custom import CustomNetwork

    named = getattr(module, "observation", None)
    kinds = (
        [one_of("a module's observation", named, tuple(OBSERVATIONS))]
        if named
        else list(OBSERVATIONS)
    )
    reveal_hidden = flag("reveal_hidden", getattr(module, "reveal_hidden", False))
    errors = []
    for kind in kinds:
        architecture = Architecture(CUSTOM, 0, 0, kind, check_rules(rules), False, reveal_hidden)
        try:
            network = CustomNetwork(architecture, lambda *spaces: module)
        except Exception as error:  # A module can fail in any way on input of another shape.
            errors.append(error)
            continue
        weights = Weights(architecture, {}, "", 0, 0, 0, reveal_hidden=reveal_hidden)
        agent = TorchAgent(weights, network)
        agent.face_down = None
        return agent
    raise errors[0]


def _custom_network(weights: Weights, factory: "NetworkFactory") -> "Network":
    torch = require("torch", "train")
    from .._networks.custom import CustomNetwork

    with torch.random.fork_rng([]):
        network = CustomNetwork(weights.architecture, factory)
    network.load_arrays(weights.arrays)
    return network.eval()


def shipped_weights(rules: Rules, small: bool = False) -> Weights:
    """Return the weights in the package that play by `rules`.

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
    """Load the agent with a run's best or final weights. Any `rules` must be the run's own."""
    folder = RunFolder.open(path)
    final = one_of("weights", weights, ("best", "final")) == "final"
    found = folder.final_weights() if final else folder.weights()
    return trained_agent(path, found, rules, seed, network)


def trained_agent(
    path: Path | str,
    found: Weights,
    rules: Rules | None,
    seed: int,
    network: "NetworkFactory | None" = None,
) -> TrainedAgent:
    """Return the agent that plays by the weights `found`. Messages call them `path`."""
    if rules is not None and rules != found.architecture.rules:
        raise InputError(
            f"{path} was trained under {found.architecture.rules}, and cannot play under {rules}"
        )
    if not found.is_custom:
        return TrainedAgent(found, seed)
    if found.algorithm == WASP_VALUE:
        return WaspValueAgent(found, seed)
    if network is None:
        raise InputError(f"{path} was trained with a network of your own; {PASS_THE_NETWORK}")
    try:
        return CustomAgent(found, network, seed)
    except InputError as error:
        raise InputError(f"{path}: {error}") from error.__cause__
