"""What an agent's games have in common: when they are lost, and to what."""

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from scorpion_env._core import DEAL, one_of

from .._support.figures import BLUE, GREY, INK, ORANGE, FilePath, finish, new_figure
from .._support.statistics import Interval, percent_range, share_interval, wilson_interval
from .._support.text_table import counted, text_table
from .review import CAUSES, GameReview

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_KINDS = "join", "gap", "stock"
_COLOURS = dict(zip(CAUSES, (ORANGE, BLUE, "#805ad5", INK, GREY), strict=True))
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

        Moves that could not be valued are left out, and the table says how many those were. It is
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
        lasts = [-1 if game.winnable_until is None else game.winnable_until for game in self.games]
        return (self._moves_played() <= lasts).mean(axis=1)

    def undecided(self) -> NDArray[np.float64]:
        """Return the share of games that the solver could not settle after 0, 1, 2, ... moves."""
        firsts = [np.inf if game.lost_from is None else game.lost_from for game in self.games]
        return (self._moves_played() < firsts).mean(axis=1) - self.still_winnable()

    def plot(self, path: FilePath | None = None) -> "Figure":
        """Draw the share still winnable and the losses, and save the picture if given a `path`."""
        figure = new_figure(10, 3.8, self.title)
        left, right = figure.subplots(1, 2, width_ratios=(3, 2))
        proved, undecided = self.still_winnable(), self.undecided()
        moves = np.arange(len(proved))
        left.step(moves, proved, where="post", color=BLUE, label="proved")
        if undecided.any():
            possible = proved + undecided
            left.fill_between(moves, proved, possible, step="post", color=GREY, label="undecided")
            left.legend(frameon=False)
        left.set(ylim=(0, 1.02), xlabel="Moves played", ylabel="Games won or still winnable")
        left.margins(x=0)
        left.yaxis.set_major_formatter("{x:.0%}")

        kinds = _KINDS + ("none",) * any(game.fatal_move is None for game in self.losses())
        starts = np.zeros(len(kinds))
        for cause, colour in _COLOURS.items():
            if any(widths := self._fatal_moves(cause, kinds)):
                right.barh(kinds, widths, 0.65, starts, color=colour, label=cause)
                right.legend(frameon=False, ncols=3, loc="lower center", bbox_to_anchor=(0.5, 1))
                starts = starts + widths
        right.set(xlabel="Games lost", ylabel="Fatal move", xlim=(0, 1.05 * max(1, *starts)))
        right.locator_params("x", integer=True)
        right.invert_yaxis()
        return finish(figure, path)

    def __repr__(self) -> str:
        def row(outcome: str, count: int) -> list[str]:
            interval = percent_range(wilson_interval(count, len(self.games)))
            return [outcome, f"{count:,}", f"{count / len(self.games):.1%}", interval]

        rows = [["outcome", "games", "share", "95% interval", *_KINDS]]
        rows.append([*row("won", len(self.games) - len(self.losses())), "", "", ""])
        for cause, count in self.losses_by_cause().items():
            if count:
                rows.append(
                    row(cause, count) + [f"{n:,}" for n in self._fatal_moves(cause, _KINDS)]
                )
        note = "The last three columns count the fatal moves of each kind."
        return f"{self.title}\n\n{text_table(rows)}\n{note}{self._regret_table()}"

    def _regret_sums(self) -> NDArray[np.float64] | None:
        sums = [np.nansum(regrets) for game in self.games if (regrets := game.regrets) is not None]
        return np.array(sums) if sums else None

    def _regret_table(self) -> str:
        if self.regret_interval is None:
            return ""
        points = 100 * np.mean([_regret_by_stage_and_kind(review) for review in self.games], axis=0)
        rows = [["regret", *_KINDS, "all"]]
        for stage, row in zip([*_STAGES, "all"], [*points, points.sum(axis=0)], strict=True):
            rows.append([stage, *(f"{value:.1f}" for value in (*row, row.sum()))])
        interval = percent_range(self.regret_interval).rstrip("%")
        unvalued = sum(math.isnan(best) for game in self.games for best, _ in game.values or ())
        return (
            f"\n\n{text_table(rows)}\nRegret is in points of win rate, by the cards still hidden "
            f"and the kind of move.\nThe 95% interval of the total is {interval}."
        ) + f" It leaves out {counted(unvalued, 'move')} that could not be valued." * bool(unvalued)

    def _fatal_moves(self, cause: str, kinds: tuple[str, ...]) -> list[int]:
        """Count the losses of one cause by the kind of their fatal move."""
        moves = [game.fatal_move for game in self.losses(cause)]
        found = ["none" if move is None else _kind_of(move.action) for move in moves]
        return [found.count(kind) for kind in kinds]

    def _moves_played(self) -> NDArray[np.int64]:
        """Return each game's moves after 0, 1, 2, ... turns. An ended game stays as it ended."""
        lengths = [len(game.actions) for game in self.games]
        return np.minimum.outer(np.arange(max(lengths) + 1), lengths)


def _kind_of(action: int) -> str:
    return "join" if action < DEAL else "stock" if action == DEAL else "gap"


def _regret_by_stage_and_kind(review: GameReview) -> NDArray[np.float64]:
    """Return the sums of a game's regrets, of shape `(stages, kinds of move)`."""
    sums, game = np.zeros((len(_STAGES), len(_KINDS))), review.position(0)
    for action, (best, made) in zip(review.actions, review.values or (), strict=False):
        hidden = sum(game.face_down) + len(game.stock)
        stage = sum(hidden < fewest for fewest in _STAGES.values())
        sums[stage, _KINDS.index(_kind_of(action))] += np.nan_to_num(best - made)
        game.play(action)
    return sums
