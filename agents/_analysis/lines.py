"""The line to the next turned card that keeps the most layouts of the hidden cards winnable."""

import heapq
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from scorpion_env._game.moves import MOST_MOVES, States, distinct_gaps, list_actions, play
from scorpion_env._support.jit import kernel

Line = tuple[int, ...]

_MOST_LINES = 2_000
_MOST_SLOW_LINES = 80  # When any card fills a gap, a line costs far more to solve.


class BestLine(NamedTuple):
    """The outcome of a search for the best line. The two differ only if it was cut short."""

    found: Line | None  # the best whole line seen
    bound: Line  # the start of a line, which no whole line does better than


class _Open(NamedTuple):
    """A line waiting in the search. The most promising sorts first, and a whole or short one."""

    lost: int  # layouts lost by the line, or only by its start if it is not yet solved
    partial: bool
    length: int
    line: Line
    solved: bool
    states: States  # the other layouts, after the line


def best_line(
    layouts: States, first_moves: Sequence[int], not_lost: Callable[[States], States]
) -> BestLine:
    """Search best first: a line keeps no layout winnable that its start has lost."""
    reached = {layouts[0].tobytes()}
    root = _Open(0, True, 0, (), True, layouts)
    waiting = sorted(_extensions(root, first_moves, reached))
    whole_lines: list[tuple[int, Line]] = []
    solved, most = 0, _MOST_SLOW_LINES if layouts[0]["any_card_fills_gap"] else _MOST_LINES
    while waiting and solved < most:
        best = heapq.heappop(waiting)
        if not best.solved:
            solved += 1
            states = not_lost(best.states)
            best = best._replace(lost=len(layouts) - len(states), solved=True, states=states)
            heapq.heappush(waiting, best)
            if not best.partial:
                whole_lines.append((best.lost, best.line))
        elif best.partial and len(best.states):
            for longer in _extensions(best, legal_moves(best.states), reached):
                heapq.heappush(waiting, longer)
        else:
            return BestLine(best.line, best.line)
    found = min(whole_lines)[1] if whole_lines else None
    if not waiting:  # Each line came back to a position already seen.
        return BestLine(found, found or (first_moves[0],))
    best = waiting[0]
    return BestLine(found, best.line if best.solved else best.line[:-1] or best.line)


def _extensions(start: _Open, moves: Sequence[int], reached: set[bytes]) -> Iterator[_Open]:
    """The line with each of `moves` added, unless that leads where another line has led."""
    for move in moves:
        states = after(start.states, (move,))
        if (position := states[0].tobytes()) not in reached:
            reached.add(position)
            partial = _nothing_learned(start.states, states)
            yield _Open(start.lost, partial, start.length + 1, (*start.line, move), False, states)


def after(states: States, line: Line) -> States:
    """Copies of `states` in which `line`, which must be legal in each, has been played."""
    states = states.copy()
    for action in line:
        _play_each(states, action)
    return states


def legal_moves(states: States) -> list[int]:
    """The legal moves of states that look alike, with one gap standing for those that are alike."""
    actions = np.empty(MOST_MOVES, np.int16)
    return actions[: list_actions(states[0], distinct_gaps(states[0]), actions)].tolist()


def _nothing_learned(before: States, now: States) -> bool:
    """Whether a move turned no card, and there are still cards whose places are unknown."""
    hidden = int(now["hidden"][0])
    return hidden == before["hidden"][0] and hidden.bit_count() > 1


@kernel
def _play_each(states: States, action: int) -> None:
    for index in range(len(states)):
        play(states[index], action)
