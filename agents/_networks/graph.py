"""From the `cards` observation to the nodes of its graph."""

import numpy as np
from numpy.typing import NDArray

from scorpion_env._core import (
    CARDS,
    FIRST_KING,
    FIRST_TWO,
    NO_CARD,
    NO_COLUMN,
    PARENT,
    STOCK_SIZE,
    Observation,
    kernel,
    scratch,
)
from scorpion_env._core import observation as seen

from .knots import describe_knots
from .nodes import (
    ABOVE,
    ACE,
    BELOW,
    BLOCKS_END,
    CAN_JOIN,
    CHAIN,
    CHAIN_PLACE,
    CHILD_ABOVE,
    CHILD_BELOW,
    CHILD_LINK,
    CHILD_UNSEEN,
    COLUMN,
    COLUMN_FACE_DOWN,
    COLUMN_PLACE,
    DEPTH,
    FACE_DOWN,
    FACE_UP,
    FROM_END,
    FROM_KING,
    FROM_UNSEEN,
    GAPS,
    GAPS_UNDER_STOCK,
    HOLDS_CHILD,
    HOPS_AFTER,
    HOPS_BEFORE,
    IS_END,
    IS_HEAD,
    KING,
    KINGS_WAITING,
    LIFTED,
    LOOSE_ABOVE,
    LOOSE_BELOW,
    LOOSE_IN_SUIT,
    NEXT,
    NODE_SIZE,
    ON_FACE_DOWN,
    ON_PARENT,
    PARENT_ABOVE,
    PARENT_BELOW,
    PARENT_LINK,
    PARENT_UNSEEN,
    PREVIOUS,
    RANK,
    RIDERS,
    STOCK_LEFT,
    TO_ACE,
    TO_GAP,
    TO_TURN,
    TO_UNSEEN,
    UNDER_STOCK,
    UNSEEN,
    Graphs,
    is_loose,
)


def card_graphs(observations: NDArray[np.floating]) -> Graphs:
    """The graphs, `(n, CARDS, NODE_SIZE)`, of a batch of `cards` observations."""
    rows = np.array(observations, np.float32, order="C").reshape(-1, CARDS * seen.FEATURES)
    graphs = np.empty((len(rows), CARDS, NODE_SIZE), np.uint8)
    _write_graphs(rows, graphs)
    return graphs


@kernel
def _write_graphs(observations: Observation, graphs: Graphs) -> None:
    for row in range(len(observations)):
        _write_graph(observations[row], graphs[row])


@kernel
def _write_graph(observation: Observation, nodes: Graphs) -> None:
    """Fill `nodes` from one observation. Any numbers at all are safe: they are clipped to range."""
    for card in range(CARDS):
        _read_card(observation, card, nodes[card])
    for card in range(CARDS):
        _link(nodes, card)
    _describe_columns(nodes)
    _describe_table(nodes)
    for card in range(CARDS):
        _describe_kin(nodes, card)
        if nodes[card, PREVIOUS] == NO_CARD and not nodes[card, HOLDS_CHILD]:
            _describe_chain(nodes, card)
    describe_knots(nodes)


@kernel
def _whole(value: float, most: int) -> int:
    return int(min(value, most) + 0.5) if value > 0 else 0


@kernel
def _read_card(observation: Observation, card: int, node: Graphs) -> None:
    row = observation[card * seen.FEATURES :]
    for field in range(NODE_SIZE):
        node[field] = 0
    node[FACE_UP], node[FACE_DOWN] = row[seen.FACE_UP] > 0, row[seen.FACE_DOWN] > 0
    node[LIFTED], node[STOCK_LEFT] = row[seen.LIFTED] > 0, row[seen.STOCK_LEFT] > 0
    node[IS_END], node[IS_HEAD] = row[seen.IS_END] > 0, row[seen.IS_HEAD] > 0
    node[ON_PARENT], node[ON_FACE_DOWN] = row[seen.ON_PARENT] > 0, row[seen.ON_FACE_DOWN] > 0
    node[KING], node[ACE], node[RANK] = card >= FIRST_KING, card < FIRST_TWO, card // PARENT
    node[COLUMN], node[CHAIN] = _whole(row[seen.COLUMN], NO_COLUMN), card
    node[DEPTH] = node[COLUMN_PLACE] = _whole(row[seen.DEPTH] / seen.SCALE, CARDS)
    node[RIDERS] = _whole(row[seen.RIDERS] / seen.SCALE, CARDS)
    node[COLUMN_FACE_DOWN] = _whole(row[seen.COLUMN_FACE_DOWN] / seen.SMALL_SCALE, CARDS)
    node[GAPS] = _whole(row[seen.GAPS] / seen.SMALL_SCALE, CARDS)
    node[UNDER_STOCK] = node[STOCK_LEFT] != 0 and node[COLUMN] < STOCK_SIZE
    node[BELOW], node[ABOVE] = _whole(row[seen.BELOW], NO_CARD), _whole(row[seen.ABOVE], NO_CARD)
    node[PARENT_LINK] = card + PARENT if card < FIRST_KING else NO_CARD
    node[CHILD_LINK] = card - PARENT if card >= FIRST_TWO else NO_CARD
    node[NEXT] = node[PREVIOUS] = NO_CARD


