"""Draws: ways in which the hidden cards could lie. Only those that can be won are of interest."""

import itertools
import math

import numpy as np
from numpy.typing import NDArray

from scorpion_env._cards import CARDS
from scorpion_env._intrinsics import count, lowest, scratch
from scorpion_env._jit import kernel
from scorpion_env._random import mix
from scorpion_env._rules import State, States, is_won
from scorpion_env._solver.verdicts import WON
from scorpion_env._solver.workspace import Workspace, quick_workspace, search
from scorpion_env._threads import StopFlag, new_stop_flag
from scorpion_env._views import shuffle_hidden, swap_hidden

NEVER_STOP = new_stop_flag()
"""Each kernel here is over in a moment, so none needs to be stopped."""


@kernel
def can_win(state: State, work: Workspace, budget: int, stop: StopFlag) -> tuple[bool, int]:
    """Whether a win is found within the budget, and how many positions that took."""
    if is_won(state):
        return True, 0
    verdict, _, nodes = search(state, work, budget, stop)
    return verdict == WON, nodes


@kernel
def sight(state: State) -> int:
    """A digest of all that a player sees of the position, and of nothing else."""
    digest = mix(state.hidden) + mix(~state.lifted) + np.uint64(state.stock_left)
    for card in range(CARDS):
        if not state.hidden >> card & 1:
            below = np.int64(state.below[card])
            place = (CARDS * CARDS if state.hidden >> below & 1 else below) << 4
            digest += mix((place | state.column[card]) << 6 | card)
    return np.int64(digest >> np.uint64(1))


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
        won, nodes = can_win(draws[found], work, budget, stop)
        found += won
        patience -= nodes + 1
    return found


def sample_draws(
    states: States, generator: NDArray[np.uint64], wanted: int, patience: int, budget: int
) -> States:
    """Up to `wanted` winnable draws for `states[0]`, given up on after `patience` positions."""
    draws = np.empty(wanted, states.dtype)
    work = quick_workspace()
    return draws[: _sample(states[0], generator, draws, patience, work, budget, NEVER_STOP)]


@kernel
def _enumerate(
    state: State,
    swaps: NDArray[np.int64],
    draws: States,
    work: Workspace,
    budget: int,
    stop: StopFlag,
) -> int:
    cards, hidden, found = scratch(CARDS, np.int64), state.hidden, 0
    for index in range(count(hidden)):
        cards[index] = lowest(hidden)
        hidden &= hidden - 1
    for row in range(len(swaps)):
        draws[found] = state
        for index in range(swaps.shape[1]):
            swap_hidden(draws[found], cards[index], cards[swaps[row, index]])
        found += can_win(draws[found], work, budget, stop)[0]
    return found


def hidden_count(states: States) -> int:
    return int(states["hidden"][0]).bit_count()


def all_draws(states: States, budget: int) -> States:
    """Every winnable draw for `states[0]`, once each."""
    hidden = hidden_count(states)
    # Every sequence of choices that a Fisher-Yates shuffle could make.
    choices = itertools.product(*(range(index + 1) for index in range(hidden)))
    swaps = np.array(list(choices), np.int64).reshape(math.factorial(hidden), hidden)
    draws = np.empty(len(swaps), states.dtype)
    return draws[: _enumerate(states[0], swaps, draws, quick_workspace(), budget, NEVER_STOP)]
