"""Find the lines that keep the most draws winnable, with as few solves as will prove it."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from scorpion_env._core import (
    STATE,
    UNDECIDED,
    WON,
    States,
    StopFlag,
    Workspace,
    kernel,
    scratch,
    search,
)

from .draws import NEVER_STOP, sight, workspace
from .lines import Lines, after, play_line

_UNTRIED, _KEPT, _LOST = range(3)
_NONE = -1
_PROGRESS = np.dtype([("losses", np.int32), ("next_killer", np.int32), ("next_draw", np.int32)])


class _Track(NamedTuple):
    results: NDArray[np.int8]  # for each line and draw
    progress: NDArray[np.void]  # for each line
    killers: NDArray[np.int32]  # the draws that some line has lost, then `_NONE`
    is_killer: NDArray[np.bool_]
    nodes: NDArray[np.int64]  # one number: the positions searched so far
    hopeful: bool  # whether an undecided draw counts as kept


@kernel
def _next_draw(track: _Track, line: int, progress: Any) -> int:
    """A draw that `line` has not met. Those that other lines lost come first: they cull fast."""
    while track.killers[progress.next_killer] != _NONE:
        draw = track.killers[progress.next_killer]
        progress.next_killer += 1
        if track.results[line, draw] == _UNTRIED:
            return draw
    while progress.next_draw < track.results.shape[1]:
        progress.next_draw += 1
        if track.results[line, progress.next_draw - 1] == _UNTRIED:
            return progress.next_draw - 1
    return _NONE


@kernel
def _advance(
    draws: States,
    lines: Lines,
    track: _Track,
    line: int,
    work: Workspace,
    budget: int,
    stop: StopFlag,
) -> bool:
    """Try `line` on more draws, until it loses one. Return whether it has met them all instead."""
    states, progress = scratch(1, STATE), track.progress[line]
    while True:
        draw = _next_draw(track, line, progress)
        if draw == _NONE:
            return True
        states[0] = draws[draw]
        play_line(states[0], lines[line])
        verdict, _, nodes = search(states[0], work, budget, stop)
        won = verdict == WON or (verdict == UNDECIDED and track.hopeful)
        track.nodes[0] += nodes
        track.results[line, draw] = _KEPT if won else _LOST
        if not won:
            progress.losses += 1
            if not track.is_killer[draw]:
                track.killers[progress.next_killer] = draw
                track.is_killer[draw] = True
            return False


@kernel
def _next_finisher(
    draws: States,
    lines: Lines,
    track: _Track,
    losses: int,
    most_losses: int,
    work: Workspace,
    budget: int,
    stop: StopFlag,
) -> tuple[int, int]:
    while losses <= most_losses:
        for line in range(len(lines)):
            progress = track.progress[line]
            if progress.losses == losses and _advance(
                draws, lines, track, line, work, budget, stop
            ):
                progress.losses = _NONE
                return line, losses
        losses += 1
    return _NONE, losses


@kernel
def _write_sights(draws: States, sights: NDArray[np.int64]) -> None:
    for row in range(len(draws)):
        sights[row] = sight(draws[row])


class Entry(NamedTuple):
    """A line, and the draws that are still winnable after it."""

    line: NDArray[np.int16]
    kept: States
    row: int  # of the line, among those that race

    def outcomes(self) -> Iterator[States]:
        """The draws after the line, grouped by what the player then sees."""
        draws, sights = after(self.kept, self.line), np.empty(len(self.kept), np.int64)
        _write_sights(draws, sights)
        return (draws[sights == seen] for seen in dict.fromkeys(sights.tolist()))


class Race:
    """Yields the lines in order of the draws that they keep, and equals in the order given.

    Only a line with the fewest losses so far meets another draw, so a poor line costs few solves.
    A draw that `budget` leaves undecided after a line counts as lost, or if `hopeful` as kept: the
    true count lies between the two.
    """

    def __init__(self, draws: States, lines: Lines, budget: int, hopeful: bool = False) -> None:
        self._draws, self._lines, self._budget, self._losses = draws, lines, budget, 0
        self._work = workspace(draws, budget)
        self._track = _Track(
            results=np.zeros((len(lines), len(draws)), np.int8),
            progress=np.zeros(len(lines), _PROGRESS),
            killers=np.full(len(draws) + 1, _NONE, np.int32),
            is_killer=np.zeros(len(draws), np.bool_),
            nodes=np.zeros(1, np.int64),
            hopeful=hopeful,
        )

    @property
    def nodes(self) -> int:
        """The positions searched so far."""
        return int(self._track.nodes[0])

    @property
    def losses(self) -> int:
        """Each line that is still to come loses at least this many draws."""
        return self._losses

    def next(self, at_least: int = 1) -> Entry | None:
        """The next best line, if it keeps `at_least` so many draws."""
        line, self._losses = _next_finisher(
            self._draws,
            self._lines,
            self._track,
            self._losses,
            len(self._draws) - at_least,
            self._work,
            self._budget,
            NEVER_STOP,
        )
        if line == _NONE:
            return None
        kept = self._draws.compress(self._track.results[line] == _KEPT)
        return Entry(self._lines[line], kept, line)
