"""The networks in torch, for training."""

import contextlib
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from scorpion_env._core import CARDS, action_count

from .architecture import NORM_EPSILON, POOL_SCALE, Architecture
from .forward import Arrays
from .graph import card_graphs
from .layers import Stack
from .nodes import CARD_MOVES, FEATURE_SCALES, GROUPS, LINKS, PLACES, STOCK_LEFT, action_slots
from .passes import Pass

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
        """What `read` takes. A learner that shows a position several times makes this once."""
        return observations

    def read(self, inputs: Tensor, labels: bool = False) -> Outputs:
        """The predictions for encoded positions; of the `labels` too, if wanted and it has any."""
        policy, value = self(inputs)
        return Outputs(policy, None, value)

    def arrays(self) -> Arrays:
        """A copy of the weights, as the NumPy networks take them."""
        return {name: array.detach().cpu().numpy().copy() for name, array in self.weights.items()}

    def load_arrays(self, arrays: Arrays) -> None:
        self.weights.load_state_dict({name: torch.tensor(arrays[name]) for name in arrays})


def _initial(name: str, shape: tuple[int, ...]) -> nn.Parameter:
    if name.endswith("bias") or name == "scale":
        return nn.Parameter(torch.zeros(shape), requires_grad=name != "scale")
    gain = 0.05 if name.endswith("head") else 0.5 if name == "write" else 1.0
    return nn.Parameter(torch.randn(shape) * gain / shape[-2] ** 0.5)


class Mlp(Network):
    """A plain stack of dense layers over the observation, each feature scaled to 0..1."""

    def __init__(self, architecture: Architecture, high: np.ndarray) -> None:
        super().__init__(architecture)
        self.weights["scale"].copy_(torch.tensor(1 / high.ravel()))

    def forward(self, observations: Tensor) -> tuple[Tensor, Tensor]:
        weights = self.weights
        hidden = observations.flatten(1) * weights["scale"]
        matrices = [weights["embed"], *weights["mix"]]
        for matrix, bias in zip(matrices, weights["mix_bias"], strict=True):
            hidden = torch.addmm(bias, hidden, matrix).relu()
        outputs = hidden @ weights["head"]
        return outputs[:, :-1], outputs[:, -1]


class CardGraph(Network):
    """Cards pass messages along their links, with weights shared by all cards.

    No weight belongs to a suit, so renaming the suits only renames the outputs.
    """

    feature_scales: Tensor
    slots: Tensor

    def __init__(self, architecture: Architecture) -> None:
        super().__init__(architecture)
        slots = action_slots(action_count(architecture.rules))
        self.register_buffer("slots", torch.tensor(slots), persistent=False)
        self.register_buffer(
            "feature_scales",
            torch.tensor(FEATURE_SCALES[: architecture.features]),
            persistent=False,
        )

    def forward(self, observations: Tensor) -> tuple[Tensor, Tensor]:
        outputs = self.read(self._graphs(observations))
        return outputs.policy, outputs.value

    def features(self, observations: Tensor) -> Tensor:
        """Each card's last state, `(n, 52, width)`."""
        return self._states(self._graphs(observations))[0]

    def load_arrays(self, arrays: Arrays) -> None:
        """Those of a smaller card graph will do: what this one has more starts with no effect."""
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

    def _graphs(self, observations: Tensor) -> Tensor:
        graphs = card_graphs(observations.detach().cpu().numpy())
        return torch.from_numpy(graphs).to(observations.device)

    def _states(self, graphs: Tensor) -> tuple[Tensor, Tensor]:
        """Each card's last state, and their mean and maximum."""
        weights = [self.weights[name] for name in Stack._fields]
        if not (graphs.is_cpu and weights[0].dtype == torch.float32):
            return self._states_in_torch(graphs)
        return _Compiled.apply(self.architecture, graphs, torch.is_grad_enabled(), *weights)

    def _states_in_torch(self, graphs: Tensor) -> tuple[Tensor, Tensor]:
        architecture, weights = self.architecture, self.weights
        features = graphs[:, :, : len(self.feature_scales)] * self.feature_scales
        state = (features @ weights["embed"]).to(features.dtype)
        rows = torch.arange(len(graphs), device=graphs.device).view(-1, 1, 1)
        links, pools = graphs[:, :, LINKS].long(), POOL_SCALE * _pools(graphs, state.dtype)
        for send, mix, bias, write in zip(
            *(weights[name] for name in Stack._fields[1:]), strict=True
        ):
            own = _normalised(state)
            messages, pooled = (own @ send).split([architecture.message, architecture.pooled], 2)
            neighbours = nn.functional.pad(messages, (0, 0, 0, 1))[rows, links].flatten(2)
            sums = (pools @ pooled).view(len(graphs), CARDS, -1)
            everyone = messages.mean(1, keepdim=True).expand_as(messages)
            hidden = torch.cat([own, neighbours, sums, everyone], 2) @ mix + bias
            state = state + hidden.relu() @ write
        cards = _normalised(state)
        return cards, torch.stack([cards.mean(1), cards.max(1).values], 1)


def device_of(module: nn.Module) -> torch.device:
    """The device of a module's first parameter."""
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
    """An action for each row, by its chance. Rounding cannot choose one that has none."""
    chances = log_policy.exp().cumsum(1)
    draws = torch.rand_like(chances[:, :1]) * chances[:, -1:]
    return ((chances >= draws) & (chances > 0)).byte().argmax(1)


class _Compiled(torch.autograd.Function):
    """The layers as a processor runs them, several times as fast as torch's operations."""

    @staticmethod
    def forward(
        ctx: Any, architecture: Architecture, graphs: Tensor, traced: bool, *weights: Tensor
    ) -> tuple[Tensor, ...]:
        arrays = {n: w.detach().numpy() for n, w in zip(Stack._fields, weights, strict=True)}
        ctx.done = Pass(architecture, arrays, graphs.contiguous().numpy(), traced)
        outputs = tuple(map(torch.from_numpy, ctx.done.outputs))
        ctx.save_for_backward(*outputs)
        return outputs

    @staticmethod
    @torch.autograd.function.once_differentiable
    def backward(ctx: Any, *of_outputs: Tensor) -> tuple[Tensor | None, ...]:
        _ = ctx.saved_tensors  # Raises if an output has been changed in place.
        gradients = ctx.done.gradients(*(part.numpy() for part in of_outputs))
        return None, None, None, *map(torch.from_numpy, gradients)


def _pools(graphs: Tensor, dtype: torch.dtype) -> Tensor:
    """For each card, four rows that pick out the cards after and before it in its two groups."""
    group = graphs[:, :, GROUPS].transpose(1, 2).contiguous().unsqueeze(1)
    place = graphs[:, :, PLACES].transpose(1, 2).contiguous().unsqueeze(1)
    together = group == graphs[:, :, GROUPS, None]
    own = graphs[:, :, PLACES, None]
    pools = torch.cat([together & (place > own), together & (place < own)], 2)
    return pools.flatten(1, 2).to(dtype)


def _normalised(state: Tensor) -> Tensor:
    return state * (state.square().mean(2, keepdim=True) + NORM_EPSILON).rsqrt()
