"""The `cards` observation as a graph: a node of bytes for each card, for the card-graph network.

Besides its four neighbours a card is linked along its *chain*. When a column's end takes its child,
the card under that child becomes an end, so play is a series of hops from a card to the card under
its child. Following those links looks at no move's outcome and at no hidden card.

Stored weights depend on all of this, so a change here needs a new version of the weights format.
"""

import numpy as np
from numpy.typing import NDArray

from scorpion_env._game import observation as seen
from scorpion_env._game.cards import (
    ALL_CARDS,
    CARDS,
    DEAL,
    FIRST_KING,
    FIRST_TWO,
    KINGS,
    PARENT,
    STOCK_SIZE,
    gap_move,
)
from scorpion_env._game.observation import NO_CARD, NO_COLUMN, Observation
from scorpion_env._support.intrinsics import count, lowest, scratch
from scorpion_env._support.jit import kernel

Graphs = NDArray[np.uint8]

# Flags.
FACE_UP, FACE_DOWN, LIFTED, KING, ACE = range(5)
IS_END, IS_HEAD, ON_PARENT, ON_FACE_DOWN, HOLDS_CHILD = range(5, 10)
UNDER_STOCK = 10  # the stock will land on its column
PARENT_UNSEEN, PARENT_ABOVE, PARENT_BELOW = range(11, 14)  # above or below in the same column
CHILD_UNSEEN, CHILD_ABOVE, CHILD_BELOW = range(14, 17)
CAN_JOIN = 17
BLOCKS_END = 18  # its join would carry its column's end to the column of that end's child
FROM_END, FROM_KING, FROM_UNSEEN = range(19, 22)  # what its chain waits for
TO_ACE, TO_UNSEEN, TO_TURN, TO_GAP = range(22, 26)  # where its chain leads
STOCK_LEFT = 26
# Small counts.
COLUMN_FACE_DOWN, GAPS, GAPS_UNDER_STOCK, KINGS_WAITING = range(27, 31)
# Larger counts. A card is loose unless it lies on its parent or is a King that heads a column.
RANK, DEPTH, RIDERS, LOOSE_ABOVE, LOOSE_BELOW, LOOSE_IN_SUIT = range(31, 37)
HOPS_BEFORE, HOPS_AFTER, UNSEEN = range(37, 40)
# Small counts of knots. A parent that rides on its child is a knot, and each loose card from there
# down to the child is a cutter: the child can join only once one of those has left.
KNOTS, RISKY_KNOTS = range(40, 42)  # that its join would tie; risky if no end leads to a cutter
CUTTERS, NO_CUTTER, ONE_CUTTER = range(42, 45)  # of the tightest of them
OWN_CUTTERS = 45  # of the knot that it is the child of
TIED_BY_JOIN = 46  # a join that is legal now would make it the parent in a knot
CUTS = 47  # risky knots of which it is a cutter, or would be after a join that is legal now
FEATURE_COUNT = 48
# Links, as pairs of inverses: a card's number, or NO_CARD.
BELOW, ABOVE, PARENT_LINK, CHILD_LINK, NEXT, PREVIOUS = range(48, 54)
LINK_COUNT = 6
# The two groups that a card is in, and its place in each.
COLUMN, CHAIN, COLUMN_PLACE, CHAIN_PLACE = range(54, 58)
GROUP_COUNT = 2
NODE_SIZE = 58

LINKS = slice(BELOW, BELOW + LINK_COUNT)
GROUPS = slice(COLUMN, COLUMN_PLACE)
PLACES = slice(COLUMN_PLACE, NODE_SIZE)

FEATURE_SCALES = np.ones(FEATURE_COUNT, np.float32)
FEATURE_SCALES[COLUMN_FACE_DOWN:RANK] = 1 / 2
FEATURE_SCALES[RANK:KNOTS] = 1 / 6
FEATURE_SCALES[[KNOTS, CUTTERS, OWN_CUTTERS, CUTS]] = 1 / 2

# A network scores these moves for each card. The stock is unseen, so to a player all the gaps that
# it will land on are alike, and so are all the others.
JOIN, TO_PLAIN_GAP, TO_GAP_UNDER_STOCK = range(3)
CARD_MOVES = 3


def card_graphs(observations: NDArray[np.floating]) -> Graphs:
    """The graphs, `(n, CARDS, NODE_SIZE)`, of a batch of `cards` observations."""
    rows = np.array(observations, np.float32, order="C").reshape(-1, CARDS * seen.FEATURES)
    graphs = np.empty((len(rows), CARDS, NODE_SIZE), np.uint8)
    _write_graphs(rows, graphs)
    return graphs


