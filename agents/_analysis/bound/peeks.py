"""The cards that the ceiling shows its player for free: those that seem safe to turn up.

A player who knows the future would turn a harmless card only when it is good news. Showing the card
in any case takes that choice away. Knowing more never hurts a player, so a poor choice of cards can
loosen the ceiling but not break it, as long as each is chosen without a look at it or at the rest.
"""

import numpy as np
from numpy.typing import NDArray

from scorpion_env._core import (
    LOST,
    STATE,
    WON,
    Nodes,
    State,
    States,
    StopFlag,
    Workspace,
    copy_states,
    count,
    kernel,
    mix,
    scratch,
    search,
)

from ..._agents.search.draws import NEVER_STOP, shuffle_unknown, workspace
from ..._agents.search.lines import Line, Lines, fill_lines, new_room, play_line

_POSITIONS = 100
_BUDGET = 500
_TRIES_FOR_A_DRAW = 30
_KILLERS = 8
_NONE = -1


@kernel
def _verdict(draw: State, line: Line, work: Workspace, stop: StopFlag) -> int:
    states = scratch(1, STATE)
    states[0] = draw
    play_line(states[0], line)
    return search(states[0], work, _BUDGET, stop)[0]


@kernel
def _first_safe(
    state: State,
    known: int,
    lines: Lines,
    wanted: int,
    generator: NDArray[np.uint64],
    work: Workspace,
    stop: StopFlag,
) -> int:
    """The first of `lines` that keeps `wanted` winnable draws without losing one, or `_NONE`."""
    draw, killers, found = scratch(1, STATE), scratch(_KILLERS, STATE), 0
    for index in range(len(lines)):
        line, kept, safe = lines[index], 0, True
        for killer in range(min(found, _KILLERS)):  # These cull fast: other lines lost them.
            safe = safe and _verdict(killers[killer], line, work, stop) != LOST
        for _ in range(_TRIES_FOR_A_DRAW * wanted):
            if kept == wanted or not safe:
                break
            draw[0] = state
            shuffle_unknown(draw[0], known, generator)
            if _verdict(draw[0], line, work, stop) != LOST:
                kept += 1
            elif _verdict(draw[0], line[:0], work, stop) == WON:
                killers[found % _KILLERS] = draw[0]
                found, safe = found + 1, False
        if safe:
            return index
    return _NONE


@kernel
def _play_safely(
    state: State,
    known: int,
    seed: int,
    draws: int,
    room: tuple[Nodes, NDArray[np.int32], Lines],
    work: Workspace,
    stop: StopFlag,
) -> None:
    nodes, table, lines = room
    generator = scratch(1, np.uint64)
    while count(state.hidden & ~known) > 1:
        unknown = state.hidden & ~known
        found, complete = fill_lines(state, 0, nodes, table, lines)
        chosen = 0
        if found != 1 or not complete:
            wanted = min(draws, 4 << count(unknown))
            generator[0] = mix(seed ^ unknown)
            chosen = _first_safe(state, known, lines[:found], wanted, generator, work, stop)
        if chosen == _NONE:
            return
        play_line(state, lines[chosen])


def peek(future: States, known: int, seed: int, draws: int) -> int:
    """`known`, and the cards of `future[0]` that a player turns before any line seems a risk.

    A line seems safe if it keeps so many winnable `draws`.
    """
    played, room = copy_states(future), new_room(_POSITIONS)
    work = workspace(future, _BUDGET)
    _play_safely(played[0], known, seed, draws, room, work, NEVER_STOP)
    return known | int(future["hidden"][0] & ~played["hidden"][0])
