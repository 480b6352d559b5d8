"""What an agent's games have in common: when they are lost, and to what."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from scorpion_env._core import DEAL, one_of

from .._support.statistics import Interval, percent_range, share_interval, wilson_interval
from .._support.text_table import text_table
from .chart import plot_losses
from .review import CAUSES, GameReview

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_JOIN, _GAP, _STOCK, _NONE = _KINDS = ("join", "gap", "stock", "none")
_STAGES = {"over 10 hidden": 11, "6 to 10 hidden": 6, "up to 5 hidden": 0}  # the fewest in each


@dataclass(frozen=True, repr=False)
class Analysis:
    """One agent's games, reviewed. Print it for tables of its losses and its regret.

    Attributes:
        title: Which agent played which deals, in words.
        games: The review of each game, in the order of the deals.
    """

    title: str
    games: tuple[GameReview, ...]

    @property
    def regret(self) -> float | None:
        """The mean over games of the sum of their regrets: the win rate that was given away.

        None under `any_card_fills_gap`, and for an agent that sees the hidden cards.
        """
        sums = self._regret_sums()
        return None if sums is None else float(sums.mean())

    @property
    def regret_interval(self) -> Interval | None:
        """The 95% interval of `regret`, over the games."""
        sums = self._regret_sums()
        return None if sums is None else share_interval(sums)

    def losses(self, cause: str | None = None) -> list[GameReview]:
        """Return the games that were not won, or those lost by one `cause`."""
        causes = CAUSES if cause is None else [one_of("cause", cause, CAUSES)]
        return [game for game in self.games if game.cause in causes]

    def losses_by_cause(self) -> dict[str, int]:
        """Return how many games were lost by each cause. `GameReview` explains the causes."""
        return {cause: len(self.losses(cause)) for cause in CAUSES}

    def still_winnable(self) -> NDArray[np.float64]:
        """Return the share of games that are won or proved winnable after 0, 1, 2, ... moves."""
        return self._share(_winnable)

    def undecided(self) -> NDArray[np.float64]:
        """Return the share of games that the solver could not settle after 0, 1, 2, ... moves."""
        return self._share(_unsettled)

    def plot(self, path: str | os.PathLike[str] | None = None) -> "Figure":
        """Draw the share still winnable and the losses, and save the picture if given a `path`."""
        causes = {cause: self._by_kind(cause) for cause in CAUSES}
        return plot_losses(self.still_winnable(), self.undecided(), causes, self.title, path)

    def __repr__(self) -> str:
        rows = [["outcome", "games", "share", "95% interval", _JOIN, _GAP, _STOCK]]
        rows.append([*self._count_row("won", len(self.games) - len(self.losses())), "", "", ""])
        for cause, count in self.losses_by_cause().items():
            if count:
                kinds = self._by_kind(cause)
                fatal_moves = [f"{kinds[kind]:,}" for kind in (_JOIN, _GAP, _STOCK)]
                rows.append(self._count_row(cause, count) + fatal_moves)
        note = "The last three columns count the fatal moves of each kind."
        return f"{self.title}\n\n{text_table(rows)}\n{note}{self._regret_table()}"

    def _regret_sums(self) -> NDArray[np.float64] | None:
        sums = [regrets.sum() for review in self.games if (regrets := review.regrets) is not None]
        return np.array(sums) if sums else None

    def _regret_table(self) -> str:
        if self.regret_interval is None:
            return ""
        points = 100 * np.mean([_regret_by_stage_and_kind(review) for review in self.games], axis=0)
        rows = [["regret", _JOIN, _GAP, _STOCK, "all"]]
        for stage, row in zip([*_STAGES, "all"], [*points, points.sum(axis=0)], strict=True):
            rows.append([stage, *(f"{value:.1f}" for value in (*row, row.sum()))])
        interval = percent_range(self.regret_interval).rstrip("%")
        return (
            f"\n\n{text_table(rows)}\nRegret is in points of win rate, by the cards still hidden "
            f"and the kind of move.\nThe 95% interval of the total is {interval}."
        )

    def _count_row(self, outcome: str, count: int) -> list[str]:
        interval = percent_range(wilson_interval(count, len(self.games)))
        return [outcome, f"{count:,}", f"{count / len(self.games):.1%}", interval]

    def _by_kind(self, cause: str) -> dict[str, int]:
        kinds = [_kind(game) for game in self.losses(cause)]
        shown = _KINDS if any(game.fatal_move is None for game in self.losses()) else _KINDS[:-1]
        return {kind: kinds.count(kind) for kind in shown}

    def _share(self, holds: Callable[[GameReview, int], bool]) -> NDArray[np.float64]:
        """Return the share of games for which `holds`, by move. An ended game stays as it ended."""
        longest = max(len(review.actions) for review in self.games)
        table = [
            [holds(review, min(moves, len(review.actions))) for review in self.games]
            for moves in range(longest + 1)
        ]
        return np.mean(table, axis=1)


def _winnable(review: GameReview, moves: int) -> bool:
    return review.winnable_until is not None and moves <= review.winnable_until


def _unsettled(review: GameReview, moves: int) -> bool:
    return not _winnable(review, moves) and (review.lost_from is None or moves < review.lost_from)


def _kind(review: GameReview) -> str:
    return _NONE if review.fatal_move is None else _kind_of(review.fatal_move.action)


def _kind_of(action: int) -> str:
    return _JOIN if action < DEAL else _STOCK if action == DEAL else _GAP


def _regret_by_stage_and_kind(review: GameReview) -> NDArray[np.float64]:
    """Return the sums of a game's regrets, of shape `(stages, kinds of move)`."""
    sums, game = np.zeros((len(_STAGES), len(_KINDS) - 1)), review.position(0)
    for action, (best, made) in zip(review.actions, review.values or (), strict=False):
        hidden = sum(game.face_down) + len(game.stock)
        stage = sum(hidden < fewest for fewest in _STAGES.values())
        sums[stage, _KINDS.index(_kind_of(action))] += best - made
        game.play(action)
    return sums
