"""Hints from the solver, which looks at the hidden cards."""

import bisect
import functools
import threading
from typing import NamedTuple

from scorpion_env import Game, Rules, solve

from .._support.text_table import counted
from .saved import Line
from .view import Json, VisiblePosition

HINT_NODES = 2_000_000
"""The solver's budget for one position."""

_MOST_REMEMBERED = 20_000
_SAW = "The solver looked at the hidden cards"


class Advice(NamedTuple):
    winnable: bool | None
    action: int | None = None


class Adviser:
    """The solver, with a memory of its winning lines.

    Under `any_card_fills_gap`, the first moves of fresh solutions could lead round in a circle.
    Here the advice for a position leads to one that was known before it, so it ends in a win.
    """

    def __init__(self, max_nodes: int = HINT_NODES) -> None:
        self.max_nodes = max_nodes
        self._next_action: dict[tuple[Rules, str], int] = {}
        self._lock = threading.Lock()

    def advise(self, game: Game, max_nodes: int | None = None) -> Advice:
        """Return whether `game` can be won and, if it can and is not over, a winning move."""
        if game.over:
            return Advice(game.won)
        if (known := self._next_action.get(_key(game))) is not None:
            return Advice(True, known)
        solution = solve(game, max_nodes=max_nodes or self.max_nodes)
        if not solution.winnable:
            return Advice(solution.winnable)
        steps, game = [], game.copy()
        for action in map(int, solution.actions):
            steps.append((_key(game), action))
            game.play(action)
        with self._lock:
            if len(self._next_action) > _MOST_REMEMBERED:
                self._next_action.clear()
            for key, action in reversed(steps):
                self._next_action.setdefault(key, action)
            return Advice(True, self._next_action[steps[0][0]])


def _key(game: Game) -> tuple[Rules, str]:
    return game.rules, game.to_text()


def hint(adviser: Adviser, line: Line) -> Json:
    """Give a move that keeps the game winnable, or else the last position that could be won."""
    game = line.replay()
    winnable, action = adviser.advise(game)
    reply: Json = {"winnable": winnable, "move": None, "back_to": None}
    if action is not None:
        visible = VisiblePosition(game)
        text = f"Play {visible.describe(action)}. {_SAW}: this keeps the game winnable."
        return reply | {"move": visible.moves[action]._asdict(), "text": text}
    if winnable is None:
        return reply | {"text": f"{_SAW}, but could not decide whether this game can be won."}
    return reply | ({"text": "This game is won."} if winnable else _way_back(adviser, line))


def _way_back(adviser: Adviser, line: Line) -> Json:
    """Find the last winnable position by bisection: all those before it are winnable too."""

    @functools.cache
    def winnable(moves: int) -> bool | None:
        return adviser.advise(line.replay(moves)).winnable

    played = len(line.actions)
    first_unwon = bisect.bisect_left(range(played), True, key=lambda moves: not winnable(moves))
    proved_lost = first_unwon == played or winnable(first_unwon) is False
    lost = f"{_SAW}: this game can no longer be won."
    if first_unwon == 0 and proved_lost:
        return {"text": f"{_SAW}: this deal could never be won."}
    if first_unwon == 0:
        return {"text": f"{lost} It could not decide whether the deal ever could."}
    ago = counted(played - first_unwon + 1, "move")
    doubt = "" if proved_lost else " The solver could not decide the position after that."
    return {"text": f"{lost} It was winnable {ago} ago.{doubt}", "back_to": first_unwon - 1}
