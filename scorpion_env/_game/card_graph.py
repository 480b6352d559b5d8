"""The input of the graph neural network: a node of bytes for each card of a `cards` observation.

Besides its four neighbours, a card is linked along its chain. When a column's end takes its child,
the card under that child becomes an end, so play is a series of hops from a card to the card under
its child. `chains.py` defines chains, knots and cutters. Nothing here reads a hidden card.

Stored weights depend on every field, so a change here needs a new version of the weights format.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._support.intrinsics import count, lowest, scratch, wide
from .._support.jit import kernel
from . import card_rows as rows
from .card_rows import NO_CARD, NO_COLUMN, cards_to_compact
from .cards import ALL_CARDS, CARDS, CLUBS, FIRST_KING, FIRST_TWO, KINGS, PARENT, STOCK_SIZE
from .chains import PLACES, Riders, between, between_after_join, survey, tied_by_join
from .compact import COMPACT_SIZE, Floats, read_compact, whole
from .moves import FLOOR, State, States, gaps, stock_cards
from .rules import Rules, new_states

_FIELDS = (
    # Flags.
    *("face_up", "face_down", "lifted", "king", "ace"),
    *("is_end", "is_head", "on_parent", "on_face_down", "holds_child"),
    "under_stock",  # the stock will land on its column
    *("parent_unseen", "parent_above", "parent_below"),  # above or below in the same column
    *("child_unseen", "child_above", "child_below"),
    "can_join",
    "blocks_end",  # its join would carry its column's end to the column of that end's child
    *("from_end", "from_king", "from_unseen"),  # what its chain waits for
    *("to_ace", "to_unseen", "to_turn", "to_gap"),  # where its chain leads
    "stock_left",
    # Small counts.
    *("column_face_down", "gaps", "gaps_under_stock", "kings_waiting"),
    # Larger counts. Here every unseen card counts as loose.
    *("rank", "depth", "riders", "loose_above", "loose_below", "loose_in_suit"),
    *("hops_before", "hops_after", "unseen"),
    # Small counts of knots. One is risky if no chain from a column's end leads to a cutter.
    *("knots", "risky_knots"),  # that its join would tie
    *("cutters", "no_cutter", "one_cutter"),  # of the tightest of them
    "own_cutters",  # of the knot that it is the child of
    "tied_by_join",  # a join that is legal now would make it the parent in a knot
    "cuts",  # risky knots of which it is a cutter, or would be after a join that is legal now
    # Links, as pairs of inverses: a card's number, or NO_CARD.
    *("below", "above", "parent", "child", "next", "previous"),
    # The two groups that a card is in, and its place in each.
    *("column", "chain", "column_place", "chain_place"),
)
CARD_NODE = np.dtype([(name, np.uint8) for name in _FIELDS])
Node = Any
Nodes = NDArray[np.void]


def card_graphs(observations: NDArray[np.floating]) -> NDArray[np.uint8]:
    """Return the graphs of a batch of `cards` observations, of shape `(n, CARDS, fields)`."""
    flat = np.array(observations, np.float32, order="C").reshape(-1, CARDS * rows.FEATURES)
    graphs = np.zeros((len(flat), CARDS, CARD_NODE.itemsize), np.uint8)
    _write_graphs(flat, graphs.view(CARD_NODE).reshape(-1, CARDS), new_states(1, Rules()))
    return graphs


@kernel
def _write_graphs(observations: Floats, graphs: Nodes, states: States) -> None:
    """Write each row's graph. Numbers that show no position give nodes with no structure."""
    compact = scratch(COMPACT_SIZE, np.uint8)
    for row in range(len(observations)):
        for card in range(CARDS):
            _read_card(observations[row, card * rows.FEATURES :], card, graphs[row, card])
        cards_to_compact(observations[row], compact)
        is_position, revealed = read_compact(compact, states[0])
        if is_position:
            _describe_structure(states[0], revealed, graphs[row])


@kernel
def _read_card(row: Floats, card: int, node: Node) -> None:
    node.face_up, node.face_down = row[rows.FACE_UP] > 0, row[rows.FACE_DOWN] > 0
    node.lifted, node.stock_left = row[rows.LIFTED] > 0, row[rows.STOCK_LEFT] > 0
    node.is_end, node.is_head = row[rows.IS_END] > 0, row[rows.IS_HEAD] > 0
    node.on_parent, node.on_face_down = row[rows.ON_PARENT] > 0, row[rows.ON_FACE_DOWN] > 0
    node.king, node.ace, node.rank = card >= FIRST_KING, card < FIRST_TWO, card // PARENT
    node.column, node.chain = whole(row[rows.COLUMN], NO_COLUMN), card
    node.depth = node.column_place = whole(row[rows.DEPTH] / rows.SCALE, CARDS)
    node.riders = whole(row[rows.RIDERS] / rows.SCALE, CARDS)
    node.column_face_down = whole(row[rows.COLUMN_FACE_DOWN] / rows.SMALL_SCALE, CARDS)
    node.gaps = whole(row[rows.GAPS] / rows.SMALL_SCALE, CARDS)
    node.under_stock = node.stock_left != 0 and node.column < STOCK_SIZE
    node.below, node.above = whole(row[rows.BELOW], NO_CARD), whole(row[rows.ABOVE], NO_CARD)
    node.parent = card + PARENT if card < FIRST_KING else NO_CARD
    node.child = card - PARENT if card >= FIRST_TWO else NO_CARD
    node.next = node.previous = NO_CARD


