"""What each kind of network computes, written once for NumPy's arrays and for torch's tensors.

A network maps observations to logits `(n, actions)`, not masked, and values `(n,)`.
"""

import contextlib
from collections.abc import Mapping
from typing import Any

import numpy as np

from scorpion_env import Positions
from scorpion_env._core import CARDS, COLUMNS, DEAL, STOCK_SIZE, card_graphs

from .architecture import SLOT_FEATURES, TABLE_FEATURES, Architecture
from .nodes import CARD_MOVES, COLUMN, STOCK_LEFT, action_slots
from .passes import CompiledLayers

Array = Any  # of NumPy or of torch
Arrays = dict[str, np.ndarray]
Weights = Mapping[str, Array]

LABELLED = ".labelled"
"""A flag among the arrays. It marks what `teacher` and `reinforce` stored up to version 2 of the
weights. Their value head gives log odds, and they know only the leftmost of like gaps."""

_FIRST_VALUE = 0.5  # where a slot network's value starts; stored weights depend on it
_NEVER = 1e4  # taken from a logit, it leaves no probability
_FILLED = np.array([1, 2, 1] + [0] * (SLOT_FEATURES - 3), np.float32)
"""Positive for a slot that joins, fills a gap or deals. A move to a gap may undo a join, as -1."""


class Operations:
    """The few operations that NumPy and torch spell differently. These are NumPy's."""

    def relu(self, x: Array) -> Array:
        return np.maximum(x, 0)

    def sigmoid(self, x: Array) -> Array:
        return (1 + np.tanh(x / 2)) / 2

    def dense(self, x: Array, matrix: Array, bias: Array) -> Array:
        return x @ matrix + bias

    def join(self, *columns: Array) -> Array:
        return np.concatenate(columns, 1)

    def gather(self, x: Array, columns: Array) -> Array:
        return np.take_along_axis(x, columns, 1)

    def select(self, x: Array, rows: Array) -> Array:
        return x.take(rows, 0)

    def nonzero(self, flags: Array) -> Array:
        return np.flatnonzero(flags)

    def sum_into(self, size: int, rows: Array, x: Array) -> Array:
        """Add each row of `x` to the one of `size` that `rows` names. Equal names are adjacent."""
        sums = np.zeros((size, x.shape[1]), x.dtype)
        starts = self.nonzero(np.diff(rows, prepend=-1))
        sums[rows[starts]] = np.add.reduceat(x, starts)
        return sums

    def to_numpy(self, x: Array) -> np.ndarray:
        return x

    def from_numpy(self, x: np.ndarray, like: Array) -> Array:
        """Return `x` on the device of `like` and, if it holds floats, in its precision."""
        return x

    def without_autocast(self, like: Array) -> Any:
        return contextlib.nullcontext()

    def card_states(self, shape: Architecture, weights: Weights, cards: Array) -> tuple[Array, ...]:
        """Return the graphs of observations, each card's last state, and their mean and maximum."""
        graphs = card_graphs(cards)
        padded = CompiledLayers(shape, weights).forward(graphs)
        return graphs, *(array[..., : shape.width] for array in padded)


def forward(
    shape: Architecture, weights: Weights, observations: Array, ops: Operations | None = None
) -> tuple[Array, ...]:
    """Return logits and values, and then from a graph its logits of the solver's labels."""
    network = _graph if shape.has_graph else _slots if shape.kind == "slots" else _mlp
    if ops is None and shape.kind == "slots":
        # Equal slots are common. In single precision, rounding would choose among them by where
        # they lie in the batch, so a game would depend on the games beside it.
        exact = _slots(Operations(), shape, weights, observations.astype(np.float64))
        return tuple(output.astype(np.float32) for output in exact)
    ops = ops or Operations()
    logits, values, *labels = network(ops, shape, weights, observations)
    if shape.kind in ("graph", "mlp"):
        values = weights[LABELLED] * ops.sigmoid(values) + (1 - weights[LABELLED]) * values
    return logits, values, *labels


def _mlp(ops: Operations, shape: Architecture, w: Weights, seen: Array) -> tuple[Array, ...]:
    """A stack of dense layers over the observation, each feature divided by its bound."""
    hidden = seen.reshape(-1, len(w["scale"])) * w["scale"]
    for matrix, bias in zip([w["embed"], *w["mix"]], w["mix_bias"], strict=True):
        hidden = ops.relu(ops.dense(hidden, matrix, bias))
    outputs = hidden @ w["head"]
    return outputs[:, :-1], outputs[:, -1]


