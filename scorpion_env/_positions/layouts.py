"""The layouts of a position, or placings of its hidden cards, whose opening can be won.

A card that is still hidden lies where it lay at the opening, so a layout of a position is one of
its opening too. Layouts are numbered, and a number places the cards alike in both.
"""

import math

import numpy as np
from numpy.typing import NDArray

from .._game.cards import CARDS, FIRST_KING, PARENT
from .._game.compact import count_face_down
from .._game.deals import Integers
from .._game.determinization import permute_rows, redraw_unknown
from .._game.moves import FLOOR, State, States, stock_cards
from .._solver.batch import QUICK_NODES, verdicts_of_states
from .._solver.verdicts import WON
from .._support.intrinsics import scratch
from .._support.jit import Kernel, kernel
from .._support.random import mix
from .rows import keys_of

Numbers = NDArray[np.uint64]

FEW_HIDDEN = 5
"""With so many hidden cards or fewer, it pays to go through every layout."""
PATIENCE = 1 << 16
"""A row is given up if its first so many draws are all lost."""
_ROUND = 1 << 16  # the most layouts that are solved at once


@kernel
def _shuffle_rows(states: States, cards: Integers, numbers: Numbers) -> None:
    """Draw the places of each row's face-down `cards`, from a generator that its number seeds."""
    generator = scratch(1, np.uint64)
    for row in range(len(states)):
        generator[0] = mix(numbers[row])
        redraw_unknown(states[row], ~cards[row], generator)


@kernel
def _could_lead_to(opening: State, state: State) -> bool:
    """Return whether each card of `state` lies where it lay in `opening`, or where moves put it."""
    hidden, was_hidden, dealt = state.hidden, opening.hidden, stock_cards(opening)
    opening.hidden = hidden
    same_piles = count_face_down(opening) == count_face_down(state)
    opening.hidden = was_hidden
    if not same_piles or hidden & ~was_hidden or opening.lifted & ~state.lifted:
        return False
    if stock_cards(state) and dealt & ~hidden:
        return False
    for card in range(CARDS):
        now, then = state.below[card], opening.below[card]
        if hidden >> card & 1:
            fits = then >= FLOOR or hidden >> then & 1 != 0
        elif hidden >> now & 1:
            fits = hidden >> then & 1 != 0 and opening.column[card] == state.column[card]
        else:
            filled_gap = now >= FLOOR and (card >= FIRST_KING or state.any_card_fills_gap)
            moved = now == card + PARENT or filled_gap or (dealt | state.lifted) >> card & 1 != 0
            fits = now == then or moved
        if not fits:
            return False
    return True


@kernel
def first_stranger(openings: States, states: States) -> int:
    """Return the first row whose opening cannot have led to its state, or -1."""
    for row in range(len(states)):
        if not _could_lead_to(openings[row], states[row]):
            return row
    return -1


class Layouts:
    """The layouts of each of `states`. Nothing here depends on where the hidden cards really lie.

    Args:
        states: The positions.
        openings: An opening that leads to each; or `None` to keep every layout.
        threads: How many threads the solver uses; by default one for each core.

    Attributes:
        keys: For each row, a hash of what has been seen of the position and of its opening.
    """

    def __init__(self, states: States, openings: States | None, threads: int | None = None) -> None:
        self._hidden, self._threads = states["hidden"].copy(), threads
        self._states, self._openings = self._forget(states), None
        self.keys = keys_of(self._states, visible=False)
        if openings is not None:
            self._openings = self._forget(openings)
            self.keys -= 3 * keys_of(self._openings, visible=False)

    def every(self, rows: Integers) -> tuple[States, Integers]:
        """Return all the layouts of `rows`, in order of row, and how many each has."""
        sizes = np.array([math.factorial(n.bit_count()) for n in self._hidden[rows].tolist()], int)
        owners, numbers = np.arange(len(rows)).repeat(sizes), _counting(sizes)
        kept = self._winnable(permute_rows, rows[owners], numbers)
        layouts = self._place(permute_rows, self._states, rows[owners[kept]], numbers[kept])
        return layouts, np.bincount(owners[kept], minlength=len(rows))

    def draw(self, rows: Integers, wanted: Integers, seed: int) -> tuple[States, Integers]:
        """Return uniform layouts of `rows`, in order of row, and how many: `wanted`, or none.

        Each row's come from a stream of its own, by rejection, and do not depend on other rows.
        """
        starts = self.keys[rows] + np.random.SeedSequence(seed).generate_state(1, np.uint64)
        found, tried = np.zeros((2, len(rows)), np.int64)
        firsts, numbers = wanted.cumsum() - wanted, np.empty(wanted.sum(), np.uint64)
        while (missing := (wanted - found) * ((found > 0) | (tried < PATIENCE))).any():
            # Try as many as should fill each row at its rate so far, and at most four times more.
            tries = np.minimum(missing * (tried + 1) // (found + 1), 4 * tried + missing)
            tries = np.where(found > 0, tries, np.minimum(tries, PATIENCE - tried))
            tries = np.diff(np.minimum(tries.cumsum(), _ROUND), prepend=0)
            owners = np.arange(len(rows)).repeat(tries)
            drawn = (starts + tried.astype(np.uint64))[owners] + _counting(tries)
            kept = self._winnable(_shuffle_rows, rows[owners], drawn)
            owners, drawn = owners[kept], drawn[kept]
            new = np.bincount(owners, minlength=len(rows))
            ranks = found[owners] + _counting(new).astype(np.int64)
            needed = ranks < wanted[owners]
            numbers[(firsts[owners] + ranks)[needed]] = drawn[needed]
            found, tried = np.minimum(found + new, wanted), tried + tries
        numbers = numbers[(found > 0).repeat(wanted)]
        return self._place(_shuffle_rows, self._states, rows.repeat(found), numbers), found

    def _forget(self, states: States) -> States:
        """Return copies with one fixed layout, which the numbers of `permute_rows` start from."""
        rows = np.arange(len(states))
        return self._place(_shuffle_rows, states, rows, np.zeros(len(rows), np.uint64))

    def _place(self, place: Kernel, states: States, rows: Integers, numbers: Numbers) -> States:
        placed = states.take(rows)
        place(placed, self._hidden[rows], numbers)
        return placed

    def _winnable(self, place: Kernel, rows: Integers, numbers: Numbers) -> NDArray[np.bool_]:
        """Return whether the solver wins each opening. Only Wasp needs a limit to its search."""
        if self._openings is None:
            return np.ones(len(rows), np.bool_)
        openings = self._place(place, self._openings, rows, numbers)
        budget = QUICK_NODES if openings["any_card_fills_gap"].any() else None
        return verdicts_of_states(openings, budget, self._threads) == WON


def _counting(sizes: Integers) -> Numbers:
    """Return `range(size)` for each of `sizes`, one after the other."""
    return (np.arange(sizes.sum()) - (sizes.cumsum() - sizes).repeat(sizes)).astype(np.uint64)
