"""Choose the cards that the ceiling shows its player for free: those that seem safe to turn up.

A player who knows the scenario would turn a harmless card only when it is good news. Showing the
card in any case takes that choice away. Knowing more never hurts a player, so a poor choice of
cards can loosen the ceiling but not break it, as long as no unknown card is looked at to choose.
"""

import numpy as np
from numpy.typing import NDArray

from ..._game.determinization import redraw_unknown
from ..._game.moves import STATE, State, States, copy_states
from ..._solver.batch import Workspace, search
from ..._solver.best_first import Nodes
from ..._solver.verdicts import LOST, WON
from ..._support.intrinsics import count, scratch
from ..._support.jit import kernel
from ..._support.random import mix
from ..._support.threads import StopFlag
from ..lines import Line, Lines, fill_lines, new_buffers, play_line
from ..sampling import NEVER_STOP, Generator, workspace

_POSITIONS = 100
_BUDGET = 500
_TRIES_FOR_A_SAMPLE = 30
_KILLERS = 8
_NONE = -1


@kernel
def _verdict(sample: State, line: Line, work: Workspace, stop: StopFlag) -> int:
    states = scratch(1, STATE)
    states[0] = sample
    play_line(states[0], line)
    return search(states[0], work, _BUDGET, stop)[0]


@kernel
def _first_safe(
    state: State,
    known: int,
    lines: Lines,
    wanted: int,
    generator: Generator,
    work: Workspace,
    stop: StopFlag,
) -> int:
    """Return the first of `lines` that keeps `wanted` samples without losing one, or `_NONE`."""
    sample, killers, found = scratch(1, STATE), scratch(_KILLERS, STATE), 0
    for index in range(len(lines)):
        line, kept, safe = lines[index], 0, True
        for killer in range(min(found, _KILLERS)):  # These cull fast: other lines lost them.
            safe = safe and _verdict(killers[killer], line, work, stop) != LOST
        for _ in range(_TRIES_FOR_A_SAMPLE * wanted):
            if kept == wanted or not safe:
                break
            sample[0] = state
            redraw_unknown(sample[0], known, generator)
            if _verdict(sample[0], line, work, stop) != LOST:
                kept += 1
            elif _verdict(sample[0], line[:0], work, stop) == WON:
                killers[found % _KILLERS] = sample[0]
                found, safe = found + 1, False
        if safe:
            return index
    return _NONE


@kernel
def _play_safely(
    state: State,
    known: int,
    seed: np.uint64,
    samples: int,
    buffers: tuple[Nodes, NDArray[np.int32], Lines],
    work: Workspace,
    stop: StopFlag,
) -> None:
    nodes, table, lines = buffers
    generator = scratch(1, np.uint64)
    while count(state.hidden & ~known) > 1:
        unknown = state.hidden & ~known
        found, complete = fill_lines(state, 0, nodes, table, lines, True)
        chosen = 0
        if found != 1 or not complete:
            wanted = min(samples, 4 << count(unknown))
            generator[0] = mix(seed ^ np.uint64(unknown))
            still_known = known & state.hidden
            chosen = _first_safe(state, still_known, lines[:found], wanted, generator, work, stop)
        if chosen == _NONE:
            return
        play_line(state, lines[chosen])


def peek(scenario: States, known: int, seed: np.uint64, samples: int) -> int:
    """Return `known`, and the cards of `scenario[0]` that are turned before any line seems a risk.

    A line seems safe if it keeps so many winnable `samples`.
    """
    played, work = copy_states(scenario), workspace(scenario, _BUDGET)
    _play_safely(played[0], known, seed, samples, new_buffers(_POSITIONS), work, NEVER_STOP)
    return known | int(scenario["hidden"][0] & ~played["hidden"][0])
