"""Torch operators that check `cards` observations and build their graphs.

Both steps depend on the values and leave torch. As plain Python they would fail under `export` and
`torch.func`, and `jit.trace` would bake its example in; an operator is recorded as one call.
"""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

from scorpion_env import Rules
from scorpion_env._core import CARD_ROW, CARDS, OBSERVATIONS, InputError, card_graphs

from .nodes import NODE_SIZE

_NAMES = list(CARD_ROW.names or ())
_FEATURES, _RANK, _STOCK_LEFT = len(_NAMES), _NAMES.index("rank"), _NAMES.index("stock_left")
_SIZE = CARDS * _FEATURES
_WANTED = f"observations must be a tensor of shape (n, {_SIZE})"
_KING_RANK = float(OBSERVATIONS["cards"].space(Rules()).high[_RANK])


def graphs_of(observations: Tensor) -> Tensor:
    """Build the graphs `(n, CARDS, NODE_SIZE)`, of bytes, from observations `(n, 832)`."""
    on_cpu = _detached(observations).cpu().float()
    return torch.ops.scorpion.card_graphs(on_cpu).to(observations.device)


def stock_left(observations: Tensor) -> Tensor:
    """Return 1 for each of the observations `(n, 832)` whose stock is left, and else 0."""
    return torch.ops.scorpion.stock_left(_detached(observations))


def _detached(observations: object) -> Tensor:
    if not isinstance(observations, Tensor):
        raise InputError(f"{_WANTED}, not {type(observations).__name__}")
    return observations.detach()


def _checked(observations: Tensor) -> Tensor:
    """Refuse scaled observations: links are card numbers, so they would be another position."""
    if observations.shape[1:] != (_SIZE,):
        raise InputError(f"{_WANTED}, not {tuple(observations.shape)}")
    if (observations[:, _SIZE - _FEATURES + _RANK] != _KING_RANK).any():
        raise InputError("these are not observations of the kind 'cards': were they scaled?")
    return observations


def _define(
    name: str, read: Callable[[Tensor], Tensor], shape: tuple[int, ...], dtype: Any
) -> None:
    """Register an operator from rows of observations to rows of that `shape` and `dtype`."""

    def of_batches(info: Any, axes: tuple[int], observations: Tensor) -> tuple[Tensor, int]:
        batches = observations.movedim(axes[0], 0)
        rows = batches.flatten(0, 1) if batches.ndim > 2 else batches[0]  # Refused, by its shape.
        return getattr(torch.ops.scorpion, name)(rows).unflatten(0, batches.shape[:2]), 0

    operator = f"scorpion::{name}"
    torch.library.define(operator, "(Tensor observations) -> Tensor")
    torch.library.impl(operator, "default", lambda rows: read(_checked(rows)))
    torch.library.impl(
        operator, "meta", lambda rows: rows.new_empty((rows.shape[0], *shape), dtype=dtype)
    )
    torch.library.register_vmap(operator, of_batches)


_define(
    "card_graphs",
    lambda rows: torch.from_numpy(card_graphs(rows.numpy())),
    (CARDS, NODE_SIZE),
    torch.uint8,
)
_define("stock_left", lambda rows: rows[:, _STOCK_LEFT].to(torch.int64, copy=True), (), torch.int64)
