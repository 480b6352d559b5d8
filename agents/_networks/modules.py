"""The networks in torch, for training."""

import contextlib
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from scorpion_env._core import card_graphs

from .architecture import Architecture
from .forward import Arrays
from .layers import Stack
from .nodes import CARD_MOVES, FEATURE_SCALES, STOCK_LEFT, action_slots
from .torch_layers import pass_messages
from .torch_ops import graphs_of

_NEVER = -1e8  # the logit of an action that is not offered


class Outputs(NamedTuple):
    """All that a network predicts, as logits."""

    policy: Tensor
    keeps: Tensor | None  # for each action, that the game is still winnable after it
    value: Tensor


class Network(nn.Module):
    """Observations in; logits `(n, actions)` and values `(n,)` out."""

    def __init__(self, architecture: Architecture) -> None:
        super().__init__()
        self.architecture = architecture
        self.weights = nn.ParameterDict(
            {name: _initial(name, shape) for name, shape in architecture.shapes().items()}
        )

    def encode(self, observations: np.ndarray) -> np.ndarray:
        """Turn observations into the input of `read`, once for a position that is used often."""
        return observations

    def read(self, inputs: Tensor, labels: bool = False) -> Outputs:
        """Predict from encoded positions. With `labels`, a card graph predicts the solver's too."""
        policy, value = self(inputs)
        return Outputs(policy, None, value)

    def arrays(self) -> Arrays:
        """Return a copy of the weights, as the NumPy networks take them."""
        return {name: array.detach().cpu().numpy().copy() for name, array in self.weights.items()}

    def load_arrays(self, arrays: Arrays) -> None:
        self.weights.load_state_dict({name: torch.tensor(arrays[name]) for name in arrays})


def _initial(name: str, shape: tuple[int, ...]) -> nn.Parameter:
    if name.endswith("bias") or name == "scale":
        return nn.Parameter(torch.zeros(shape), requires_grad=name != "scale")
    gain = 0.05 if name.endswith("head") else 0.5 if name == "write" else 1.0
    return nn.Parameter(torch.randn(shape) * gain / shape[-2] ** 0.5)


class Mlp(Network):
    """A plain stack of dense layers over the observation, each feature divided by its bound."""

    def __init__(self, architecture: Architecture) -> None:
        super().__init__(architecture)
        self.weights["scale"].copy_(torch.tensor(1 / architecture.observation_space.high.ravel()))

    def forward(self, observations: Tensor) -> tuple[Tensor, Tensor]:
        weights = self.weights
        hidden = observations.flatten(1) * weights["scale"]
        matrices = [weights["embed"], *weights["mix"]]
        for matrix, bias in zip(matrices, weights["mix_bias"], strict=True):
            hidden = torch.addmm(bias, hidden, matrix).relu()
        outputs = hidden @ weights["head"]
        return outputs[:, :-1], outputs[:, -1]


class CardGraph(Network):
    """A graph neural network: cards pass messages along their links, with shared weights.

    No weight belongs to a suit, so renaming the suits only renames the outputs.
    """

    feature_scales: Tensor
    slots: Tensor

    def __init__(self, architecture: Architecture) -> None:
        super().__init__(architecture)
        slots = action_slots(architecture.actions)
        self.register_buffer("slots", torch.tensor(slots), persistent=False)
        self.register_buffer(
            "feature_scales",
            torch.tensor(FEATURE_SCALES[: architecture.features]),
            persistent=False,
        )

    def forward(self, observations: Tensor) -> tuple[Tensor, Tensor]:
        outputs = self.read(graphs_of(observations))
        return outputs.policy, outputs.value

    def features(self, observations: Tensor) -> Tensor:
        """Return each card's last state, `(n, 52, width)`."""
        return self._states(graphs_of(observations))[0].contiguous()

    def load_arrays(self, arrays: Arrays) -> None:
        """Load weights, also of a smaller card graph: extra layers and features start at zero."""
        grown = self.arrays()
        grown["embed"][:] = grown["write"][:] = 0
        for name, array in grown.items():
            array[: len(arrays[name])] = arrays[name]
        super().load_arrays(grown)

    def encode(self, observations: np.ndarray) -> np.ndarray:
        return card_graphs(observations)

    def read(self, inputs: Tensor, labels: bool = False) -> Outputs:
        weights, inputs = self.weights, inputs.byte()
        cards, summary = self._states(inputs)
        with torch.autocast(inputs.device.type, enabled=False):
            table = torch.addmm(weights["table_bias"], summary.flatten(1), weights["table"]).relu()
            table = table @ weights["table_head"]
            heads = weights["card_head"].split(CARD_MOVES, 1)[: 1 + labels]
            slots = self.slots[inputs[:, 0, STOCK_LEFT].long()]
            logits = [logits_of(cards @ head, table[:, n], slots) for n, head in enumerate(heads)]
        return Outputs(logits[0], logits[1] if labels else None, table[:, -1])

    def _states(self, graphs: Tensor) -> tuple[Tensor, Tensor]:
        weights = [self.weights[name] for name in Stack._fields]
        return pass_messages(self.architecture, graphs, self.feature_scales, weights)


def device_of(module: nn.Module) -> torch.device:
    """Return the device of a module's first parameter."""
    return next(module.parameters()).device


@contextlib.contextmanager
def evaluating(module: nn.Module) -> Iterator[None]:
    """Use evaluation mode and no gradients, then restore the modes and torch's random state."""
    device, modes = device_of(module), [(part, part.training) for part in module.modules()]
    try:
        module.eval()
        with torch.no_grad(), torch.random.fork_rng([device] if device.type == "cuda" else []):
            yield
    finally:
        for part, training in modes:
            part.training = training


def logits_of(moves: Tensor, stock: Tensor, slots: Tensor) -> Tensor:
    """Put the scores of each card's moves, and the stock's, in the order of the actions."""
    return torch.cat([moves.flatten(1), stock[:, None]], 1).gather(1, slots)


def masked_log_policy(logits: Tensor, masks: Tensor) -> Tensor:
    return logits.masked_fill(~masks, _NEVER).log_softmax(1)


def sample(log_policy: Tensor) -> Tensor:
    """Sample an action for each row, `(n,)`. Rounding cannot choose one of probability 0."""
    cumulative = log_policy.exp().cumsum(1)
    uniform = torch.rand_like(cumulative[:, :1]) * cumulative[:, -1:]
    return ((cumulative >= uniform) & (cumulative > 0)).byte().argmax(1)
