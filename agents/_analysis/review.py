"""One game under the solver's eye: where it was lost and why, in words and in pictures."""

import base64
import html
import io
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from scorpion_env import Game
from scorpion_env._core import InputError, picture, whole_number, write_atomically

from .._support.figures import BLUE, GREY, INK, ORANGE, FilePath, finish, new_figure
from .._support.text_table import counted

if TYPE_CHECKING:
    from matplotlib.figure import Figure

CAUSES = "error", "bad luck", "unfinished", "unwinnable", "undecided"
ERROR, BAD_LUCK, UNFINISHED, UNWINNABLE, UNDECIDED = CAUSES
_MOVES_NAMED = 3
_DEALT = (7,) * 7  # the cards in each column before the first move
_COLOURS = 64
_STEP_MS, _PAUSE_MS = 800, 4000
_PNG = "data:image/png;base64,"

# It needs no widget library and no running kernel, so it also works in a stored notebook.
_STEP_THROUGH = """<div class="scorpion-review" style="max-width: 560px">
<pre style="white-space: pre-wrap">{summary}</pre>
<div style="display: flex; gap: 8px; margin: 6px 0">
<button onclick="const s = this.nextElementSibling; s.stepDown(); s.oninput()">Back</button>
<input type="range" min="0" max="{last}" value="{start}" aria-label="Moves played" style="flex: 1"
 oninput="this.closest('.scorpion-review').querySelector('img').src =
 '{png}' + this.dataset.frames.split(' ')[this.value]" data-frames="{frames}">
<button onclick="const s = this.previousElementSibling; s.stepUp(); s.oninput()">Next</button>
</div>
<img src="{png}{shown}" alt="The table" style="width: 100%">
</div>"""


@dataclass(frozen=True)
class FatalMove:
    """The move before which a game could be won, and after which it could not.

    Attributes:
        number: Its place in the game, from 1.
        action: The action played.
        saving_actions: The actions that are proved to have kept the game winnable.
        undecided_actions: The actions that the solver could not settle.
        kept: The move's value, as a share of the winnable layouts of the hidden cards: see
            `move_values`. This and the next two are None if the move was not judged.
        best_other_action: The best of the other actions, by what could be seen.
        best_other_kept: The value of that action.
    """

    number: int
    action: int
    saving_actions: tuple[int, ...]
    undecided_actions: tuple[int, ...]
    kept: float | None
    best_other_action: int | None
    best_other_kept: float | None


