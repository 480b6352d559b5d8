"""The best play over all determinizations, for a player who learns only what is turned up."""

import math

from .._game.moves import States
from .lines import Line, list_lines
from .race import Race, outcomes
from .sampling import visible_keys

NO_LIMIT = 2**62
"""A budget for the solver that leaves nothing undecided."""

_FEW_POSITIONS = 1_500
_WORK_A_CHOICE = 1_000  # what setting one up costs, in positions searched


class TooMuchWork(Exception):
    """The exact answer is out of reach."""


class Expectimax:
    """Counts the determinizations that the best play without seeing the hidden cards wins.

    No line wins more than it keeps winnable. So lines are tried in that order, until the rest could
    not beat the best so far. The methods take *all* winnable determinizations of one position.

    Args:
        positions: The most positions that the lines of one choice may pass through.
        work: The most positions to search in all.
    """

    def __init__(self, positions: int, work: float = math.inf) -> None:
        self._positions, self._work = positions, work
        self._wins: dict[int, int] = {}  # for each information state

    def wins(self, winnable: States) -> int:
        """Return how many of them the best play wins."""
        if len(winnable) == 1:  # The player plays for the only one that can be won.
            return 1
        (key,) = visible_keys(winnable[:1])
        if key not in self._wins:
            self._wins[key] = self.best_line(winnable)[1]
        return self._wins[key]

    def best_line(self, winnable: States) -> tuple[Line | None, int]:
        """Return the best line, and how many of them the best play wins after it."""
        best, most, positions = None, 0, _FEW_POSITIONS
        while True:  # The first few lines often hold one that wins all, and no more are needed.
            lines, complete = list_lines(winnable, min(positions, self._positions))
            self._spend(_WORK_A_CHOICE)
            race, spent = Race(winnable, lines, NO_LIMIT), 0
            while entry := race.next(at_least=most + 1):
                self._spend(race.nodes - spent)
                wins, spent = int(entry.kept.sum()), race.nodes
                for outcome in outcomes(winnable.compress(entry.kept), entry.line):
                    wins -= len(outcome) - self.wins(outcome)
                    if wins <= most:
                        break
                else:
                    best, most = entry.line.copy(), wins
            self._work -= race.nodes - spent
            if complete or most == len(winnable):
                return best, most
            if positions >= self._positions:
                raise TooMuchWork
            positions *= 10

    def _spend(self, work: int) -> None:
        self._work -= work
        if self._work < 0:
            raise TooMuchWork
