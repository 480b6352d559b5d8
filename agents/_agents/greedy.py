"""The agent that follows the usual advice, one move at a time.

It cannot cycle when any card fills a gap. A join puts one more card on its parent, and a move to a
gap leaves one gap fewer, so a position can come back only if a card leaves its parent. The agent
does that only when nothing else is legal, which happens only in a game that nobody can win.
"""

import numpy as np
from numpy.typing import NDArray

from scorpion_env._core import CARD_ROW, CARDS, COLUMNS, DEAL, PARENT, STOCK_SIZE, gap_move

from .agent import Agent, Masks, Observations

# What a move gains or loses. A join that does none of these things scores 0.
TURNS_A_CARD = 4.0
OPENS_A_GAP = 2.0
FREES_A_PARENT = 1.0  # It uncovers a card whose child can then join it.
BURIES_A_PARENT = -3.0  # For each card that comes to lie in the same column as its parent.
RISKS_AN_END = -1.0  # It takes a column's end to where the stock will cover it.
FILLS_A_GAP = -1.0
DEALS = -100.0
LEAVES_ITS_PARENT = -1000.0


class GreedyAgent(Agent):
    """Turns cards up, keeps the stock for last, and does not bury a card that is needed."""

    def score_actions(self, observations: Observations, masks: Masks) -> NDArray[np.floating]:
        scores = np.zeros(masks.shape)
        for row, (observation, mask) in enumerate(zip(observations, masks, strict=True)):
            table, actions = _Table(observation), mask.nonzero()[0]
            scores[row, actions] = [table.score(action) for action in actions.tolist()]
        return scores


class _Table:
    """The face-up cards of one observation."""

    def __init__(self, observation: NDArray[np.float32]) -> None:
        self.rows = np.ascontiguousarray(observation).view(CARD_ROW)
        self.column, self.depth = self.rows["column"].tolist(), self.rows["depth"].tolist()

    def score(self, action: int) -> float:
        if action == DEAL:
            return DEALS
        if action < DEAL:
            return self._join_score(action)
        card, gap = gap_move(action)
        if self.rows["on_parent"][card]:
            return LEAVES_ITS_PARENT
        return FILLS_A_GAP + self._leaving_score(card) + self._stock_score(card, gap)

    def _join_score(self, card: int) -> float:
        target = self.column[card + PARENT]
        buried = sum(
            0 <= relative < CARDS and self.column[relative] == target
            for moved in self._pile(card)
            for relative in (moved - PARENT, moved + PARENT)
        )
        return (
            self._leaving_score(card)
            + self._stock_score(card, target)
            + BURIES_A_PARENT * (buried - 1)  # The card's own parent is not buried, but used.
        )

    def _leaving_score(self, card: int) -> float:
        """Return the score for what `card` uncovers."""
        if self.rows["is_head"][card]:
            return OPENS_A_GAP
        if self.rows["on_face_down"][card]:
            return TURNS_A_CARD
        below = int(self.rows["below"][card])
        waiting = PARENT <= below < CARDS and self.column[below - PARENT] <= COLUMNS  # It is seen.
        return FREES_A_PARENT * waiting

    def _stock_score(self, card: int, target: float) -> float:
        if not self.rows["stock_left"][card]:
            return 0.0
        return RISKS_AN_END * ((target < STOCK_SIZE) - (self.column[card] < STOCK_SIZE))

    def _pile(self, card: int) -> list[int]:
        """Return `card` and its riders."""
        column, depth = self.column[card], self.depth[card]
        return [c for c in range(CARDS) if self.column[c] == column and self.depth[c] >= depth]
