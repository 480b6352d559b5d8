"""Draws: ways in which the hidden cards could lie. Only those that can be won are of interest."""

import numpy as np
from numpy.typing import NDArray

from scorpion_env._game.cards import CARDS
from scorpion_env._game.moves import State, States
from scorpion_env._game.views import shuffle_hidden
from scorpion_env._solver import WON, verdicts_of_states
from scorpion_env._solver.workspace import Workspace, quick_workspace, search
from scorpion_env._support.intrinsics import wide
from scorpion_env._support.jit import kernel
from scorpion_env._support.random import mix
from scorpion_env._support.threads import StopFlag, new_stop_flag

from .layouts import every_layout

NEVER_STOP = new_stop_flag()
"""Each kernel here is over in a moment, so none needs to be stopped."""


@kernel
def sight(state: State) -> int:
    """A digest of all that a player sees of the position, and of nothing else."""
    digest = mix(state.hidden) + mix(~state.lifted) + np.uint64(state.stock_left)
    for card in range(CARDS):
        if not state.hidden >> card & 1:
            below = wide(state.below[card])
            place = (CARDS * CARDS if state.hidden >> below & 1 else below) << 4
            digest += mix((place | state.column[card]) << 6 | card)
    return wide(digest >> np.uint64(1))


@kernel
def _sample(
    state: State,
    generator: NDArray[np.uint64],
    draws: States,
    patience: int,
    work: Workspace,
    budget: int,
    stop: StopFlag,
) -> int:
    found = 0
    while found < len(draws) and patience > 0:
        draws[found] = state
        shuffle_hidden(draws[found], generator)
        verdict, _, nodes = search(draws[found], work, budget, stop)
        found += verdict == WON
        patience -= nodes + 1
    return found


def sample_draws(
    states: States, generator: NDArray[np.uint64], wanted: int, patience: int, budget: int
) -> States:
    """Up to `wanted` winnable draws for `states[0]`, given up on after `patience` positions."""
    draws = np.empty(wanted, states.dtype)
    work = quick_workspace()
    return draws[: _sample(states[0], generator, draws, patience, work, budget, NEVER_STOP)]


def hidden_count(states: States) -> int:
    return int(states["hidden"][0]).bit_count()


def all_draws(states: States, budget: int) -> States:
    """Every winnable draw for `states[0]`, once each."""
    layouts = every_layout(states[:1])
    return layouts[verdicts_of_states(layouts, budget, threads=1) == WON]
