"""The message-passing layers for torch: compiled where that is possible, and else in torch."""

import contextlib
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from scorpion_env._core import CARDS

from .architecture import NORM_EPSILON, POOL_COUNT, POOL_SCALE, Architecture
from .layers import Stack
from .nodes import GROUPS, LINKS, PLACES
from .passes import CompiledLayers


def pass_messages(
    architecture: Architecture, graphs: Tensor, scales: Tensor, weights: Sequence[Tensor]
) -> tuple[Tensor, Tensor]:
    """Return each card's last state, `(n, CARDS, width)`, and their mean and max, `(n, 2, width)`.

    `scales` multiply the features, and `weights` are in the order of a `Stack`.
    """
    recording = torch.jit.is_tracing() or torch.compiler.is_compiling()
    if graphs.is_cpu and weights[0].dtype == torch.float32 and not recording:
        # The copies let an optimiser step between this pass and its backward one.
        copies = [weight.clone() for weight in weights]
        with contextlib.suppress(RuntimeError):  # `torch.func` and forward mode refuse `_Compiled`.
            cards, summaries = _Compiled.apply(architecture, graphs, scales, *copies)
            return cards[..., : architecture.width], summaries[..., : architecture.width]
    return _in_torch(architecture, graphs, scales, weights)


def _in_torch(
    architecture: Architecture, graphs: Tensor, scales: Tensor, weights: Sequence[Tensor]
) -> tuple[Tensor, Tensor]:
    embed, *stacked = weights
    features = graphs[:, :, : architecture.features] * scales
    state = (features @ embed).to(features.dtype)
    links = graphs[:, :, LINKS].long().flatten(1)[:, :, None].expand(-1, -1, architecture.message)
    pools = POOL_SCALE * _pools(graphs, state.dtype)
    for send, mix, bias, write in zip(*(weight.unbind() for weight in stacked), strict=True):
        own = _normalised(state)
        messages, pooled = (own @ send).split([architecture.message, architecture.pooled], 2)
        neighbours = nn.functional.pad(messages, (0, 0, 0, 1)).gather(1, links)
        sums = (pools @ pooled).unflatten(1, (CARDS, POOL_COUNT)).flatten(2)
        everyone = messages.mean(1, keepdim=True).expand_as(messages)
        received = [own, neighbours.unflatten(1, (CARDS, -1)).flatten(2), sums, everyone]
        state = state + (torch.cat(received, 2) @ mix + bias).relu() @ write
    cards = _normalised(state)
    return cards, torch.stack([cards.mean(1), cards.max(1).values], 1)


def _pools(graphs: Tensor, dtype: torch.dtype) -> Tensor:
    """Return four rows for each card, which pick the cards after and before it in its groups."""
    group = graphs[:, :, GROUPS].transpose(1, 2).contiguous().unsqueeze(1)
    place = graphs[:, :, PLACES].transpose(1, 2).contiguous().unsqueeze(1)
    together = group == graphs[:, :, GROUPS, None]
    own = graphs[:, :, PLACES, None]
    pools = torch.cat([together & (place > own), together & (place < own)], 2)
    return pools.flatten(1, 2).to(dtype)


def _normalised(state: Tensor) -> Tensor:
    return state * (state.square().mean(2, keepdim=True) + NORM_EPSILON).rsqrt()


class _Compiled(torch.autograd.Function):
    """The compiled layers, several times as fast as torch on a processor. Outputs are padded.

    The activations are saved tensors, so torch frees them after the backward pass.
    """

    @staticmethod
    def forward(
        ctx: Any, architecture: Architecture, graphs: Tensor, scales: Tensor, *weights: Tensor
    ) -> tuple[Tensor, ...]:
        layers, for_backward = _layers(architecture, weights), any(ctx.needs_input_grad)
        arrays = layers.forward(_as_array(graphs), for_backward)
        results = tuple(map(torch.from_numpy, arrays))
        ctx.architecture = architecture
        ctx.save_for_backward(graphs, scales, *weights, *results)
        return results[:2]

    @staticmethod
    def backward(ctx: Any, *of_outputs: Tensor) -> tuple[Tensor | None, ...]:
        graphs, scales, *saved = ctx.saved_tensors
        weights, results = saved[: len(Stack._fields)], saved[len(Stack._fields) :]
        second_order = torch.is_grad_enabled()  # as with `create_graph`
        if not second_order:
            with contextlib.suppress(RuntimeError):  # Batched gradients are no NumPy arrays.
                layers, kept = _layers(ctx.architecture, weights), list(map(_as_array, results))
                found = layers.backward(_as_array(graphs), kept, *map(_as_array, of_outputs))
                return None, None, None, *map(torch.from_numpy, found)
        with torch.enable_grad(), torch.autocast("cpu", enabled=False):
            weights = [w if w.requires_grad else w.detach().requires_grad_() for w in weights]
            outputs = _in_torch(ctx.architecture, graphs, scales, weights)
        unpadded = [part[..., : ctx.architecture.width] for part in of_outputs]
        gradients = torch.autograd.grad(outputs, weights, unpadded, create_graph=second_order)
        return None, None, None, *gradients


def _layers(architecture: Architecture, weights: Sequence[Tensor]) -> CompiledLayers:
    arrays = map(_as_array, weights)
    return CompiledLayers(architecture, dict(zip(Stack._fields, arrays, strict=True)))


def _as_array(tensor: Tensor) -> np.ndarray:
    return tensor.detach().contiguous().numpy()
