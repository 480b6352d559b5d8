"""Rank lines: by the samples that stay winnable after them, or by what the best play then wins.

A `Race` does the first with as few solves as will prove it, and `Expectimax` builds on that.
"""

import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._game.cards import DEAL
from .._game.moves import STATE, State, States, gap_action, gaps, is_legal, is_won, moved_card, play
from .._solver.batch import NO_LIMIT, Workspace, search
from .._solver.verdicts import UNDECIDED, WON
from .._support.intrinsics import lowest, scratch, wide
from .._support.jit import kernel
from .._support.threads import StopFlag
from .lines import END, Line, Lines, after, empty_lines, list_lines, play_line
from .sampling import NEVER_STOP, visible_keys, workspace

_UNTRIED, _KEPT, _LOST = range(3)
_NONE = -1
_PASSES = 3
_PROGRESS = np.dtype([("losses", np.int32), ("next_killer", np.int32), ("next_sample", np.int32)])

_FEW_POSITIONS = 1_500
_WORK_A_CHOICE = 1_000  # what setting one up costs, in positions searched


class _Table(NamedTuple):
    samples: States
    lines: Lines
    results: NDArray[np.int8]  # for each line and sample
    progress: NDArray[np.void]  # for each line; its losses are `_NONE` once it has left the race
    killers: NDArray[np.int32]  # the samples that some line has lost, then `_NONE`
    is_killer: NDArray[np.bool_]
    solutions: Lines  # for each sample, the last way to win it that the solver found
    nodes: NDArray[np.int64]  # one number: the positions searched so far
    budget: int
    optimistic: bool


@kernel
def _replay_wins(start: State, solution: Line) -> bool:
    """Return whether the moves of `solution`, each made when it is legal, win from `start`.

    A win after one line mostly serves after another, and this takes far less time than a solve.
    """
    states = scratch(1, STATE)
    states[0] = start
    state = states[0]
    for _ in range(_PASSES):
        played = False
        for step in range(len(solution)):
            action = wide(solution[step])
            if action == END:
                break
            if action > DEAL and gaps(state) and not is_legal(state, action):
                action = gap_action(moved_card(action), lowest(gaps(state)))
            if is_legal(state, action):
                play(state, action)
                played = True
        if is_won(state) or not played:
            break
    return is_won(state)


@kernel
def _keeps(table: _Table, line: Line, sample: int, work: Workspace, stop: StopFlag) -> bool:
    """Return whether the sample is still winnable after `line`."""
    states, solution = scratch(1, STATE), table.solutions[sample]
    states[0] = table.samples[sample]
    play_line(states[0], line)
    if _replay_wins(states[0], solution):
        table.nodes[0] += 1
        return True
    verdict, length, nodes = search(states[0], work, table.budget, stop)
    table.nodes[0] += nodes
    if verdict == WON:
        start = 0
        while line[start] != END and start + 1 < len(line):
            solution[start] = line[start]
            start += 1
        for step in range(start, len(solution)):
            solution[step] = work.line[step - start] if step - start < length else END
    return verdict == WON or (verdict == UNDECIDED and table.optimistic)


@kernel
def _next_sample(table: _Table, line: int, progress: Any) -> int:
    """Return a sample that `line` has not met. Those that other lines lost come first."""
    while table.killers[progress.next_killer] != _NONE:
        sample = table.killers[progress.next_killer]
        progress.next_killer += 1
        if table.results[line, sample] == _UNTRIED:
            return sample
    while progress.next_sample < len(table.samples):
        progress.next_sample += 1
        if table.results[line, progress.next_sample - 1] == _UNTRIED:
            return progress.next_sample - 1
    return _NONE


@kernel
def _advance(table: _Table, line: int, work: Workspace, stop: StopFlag) -> bool:
    """Try `line` on more samples until it loses one. Return whether it has met them all instead."""
    progress = table.progress[line]
    while True:
        sample = _next_sample(table, line, progress)
        if sample == _NONE:
            return True
        kept = _keeps(table, table.lines[line], sample, work, stop)
        table.results[line, sample] = _KEPT if kept else _LOST
        if not kept:
            progress.losses += 1
            if not table.is_killer[sample]:
                table.killers[progress.next_killer] = sample
                table.is_killer[sample] = True
            return False


@kernel
def _next_finisher(
    table: _Table, losses: int, most_losses: int, work: Workspace, stop: StopFlag
) -> tuple[int, int]:
    while losses <= most_losses:
        for line in range(len(table.lines)):
            progress = table.progress[line]
            if progress.losses == losses and _advance(table, line, work, stop):
                progress.losses = _NONE
                return line, losses
        losses += 1
    return _NONE, losses


class Entry(NamedTuple):
    """A line that has met all the samples."""

    line: Line
    row: int  # its place among the lines of the race
    kept: NDArray[np.bool_]  # whether each sample is still winnable after it


def outcomes(samples: States, line: Line) -> Iterator[States]:
    """Play `line` in `samples`, which look alike, and group them by what the player then sees."""
    played = after(samples, line)
    groups: dict[int, list[int]] = {}
    for row, key in enumerate(visible_keys(played)):
        groups.setdefault(key, []).append(row)
    return (played.take(rows) for rows in groups.values())


class Race:
    """Gives the lines in order of the samples that they keep winnable, and ties in listed order.

    Only a line with the fewest losses so far meets another sample, so a poor line costs few solves.
    A sample that `budget` leaves undecided counts as lost, or if `optimistic` as kept, so the true
    count lies between the two.

    Attributes:
        losses: Each line that is still to come loses at least this many samples.
    """

    def __init__(self, samples: States, lines: Lines, budget: int, optimistic: bool = False):
        self.samples, self.losses = samples, 0
        self._work = workspace(samples, budget)
        self._table = _Table(
            samples=samples,
            lines=lines,
            results=np.zeros((len(lines), len(samples)), np.int8),
            progress=np.zeros(len(lines), _PROGRESS),
            killers=np.full(len(samples) + 1, _NONE, np.int32),
            is_killer=np.zeros(len(samples), np.bool_),
            solutions=empty_lines(len(samples)),
            nodes=np.zeros(1, np.int64),
            budget=budget,
            optimistic=optimistic,
        )

    @property
    def nodes(self) -> int:
        """The positions searched so far."""
        return int(self._table.nodes[0])

    def next(self, at_least: int = 1) -> Entry | None:
        """Return the next best line, if it keeps `at_least` so many samples."""
        table, most_losses = self._table, len(self.samples) - at_least
        row, self.losses = _next_finisher(table, self.losses, most_losses, self._work, NEVER_STOP)
        return None if row == _NONE else Entry(table.lines[row], row, table.results[row] == _KEPT)

    def withdraw(self, rows: NDArray[np.bool_]) -> None:
        """Take some lines out of the race."""
        self._table.progress["losses"][rows] = _NONE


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
