"""Determinization: from what a player sees to a game that fits, with a layout drawn for it."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .._support.checks import whole_number
from .._support.intrinsics import count, lowest, scratch, wide
from .._support.jit import kernel
from .._support.random import draw_below
from .cards import CARDS, COLUMNS, STOCK_SIZE
from .compact import count_face_down
from .game import Game
from .moves import FLOOR, IN_STOCK, NOWHERE, State, States, stock_cards
from .observation import read_observations
from .piles import build_state
from .position_text import read_position
from .rules import Rules, check_game

Seed = int | np.random.Generator | None


def sample_game(
    observation: ArrayLike, rules: Rules | None = None, seed: Seed = None, *, env: str | None = None
) -> Game:
    """Return a game that looks like `observation`, with its hidden cards drawn uniformly.

    Args:
        observation: One observation of any kind but `"moves"`.
        rules: The rules of the new game, which an observation does not hold.
        seed: Fixes the draw; or a NumPy generator to draw from.
        env: An ID such as `"Wasp-v0"`, in place of `rules`.
    """
    rules, _ = check_game(env, rules)
    states, revealed = read_observations(observation, rules, single=True)
    redraw_rows(states, revealed, new_generator(seed))
    return Game._from_states(states, rules)


def game_from_table(text: str, rules: Rules | None) -> Game:
    """Return a game that looks like the table in `text`, whose hidden cards may be `??`."""
    piles, rules = read_position(text, rules, any_order=True)
    return Game._from_states(build_state(piles, rules), rules)


def new_generator(seed: object) -> NDArray[np.uint64]:
    """Return the state that kernels draw from, for a user's `seed`."""
    if seed is None or isinstance(seed, np.random.Generator):
        seed = np.random.default_rng(seed).bit_generator.random_raw()
    return np.array([whole_number("seed", seed, 0, 2**64 - 1)], np.uint64)


@kernel
def _draw_order(hidden: int, generator: NDArray[np.uint64], order: NDArray[np.uint8]) -> None:
    """Write the set `hidden` in a uniformly drawn order."""
    places, cards, size = scratch(CARDS, np.uint8), hidden, 0
    while cards:
        other = draw_below(generator, size + 1) if size else 0
        places[size] = places[other]
        places[other] = size
        size += 1
        cards &= cards - 1
    for index in range(size):
        order[places[index]] = lowest(hidden)
        hidden &= hidden - 1


@kernel
def redraw_hidden(state: State, generator: NDArray[np.uint64]) -> None:
    """Draw the face-down cards anew, uniformly. Where they lay has no effect on the result."""
    hidden, counts, covering = state.hidden, count_face_down(state), 0
    for card in range(CARDS):
        covering |= (hidden >> state.below[card] & 1) << card
    covering &= ~hidden
    order, tops = scratch(CARDS, np.uint8), scratch(COLUMNS, np.uint8)
    _draw_order(hidden, generator, order)
    heads, laid = state.heads & ~hidden, 0
    for column in range(COLUMNS):
        top = FLOOR + column
        for _ in range(counts >> 8 * column & 0xFF):
            card = wide(order[laid])
            heads |= wide(top >= FLOOR) << card
            state.below[card], state.column[card], top = top, column, card
            laid += 1
        tops[column] = top
    state.heads = heads
    while covering:
        state.below[lowest(covering)] = tops[state.column[lowest(covering)]]
        covering &= covering - 1
    for place in range(STOCK_SIZE * state.stock_left):
        card = state.stock[place] = order[laid + place]
        state.below[card], state.column[card] = NOWHERE, IN_STOCK


@kernel
def redraw_unknown(state: State, known: int, generator: NDArray[np.uint64]) -> None:
    """Redraw the face-down cards but the `known`: the top ones of their piles, or a whole stock."""
    hidden, stock_left = state.hidden, state.stock_left
    state.hidden, state.stock_left = hidden & ~known, stock_cards(state) & ~known != 0
    redraw_hidden(state, generator)
    state.hidden, state.stock_left = hidden, stock_left


@kernel
def redraw_rows(states: States, kept: NDArray[np.bool_], generator: NDArray[np.uint64]) -> None:
    for row in range(len(states)):
        if not kept[row]:
            redraw_hidden(states[row], generator)


@kernel
def swap_hidden(state: State, first: int, second: int) -> None:
    """Exchange the places of two face-down cards."""
    state.below[first], state.below[second] = state.below[second], state.below[first]
    state.column[first], state.column[second] = state.column[second], state.column[first]
    both = first ^ second
    for card in range(CARDS):
        below = state.below[card]
        state.below[card] = below ^ both * ((below == first) | (below == second))
    for place in range(STOCK_SIZE * state.stock_left):
        if state.stock[place] == first or state.stock[place] == second:
            state.stock[place] ^= both
    if (state.heads >> first ^ state.heads >> second) & 1:
        state.heads ^= (1 << first) | (1 << second)


@kernel
def permute_rows(states: States, cards: NDArray[np.int64], numbers: NDArray[np.uint64]) -> None:
    """Give each row's `n` face-down `cards` the order with that number, from 0 to `n! - 1`."""
    for row in range(len(states)):
        rest, placed, orders = cards[row], 0, 1
        for factor in range(2, count(rest) + 1):
            orders *= factor
        while rest:  # The number's digits are the choices of a shuffle.
            placed += 1
            orders //= placed
            others = cards[row]
            for _ in range(wide(numbers[row]) // orders % placed):
                others &= others - 1
            swap_hidden(states[row], lowest(rest), lowest(others))
            rest &= rest - 1
