"""Whether a move was the best by what could be seen.

A move is worth the share of winnable draws of the hidden cards that stay winnable along its best
line to the next turned card. Judging the move alone would favour any move that merely puts off a
guess. The best lines are chosen on one sample of draws and compared on a second, so that the
luck of the first cannot make a difference look real. Where there are few draws, all are counted.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from scorpion_env import Game, Positions, observe
from scorpion_env._core import (
    LOST,
    MOST_MOVES,
    WON,
    States,
    Verdicts,
    distinct_gaps,
    list_actions,
    states_of,
    verdicts_of_states,
    whole_number,
)

from .._agents.search.draws import all_draws, draw_count, sample_draws, sight, unknown_cards
from .._agents.search.lines import Line, Lines, after, list_lines, starting_with, winning_starts
from .._agents.search.race import Race
from .._support.statistics import sign_test

ERROR, BAD_LUCK, UNDECIDED = "error", "bad luck", "undecided"

_SIGNIFICANCE = 0.05
_FEWEST_DRAWS = 20
_MOST_DRAWS = 10_000
_PATIENCE = 4_000  # solver positions for each draw that is wanted
_DRAW_SHARE = 100  # A judgement solves thousands of draws, each on 1/100 of the budget.
_POSITIONS = 20_000  # that the lines after a move may pass through
_WASP_POSITIONS = 30  # When any card fills a gap, a line costs far more to solve.
_WITNESSES = 2

_Wins = NDArray[np.bool_]


class Judgement(NamedTuple):
    """The shares are of the draws that are proved winnable before the move."""

    cause: str
    kept: float | None = None
    rival: int | None = None
    rival_kept: float | None = None


class _Best(NamedTuple):
    """The best line that starts with one of some moves. The two differ if lines are left out."""

    found: Line | None  # the best of those that were listed
    bound: Line  # the start of a line, which no whole line does better than


@dataclass(frozen=True)
class Judge:
    """Judges moves on two samples of so many `draws`, with `max_nodes` for a position of a game."""

    draws: int
    max_nodes: int
    seed: int
    threads: int | None = None

    def __post_init__(self) -> None:
        whole_number("draws", self.draws, _FEWEST_DRAWS, _MOST_DRAWS)
        whole_number("max_nodes", self.max_nodes, 1)
        whole_number("seed", self.seed, 0)

    @property
    def _budget(self) -> int:
        return -(-self.max_nodes // _DRAW_SHARE)

    def judge(self, game: Game, action: int) -> Judgement:
        """Compare `action` with the other moves of `game`, of which it uses only what is seen."""
        seen = states_of(Positions.from_observations(observe(game)[None], game.rules))
        wanted = 2 * self.draws
        if draw_count(seen) <= wanted:
            draws, _ = all_draws(seen, self._budget)
            if len(draws):
                return self._compare(action, draws, draws, _beats)
        else:
            seed = self.seed % 2**63 ^ sight(seen[0])
            draws, _ = sample_draws(seen, seed, wanted, wanted * _PATIENCE, self._budget)
            sample, fresh = np.array_split(draws, 2)
            if len(fresh) >= _FEWEST_DRAWS:
                return self._compare(action, sample, fresh, _clearly_beats)
        return Judgement(UNDECIDED)

    def _compare(
        self, action: int, sample: States, fresh: States, beats: Callable[[_Wins, _Wins], bool]
    ) -> Judgement:
        """Whatever the solver or the search leaves open counts against the conclusion at hand."""
        own = self._best(sample, [action])
        rival = self._best(sample, [move for move in _moves(sample) if move != action])
        own_sure, own_possible = self._wins(fresh, own)
        rival_sure, rival_possible = self._wins(fresh, rival)
        if rival.found is not None and beats(rival_sure, own_possible):
            return Judgement(ERROR, _share(own_possible), int(rival.found[0]), _share(rival_sure))
        if beats(rival_possible, own_sure):
            return Judgement(UNDECIDED)
        return Judgement(BAD_LUCK, _share(own_sure), int(rival.bound[0]), _share(rival_possible))

    def _best(self, draws: States, moves: Sequence[int]) -> _Best:
        """A move whose lines cannot all be listed bounds them: none keeps a draw that it loses."""
        listed = [self._lines(draws, move) for move in moves]
        whole = np.concatenate([lines for lines, _ in listed])
        cut = [
            starting_with(move) for move, (_, all_) in zip(moves, listed, strict=True) if not all_
        ]
        race = Race(draws, np.concatenate([whole, *cut]), self._budget, hopeful=True)
        bound = found = race.next(at_least=0)
        assert bound is not None
        while found and found.row >= len(whole):
            found = race.next(at_least=0)
        return _Best(found.line if found else None, bound.line)

    def _lines(self, draws: States, move: int) -> tuple[Lines, bool]:
        """The lines that start with `move`, and whether that is all."""
        alone = starting_with(move)
        following = after(draws[:_WITNESSES], alone[0])
        if unknown_cards(following) != unknown_cards(draws) or draw_count(draws) == 1:
            return alone, True
        wasp = draws["any_card_fills_gap"][0]
        lines, complete = list_lines(following, _WASP_POSITIONS if wasp else _POSITIONS)
        if not complete:
            lines = np.concatenate([lines, winning_starts(following, self._budget)])
        return starting_with(move, lines) if len(lines) or not complete else alone, complete

    def _wins(self, draws: States, best: _Best) -> tuple[_Wins, _Wins]:
        """The draws that the best line surely keeps winnable, and those that it may."""
        possible = self._verdicts(after(draws, best.bound)) != LOST
        if best.found is None:
            return np.zeros_like(possible), possible
        return self._verdicts(after(draws, best.found)) == WON, possible

    def _verdicts(self, draws: States) -> Verdicts:
        return verdicts_of_states(draws, self._budget, self.threads)


def _moves(states: States) -> list[int]:
    """The legal moves of states that look alike, with one gap standing for those that are alike."""
    actions = np.empty(MOST_MOVES, np.int16)
    return actions[: list_actions(states[0], distinct_gaps(states[0]), actions)].tolist()


def _beats(wins: _Wins, other_wins: _Wins) -> bool:
    return bool(wins.sum() > other_wins.sum())


def _clearly_beats(wins: _Wins, other_wins: _Wins) -> bool:
    better, worse = int((wins & ~other_wins).sum()), int((other_wins & ~wins).sum())
    return sign_test(better, worse) < _SIGNIFICANCE


def _share(wins: _Wins) -> float:
    return float(wins.mean())
