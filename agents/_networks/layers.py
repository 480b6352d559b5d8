"""The graph neural network's message-passing layers and their gradient, compiled.

They take one position at a time, so its activations stay in the processor's cache from the first
layer to the last. `torch_layers.py` says the same in a few lines, and a test holds the two equal.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from scorpion_env._core import CARDS, kernel, scratch

from .architecture import NORM_EPSILON, POOL_COUNT, POOL_SCALE
from .matmul import add_product, add_transposed_product
from .nodes import (
    BELOW,
    COLUMN,
    COLUMN_PLACE,
    FEATURE_COUNT,
    FEATURE_SCALES,
    GROUP_COUNT,
    LINK_COUNT,
    NO_COLUMN,
    Graphs,
)
from .vectors import LANES, Floats, larger, load, multiply_add, splat, store, total, where_positive

_ZERO, _ONE, _EPSILON, _POOL_SCALE, _SHARE = map(
    np.float32, (0, 1, NORM_EPSILON, POOL_SCALE, 1 / CARDS)
)
_PLACES = CARDS + 2
ROWS = CARDS + 2
"""Of what is sent and received: the cards, zeros for no card, and room for a vector's overrun."""


class Sizes(NamedTuple):
    """The sizes of the `Architecture`, before any padding."""

    features: int
    width: int
    message: int
    pooled: int
    received: int


class Stack(NamedTuple):
    """The layers' weights, padded with zeros; or their transposes, or their gradients."""

    embed: Floats
    send: Floats
    mix: Floats
    mix_bias: Floats
    write: Floats


class Activations(NamedTuple):
    """What the backward pass needs of each position, layer and card."""

    received: Floats  # a card's own normalised state, its links' messages, its pools, and the mean
    hidden: Floats
    scales: Floats  # by which the state was normalised, the last time too


class Work(NamedTuple):
    """Buffers for one position, a row for each card. In the backward pass they hold gradients."""

    features: Floats
    state: Floats
    own: Floats  # the state, normalised
    sent: Floats  # a card's message to its neighbours, then that to its groups
    received: Floats
    hidden: Floats
    mean: Floats  # of the messages
    pools: Floats  # for each of the four
    totals: Floats  # for each group
    inside: Floats  # one within the width, and zero in its padding
    order: NDArray[np.uint8]  # for each kind of group, the cards by their place in theirs


@kernel
def _clear(array: Floats) -> None:
    for place in range(0, array.size, LANES):
        store(array, place, splat(0))


@kernel
def _add(target: Floats, to: int, source: Floats, start: int, size: int, scale: float) -> None:
    """Add a span of one matrix to another's, and what follows it up to a whole vector."""
    for index in range(0, size, LANES):
        term, rest = load(source, start + index), load(target, to + index)
        store(target, to + index, multiply_add(splat(scale), term, rest))


@kernel
def _copy(target: Floats, to: int, source: Floats, start: int, size: int) -> int:
    """Copy a span and return its end. What follows it is spoilt, so write from left to right."""
    for index in range(0, size, LANES):
        store(target, to + index, load(source, start + index))
    return to + size


@kernel
def _load_nodes(nodes: Graphs, work: Work) -> None:
    for card in range(CARDS):
        for feature in range(FEATURE_COUNT):
            work.features[card, feature] = nodes[card, feature] * FEATURE_SCALES[feature]
    starts = scratch(_PLACES, np.uint8)
    for kind in range(GROUP_COUNT):
        for place in range(_PLACES):
            starts[place] = 0
        for card in range(CARDS):
            starts[nodes[card, COLUMN_PLACE + kind] + 1] += 1
        for place in range(1, _PLACES):
            starts[place] += starts[place - 1]
        for card in range(CARDS):
            work.order[kind, starts[nodes[card, COLUMN_PLACE + kind]]] = card
            starts[nodes[card, COLUMN_PLACE + kind]] += 1


@kernel
def _pool(
    nodes: Graphs, work: Work, kind: int, ascending: bool, source: Floats, start: int, out: Floats
) -> None:
    """Add to each card's row of `out` the sum over the cards that come before it in its group."""
    totals, size = work.totals, out.shape[1]
    _clear(totals)
    for step in range(CARDS):
        card = np.int64(work.order[kind, step if ascending else CARDS - 1 - step])
        if kind or nodes[card, COLUMN] != NO_COLUMN:
            group = np.int64(nodes[card, COLUMN + kind]) * size
            _add(out, card * size, totals, group, size, _ONE)
            _add(totals, group, source, card * source.shape[1] + start, size, _POOL_SCALE)


