"""The features of knots, read off the links of a graph whose other fields are filled."""

import numpy as np
from numpy.typing import NDArray

from scorpion_env._core import (
    ALL_CARDS,
    CARDS,
    FIRST_KING,
    KINGS,
    NO_CARD,
    PARENT,
    count,
    kernel,
    lowest,
    scratch,
)

from .nodes import (
    BELOW,
    CAN_JOIN,
    CHAIN,
    CHAIN_PLACE,
    COLUMN,
    CUTS,
    CUTTERS,
    FACE_UP,
    FROM_END,
    KNOTS,
    NO_CUTTER,
    ONE_CUTTER,
    OWN_CUTTERS,
    PARENT_ABOVE,
    RISKY_KNOTS,
    TIED_BY_JOIN,
    Graphs,
    is_loose,
)


@kernel
def describe_knots(nodes: Graphs) -> None:
    under = scratch(CARDS, np.int64)  # for each card, the set of itself and all that it lies on
    loose = near = 0
    for card in range(CARDS):
        under[card], below = 0, card
        while below != NO_CARD and not under[card] >> below & 1:
            under[card] |= 1 << below
            below = int(nodes[below, BELOW])
        loose |= is_loose(nodes[card]) << card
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
