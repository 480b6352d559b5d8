"""Agents that play through a torch module: a run's own network, or a module that a user passes."""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import nn

from scorpion_env import Rules
from scorpion_env._core import OBSERVATIONS, check_rules, flag, one_of

from .._networks.architecture import CUSTOM, Architecture
from .._networks.custom import NetworkFactory, check_outputs, load_arrays, make_network
from .._networks.modules import Network, as_array, device_of, evaluating
from .._storage.weights import Weights
from .agent import Masks, Observations
from .trained import TrainedAgent


class TorchAgent(TrainedAgent):
    """Plays through the module that `make` returns, on its device and in evaluation mode.

    Its pickle holds `make` and not the module, as not every module can be pickled.
    """

    any_batch = False

    def __init__(self, weights: Weights, make: Callable[[], nn.Module], seed: int = 0) -> None:
        super().__init__(weights, seed)
        self._make, self.module = make, make()

    def __getstate__(self) -> dict[str, Any]:
        return {key: value for key, value in vars(self).items() if key != "module"}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, module=state["_make"]())

    def reseed(self, seed: int) -> None:
        """Restart the streams of random numbers: a network may be random even as it plays."""
        super().reseed(seed)
        self._torch_seeds = np.random.PCG64([seed, 1])

    def logits(self, observations: Observations, masks: Masks) -> NDArray[np.floating]:
        rows = torch.tensor(observations, dtype=torch.float32, device=device_of(self.module))
        with evaluating(self.module, int(self._torch_seeds.random_raw())):
            return as_array(torch.cat([self.module(part)[0] for part in rows.split(1024)]))


def module_of(weights: Weights, factory: NetworkFactory | None = None) -> nn.Module:
    """Return a module that holds `weights`, in evaluation mode. Torch's seed is left alone."""
    with torch.random.fork_rng([]):
        module = make_network(weights.architecture, factory)
    load_arrays(module, weights.architecture, weights.arrays)
    return module.eval()


def module_agent(module: Any, rules: Rules | None) -> TorchAgent:
    """Return an agent that plays a torch module which `train` accepts, as its run would.

    It reads the observation that its attribute `observation` names, or else the first that fits.
    """
    if rules is None and isinstance(module, Network):
        rules = module.architecture.rules
    kinds, errors = list(OBSERVATIONS), []
    if named := getattr(module, "observation", None):
        kinds = [one_of("a module's observation", named, tuple(kinds))]
    reveal_hidden = flag("reveal_hidden", getattr(module, "reveal_hidden", False))
    algorithm = "dqn" if getattr(module, "gives_q_values", False) else CUSTOM
    for kind in kinds:
        architecture = Architecture(CUSTOM, 0, 0, kind, check_rules(rules), False, reveal_hidden)
        try:
            check_outputs(module, architecture)
        except Exception as error:  # A module can fail in any way on input of another shape.
            errors.append(error)
            continue
        weights = Weights(architecture, {}, algorithm, 0, 0, 0)
        agent = TorchAgent(weights, lambda: module)
        agent.face_down = None
        return agent
    raise errors[0]
