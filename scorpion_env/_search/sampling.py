"""Sample or enumerate determinizations: the ways in which the hidden cards could lie.

Only winnable ones are of interest, because the others are lost whatever is played. Where a function
takes `known`, that is a set of face-down cards which stay where they are. They must be the top ones
of their piles.
"""

import math

import numpy as np
from numpy.typing import NDArray

from .._game.determinization import permute_rows, redraw_rows, redraw_unknown
from .._game.moves import State, States, copy_states
from .._positions.rows import keys_of
from .._solver.batch import (
    QUICK_NODES,
    Workspace,
    new_workspace,
    quick_workspace,
    search,
    verdicts_of_states,
)
from .._solver.verdicts import UNDECIDED, WON
from .._support.jit import kernel
from .._support.threads import StopFlag, new_stop_flag

Generator = NDArray[np.uint64]

NEVER_STOP = new_stop_flag()
"""Each kernel of this package is over in a moment, so none needs to be stopped."""


def workspace(states: States, budget: int) -> Workspace:
    """Return the memory that the solver needs for positions with the rules of `states`."""
    wasp = bool(states["any_card_fills_gap"][:1].any())
    return new_workspace(budget) if wasp and budget > QUICK_NODES else quick_workspace(wasp)


def visible_keys(states: States) -> list[int]:
    """Return each state's information-state key, as `Positions.keys(visible=True)` does."""
    return keys_of(states, visible=True).tolist()


def seeded_generator(*numbers: int) -> Generator:
    """Return a stream of random numbers for kernels, which `numbers` fix."""
    return np.random.SeedSequence(numbers).generate_state(1, np.uint64).view(np.uint64)


def forget_hidden(states: States, seed: int) -> tuple[States, Generator]:
    """Return a copy of `states[:1]` with its hidden cards redrawn, and a stream of random numbers.

    Both depend only on `seed` and on what a player sees, and so does all that is made from them.
    """
    states = copy_states(states[:1])
    generator = seeded_generator(seed, *visible_keys(states))
    redraw_rows(states, np.zeros(1, np.bool_), generator)
    return states, generator


def unknown_cards(states: States, known: int = 0) -> int:
    """Return the set of cards whose places in `states[0]` are not known."""
    return int(states["hidden"][0]) & ~known


def determinization_count(states: States, known: int = 0) -> int:
    """Return in how many ways the hidden cards of `states[0]` could lie, winnable or not."""
    return math.factorial(unknown_cards(states, known).bit_count())


@kernel
def _fill_winnable(
    state: State,
    known: int,
    generator: Generator,
    samples: States,
    patience: int,
    work: Workspace,
    budget: int,
    stop: StopFlag,
) -> tuple[int, int]:
    found = undecided = 0
    while found < len(samples) and patience > 0:
        samples[found] = state
        redraw_unknown(samples[found], known, generator)
        verdict, _, nodes = search(samples[found], work, budget, stop)
        found += verdict == WON
        undecided += verdict == UNDECIDED
        patience -= nodes + 1
    return found, undecided


def patience_for(samples: int) -> int:
    """Return the solver positions that are spent at most on finding so many winnable samples."""
    return 20_000 + 400 * samples


def sample_winnable(
    states: States, generator: Generator, wanted: int, patience: int, budget: int, known: int = 0
) -> tuple[States, int]:
    """Sample up to `wanted` uniform winnable determinizations of `states[0]`, by rejection.

    The solver may search `budget` positions for each, and `patience` in all. Returns the samples,
    and how many were passed over as undecided.
    """
    samples, work = np.empty(wanted, states.dtype), workspace(states, budget)
    found, undecided = _fill_winnable(
        states[0], known, generator, samples, patience, work, budget, NEVER_STOP
    )
    return samples[:found], undecided


def all_winnable(states: States, budget: int, known: int = 0) -> tuple[States, int]:
    """Return every winnable determinization of `states[0]`, and the number of undecided ones."""
    every = np.repeat(states[:1], determinization_count(states, known))
    cards = np.full(len(every), unknown_cards(states, known))
    permute_rows(every, cards, np.arange(len(every), dtype=np.uint64))
    verdicts = verdicts_of_states(every, budget, threads=1)
    return every.compress(verdicts == WON), int((verdicts == UNDECIDED).sum())
