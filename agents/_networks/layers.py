"""The graph neural network's message-passing layers and their gradient, compiled.

They take one position at a time, so its activations stay in the processor's cache from the first
layer to the last. `torch_layers.py` says the same in a few lines, and a test holds the two equal.

Every matrix has a row for each card. A card's state starts as `features @ embed`, and then each
layer computes:

    own = state, scaled to a mean square of one
    sent = own @ send                  a message for its links, then one for its two groups
    received = own | the message of each linked card | four pools | the mean of all messages
    hidden = relu(received @ mix + mix_bias)
    state += hidden @ write

A *pool* sums the group messages of the cards after or before a card, in its column or its chain.
The loops work on whole vectors, so they read and write a little past the end of a span.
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

_ONE, _EPSILON, _POOL_SCALE, _SHARE = map(np.float32, (1, NORM_EPSILON, POOL_SCALE, 1 / CARDS))
_PLACES = CARDS + 2  # A card's place in a group is from 0 to `CARDS`.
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

    received: Floats
    hidden: Floats
    scales: Floats  # by which the state was normalised, the last time too


class Work(NamedTuple):
    """Buffers for one position, a row for each card. In the backward pass they hold gradients."""

    features: Floats
    state: Floats
    own: Floats
    sent: Floats
    received: Floats
    hidden: Floats
    mean: Floats  # of the messages
    pools: Floats  # for each of the four
    totals: Floats  # for each group
    inside: Floats  # one within the width, and zero in its padding
    order: NDArray[np.uint8]  # for each kind of group, the cards by their place in theirs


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
            _receive(nodes, sizes, work, received)
            for card in range(CARDS):
                _copy(hidden[card], 0, weights.mix_bias[layer], hidden.shape[1])
            add_product(hidden, received, weights.mix[layer], sizes.received)
            _keep_positive(hidden, hidden)
            add_product(state, hidden, weights.write[layer], 2 * sizes.width)
        _normalise(work, sizes.width, activations.scales[kept, layers])
        _copy(cards[row], 0, work.own, work.own.size)
        _summarise(cards[row], summaries[row])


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
    """Add to `gradients`, given those `of_outputs` of `forward_rows`, by undoing its steps."""
    (cards, summaries), (of_cards, of_summaries) = outputs, of_outputs
    of_state, of_own, of_sent = work.state, work.own, work.sent[:CARDS]
    of_received, of_hidden, layers = work.received, work.hidden, len(transposes.mix)
    for row in range(len(graphs)):
        _load_nodes(graphs[row], work)
        _copy(of_own, 0, of_cards[row], of_own.size)
        _summarise_back(cards[row], summaries[row], of_summaries[row], of_own)
        _clear(of_state)
        _normalise_back(work, sizes.width, cards[row], activations.scales[row, layers])
        for layer in range(layers - 1, -1, -1):
            received, hidden = activations.received[row, layer], activations.hidden[row, layer]
            # state += hidden @ write
            add_transposed_product(gradients.write[layer], hidden, of_state)
            _clear(of_hidden)
            add_product(of_hidden, of_state, transposes.write[layer], sizes.width)
            # hidden = relu(received @ mix + mix_bias)
            _keep_positive(hidden, of_hidden)
            for card in range(CARDS):
                _add(gradients.mix_bias[layer], of_hidden[card], 0, hidden.shape[1], _ONE)
            add_transposed_product(gradients.mix[layer], received, of_hidden)
            _clear(of_received)
            add_product(of_received[:CARDS], of_hidden, transposes.mix[layer], 2 * sizes.width)
            _receive_back(graphs[row], sizes, work)
            # sent = own @ send, where `own` is kept as the start of `received`
            add_transposed_product(gradients.send[layer], received, of_sent)
            add_product(of_own, of_sent, transposes.send[layer], sizes.message + sizes.pooled)
            _normalise_back(work, sizes.width, received, activations.scales[row, layer])
        add_transposed_product(gradients.embed, work.features, of_state)


@kernel
def _load_nodes(nodes: Graphs, work: Work) -> None:
    """Scale the features, and order the cards by their places in each kind of group."""
    for card in range(CARDS):
        for feature in range(FEATURE_COUNT):
            work.features[card, feature] = nodes[card, feature] * FEATURE_SCALES[feature]
    starts = scratch(_PLACES, np.uint8)  # A counting sort: where the cards of each place go.
    for kind in range(GROUP_COUNT):
        places = nodes[:, COLUMN_PLACE + kind]
        for place in range(_PLACES):
            starts[place] = 0
        for card in range(CARDS):
            starts[places[card] + 1] += 1
        for place in range(1, _PLACES):
            starts[place] += starts[place - 1]
        for card in range(CARDS):
            work.order[kind, starts[places[card]]] = card
            starts[places[card]] += 1


@kernel
def _normalise(work: Work, width: int, scales: Floats) -> None:
    """Write `work.own`, and the `scales` by which each card's state was multiplied for it."""
    size = work.state.shape[1]
    for card in range(CARDS):
        state, squares = work.state[card], splat(0)
        for index in range(0, size, LANES):
            squares = multiply_add(load(state, index), load(state, index), squares)
        scales[card] = total(squares)
    for card in range(CARDS):
        scales[card] = _ONE / math.sqrt(scales[card] / np.float32(width) + _EPSILON)
    _clear(work.own)
    for card in range(CARDS):
        _add(work.own[card], work.state[card], 0, size, scales[card])


