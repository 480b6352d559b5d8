"""A position as the card-graph network reads it: a node of bytes for each card.

Besides its four neighbours a card is linked along its *chain*. When a column's end takes its child,
the card under that child becomes an end, so play is a series of hops from a card to the card under
its child. Following those links looks at no move's outcome and at no hidden card.

Stored weights depend on all of this, so a change here needs a new version of the weights format.
"""

import functools

import numpy as np
from numpy.typing import NDArray

from scorpion_env._core import CARDS, DEAL, STOCK_SIZE, gap_move, kernel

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


@functools.cache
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
def is_loose(node: Graphs) -> bool:
    return not (node[ON_PARENT] or node[LIFTED] or (node[KING] and node[IS_HEAD]))
