"""The best play over all draws, for a player who learns only what is turned up."""

from scorpion_env._core import States

from .draws import sight
from .lines import Line, list_lines
from .race import Race

_WORK_A_CHOICE = 1_000  # what setting one up costs, in positions searched


class TooMuchWork(Exception):
    """The exact answer is out of reach."""


class Expectimax:
    """Counts the draws that the best honest play wins.

    No line wins more draws than it keeps winnable. So lines are tried in that order, until the
    rest could not beat the best so far.
    """

    def __init__(self, work: int, positions: int, budget: int) -> None:
        self._work, self._positions, self._budget = work, positions, budget
        self._known: dict[int, int] = {}

    def best_line(self, draws: States) -> tuple[Line | None, int]:
        """The best line and its wins, given all the winnable draws of a position."""
        lines, complete = list_lines(draws, self._positions)
        self._work -= _WORK_A_CHOICE
        if self._work < 0:
            raise TooMuchWork
        race, best, most, spent = Race(draws, lines, self._budget), None, 0, 0
        while entry := race.next(at_least=most + 1):
            self._work, spent = self._work - (race.nodes - spent), race.nodes
            wins = len(entry.kept)
            for outcome in entry.outcomes():
                wins -= len(outcome) - self._wins(outcome)
                if wins <= most:
                    break
            else:
                best, most = entry.line, wins
        self._work -= race.nodes - spent
        if not complete and most < len(draws):
            raise TooMuchWork
        return best, most

    def _wins(self, draws: States) -> int:
        if len(draws) == 1:  # The player plays for the one draw that can be won.
            return 1
        key = sight(draws[0])
        if key not in self._known:
            self._known[key] = self.best_line(draws)[1]
        return self._known[key]
