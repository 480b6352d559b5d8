"""One game under the solver's eye: where it was lost, and why."""

import os
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from scorpion_env import Game, Positions
from scorpion_env._core import InputError, whole_number

from .._agents.move_values import DRAWS
from .._support.text_table import counted
from .chart import plot_values
from .judge import BAD_LUCK, ERROR, UNDECIDED, Judge, Judgement
from .pictures import Frame, save_gif, step_through

if TYPE_CHECKING:
    from matplotlib.figure import Figure

UNFINISHED, UNWINNABLE = "unfinished", "unwinnable"
CAUSES = (ERROR, BAD_LUCK, UNFINISHED, UNWINNABLE, UNDECIDED)
MAX_NODES = 1_000_000

_WON, _LOST, _UNSOLVED = 1, 0, -1  # the verdicts of `Positions.solve`
_MOVES_NAMED = 3
_DEALT = (7,) * 7  # the cards in each column before the first move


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

        None where there are no `values`.
        """
        if self.values is None:
            return None
        regrets = np.zeros(len(self.actions))
        regrets[: len(self.values)] = [best - made for best, made in self.values]
        return regrets

    def plot(self, path: str | os.PathLike[str] | None = None) -> "Figure":
        """Draw the values move by move, and save the picture if given a `path`."""
        if self.values is None:
            raise InputError(
                "this review has no move values to draw: there are none when any card fills a gap "
                "(Wasp), or for an agent that sees the hidden cards"
            )
        fatal = self.fatal_move.number if self.fatal_move else None
        return plot_values(self.values, fatal, repr(self).partition("\n")[0], path)

    def position(self, moves: int) -> Game:
        """Return the game as it stood after that many moves."""
        return _after(self.game, whole_number("moves", moves, 0, len(self.actions)))

    def save_gif(self, path: str | os.PathLike[str]) -> None:
        """Write the game as an animation that pauses on the fatal move and marks it."""
        save_gif(self._frames(), path)

    def _repr_html_(self) -> str:
        return step_through(self._frames(), repr(self))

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
        if (regrets := self.regrets) is not None and regrets.any():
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
        if unknown := _unknown_moves(self.game):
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

    def _frames(self) -> Iterator[Frame]:
        """Yield the position before each move, and the last."""
        game, fatal = self.position(0), self.fatal_move
        for number, action in enumerate(self.actions, start=1):
            if fatal and fatal.number == number:
                caption = f"{self._accusation(game, fatal)} {_saving_moves(game, fatal, 1)}"
                yield Frame(game.copy(), caption, mark=action)
            else:
                lost = self.lost_from is not None and number > self.lost_from
                caption = f"Move {number}{' (already lost)' * lost}: {game.describe(action)}."
                yield Frame(game.copy(), caption)
            game.play(action)
        yield Frame(game, self._ending())


def review_game(
    game: Game, *, draws: int = DRAWS, max_nodes: int = MAX_NODES, seed: int = 0
) -> GameReview:
    """Find each move's regret, the move that lost the game, and whether that was an error.

    Args:
        game: A game with its moves to undo, such as `env.unwrapped.game`. It is not changed. A row
            of a batch has none, so if it is lost the cause is "undecided".
        draws: The winnable layouts of the hidden cards on which moves are valued. More can tell
            apart moves that differ less.
        max_nodes: The solver's budget for a position of the game; a layout gets a hundredth.
        seed: Fixes the samples.
    """
    if not isinstance(game, Game):
        raise InputError(f"game must be a scorpion_env.Game, not {type(game).__name__}")
    return review(game.copy(), None, Judge(draws, max_nodes, seed))


def review(game: Game, deal: int | None, judge: Judge, sees_hidden: bool = False) -> GameReview:
    """Review `game`. A player that `sees_hidden` cards has no bad luck, and no regret is given."""
    result = _find_cause(game, deal, judge, sees_hidden)
    if sees_hidden or game.rules.any_card_fills_gap:
        return result
    position, values = Positions.from_games([result.position(0)]), []
    for action in game.actions[: 0 if result.winnable_until is None else result.winnable_until + 1]:
        row, _ = judge.values(position)
        values.append((float(np.nanmax(row)), float(row[action])))
        position.play([action])
    return replace(result, values=tuple(values))


def _find_cause(game: Game, deal: int | None, judge: Judge, sees_hidden: bool) -> GameReview:
    if game.won:
        return GameReview(game, deal, len(game.actions), None)
    last_winnable, first_lost = _bracket(game, judge)
    result = GameReview(game, deal, last_winnable, first_lost, UNDECIDED)
    if last_winnable == len(game.actions):
        return replace(result, cause=UNFINISHED)
    if first_lost == 0 and not _unknown_moves(game):
        return replace(result, cause=UNWINNABLE)
    if last_winnable is None or first_lost != last_winnable + 1:
        return result
    before, action = result.position(last_winnable), result.actions[last_winnable]
    cause, kept, rival, rival_kept = (
        Judgement(ERROR) if sees_hidden else judge.judge(Positions.from_games([before]), action)
    )
    saving, undecided = _other_moves(before, judge)
    fatal = FatalMove(first_lost, action, saving, undecided, kept, rival, rival_kept)
    return replace(result, cause=cause, fatal_move=fatal)


def _unknown_moves(game: Game) -> int:
    """Return how many moves were made before those that the game holds, as in a row of a batch."""
    return game.moves - len(game.actions)


def _after(game: Game, moves: int) -> Game:
    """Return the game as it stood after that many of its actions."""
    game = game.copy()
    for _ in game.actions[moves:]:
        game.undo()
    return game


def _bracket(game: Game, judge: Judge) -> tuple[int | None, int | None]:
    """Find the last position proved winnable and the first proved lost, by bisection.

    A game once lost stays lost, so each verdict settles one side. An undecided one settles nothing.
    """
    last_winnable = first_lost = None
    unknown = list(range(len(game.actions) + 1))
    while unknown:
        moves = unknown.pop(middle := len(unknown) // 2)
        position = Positions.from_games([_after(game, moves)])
        verdict = position.solve(judge.max_nodes, threads=judge.threads)[0]
        if verdict == _WON:
            last_winnable, unknown = moves, unknown[middle:]
        elif verdict == _LOST:
            first_lost, unknown = moves, unknown[:middle]
    return last_winnable, first_lost


def _other_moves(game: Game, judge: Judge) -> tuple[tuple[int, ...], tuple[int, ...]]:
    """Return the actions that keep `game` winnable, and those that may."""
    position = Positions.from_games([game])
    verdicts = position.solve_actions(judge.max_nodes, threads=judge.threads)[0]
    saving, undecided = np.flatnonzero(verdicts == _WON), np.flatnonzero(verdicts == _UNSOLVED)
    return tuple(saving.tolist()), tuple(undecided.tolist())


def _saving_moves(game: Game, fatal: FatalMove, most: int) -> str:
    moves = [game.describe(action) for action in fatal.saving_actions[:most]]
    if (more := len(fatal.saving_actions) - most) > 0:
        moves.append(f"{more} more")
    return f"Would have kept the game: {'; '.join(moves) or 'a move that is undecided'}."
