"""How the graph neural network reads the nodes from `card_graphs`, and how it scores actions."""

import functools

import numpy as np
from numpy.typing import NDArray

from scorpion_env._core import CARD_NODE, CARDS, COLUMNS, DEAL, STOCK_SIZE, gap_move

Graphs = NDArray[np.uint8]

# A node is its features, then its links to other cards, its two groups, and its place in each.
field = list(CARD_NODE.names or ()).index
STOCK_LEFT, KNOTS = field("stock_left"), field("knots")
FEATURE_COUNT = BELOW = field("below")
COLUMN, COLUMN_PLACE = field("column"), field("column_place")
LINK_COUNT, GROUP_COUNT, NODE_SIZE = COLUMN - BELOW, COLUMN_PLACE - COLUMN, CARD_NODE.itemsize

NO_COLUMN = COLUMNS + 1  # the column of a card that is unseen or lifted

LINKS = slice(BELOW, BELOW + LINK_COUNT)
GROUPS = slice(COLUMN, COLUMN_PLACE)
PLACES = slice(COLUMN_PLACE, NODE_SIZE)

FEATURE_SCALES = np.ones(FEATURE_COUNT, np.float32)
FEATURE_SCALES[field("column_face_down") : field("rank")] = 1 / 2
FEATURE_SCALES[field("rank") : KNOTS] = 1 / 6
FEATURE_SCALES[[KNOTS, field("cutters"), field("own_cutters"), field("cuts")]] = 1 / 2

# A network scores these moves for each card. The stock is unseen, so to a player all the gaps that
# it will land on are alike, and so are all the others.
JOIN, TO_PLAIN_GAP, TO_GAP_UNDER_STOCK = range(3)
CARD_MOVES = 3


@functools.cache
def action_slots(actions: int) -> NDArray[np.int64]:
    """Return where each action's score is among the cards' moves and, last, the stock's.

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