@kernel
def _describe_structure(state: State, revealed: bool, nodes: Nodes) -> None:
    riders, unseen = scratch(PLACES, np.int64), stock_cards(state) if revealed else state.hidden
    loose = survey(state, unseen, riders)[0] | unseen
    face_up = ALL_CARDS & ~(state.hidden | state.lifted)
    gaps_under_stock = count(gaps(state) & (1 << STOCK_SIZE) - 1) * state.stock_left
    for card in range(CARDS):
        node = nodes[card]
        node.unseen, node.kings_waiting = count(state.hidden), count(loose & face_up & KINGS)
        node.gaps_under_stock = gaps_under_stock
        node.loose_in_suit = count(loose & ~KINGS & CLUBS << card % PARENT)
        if not (unseen | state.lifted) >> card & 1:
            _describe_place(state, riders, loose, nodes, card)
        if card < FIRST_KING:
            _describe_kin(nodes, card)
    for card in range(CARDS):
        if nodes[card].previous == NO_CARD and not (nodes[card].holds_child or nodes[card].lifted):
            _describe_chain(nodes, card)
    near = 0  # the cards whose parents lie on a chain from a column's end
    for card in range(FIRST_KING):
        near |= wide(nodes[card + PARENT].from_end) << card
    for card in range(FIRST_KING):
        if nodes[card].parent_above:
            cutters = _cutters(nodes, card + PARENT, loose & between(riders, card, card + PARENT))
            nodes[card].own_cutters = count(cutters)
            _mark_cutters(nodes, cutters * (not cutters & near))
        elif (face_up & face_up >> PARENT) >> card & 1:
            _describe_join(state, riders, loose, near, nodes, card)


@kernel
def _describe_place(state: State, riders: Riders, loose: int, nodes: Nodes, card: int) -> None:
    node, column = nodes[card], state.column[card]
    node.loose_above = count(loose & riders[card])
    node.loose_below = count(loose & riders[FLOOR + column] & ~(riders[card] | 1 << card))
    end = wide(state.end[column])
    wanted = nodes[end - PARENT].column if end >= FIRST_TWO else NO_COLUMN
    if card < FIRST_KING and wanted != NO_COLUMN and wanted != column:
        node.blocks_end = nodes[card + PARENT].column == wanted


@kernel
def _describe_kin(nodes: Nodes, card: int) -> None:
    child, parent = nodes[card], nodes[card + PARENT]
    if child.below == card + PARENT:
        parent.holds_child = 1
    elif child.below != NO_CARD:
        parent.next, nodes[child.below].previous = child.below, card + PARENT
    child.parent_unseen, parent.child_unseen = parent.face_down, child.face_down
    if not (child.face_up and parent.face_up):
        return
    if child.column != parent.column:
        child.can_join = parent.is_end
    elif parent.depth > child.depth:
        child.parent_above = parent.child_below = 1
    elif not child.on_parent:
        child.parent_below = parent.child_above = 1


@kernel
def _describe_chain(nodes: Nodes, first: int) -> None:
    cards = scratch(CARDS, np.int64)
    size, card = 0, first
    while card != NO_CARD and size < CARDS:
        cards[size] = card
        size, card = size + 1, wide(nodes[card].next)
    from_end, last = nodes[first].is_end != 0, cards[size - 1]
    from_king = not from_end and FIRST_KING <= nodes[first].above < NO_CARD
    to_ace, child = last < FIRST_TWO, nodes[max(last - PARENT, 0)]
    to_unseen = not to_ace and child.face_down != 0
    to_gap = not (to_ace or to_unseen) and child.is_head != 0
    for hop in range(size):
        node = nodes[cards[hop]]
        node.from_end, node.from_king = from_end, from_king
        node.from_unseen = not (from_end or from_king)
        node.to_ace, node.to_unseen, node.to_gap = to_ace, to_unseen, to_gap
        node.to_turn = not (to_ace or to_unseen or to_gap)
        node.chain, node.hops_after = first, size - 1 - hop
        node.hops_before = node.chain_place = hop


@kernel
def _describe_join(
    state: State, riders: Riders, loose: int, near: int, nodes: Nodes, card: int
) -> None:
    """Describe the knots that `card` would tie by joining its parent where that lies now."""
    node, target = nodes[card], state.column[card + PARENT]
    if target == state.column[card]:
        return
    base = riders[FLOOR + target] & ~riders[card + PARENT]
    parents, fewest = tied_by_join(riders, card, base), CARDS
    while parents:
        parent, parents = lowest(parents), parents & parents - 1
        cutters = _cutters(nodes, parent, loose & between_after_join(riders, card, base, parent))
        fewest = min(fewest, count(cutters))
        node.knots += 1
        node.risky_knots += not cutters & near
        if node.can_join:
            nodes[parent].tied_by_join = 1
            _mark_cutters(nodes, cutters * (not cutters & near))
    if node.knots:
        node.cutters, node.no_cutter, node.one_cutter = fewest, fewest == 0, fewest == 1


@kernel
def _cutters(nodes: Nodes, parent: int, cards: int) -> int:
    """Return those of `cards` that do not wait for the knot's `parent`, further on its chain."""
    rest = cards & ~KINGS
    while rest:
        needed = nodes[lowest(rest) + PARENT]
        if needed.chain == nodes[parent].chain and needed.chain_place > nodes[parent].chain_place:
            cards ^= rest & -rest
        rest &= rest - 1
    return cards


@kernel
def _mark_cutters(nodes: Nodes, cards: int) -> None:
    while cards:
        nodes[lowest(cards)].cuts += 1
        cards &= cards - 1