def _slots(ops: Operations, shape: Architecture, w: Weights, moves: Array) -> tuple[Array, ...]:
    """One small network for every slot of `moves`. In each layer a slot sees the sum of all."""
    count, size = len(moves), (moves.shape[1] - TABLE_FEATURES) // SLOT_FEATURES
    table, slots = moves[:, :TABLE_FEATURES], moves[:, TABLE_FEATURES:].reshape(-1, SLOT_FEATURES)
    # Most slots are empty, so the filled ones of all rows are gathered into one matrix.
    is_filled = slots @ ops.from_numpy(_FILLED, slots) > 0
    filled = ops.nonzero(is_filled)
    rows, divisor = filled // size, is_filled.reshape(count, size).sum(1)[:, None] + 2
    features = ops.join(ops.select(slots, filled), ops.select(table, rows))
    each = ops.relu(ops.dense(features, w["slot_embed"], w["slot_embed_bias"]))
    for own, others, bias in zip(w["slot_own"], w["slot_others"], w["slot_bias"], strict=True):
        summary = ops.join(ops.sum_into(count, rows, each) / divisor, table)
        each = ops.relu(ops.dense(each, own, ops.select(ops.dense(summary, others, bias), rows)))
    scores = (each * w["slot_head"].T).sum(1)[:, None]
    logits = ops.sum_into(count * size, filled, scores).reshape(count, size)
    hidden = ops.relu(ops.dense(summary, w["slot_value"], w["slot_value_bias"]))
    return logits, _FIRST_VALUE + (hidden @ w["slot_value_head"])[:, 0]


def _graph(ops: Operations, shape: Architecture, w: Weights, seen: Array) -> tuple[Array, ...]:
    """Cards pass messages along their links, and then each scores its own moves.

    No weight belongs to a suit, so renaming the suits only renames the outputs.
    """
    states = ops.card_states(shape, w, seen)
    with ops.without_autocast(seen):
        return _graph_heads(ops, shape, w, seen, *states)


def _graph_heads(
    ops: Operations, shape: Architecture, w: Weights, seen: Array, *states: Array
) -> tuple[Array, ...]:
    graphs, cards, summary = states
    summary = summary.reshape(-1, 2 * shape.width)
    table = ops.relu(ops.dense(summary, w["table"], w["table_bias"])) @ w["table_head"]
    places = ops.from_numpy(action_slots(shape.actions), cards)
    stock_left = graphs[:, :1, STOCK_LEFT] > 0
    places = places[0] + stock_left * (places[1] - places[0])

    heads = cards @ w["card_head"]

    def scores(head: int) -> Array:
        moves = heads[:, :, head * CARD_MOVES : (head + 1) * CARD_MOVES]
        return ops.join(moves.reshape(-1, CARDS * CARD_MOVES), table[:, head : head + 1])

    policy, values = scores(0), table[:, -1]
    if shape.kind == "graph-slots":
        more_policy, more_values = _slots_beside(ops, shape, w, seen, places)
        policy, values = policy + more_policy, values + more_values
    logits = ops.gather(policy, places)
    if shape.rules.any_card_fills_gap:  # Elsewhere the highest logit is played, so the leftmost.
        logits = logits - _NEVER * w[LABELLED] * _repeated_gaps(ops, shape, graphs, stock_left)
    return logits, values, ops.gather(scores(1), places)


def _slots_beside(
    ops: Operations, shape: Architecture, w: Weights, seen: Array, places: Array
) -> tuple[Array, Array]:
    """Work `moves` out from `cards`; return the slots' logits in a graph's order, and values."""
    positions = Positions.from_observations(ops.to_numpy(seen), shape.rules)
    logits, values = _slots(ops, shape, w, ops.from_numpy(positions.observe("moves"), w["table"]))
    actions = positions.slot_actions()
    rows, slots = (actions >= 0).nonzero()
    rows, slots, actions = (
        ops.from_numpy(index.astype(np.int64), places)
        for index in (rows, slots, actions[rows, slots])
    )
    size = CARDS * CARD_MOVES + 1
    targets = rows * size + places[rows, actions]
    scores = ops.sum_into(len(seen) * size, targets, logits[rows, slots, None])
    return scores.reshape(-1, size), values


def _repeated_gaps(ops: Operations, shape: Architecture, graphs: Array, stock_left: Array) -> Array:
    """Mark the actions to a gap that is like one further left, `(n, actions)`."""
    columns = ops.from_numpy(np.arange(COLUMNS), graphs)
    gaps = ~(graphs[:, :, COLUMN, None] == columns).any(1)
    under_stock = stock_left & (columns < STOCK_SIZE)
    under, plain = gaps & under_stock, gaps & ~under_stock
    repeated = under & (under.cumsum(1) > 1) | plain & (plain.cumsum(1) > 1)
    # Column 0 never repeats a gap, so it also stands for the joins and the deal.
    targets = (np.arange(shape.actions) - DEAL - 1).clip(0) % COLUMNS
    return repeated[:, ops.from_numpy(targets, graphs)]