@kernel
def _mean(source: Floats, start: int, size: int, out: Floats) -> None:
    """Write the mean over the cards of a span of their rows."""
    for index in range(0, size, LANES):
        mean = splat(0)
        for card in range(CARDS):
            term = load(source, card * source.shape[1] + start + index)
            mean = multiply_add(splat(_SHARE), term, mean)
        store(out, index, mean)


@kernel
def _aggregate(nodes: Graphs, sizes: Sizes, work: Work, received: Floats) -> None:
    """Write each card's input to the layer: its own state and the messages that it receives."""
    sent, pools, mean, size, first = work.sent, work.pools, work.mean, sizes.message, np.int64(0)
    _mean(sent, first, size, mean)
    for pool in range(POOL_COUNT):
        _clear(pools[pool])
        _pool(nodes, work, pool % GROUP_COUNT, pool >= GROUP_COUNT, sent, size, pools[pool])
    for card in range(CARDS):
        to = _copy(
            received, card * received.shape[1], work.own, card * work.own.shape[1], sizes.width
        )
        for link in range(LINK_COUNT):
            row = np.int64(nodes[card, BELOW + link]) * sent.shape[1]
            to = _copy(received, to, sent, row, size)
        for pool in range(POOL_COUNT):
            to = _copy(received, to, pools[pool], card * pools.shape[2], sizes.pooled)
        to = _copy(received, to, mean, first, size)
        store(received, to, splat(0))


@kernel
def _aggregate_back(nodes: Graphs, sizes: Sizes, work: Work) -> None:
    """Compute the gradient of `_aggregate`. Each link has an inverse, so it needs no scatter."""
    received, pooled, mean, size = work.received, work.pools[0], work.mean, sizes.message
    _mean(received, sizes.received - size, size, mean)
    _clear(pooled)
    for pool in range(POOL_COUNT):
        start = sizes.width + LINK_COUNT * size + pool * sizes.pooled
        _pool(nodes, work, pool % GROUP_COUNT, pool < GROUP_COUNT, received, start, pooled)
    for card in range(CARDS):
        _copy(work.own, card * work.own.shape[1], received, card * received.shape[1], sizes.width)
        to = card * work.sent.shape[1]
        for index in range(0, size, LANES):
            message = load(mean, index)
            for link in range(LINK_COUNT):
                row = np.int64(nodes[card, BELOW + link]) * received.shape[1]
                term = load(received, row + sizes.width + (link ^ 1) * size + index)
                message = multiply_add(splat(1), term, message)
            store(work.sent, to + index, message)
        _copy(work.sent, to + size, pooled, card * pooled.shape[1], sizes.pooled)


@kernel
def _normalise(work: Work, width: int, scales: Floats) -> None:
    """Scale each card's state to a mean square of one."""
    size = work.state.shape[1]
    for card in range(CARDS):
        squares = splat(0)
        for place in range(card * size, (card + 1) * size, LANES):
            squares = multiply_add(load(work.state, place), load(work.state, place), squares)
        scales[card] = total(squares)
    for card in range(CARDS):
        scales[card] = _ONE / math.sqrt(scales[card] / np.float32(width) + _EPSILON)
    _clear(work.own)
    for card in range(CARDS):
        _add(work.own, card * size, work.state, card * size, size, scales[card])


@kernel
def _normalise_back(work: Work, width: int, own: Floats, scales: Floats) -> None:
    """Add to the state's gradient, given that of `own`, whose rows may go on past the `width`."""
    size, inside = work.state.shape[1], work.inside
    for card in range(CARDS):
        along, row, own_row = splat(0), card * size, card * own.shape[1]
        for index in range(0, size, LANES):
            value = where_positive(load(inside, index), load(own, own_row + index))
            along = multiply_add(value, load(work.own, row + index), along)
        scale = scales[card]
        _add(work.state, row, work.own, row, size, scale)
        _add(work.state, row, own, own_row, size, -scale * total(along) / np.float32(width))


@kernel
def _rectify(hidden: Floats, out: Floats) -> None:
    for place in range(0, hidden.size, LANES):
        store(out, place, where_positive(load(hidden, place), load(out, place)))


