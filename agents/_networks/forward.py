"""The networks in NumPy, for play. A test holds them equal to the torch modules that train."""

import numpy as np

from scorpion_env._core import card_graphs

from .architecture import Architecture
from .nodes import CARD_MOVES, STOCK_LEFT, action_slots
from .passes import CompiledLayers
from .vectors import Floats

Arrays = dict[str, Floats]


def forward(
    architecture: Architecture, arrays: Arrays, observations: Floats
) -> tuple[Floats, Floats]:
    """Return the logits `(n, actions)` and the values `(n,)` of one or more observations."""
    if architecture.kind == "mlp":
        return _mlp(arrays, observations)
    graphs = card_graphs(observations)
    padded = CompiledLayers(architecture, arrays).forward(graphs)
    cards, summary = (array[..., : architecture.width] for array in padded)
    summary = summary.reshape(len(graphs), -1)
    table = np.maximum(summary @ arrays["table"] + arrays["table_bias"], 0) @ arrays["table_head"]
    moves = (cards @ arrays["card_head"][:, :CARD_MOVES]).reshape(len(cards), -1)
    slots = action_slots(architecture.actions)[graphs[:, 0, STOCK_LEFT]]
    logits = np.take_along_axis(np.concatenate([moves, table[:, :1]], axis=1), slots, axis=1)
    return logits, table[:, -1]


def _mlp(arrays: Arrays, observations: Floats) -> tuple[Floats, Floats]:
    hidden = observations.reshape(len(observations), -1) * arrays["scale"]
    for matrix, bias in zip([arrays["embed"], *arrays["mix"]], arrays["mix_bias"], strict=True):
        hidden = np.maximum(hidden @ matrix + bias, 0)
    outputs = hidden @ arrays["head"]
    return outputs[:, :-1], outputs[:, -1]
