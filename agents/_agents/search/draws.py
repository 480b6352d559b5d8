"""Draws: ways in which the hidden cards could lie, known in the field as determinizations.

Only those that can be won are of interest: the others are lost whatever is played. Where a function
takes `known`, that is a set of face-down cards that stay where they are.
"""

import math

import numpy as np
from numpy.typing import NDArray

from scorpion_env._core import (
    CARDS,
    QUICK_NODES,
    UNDECIDED,
    WON,
    State,
    States,
    StopFlag,
    Workspace,
    kernel,
    lowest,
    mix,
    new_stop_flag,
    new_workspace,
    quick_workspace,
    search,
    shuffle_hidden,
    swap_hidden,
    verdicts_of_states,
    wide,
)

NEVER_STOP = new_stop_flag()
"""Each kernel here is over in a moment, so none needs to be stopped."""


def workspace(states: States, budget: int) -> Workspace:
    """Room to solve positions with the rules of `states`."""
    wasp = bool(states["any_card_fills_gap"][:1].any())
    return quick_workspace(wasp) if budget <= QUICK_NODES else new_workspace(budget, wasp)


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
def shuffle_unknown(state: State, known: int, generator: NDArray[np.uint64]) -> None:
    """Make `state` a uniform draw, winnable or not."""
    hidden = state.hidden
    state.hidden &= ~known
    shuffle_hidden(state, generator)
    state.hidden = hidden


@kernel
def fill_draws(
    state: State,
    known: int,
    generator: NDArray[np.uint64],
    draws: States,
    patience: int,
    work: Workspace,
    budget: int,
    stop: StopFlag,
) -> tuple[int, int]:
    """Fill `draws` with uniform draws for `state` that are proved winnable within `budget`.

    It gives up after `patience` positions in all. Returns how many it found, and how many it passed
    over as undecided.
    """
    found = undecided = 0
    while found < len(draws) and patience > 0:
        draws[found] = state
        shuffle_unknown(draws[found], known, generator)
        verdict, _, nodes = search(draws[found], work, budget, stop)
        found += verdict == WON
        undecided += verdict == UNDECIDED
        patience -= nodes + 1
    return found, undecided


def sample_draws(
    states: States, seed: int, wanted: int, patience: int, budget: int, known: int = 0
) -> tuple[States, int]:
    """Up to `wanted` winnable draws for `states[0]`, and how many were passed over as undecided."""
    draws, generator = np.empty(wanted, states.dtype), np.array([mix(seed)], np.uint64)
    work = workspace(states, budget)
    found, undecided = fill_draws(
        states[0], known, generator, draws, patience, work, budget, NEVER_STOP
    )
    return draws[:found], undecided


def unknown_cards(states: States, known: int = 0) -> int:
    """The set of cards whose places in `states[0]` are not known."""
    return int(states["hidden"][0]) & ~known


def draw_count(states: States, known: int = 0) -> int:
    """In how many ways the hidden cards of `states[0]` could lie, winnable or not."""
    return math.factorial(unknown_cards(states, known).bit_count())


@kernel
def _permute(draws: States, cards: int) -> None:
    """Give each of `draws` another outcome of a shuffle of `cards`: its row spells the choices."""
    for row in range(len(draws)):
        rest, count, outcomes = cards, 0, len(draws)
        while rest:
            count += 1
            outcomes //= count
            others = cards
            for _ in range(row // outcomes % count):
                others &= others - 1
            swap_hidden(draws[row], lowest(rest), lowest(others))
            rest &= rest - 1


def all_draws(states: States, budget: int, known: int = 0) -> tuple[States, int]:
    """Every winnable draw for `states[0]` once, and how many were passed over as undecided."""
    draws = np.repeat(states[:1], draw_count(states, known))
    _permute(draws, unknown_cards(states, known))
    verdicts = verdicts_of_states(draws, budget, threads=1)
    return draws[verdicts == WON], int((verdicts == UNDECIDED).sum())
