"""The solver as users call it."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import islice
from typing import cast

import numpy as np

from .._game.deals import check_deal, dealt_states, halves_of
from .._game.game import Game
from .._game.moves import States
from .._game.rules import FaceDown, Rules, check_game
from .._support.checks import InputError
from .batch import Results, solve_one, solve_states
from .verdicts import UNDECIDED, WON

_BLOCK = 1 << 15


@dataclass(frozen=True, slots=True)
class Solution:
    """The solver's answer.

    Attributes:
        winnable: True, False, or None if the search ended undecided: by its budget if `nodes` has
            reached `max_nodes`, and else for lack of room, which no larger budget mends.
        actions: A winning line of at most 300 actions; empty if there is none.
        nodes: How many positions were searched.
    """

    winnable: bool | None
    actions: list[int]
    nodes: int


def solve(game: Game, max_nodes: int | None = None) -> Solution:
    """Decide whether `game` can still be won by a player who sees the hidden cards.

    Args:
        game: Any position, under any rules. It is not changed.
        max_nodes: The most positions to search. Under `any_card_fills_gap`, where each position
            is kept in memory, the search also ends at about two million.
    """
    if not isinstance(game, Game):
        raise InputError(f"game must be a scorpion_env.Game, not {type(game).__name__}")
    out = solve_one(game._states, game.rules.any_card_fills_gap, max_nodes)
    return _solution(out, 0, out.verdicts.item(), out.nodes.item())


def solve_many(
    games: Iterable[Game | int],
    rules: Rules | None = None,
    *,
    env: str | None = None,
    max_nodes: int | None = None,
    threads: int | None = None,
) -> list[Solution]:
    """Solve many positions on all cores. Each answer is the one that `solve` gives.

    Args:
        games: `Game`s, deal numbers, or a mix.
        rules: The rules for the deal numbers. A `Game` keeps its own.
        env: An ID such as `"ScorpionEasy-v0"`: its rules and face-down pattern for the numbers.
        max_nodes: The budget of each position.
        threads: How many threads to use; by default one for each core.
    """
    rules, face_down = check_game(env, rules)
    if isinstance(games, str | bytes) or not isinstance(games, Iterable):
        raise InputError(f"games must be a list of Games or deals, not {type(games).__name__}")
    pending = iter(games)
    solutions: list[Solution] = []
    while block := list(islice(pending, _BLOCK)):
        out = solve_states(_states_of(block, rules, face_down), max_nodes, threads, lines=True)
        answers = zip(out.verdicts.tolist(), out.nodes.tolist(), strict=True)
        solutions += [_solution(out, row, *answer) for row, answer in enumerate(answers)]
    return solutions


def _states_of(games: list[Game | int], rules: Rules, face_down: FaceDown) -> States:
    numbers = halves_of(0 if isinstance(game, Game) else check_deal(game) for game in games)
    states = dealt_states(numbers, rules, face_down)
    for row in np.flatnonzero(~numbers.any(axis=1)).tolist():
        states[row] = cast(Game, games[row])._states[0]
    return states


def _solution(out: Results, row: int, verdict: int, nodes: int) -> Solution:
    actions = out.lines[row, : out.lengths[row]].tolist() if verdict == WON else []
    return Solution(None if verdict == UNDECIDED else verdict == WON, actions, nodes)