@kernel
def _link(nodes: Graphs, card: int) -> None:
    if card < FIRST_TWO:
        return
    following = nodes[card - PARENT, BELOW]
    if following == card:
        nodes[card, HOLDS_CHILD] = 1
    elif following != NO_CARD:
        nodes[card, NEXT] = following
        nodes[following, PREVIOUS] = card


@kernel
def _describe_columns(nodes: Graphs) -> None:
    cards = scratch(CARDS, np.int64)
    for end in range(CARDS):
        if not nodes[end, IS_END]:
            continue
        size, card, loose = 0, end, 0
        while card != NO_CARD and size < CARDS:
            cards[size], nodes[card, LOOSE_ABOVE] = card, loose
            loose += is_loose(nodes[card])
            size, card = size + 1, int(nodes[card, BELOW])
        wanted = nodes[end - PARENT, COLUMN] if end >= FIRST_TWO else NO_COLUMN
        for card in cards[:size]:
            nodes[card, LOOSE_BELOW] = loose - nodes[card, LOOSE_ABOVE] - is_loose(nodes[card])
            if card < FIRST_KING and wanted != NO_COLUMN and wanted != nodes[end, COLUMN]:
                nodes[card, BLOCKS_END] = nodes[card + PARENT, COLUMN] == wanted


@kernel
def _describe_table(nodes: Graphs) -> None:
    unseen = kings = 0
    open_columns = STOCK_SIZE if nodes[0, STOCK_LEFT] else 0
    for card in range(CARDS):
        node = nodes[card]
        unseen += node[FACE_DOWN] != 0
        kings += node[KING] != 0 and node[FACE_UP] != 0 and node[IS_HEAD] == 0
        open_columns -= node[IS_END] != 0 and node[UNDER_STOCK] != 0
    for suit in range(PARENT):
        loose = 0
        for card in range(suit, FIRST_KING, PARENT):
            loose += is_loose(nodes[card])
        for card in range(suit, CARDS, PARENT):
            nodes[card, LOOSE_IN_SUIT], nodes[card, UNSEEN] = loose, unseen
            nodes[card, KINGS_WAITING], nodes[card, GAPS_UNDER_STOCK] = kings, open_columns


@kernel
def _describe_kin(nodes: Graphs, card: int) -> None:
    if card >= FIRST_KING:
        return
    child, parent = nodes[card], nodes[card + PARENT]
    child[PARENT_UNSEEN], parent[CHILD_UNSEEN] = parent[FACE_DOWN], child[FACE_DOWN]
    if not (child[FACE_UP] and parent[FACE_UP]):
        return
    if child[COLUMN] != parent[COLUMN]:
        child[CAN_JOIN] = parent[IS_END]
    elif parent[DEPTH] > child[DEPTH]:
        child[PARENT_ABOVE] = parent[CHILD_BELOW] = 1
    elif not child[ON_PARENT]:
        child[PARENT_BELOW] = parent[CHILD_ABOVE] = 1


@kernel
def _describe_chain(nodes: Graphs, first: int) -> None:
    if nodes[first, LIFTED]:
        return
    cards = scratch(CARDS, np.int64)
    size, card = 0, first
    while card != NO_CARD and size < CARDS:
        cards[size] = card
        size, card = size + 1, int(nodes[card, NEXT])
    source, goal = _chain_source(nodes, first), _chain_goal(nodes, cards[size - 1])
    for hop in range(size):
        node = nodes[cards[hop]]
        node[source] = node[goal] = 1
        node[CHAIN], node[HOPS_AFTER] = first, size - 1 - hop
        node[HOPS_BEFORE] = node[CHAIN_PLACE] = hop


@kernel
def _chain_source(nodes: Graphs, first: int) -> int:
    if nodes[first, IS_END]:
        return FROM_END
    return FROM_KING if FIRST_KING <= nodes[first, ABOVE] < NO_CARD else FROM_UNSEEN


@kernel
def _chain_goal(nodes: Graphs, last: int) -> int:
    if last < FIRST_TWO:
        return TO_ACE
    if nodes[last - PARENT, FACE_DOWN]:
        return TO_UNSEEN
    return TO_GAP if nodes[last - PARENT, IS_HEAD] else TO_TURN
