"""What the training loop asks of an algorithm."""

import random
from abc import ABC, abstractmethod

import numpy as np
import torch

from scorpion_env._core import upper_bounds

from ..._networks.custom import CustomNetwork, NetworkFactory, as_array
from ..._networks.forward import Arrays
from ..._networks.modules import CardGraph, Mlp, Network
from ..._storage.run_folder import arrays_under
from ..config import Config

Figures = dict[str, float]


class Learner(ABC):
    """One algorithm at work on one network.

    Attributes:
        network: What is being trained.
        optimisers: All that update it; their state is part of a checkpoint.
        steps: The steps of the environment taken so far, before a resume too.
    """

    optimisers: list[torch.optim.Optimizer]

    def __init__(self, config: Config, network: Network, steps: int) -> None:
        self.config, self.network, self.steps = config, network, steps
        self.device = next(network.parameters()).device
        # A resumed run goes on with new random numbers, not with the ones that it began with.
        self.seed = int(np.random.SeedSequence([config.seed, steps]).generate_state(1)[0])

    @abstractmethod
    def advance(self) -> Figures:
        """Play and learn for one short round, add to `steps`, and return what to log."""

    def between(self, first: float, last: float) -> float:
        """A setting that moves in a straight line over the run, at its present value."""
        return first + (last - first) * min(self.steps / self.config.steps, 1)

    def learning_rate(self) -> float:
        return self.between(self.config.learning_rate, self.config.final_learning_rate)

    def state(self) -> dict[str, np.ndarray]:
        """The weights and the optimisers' state, as named arrays."""
        state = {f"network/{name}": array for name, array in self.network.arrays().items()}
        for number, optimiser in enumerate(self.optimisers):
            for index, tensors in optimiser.state_dict()["state"].items():
                for name, tensor in tensors.items():
                    state[f"optimiser/{number}/{index}/{name}"] = as_array(tensor)
        return state

    def restore(self, state: dict[str, np.ndarray]) -> bool:
        """Go on from what `state` returned. False if that was for another network."""
        arrays = arrays_under("network/", state)
        if _shapes(arrays) != _shapes(self.network.arrays()):
            return False
        self.load_weights(arrays)
        for number, optimiser in enumerate(self.optimisers):
            content = optimiser.state_dict()
            for key, array in arrays_under(f"optimiser/{number}/", state).items():
                index, name = key.split("/")
                content["state"].setdefault(int(index), {})[name] = torch.tensor(array)
            optimiser.load_state_dict(content)
        return True

    def load_weights(self, arrays: Arrays) -> None:
        self.network.load_arrays(arrays)


def _shapes(arrays: Arrays) -> dict[str, tuple[int, ...]]:
    return {name: array.shape for name, array in arrays.items()}


def new_network(config: Config, factory: NetworkFactory | None = None) -> Network:
    """A network whose first weights follow from the config's seed."""
    torch.manual_seed(config.seed)
    if factory is not None:
        random.seed(config.seed)
        np.random.seed(config.seed)
        return CustomNetwork(config.architecture, factory)
    if config.network.kind == "mlp":
        return Mlp(config.architecture, upper_bounds(config.env.observation))
    return CardGraph(config.architecture)
