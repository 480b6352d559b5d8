"""The networks in NumPy, for play. A test holds them equal to the torch modules that train."""

import numpy as np
from numpy.typing import NDArray

from scorpion_env._game.rules import action_count
from scorpion_env._support.intrinsics import scratch
from scorpion_env._support.jit import kernel

from .._players.agent import Observations
from .architecture import NORM_EPSILON, POOL_COUNT, POOL_SCALE, Architecture
from .graph import (
    CARD_MOVES,
    CARDS,
    COLUMN,
    COLUMN_PLACE,
    FEATURE_SCALES,
    FEATURES,
    GROUP_COUNT,
    LINKS,
    STOCK_LEFT,
    Graphs,
    action_slots,
    card_graphs,
)

Floats = NDArray[np.float32]
Arrays = dict[str, Floats]

_CHUNK = 4  # positions at a time: their activations stay in the processor's cache


def forward(
    architecture: Architecture, arrays: Arrays, observations: Observations
) -> tuple[Floats, Floats]:
    """The logits, `(n, actions)`, and the value output, `(n,)`, for at least one observation."""
    if architecture.kind == "mlp":
        return _mlp(arrays, observations)
    graphs = card_graphs(observations)
    chunks = [graphs[start : start + _CHUNK] for start in range(0, len(graphs), _CHUNK)]
    cards = np.concatenate([_pass_messages(architecture, arrays, chunk) for chunk in chunks])
    summary = np.concatenate([cards.mean(axis=1), cards.max(axis=1)], axis=1)
    table = np.maximum(summary @ arrays["table"] + arrays["table_bias"], 0) @ arrays["table_head"]
    moves = (cards @ arrays["card_head"][:, :CARD_MOVES]).reshape(len(cards), -1)
    slots = action_slots(action_count(architecture.rules))[graphs[:, 0, STOCK_LEFT]]
    logits = np.take_along_axis(np.concatenate([moves, table[:, :1]], axis=1), slots, axis=1)
    return logits, table[:, -1]


def _pass_messages(architecture: Architecture, arrays: Arrays, graphs: Graphs) -> Floats:
    count, message = len(graphs), architecture.message
    rows = count * CARDS
    links = graphs[:, :, LINKS] + (CARDS + 1) * np.arange(count)[:, None, None]
    pools = np.empty((count, CARDS * POOL_COUNT, CARDS), np.float32)
    _write_pools(graphs, pools.reshape(count, CARDS, POOL_COUNT, CARDS))
    messages = np.zeros((count, CARDS + 1, message), np.float32)  # the last row is "no card"
    state = (graphs[:, :, FEATURES] * FEATURE_SCALES).reshape(rows, -1) @ arrays["embed"]
    for layer in range(architecture.layers):
        own = _normalised(state)
        sent = (own @ arrays["send"][layer]).reshape(count, CARDS, -1)
        messages[:, :CARDS] = sent[:, :, :message]
        neighbours = messages.reshape(-1, message).take(links, axis=0).reshape(rows, -1)
        sums = (pools @ sent[:, :, message:]).reshape(rows, -1)
        heard = np.concatenate([own, neighbours, sums], axis=1)
        mix = arrays["mix"][layer]
        hidden = (heard @ mix[:-message]).reshape(count, CARDS, -1)
        everyone = messages.sum(axis=1) / np.float32(CARDS)
        hidden += (everyone @ mix[-message:] + arrays["mix_bias"][layer])[:, None]
        state += np.maximum(hidden, 0, out=hidden).reshape(rows, -1) @ arrays["write"][layer]
    return _normalised(state).reshape(count, CARDS, -1)


@kernel
def _write_pools(graphs: Graphs, pools: Floats) -> None:
    """For each card, four rows that pick out the cards after and before it in its two groups."""
    group, place = scratch(CARDS, np.uint8), scratch(CARDS, np.uint8)
    for row in range(len(graphs)):
        for kind in range(GROUP_COUNT):
            for card in range(CARDS):
                group[card] = graphs[row, card, COLUMN + kind]
                place[card] = graphs[row, card, COLUMN_PLACE + kind]
            for card in range(CARDS):
                after, before = pools[row, card, kind], pools[row, card, GROUP_COUNT + kind]
                for other in range(CARDS):
                    weight = np.float32(POOL_SCALE) * (group[other] == group[card])
                    after[other] = weight * (place[other] > place[card])
                    before[other] = weight * (place[other] < place[card])


def _normalised(state: Floats) -> Floats:
    square = np.einsum("ij,ij->i", state, state) / np.float32(state.shape[1])
    return state * (1 / np.sqrt(square + np.float32(NORM_EPSILON)))[:, None]


def _mlp(arrays: Arrays, observations: Observations) -> tuple[Floats, Floats]:
    hidden = observations.reshape(len(observations), -1) * arrays["scale"]
    for matrix, bias in zip([arrays["embed"], *arrays["mix"]], arrays["mix_bias"], strict=True):
        hidden = np.maximum(hidden @ matrix + bias, 0)
    outputs = hidden @ arrays["head"]
    return outputs[:, :-1], outputs[:, -1]