@kernel
def _normalise_back(work: Work, width: int, own: Floats, scales: Floats) -> None:
    """Add to the state's gradient, given that of `own`, whose rows may go on past the `width`.

    Scaling a state changes nothing, so the part of the gradient along `own` is taken out.
    """
    size = work.state.shape[1]
    for card in range(CARDS):
        of_state, of_own, along = work.state[card], work.own[card], splat(0)
        for index in range(0, size, LANES):
            value = where_positive(load(work.inside, index), load(own[card], index))
            along = multiply_add(value, load(of_own, index), along)
        scale = scales[card]
        _add(of_state, of_own, 0, size, scale)
        _add(of_state, own[card], 0, size, -scale * total(along) / np.float32(width))


@kernel
def _receive(nodes: Graphs, sizes: Sizes, work: Work, received: Floats) -> None:
    """Write each card's row of `received`, from `work.own` and `work.sent`."""
    sent, pools = work.sent, work.pools
    _mean(sent, 0, sizes.message, work.mean)
    for pool in range(POOL_COUNT):
        kind, of_earlier = pool % GROUP_COUNT, pool >= GROUP_COUNT
        _clear(pools[pool])
        _pool(nodes, work, kind, of_earlier, sent, sizes.message, pools[pool])
    for card in range(CARDS):
        row = received[card]
        end = _copy(row, 0, work.own[card], sizes.width)
        for link in range(LINK_COUNT):
            end = _copy(row, end, sent[nodes[card, BELOW + link]], sizes.message)
        for pool in range(POOL_COUNT):
            end = _copy(row, end, pools[pool, card], sizes.pooled)
        end = _copy(row, end, work.mean, sizes.message)
        store(row, end, splat(0))


@kernel
def _receive_back(nodes: Graphs, sizes: Sizes, work: Work) -> None:
    """Write the gradients of `own` and `sent`, from that of `received`.

    Each card gathers what is due to it: from the other side of each pool, and from each linked card
    at the place of the inverse link, which is `link ^ 1`.
    """
    of_received, of_pooled, size = work.received, work.pools[0], sizes.message
    _mean(of_received, sizes.received - size, size, work.mean)
    _clear(of_pooled)
    for pool in range(POOL_COUNT):
        kind, of_earlier = pool % GROUP_COUNT, pool < GROUP_COUNT
        start = sizes.width + LINK_COUNT * size + pool * sizes.pooled
        _pool(nodes, work, kind, of_earlier, of_received, start, of_pooled)
    for card in range(CARDS):
        _copy(work.own[card], 0, of_received[card], sizes.width)
        for index in range(0, size, LANES):
            of_message = load(work.mean, index)
            for link in range(LINK_COUNT):
                linked = of_received[nodes[card, BELOW + link]]
                term = load(linked, sizes.width + (link ^ 1) * size + index)
                of_message = multiply_add(splat(1), term, of_message)
            store(work.sent[card], index, of_message)
        _copy(work.sent[card], size, of_pooled[card], sizes.pooled)


@kernel
def _pool(
    nodes: Graphs, work: Work, kind: int, of_earlier: bool, source: Floats, start: int, out: Floats
) -> None:
    """Add to each card's row of `out` a span of `source`, summed over a part of the card's group.

    That part is the earlier cards or the later ones, and the group a column (`kind` 0) or a chain.
    """
    size = out.shape[1]
    _clear(work.totals)
    for step in range(CARDS):
        card = work.order[kind, step if of_earlier else CARDS - 1 - step]
        if kind or nodes[card, COLUMN] != NO_COLUMN:
            so_far = work.totals[nodes[card, COLUMN + kind]]
            _add(out[card], so_far, 0, size, _ONE)
            _add(so_far, source[card], start, size, _POOL_SCALE)


@kernel
def _summarise(cards: Floats, summary: Floats) -> None:
    """Write the two rows of `summary`: the mean of the cards, and their maximum."""
    _mean(cards, 0, cards.shape[1], summary)
    for index in range(0, cards.shape[1], LANES):
        most = load(cards[0], index)
        for card in range(CARDS):
            most = larger(most, load(cards[card], index))
        store(summary[1], index, most)


@kernel
def _summarise_back(cards: Floats, summary: Floats, of_summary: Floats, of_cards: Floats) -> None:
    """Add a maximum's gradient to the first card that has it, and the mean's to all."""
    for index in range(cards.shape[1]):
        card = 0
        while card < CARDS - 1 and cards[card, index] != summary[1, index]:
            card += 1
        of_cards[card, index] += of_summary[1, index]
    for card in range(CARDS):
        _add(of_cards[card], of_summary[0], 0, cards.shape[1], _SHARE)


@kernel
def _clear(array: Floats) -> None:
    for place in range(0, array.size, LANES):
        store(array, place, splat(0))


@kernel
def _add(target: Floats, source: Floats, start: int, size: int, scale: float) -> None:
    """Compute `target[:size] += scale * source[start : start + size]`."""
    for index in range(0, size, LANES):
        term, rest = load(source, start + index), load(target, index)
        store(target, index, multiply_add(splat(scale), term, rest))


@kernel
def _copy(target: Floats, start: int, source: Floats, size: int) -> int:
    """Copy `source[:size]` to `target[start:]`, and return its end. What follows it is spoilt."""
    for index in range(0, size, LANES):
        store(target, start + index, load(source, index))
    return start + size


@kernel
def _mean(source: Floats, start: int, size: int, out: Floats) -> None:
    """Write the mean over the cards of `source[card, start : start + size]`."""
    for index in range(0, size, LANES):
        mean = splat(0)
        for card in range(CARDS):
            mean = multiply_add(splat(_SHARE), load(source[card], start + index), mean)
        store(out, index, mean)


@kernel
def _keep_positive(test: Floats, array: Floats) -> None:
    """Set `array` to zero wherever `test` is zero or less."""
    for place in range(0, test.size, LANES):
        store(array, place, where_positive(load(test, place), load(array, place)))
