"""The networks in torch, for training."""

from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from scorpion_env._game.rules import action_count

from .architecture import NORM_EPSILON, POOL_SCALE, Architecture
from .forward import Arrays
from .graph import (
    CARD_MOVES,
    CARDS,
    FEATURE_SCALES,
    FEATURES,
    GROUPS,
    LINKS,
    PLACES,
    STOCK_LEFT,
    action_slots,
    card_graphs,
)


class Network(nn.Module):
    """Observations in; logits `(n, actions)` and values `(n,)` out."""

    def __init__(self, architecture: Architecture) -> None:
        super().__init__()
        self.architecture = architecture
        self.weights = nn.ParameterDict(
            {name: _initial(name, shape) for name, shape in architecture.shapes().items()}
        )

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


class Outputs(NamedTuple):
    """All that the card graph predicts, as logits."""

    policy: Tensor
    keeps: Tensor  # for each action, that the game is still winnable after it
    value: Tensor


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
        self.register_buffer("feature_scales", torch.tensor(FEATURE_SCALES), persistent=False)

    def forward(self, observations: Tensor) -> tuple[Tensor, Tensor]:
        graphs = torch.from_numpy(card_graphs(observations.cpu().numpy()))
        outputs = self.read(graphs.to(observations.device))
        return outputs.policy, outputs.value

    def read(self, graphs: Tensor) -> Outputs:
        """The predictions for positions given as `card_graphs` makes them."""
        weights = self.weights
        cards = self._pass_messages(graphs)
        with torch.autocast(graphs.device.type, enabled=False):
            summary = torch.cat([cards.mean(1), cards.max(1).values], 1)
            table = (summary @ weights["table"] + weights["table_bias"]).relu()
            table = table @ weights["table_head"]
            moves = (cards @ weights["card_head"]).split(CARD_MOVES, 2)
        slots = self.slots[graphs[:, 0, STOCK_LEFT].long()]
        policy, keeps = (
            torch.cat([moves[head].flatten(1), table[:, head, None]], 1).gather(1, slots)
            for head in range(2)
        )
        return Outputs(policy, keeps, table[:, -1])

    def _pass_messages(self, graphs: Tensor) -> Tensor:
        weights, sizes = self.weights, [self.architecture.message, self.architecture.pooled]
        embedded = (graphs[:, :, FEATURES] * self.feature_scales) @ weights["embed"]
        links, pools = graphs[:, :, LINKS], _pools(graphs, embedded.dtype)
        state = embedded.float()
        layers = [weights[name].unbind() for name in ("send", "mix", "mix_bias", "write")]
        for send, mix, bias, write in zip(*layers, strict=True):
            own = _normalised(state).to(embedded.dtype)
            messages, pooled = (own @ send).split(sizes, 2)
            neighbours = _Follow.apply(messages, links)
            sums = (pools @ (POOL_SCALE * pooled)).view(len(graphs), CARDS, -1)
            near, far = mix.split([len(mix) - sizes[0], sizes[0]])
            everyone = messages.mean(1, keepdim=True) @ far + bias.to(own.dtype)
            hidden = torch.cat([own, neighbours, sums], 2) @ near + everyone
            state = state + hidden.relu() @ write
        return _normalised(state)


class _Follow(torch.autograd.Function):
    """For each card, the messages of the cards that its links lead to.

    Links come in pairs, each the other's inverse. So the gradient is gathered too, where torch
    would scatter it: that is faster, and adds in a fixed order on a GPU.
    """

    @staticmethod
    def forward(ctx: Any, messages: Tensor, links: Tensor) -> Tensor:
        ctx.save_for_backward(links)
        return _rows(messages.reshape(-1, messages.shape[2]), links, 1, 0).flatten(2)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, None]:
        (links,) = ctx.saved_tensors
        kinds = links.shape[2]
        inverse = torch.arange(kinds, device=links.device) ^ 1
        flat = gradient.reshape(-1, gradient.shape[2] // kinds)
        return _rows(flat, links, kinds, inverse).sum(2), None


def _rows(flat: Tensor, links: Tensor, stride: int, offset: Tensor | int) -> Tensor:
    """Rows of `flat`, which has `stride` of them a card, for each link; zeros for no link."""
    first = CARDS * torch.arange(len(links), device=links.device).view(-1, 1, 1)
    index = (first + links.clamp(max=CARDS - 1)) * stride + offset
    picked = flat.index_select(0, index.flatten()).view(*links.shape, -1)
    return picked * (links < CARDS).unsqueeze(3).to(flat.dtype)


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