@kernel
def _summarise(cards: Floats, summary: Floats) -> None:
    """Write the mean of the cards, and their maximum."""
    size = cards.shape[1]
    _mean(cards, np.int64(0), size, summary)
    for index in range(0, size, LANES):
        most = load(cards, index)
        for card in range(CARDS):
            most = larger(most, load(cards, card * size + index))
        store(summary, size + index, most)


@kernel
def forward_rows(
    graphs: Graphs,
    sizes: Sizes,
    weights: Stack,
    work: Work,
    activations: Activations,
    cards: Floats,
    summaries: Floats,
) -> None:
    """Write each card's last state and each position's summary.

    If `activations` has a single row, each position overwrites it.
    """
    state, layers = work.state, len(weights.mix)
    for row in range(len(graphs)):
        nodes, kept = graphs[row], min(row, len(activations.received) - 1)
        _load_nodes(nodes, work)
        _clear(state)
        add_product(state, work.features, weights.embed, sizes.features)
        for layer in range(layers):
            received, hidden = activations.received[kept, layer], activations.hidden[kept, layer]
            _normalise(work, sizes.width, activations.scales[kept, layer])
            _clear(work.sent)
            add_product(work.sent[:CARDS], work.own, weights.send[layer], sizes.width)
            _aggregate(nodes, sizes, work, received)
            size = hidden.shape[1]
            for card in range(CARDS):
                _copy(hidden, card * size, weights.mix_bias, layer * size, size)
            add_product(hidden, received, weights.mix[layer], sizes.received)
            _rectify(hidden, hidden)
            add_product(state, hidden, weights.write[layer], 2 * sizes.width)
        _normalise(work, sizes.width, activations.scales[kept, layers])
        _copy(cards[row], np.int64(0), work.own, np.int64(0), work.own.size)
        _summarise(cards[row], summaries[row])


@kernel
def _summarise_back(cards: Floats, summary: Floats, of_summary: Floats, of_cards: Floats) -> None:
    for index in range(cards.shape[1]):
        card = 0
        while card < CARDS - 1 and cards[card, index] != summary[1, index]:
            card += 1
        of_cards[card, index] += of_summary[1, index]
    for card in range(CARDS):
        _add(of_cards, card * cards.shape[1], of_summary, np.int64(0), cards.shape[1], _SHARE)


@kernel
def backward_rows(
    graphs: Graphs,
    sizes: Sizes,
    transposes: Stack,
    work: Work,
    activations: Activations,
    outputs: tuple[Floats, Floats],
    of_outputs: tuple[Floats, Floats],
    gradients: Stack,
) -> None:
    """Add to `gradients`, given those `of_outputs` of `forward_rows`."""
    state, layers = work.state, len(transposes.mix)
    for row in range(len(graphs)):
        nodes, cards, of_cards = graphs[row], outputs[0][row], of_outputs[0][row]
        _load_nodes(nodes, work)
        _copy(work.own, np.int64(0), of_cards, np.int64(0), work.own.size)
        _summarise_back(cards, outputs[1][row], of_outputs[1][row], work.own)
        _clear(state)
        _normalise_back(work, sizes.width, cards, activations.scales[row, layers])
        for layer in range(layers - 1, -1, -1):
            received, hidden = activations.received[row, layer], activations.hidden[row, layer]
            add_transposed_product(gradients.write[layer], hidden, state)
            _clear(work.hidden)
            add_product(work.hidden, state, transposes.write[layer], sizes.width)
            _rectify(hidden, work.hidden)
            size = hidden.shape[1]
            for card in range(CARDS):
                _add(gradients.mix_bias, layer * size, work.hidden, card * size, size, _ONE)
            add_transposed_product(gradients.mix[layer], received, work.hidden)
            _clear(work.received)
            add_product(work.received[:CARDS], work.hidden, transposes.mix[layer], 2 * sizes.width)
            _aggregate_back(nodes, sizes, work)
            add_transposed_product(gradients.send[layer], received, work.sent[:CARDS])
            add_product(work.own, work.sent, transposes.send[layer], sizes.message + sizes.pooled)
            _normalise_back(work, sizes.width, received, activations.scales[row, layer])
        add_transposed_product(gradients.embed, work.features, state)
