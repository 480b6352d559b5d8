"""The agent that follows the usual advice, one move at a time.

It cannot cycle when any card fills a gap. A join puts one more card on its parent, and a move to a
gap leaves one gap fewer, so a position can come back only if a card leaves its parent. The agent
does that only when nothing else is legal, which happens only in a game that nobody can win.
"""

import numpy as np
from numpy.typing import NDArray

from scorpion_env._core import CARD_ROW, CARDS, COLUMNS, DEAL, PARENT, STOCK_SIZE, gap_move

from .agent import Actions, Masks, Observations, StatelessAgent

# What a move gains or loses. A join that does none of these things scores 0.
TURNS_A_CARD = 4.0
OPENS_A_GAP = 2.0
FREES_A_PARENT = 1.0  # It uncovers a card whose child can then join it.
BURIES_A_PARENT = -3.0  # For each card that comes to lie in the same column as its parent.
RISKS_AN_END = -1.0  # It takes a column's end to where the stock will cover it.
FILLS_A_GAP = -1.0
DEALS = -100.0
LEAVES_ITS_PARENT = -1000.0

_GAP_MOVES = np.array([gap_move(action) for action in range(DEAL + 1 + CARDS * COLUMNS)])


class GreedyAgent(StatelessAgent):
    """Turns cards up, keeps the stock for last, and does not bury a card that is needed."""

    def score_actions(self, observations: Observations, masks: Masks) -> NDArray[np.floating]:
        tables = np.ascontiguousarray(observations).view(CARD_ROW)
        scores = np.full(masks.shape, DEALS)

        rows, cards = masks[:, :DEAL].nonzero()
        targets = tables["column"][rows, cards + PARENT]
        buried = _buried(tables, rows, cards, targets) - 1  # Its own parent is used, not buried.
        scores[rows, cards] = _move_scores(tables, rows, cards, targets) + BURIES_A_PARENT * buried

        rows, actions = masks[:, DEAL + 1 :].nonzero()
        actions += DEAL + 1
        cards, gaps = _GAP_MOVES[actions].T
        filling = FILLS_A_GAP + _move_scores(tables, rows, cards, gaps)
        scores[rows, actions] = np.where(
            tables["on_parent"][rows, cards], LEAVES_ITS_PARENT, filling
        )
        return scores


def _move_scores(
    tables: Observations, rows: Actions, cards: Actions, targets: Actions
) -> NDArray[np.floating]:
    """Score each move of a card to a column by what it uncovers, and by what the stock will."""
    moved = tables[rows, cards]
    below = moved["below"].astype(np.int64)
    child_is_seen = tables["column"][rows, (below - PARENT) % CARDS] <= COLUMNS
    uncovered = np.where(
        moved["is_head"],
        OPENS_A_GAP,
        np.where(
            moved["on_face_down"],
            TURNS_A_CARD,
            FREES_A_PARENT * ((below >= PARENT) & (below < CARDS) & child_is_seen),
        ),
    )
    risked = (targets < STOCK_SIZE).astype(np.int64) - (moved["column"] < STOCK_SIZE)
    return uncovered + RISKS_AN_END * risked * moved["stock_left"]


def _buried(tables: Observations, rows: Actions, cards: Actions, targets: Actions) -> Actions:
    """Count for each move the pairs of a parent and a child that it brings into one column."""
    columns, depths = tables["column"].copy()[rows], tables["depth"].copy()[rows]
    moved = tables[rows, cards][:, None]
    pile = (columns == moved["column"]) & (depths >= moved["depth"])
    there = columns == targets[:, None]
    pairs = (pile[:, PARENT:] & there[:, :-PARENT]) | (pile[:, :-PARENT] & there[:, PARENT:])
    return pairs.sum(axis=1)