def action_slots(actions: int) -> NDArray[np.int64]:
    """Where each action's score is among the cards' moves and, last, the stock's.

    Row 0 holds once the stock is dealt, and row 1 before.
    """
    slots = np.empty((2, actions), np.int64)
    slots[:, :DEAL] = CARD_MOVES * np.arange(DEAL) + JOIN
    slots[:, DEAL] = CARD_MOVES * CARDS
    for action in range(DEAL + 1, actions):
        card, column = gap_move(action)
        slots[:, action] = CARD_MOVES * card + TO_PLAIN_GAP
        if column < STOCK_SIZE:
            slots[1, action] = CARD_MOVES * card + TO_GAP_UNDER_STOCK
    return slots


@kernel
def _write_graphs(observations: Observation, graphs: Graphs) -> None:
    for row in range(len(observations)):
        write_graph(observations[row], graphs[row])


@kernel
def write_graph(observation: Observation, nodes: Graphs) -> None:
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
    _describe_knots(nodes)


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
def _is_loose(node: Graphs) -> bool:
    return not (node[ON_PARENT] or node[LIFTED] or (node[KING] and node[IS_HEAD]))


@kernel
def _describe_columns(nodes: Graphs) -> None:
    cards = scratch(CARDS, np.int64)
    for end in range(CARDS):
        if not nodes[end, IS_END]:
            continue
        size, card, loose = 0, end, 0
        while card != NO_CARD and size < CARDS:
            cards[size], nodes[card, LOOSE_ABOVE] = card, loose
            loose += _is_loose(nodes[card])
            size, card = size + 1, int(nodes[card, BELOW])
        wanted = nodes[end - PARENT, COLUMN] if end >= FIRST_TWO else NO_COLUMN
        for card in cards[:size]:
            nodes[card, LOOSE_BELOW] = loose - nodes[card, LOOSE_ABOVE] - _is_loose(nodes[card])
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
            loose += _is_loose(nodes[card])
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


@kernel
def _describe_knots(nodes: Graphs) -> None:
    under = scratch(CARDS, np.int64)  # for each card, the set of itself and all that it lies on
    loose = near = 0
    for card in range(CARDS):
        under[card], below = 0, card
        while below != NO_CARD and not under[card] >> below & 1:
            under[card] |= 1 << below
            below = int(nodes[below, BELOW])
        loose |= _is_loose(nodes[card]) << card
        near |= (card < FIRST_KING and nodes[card + PARENT, FROM_END] != 0) << card
    for card in range(FIRST_KING):
        node, parent = nodes[card], card + PARENT
        if node[PARENT_ABOVE]:
            cutters = _cutters(nodes, parent, loose & under[parent] & ~under[card])
            node[OWN_CUTTERS] = count(cutters)
            _mark_cutters(nodes, cutters * (not cutters & near))
        elif node[FACE_UP] and nodes[parent, FACE_UP] and node[COLUMN] != nodes[parent, COLUMN]:
            _describe_join(nodes, card, under, loose, near)


@kernel
def _describe_join(
    nodes: Graphs, card: int, under: NDArray[np.int64], loose: int, near: int
) -> None:
    node, target = nodes[card], under[card + PARENT]
    riders, fewest = (target << PARENT) & ALL_CARDS, CARDS
    while riders:
        rider = lowest(riders)
        riders &= riders - 1
        if under[rider] >> card & 1:
            between = (under[rider] & ~under[card]) | (target & ~under[rider - PARENT])
            cutters = _cutters(nodes, rider, loose & between)
            fewest = min(fewest, count(cutters))
            node[KNOTS] += 1
            node[RISKY_KNOTS] += not cutters & near
            if node[CAN_JOIN]:
                nodes[rider, TIED_BY_JOIN] = 1
                _mark_cutters(nodes, cutters * (not cutters & near))
    if node[KNOTS]:
        node[CUTTERS], node[NO_CUTTER], node[ONE_CUTTER] = fewest, fewest == 0, fewest == 1


@kernel
def _cutters(nodes: Graphs, rider: int, cards: int) -> int:
    """Those of `cards` that do not wait for `rider`: their parents are not further on its chain."""
    rest = cards & ~KINGS
    while rest:
        parent = nodes[lowest(rest) + PARENT]
        if parent[CHAIN] == nodes[rider, CHAIN] and parent[CHAIN_PLACE] > nodes[rider, CHAIN_PLACE]:
            cards ^= rest & -rest
        rest &= rest - 1
    return cards


@kernel
def _mark_cutters(nodes: Graphs, cards: int) -> None:
    while cards:
        nodes[lowest(cards), CUTS] += 1
        cards &= cards - 1