@dataclass(frozen=True, repr=False)
class GameReview:
    """A game and the solver's view of it. Print it for words; a notebook steps through it.

    Moves are counted from the first in `actions`.

    Attributes:
        game: The game as it ended, with its moves to undo.
        deal: Its deal's number, if known.
        winnable_until: The most moves after which it is proved winnable, or None.
        lost_from: The fewest moves after which it is proved lost, or None.
        cause: None for a win. Else "error" or "bad luck" for the fatal move; "unfinished" if play
            stopped while it could be won; "unwinnable" if it was lost at its start; or "undecided".
        fatal_move: The move that lost the game, where one is proved to have.
        values: The value of the best move and of the move made, for each move that was made while
            the game was proved winnable. None under `any_card_fills_gap`, and for an agent that
            sees the hidden cards.
    """

    game: Game
    deal: int | None
    winnable_until: int | None
    lost_from: int | None
    cause: str | None = None
    fatal_move: FatalMove | None = None
    values: tuple[tuple[float, float], ...] | None = None

    @property
    def actions(self) -> tuple[int, ...]:
        """The actions played, as far as the game holds them."""
        return self.game.actions

    @property
    def regrets(self) -> NDArray[np.float64] | None:
        """For each move, the best value less that of the move made; 0 once the game is lost.

        It is NaN for a move that could not be valued, and None where there are no `values`.
        """
        if self.values is None:
            return None
        regrets = np.zeros(len(self.actions))
        regrets[: len(self.values)] = [best - made for best, made in self.values]
        return regrets

    def plot(self, path: FilePath | None = None) -> "Figure":
        """Draw the values move by move, and save the picture if given a `path`."""
        if self.values is None:
            raise InputError(
                "this review has no move values to draw: there are none when any card fills a gap "
                "(Wasp), or for an agent that sees the hidden cards"
            )
        figure = new_figure(8, 3.8, repr(self).partition("\n")[0])
        axes, (best, made) = figure.subplots(), np.reshape(self.values, (-1, 2)).T
        moves = np.arange(1, len(best) + 1)
        axes.vlines(moves, made, best, color=ORANGE, linewidth=3, label="regret")
        axes.plot(moves, best, color=GREY, marker="o", zorder=3, label="best move")
        axes.plot(moves, made, ".", color=BLUE, zorder=4, label="move made")
        if self.fatal_move:
            fatal = self.fatal_move.number
            axes.axvspan(fatal - 0.5, fatal + 0.5, color=INK, alpha=0.12, lw=0, label="fatal move")
        axes.set(ylim=(-0.03, 1.03), xlabel="Move", ylabel="Value (share of winnable layouts)")
        axes.locator_params("x", integer=True, min_n_ticks=1)
        axes.yaxis.set_major_formatter("{x:.0%}")
        figure.legend(frameon=False, ncols=4, loc="outside lower center")
        return finish(figure, path)

    def position(self, moves: int) -> Game:
        """Return the game as it stood after that many moves."""
        game = self.game.copy()
        for _ in self.actions[whole_number("moves", moves, 0, len(self.actions)) :]:
            game.undo()
        return game

    def save_gif(self, path: FilePath) -> None:
        """Write the game as an animation that pauses on the fatal move and marks it."""
        first, *rest = self._frames()
        durations = [_STEP_MS] * len(rest) + [_PAUSE_MS]
        if self.fatal_move:
            durations[self.fatal_move.number - 1] = _PAUSE_MS
        duration, gif = durations if rest else _PAUSE_MS, io.BytesIO()
        first.save(gif, "GIF", save_all=True, append_images=rest, duration=duration, loop=0)
        write_atomically(path, gif.getvalue())

    def _repr_html_(self) -> str:
        """Return a slider over the positions, which starts before the fatal move."""
        frames = list(map(_encoded, self._frames()))
        start = self.fatal_move.number - 1 if self.fatal_move else 0
        return _STEP_THROUGH.format(
            summary=html.escape(repr(self)),
            last=len(frames) - 1,
            start=start,
            png=_PNG,
            frames=" ".join(frames),
            shown=frames[start],
        )

    def __repr__(self) -> str:
        lines = [self._ending() if self.deal is None else f"Deal {self.deal}. {self._ending()}"]
        if fatal := self.fatal_move:
            before = self.position(fatal.number - 1)
            lines += [self._accusation(before, fatal), _saving_moves(before, fatal, _MOVES_NAMED)]
            if fatal.best_other_action is not None:
                other = before.describe(fatal.best_other_action)
                lines.append(
                    f"Winnable layouts of the hidden cards kept: {fatal.kept:.1%} by the fatal "
                    f"move, {fatal.best_other_kept:.1%} by {other}."
                )
        if self.regrets is not None and (regrets := np.nan_to_num(self.regrets)).any():
            lines.append(
                f"Regret: {100 * regrets.sum():.1f} points in all, and most at move "
                f"{regrets.argmax() + 1} ({100 * regrets.max():.1f})."
            )
        return "\n".join(lines)

    def _ending(self) -> str:
        moves = counted(self.game.moves, "move")
        ending = f"{'Won' if self.game.won else 'Stuck' if self.game.over else 'Stopped'} after"
        if self.cause is None or self.fatal_move:
            return f"{ending} {moves}."
        return f"{ending} {moves}. {self._reason()}"

    def _reason(self) -> str:
        """Say why no fatal move is named."""
        if self.cause == UNFINISHED:
            return "It could still be won."
        if self.lost_from != 0:
            return "The solver could not tell where it was lost; raise max_nodes."
        if unknown := self.game.moves - len(self.actions):
            return (
                f"It was lost by move {unknown}, but a batch keeps no moves to review: record the "
                "actions, and play them on Game.from_deal."
            )
        start = self.position(0)
        if start.stock and tuple(map(len, start.columns)) == _DEALT:
            return "It could never be won."
        return "It was already lost in the position that it started from."

    def _accusation(self, before: Game, fatal: FatalMove) -> str:
        return f"Fatal move {fatal.number} ({self.cause}): {before.describe(fatal.action)}."

    def _frames(self) -> Iterator[Image.Image]:
        """Yield a picture of the position before each move, and the last."""
        game, fatal = self.position(0), self.fatal_move
        for number, action in enumerate(self.actions, start=1):
            if fatal and fatal.number == number:
                caption = f"{self._accusation(game, fatal)} {_saving_moves(game, fatal, 1)}"
                yield _picture(game, caption, mark=action)
            else:
                lost = self.lost_from is not None and number > self.lost_from
                caption = f"Move {number}{' (already lost)' * lost}: {game.describe(action)}."
                yield _picture(game, caption)
            game.play(action)
        yield _picture(game, self._ending())


def _saving_moves(game: Game, fatal: FatalMove, most: int) -> str:
    moves = [game.describe(action) for action in fatal.saving_actions[:most]]
    if (more := len(fatal.saving_actions) - most) > 0:
        moves.append(f"{more} more")
    return f"Would have kept the game: {'; '.join(moves) or 'a move that is undecided'}."


def _picture(game: Game, caption: str, mark: int | None = None) -> Image.Image:
    table = picture(game, mark=mark, caption=caption)
    return Image.fromarray(table).quantize(_COLOURS, Image.Quantize.FASTOCTREE)


def _encoded(image: Image.Image) -> str:
    data = io.BytesIO()
    image.save(data, "PNG")
    return base64.b64encode(data.getvalue()).decode()
