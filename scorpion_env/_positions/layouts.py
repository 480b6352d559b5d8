"""The layouts of a position, or placings of its hidden cards, whose opening can be won.

A card that is still hidden lies where it lay at the opening, so a layout of a position is one of
its opening too. Layouts are numbered, and a number places the cards alike in both.
"""

import math

import numpy as np
from numpy.typing import NDArray

from .._game.cards import CARDS, FIRST_KING, PARENT
from .._game.compact import count_face_down
from .._game.determinization import redraw_hidden, swap_hidden
from .._game.moves import FLOOR, State, States, copy_states, stock_cards
from .._solver import WON, verdicts_of_states
from .._solver.workspace import QUICK_NODES
from .._support.checks import InputError
from .._support.intrinsics import count, lowest, scratch
from .._support.jit import kernel
from .._support.random import mix
from .checks import Integers
from .rows import write_keys

Numbers = NDArray[np.uint64]

FEW_HIDDEN = 5
"""With so many hidden cards or fewer, it pays to go through every layout."""
PATIENCE = 1 << 16
"""A row is given up if its first so many draws are all lost."""
_ROUND = 1 << 16  # the most layouts that are solved at once


@kernel
def _shuffle(state: State, cards: int, number: int) -> None:
    """Draw the places of the face-down `cards` anew, from a generator that `number` seeds."""
    hidden, stock_left, generator = state.hidden, state.stock_left, scratch(1, np.uint64)
    generator[0] = mix(number)
    state.hidden, state.stock_left = cards, stock_cards(state) & cards != 0
    redraw_hidden(state, generator)
    state.hidden, state.stock_left = hidden, stock_left


@kernel
def _shuffle_rows(states: States, cards: Integers, numbers: Numbers) -> None:
    for row in range(len(states)):
        _shuffle(states[row], cards[row], numbers[row])


@kernel
def permute_rows(states: States, cards: Integers, numbers: Numbers) -> None:
    """Give each row's `n` face-down `cards` the order with that number, from 0 to `n! - 1`."""
    for row in range(len(states)):
        rest, placed, orders = cards[row], 0, 1
        for factor in range(2, count(rest) + 1):
            orders *= factor
        while rest:
            placed += 1
            orders //= placed
            others = cards[row]
            for _ in range(np.int64(numbers[row]) // orders % placed):
                others &= others - 1
            swap_hidden(states[row], lowest(rest), lowest(others))
            rest &= rest - 1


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
def _first_stranger(openings: States, states: States) -> int:
    for row in range(len(states)):
        if not _could_lead_to(openings[row], states[row]):
            return row
    return -1


class Layouts:
    """The layouts of each of `states`. Nothing here depends on where the hidden cards really lie.

    Args:
        states: The positions.
        openings: The opening of each, which must be winnable; or `None` to keep every layout.
        threads: How many threads the solver uses; by default one for each core.
    """

    def __init__(self, states: States, openings: States | None, threads: int | None = None) -> None:
        self._hidden, self._threads = states["hidden"].copy(), threads
        self._states, self._openings = self._forget(states), None
        self.keys = _keys(self._states)
        if openings is not None:
            if (row := _first_stranger(copy_states(openings), states)) >= 0:
                raise InputError(
                    f"row {row}: the opening does not lead to this position; it must be the start "
                    "of the same game, with the cards that have turned up in their real places"
                )
            self._openings = self._forget(openings)
            self.keys -= 3 * _keys(self._openings)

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
        rows = np.arange(len(states))
        return self._place(_shuffle_rows, states, rows, np.zeros(len(rows), np.uint64))

    def _place(self, place: kernel, states: States, rows: Integers, numbers: Numbers) -> States:
        placed = states.take(rows)
        place(placed, self._hidden[rows], numbers)
        return placed

    def _winnable(self, place: kernel, rows: Integers, numbers: Numbers) -> NDArray[np.bool_]:
        """Return whether the solver wins each opening. Only Wasp needs a limit to its search."""
        if self._openings is None:
            return np.ones(len(rows), np.bool_)
        openings = self._place(place, self._openings, rows, numbers)
        budget = QUICK_NODES if openings["any_card_fills_gap"].any() else None
        return verdicts_of_states(openings, budget, self._threads) == WON


def _keys(states: States) -> Numbers:
    keys = np.empty(len(states), np.uint64)
    write_keys(states, False, keys)
    return keys


def _counting(sizes: Integers) -> Numbers:
    """Return `range(size)` for each of `sizes`, one after the other."""
    return (np.arange(sizes.sum()) - (sizes.cumsum() - sizes).repeat(sizes)).astype(np.uint64)
