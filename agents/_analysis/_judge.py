"""Whether a move was the best by what could be seen.

A move is worth the share of possible layouts of the hidden cards that stay winnable along its best
line to the next turned card. Judging the move alone would favour any move that merely puts off a
guess. The best lines are chosen on one sample of layouts and compared on a second, so that the
luck of the first cannot make a difference look real.
"""

import heapq
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from scorpion_env import Game, observe
from scorpion_env._checks import whole_number
from scorpion_env._jit import kernel
from scorpion_env._rules import MOST_MOVES, States, distinct_gaps, list_actions, play
from scorpion_env._solver import LOST, WON, verdicts_of_states
from scorpion_env._views import read_observation, shuffle_hidden

from .._statistics import sign_test

ERROR, BAD_LUCK, UNDECIDED = "error", "bad luck", "undecided"

_SIGNIFICANCE = 0.05
_FEWEST_DRAWS = 20
_MOST_DRAWS = 10_000
_TRIES_FOR_A_DRAW = 200
_MOST_LINES = 400

Line = tuple[int, ...]


class Judgement(NamedTuple):
    """The shares are of the drawn layouts that the solver does not prove lost before the move."""

    cause: str
    kept: float | None = None
    rival: int | None = None
    rival_kept: float | None = None


class _Best(NamedTuple):
    """The outcome of a search for the best line. The two differ only if it was cut short."""

    found: Line | None  # the best whole line seen
    bound: Line  # the start of a line, which no whole line does better than


class _Open(NamedTuple):
    """A line waiting in the search. The most promising sorts first, and a whole or short one."""

    lost: int  # draws lost by the line, or only by its start if it is not yet solved
    partial: bool
    length: int
    line: Line
    solved: bool
    states: States  # the other draws, after the line


@dataclass(frozen=True)
class Judge:
    """Judges moves on `draws` layouts twice over, with `max_nodes` positions for each solve."""

    draws: int
    max_nodes: int
    seed: int
    threads: int | None = None

    def __post_init__(self) -> None:
        whole_number("draws", self.draws, _FEWEST_DRAWS, _MOST_DRAWS)
        whole_number("max_nodes", self.max_nodes, 1)
        whole_number("seed", self.seed, 0)

    def verdicts(self, states: States) -> NDArray[np.int8]:
        """The solver's verdict on each state."""
        return verdicts_of_states(states, self.max_nodes, self.threads)

    def verdicts_after(self, states: States, line: Line | None) -> NDArray[np.int8]:
        """The verdict on each state once `line`, which is legal in all, has been played."""
        if line is None:
            return np.full(len(states), LOST, np.int8)
        return self.verdicts(_after(states, line))

    def judge(self, game: Game, action: int) -> Judgement:
        """Compare `action` with the other moves of `game`, of which it uses only what is seen.

        Whatever the solver or the search leaves open counts against the conclusion being drawn.
        """
        draws = self._draw_winnable(game)
        if len(draws) < 2 * _FEWEST_DRAWS:
            return Judgement(UNDECIDED)
        sample, fresh = np.array_split(draws, 2)
        own = self._best_line(sample, [action])
        rival = self._best_line(sample, [move for move in _moves(sample) if move != action])
        own_sure = self.verdicts_after(fresh, own.found) == WON
        own_possible = self.verdicts_after(fresh, own.bound) != LOST
        rival_sure = self.verdicts_after(fresh, rival.found) == WON
        rival_possible = self.verdicts_after(fresh, rival.bound) != LOST
        if rival.found and _clearly_beats(rival_sure, own_possible):
            return Judgement(ERROR, _share(own_possible), rival.found[0], _share(rival_sure))
        if _clearly_beats(rival_possible, own_sure):
            return Judgement(UNDECIDED)
        return Judgement(BAD_LUCK, _share(own_sure), rival.bound[0], _share(rival_possible))

    def _draw_winnable(self, game: Game) -> States:
        """Layouts that look like `game` and may be won. No move does better in any other."""
        seen, _ = read_observation(observe(game), game.rules)
        generator = np.array([self.seed], np.uint64)
        kept = seen[:0]
        for _ in range(_TRIES_FOR_A_DRAW):
            draws = np.repeat(seen, 2 * self.draws)
            _shuffle_each(draws, generator)
            kept = np.concatenate([kept, draws[self.verdicts(draws) != LOST]], dtype=seen.dtype)
            if len(kept) >= 2 * self.draws:
                break
        return kept[: 2 * self.draws]

    def _best_line(self, draws: States, first_moves: Sequence[int]) -> _Best:
        """Search best first: a line keeps no draw winnable that its start has lost."""
        waiting: list[_Open] = []
        reached = {draws[0].tobytes()}
        whole_lines: list[tuple[int, Line]] = []

        def extend(line: Line, states: States, moves: Sequence[int]) -> None:
            for move in moves:
                moved = _after(states, (move,))
                if (key := moved[0].tobytes()) not in reached:
                    reached.add(key)
                    partial = _nothing_learned(states, moved)
                    lost = len(draws) - len(states)
                    heapq.heappush(
                        waiting, _Open(lost, partial, len(line) + 1, (*line, move), False, moved)
                    )

        extend((), draws, first_moves)
        solves = 0
        while waiting and solves < _MOST_LINES:
            best = heapq.heappop(waiting)
            if not best.solved:
                solves += 1
                states = best.states[self.verdicts(best.states) != LOST]
                best = best._replace(lost=len(draws) - len(states), solved=True, states=states)
                heapq.heappush(waiting, best)
                if not best.partial:
                    whole_lines.append((best.lost, best.line))
            elif best.partial and len(best.states):
                extend(best.line, best.states, _moves(best.states))
            else:
                return _Best(best.line, best.line)
        found = min(whole_lines)[1] if whole_lines else None
        if not waiting:  # Each line came back to a position already seen.
            return _Best(found, found or (first_moves[0],))
        best = waiting[0]
        return _Best(found, best.line if best.solved else best.line[:-1] or best.line)


def _after(states: States, line: Line) -> States:
    """Copies of `states` in which `line`, which must be legal in each, has been played."""
    states = states.copy()
    for action in line:
        _play_each(states, action)
    return states


def _moves(states: States) -> list[int]:
    """The legal moves of states that look alike, with one gap standing for those that are alike."""
    actions = np.empty(MOST_MOVES, np.int16)
    return actions[: list_actions(states[0], distinct_gaps(states[0]), actions)].tolist()


def _nothing_learned(before: States, now: States) -> bool:
    """Whether a move turned no card, and there are still cards whose places are unknown."""
    hidden = int(now["hidden"][0])
    return hidden == before["hidden"][0] and hidden.bit_count() > 1


def _clearly_beats(wins: NDArray[np.bool_], other_wins: NDArray[np.bool_]) -> bool:
    better, worse = int((wins & ~other_wins).sum()), int((other_wins & ~wins).sum())
    return sign_test(better, worse) < _SIGNIFICANCE


def _share(wins: NDArray[np.bool_]) -> float:
    return float(wins.mean())


@kernel
def _shuffle_each(states: States, generator: NDArray[np.uint64]) -> None:
    for index in range(len(states)):
        shuffle_hidden(states[index], generator)


@kernel
def _play_each(states: States, action: int) -> None:
    for index in range(len(states)):
        play(states[index], action)
