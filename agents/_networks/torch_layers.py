"""The message-passing layers for torch: compiled where that is possible, and else in torch."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.autograd import forward_ad

from scorpion_env._core import CARDS

from .architecture import NORM_EPSILON, POOL_COUNT, POOL_SCALE, Architecture
from .layers import Stack
from .nodes import FEATURE_SCALES, GROUPS, LINKS, PLACES
from .passes import CompiledLayers


def pass_messages(
    architecture: Architecture, graphs: Tensor, tensors: Mapping[str, Tensor]
) -> tuple[Tensor, Tensor]:
    """Return each card's last state, `(n, CARDS, width)`, and its mean and max `(n, 2, width)`."""
    # The copies let an optimiser step between this pass and its backward one.
    weights = [tensors[name].clone() for name in Stack._fields]
    recording = torch.jit.is_tracing() or torch.compiler.is_compiling()
    if (
        recording
        or weights[0].dtype != torch.float32
        or not all(map(_is_plain, [graphs, *weights]))
    ):
        return _in_torch(architecture, graphs, weights)
    for_backward = any(weight.requires_grad for weight in weights)
    cards, summaries, *_ = _Compiled.apply(architecture, for_backward, graphs, *weights)
    return cards[..., : architecture.width], summaries[..., : architecture.width]


def _is_plain(tensor: Tensor) -> bool:
    """Say whether it is only numbers in the processor's memory, which compiled code can read."""
    try:
        tensor.data_ptr()
    except RuntimeError:  # The tensors of `torch.func` and of batched gradients have no memory.
        return False
    return tensor.is_cpu and forward_ad.unpack_dual(tensor).tangent is None


def _in_torch(
    architecture: Architecture, graphs: Tensor, weights: Sequence[Tensor]
) -> tuple[Tensor, Tensor]:
    embed, *stacked = weights
    scales = torch.tensor(FEATURE_SCALES, dtype=embed.dtype, device=embed.device)
    features = graphs[:, :, : architecture.features] * scales[: architecture.features]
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

    generate_vmap_rule = True  # It is called under `vmap` only when none of its inputs is mapped.

    @staticmethod
    def forward(
        architecture: Architecture, for_backward: bool, graphs: Tensor, *weights: Tensor
    ) -> tuple[Tensor, ...]:
        arrays = _layers(architecture, weights).forward(_as_array(graphs), for_backward)
        return tuple(map(torch.from_numpy, arrays))

    @staticmethod
    def setup_context(ctx: Any, inputs: tuple[Any, ...], output: tuple[Tensor, ...]) -> None:
        ctx.architecture, _, *tensors = inputs
        ctx.mark_non_differentiable(*output[2:])
        ctx.set_materialize_grads(False)
        ctx.save_for_backward(*tensors, *output)

    @staticmethod
    def backward(ctx: Any, *given: Tensor | None) -> tuple[Tensor | None, ...]:
        graphs, *saved = ctx.saved_tensors
        weights, results = saved[: len(Stack._fields)], saved[len(Stack._fields) :]
        pairs = zip(given[:2], results, strict=False)
        of_outputs = [torch.zeros_like(output) if of is None else of for of, output in pairs]
        second_order = torch.is_grad_enabled()  # as with `create_graph`
        if not second_order and all(map(_is_plain, of_outputs)):
            layers, kept = _layers(ctx.architecture, weights), list(map(_as_array, results))
            found = layers.backward(_as_array(graphs), kept, *map(_as_array, of_outputs))
            return None, None, None, *map(torch.from_numpy, found)
        with torch.enable_grad(), torch.autocast("cpu", enabled=False):
            weights = [w if w.requires_grad else w.detach().requires_grad_() for w in weights]
            outputs = _in_torch(ctx.architecture, graphs, weights)
        unpadded = [part[..., : ctx.architecture.width] for part in of_outputs]
        gradients = torch.autograd.grad(outputs, weights, unpadded, create_graph=second_order)
        return None, None, None, *gradients


def _layers(architecture: Architecture, weights: Sequence[Tensor]) -> CompiledLayers:
    arrays = map(_as_array, weights)
    return CompiledLayers(architecture, dict(zip(Stack._fields, arrays, strict=True)))


def _as_array(tensor: Tensor) -> np.ndarray:
    return tensor.detach().contiguous().numpy()
