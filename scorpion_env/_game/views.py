"""From a game to what a player sees of it, and from that back to a game that fits."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .._support.checks import InputError, flag, one_of, whole_number
from .._support.intrinsics import lowest, scratch
from .._support.jit import kernel
from .._support.random import draw_below
from .cards import CARDS, COLUMNS, STOCK_SIZE, SUITS
from .game import Game
from .moves import IN_STOCK, State, States
from .observation import (
    COLUMN,
    DEPTH,
    FACE_DOWN,
    FACE_DOWN_PLANE,
    FACE_UP_PLANE,
    FEATURES,
    FIRST_SUIT_PLANE,
    LIFTED,
    LIFTED_PLANE,
    NO_COLUMN,
    RANK_PLANE,
    SCALE,
    SHAPES,
    STOCK_LEFT,
    STOCK_PLANE,
    Observation,
    upper_bounds,
    write_cards,
    write_grid,
)
from .piles import Layout, build_state
from .rules import Rules, check_rules

_Places = dict[tuple[int, int], int]
"""The card at each known (column, depth); the stock is column `IN_STOCK`."""
_Sight = tuple[_Places, set[int], set[int], bool]
"""The known places, the cards that are face up, those that are lifted, and if the stock is left."""

_BOUNDS = {kind: upper_bounds(kind) for kind in SHAPES}


def observe(game: Game, observation: str = "cards", reveal_hidden: bool = False) -> Observation:
    """What the environment would show of `game`.

    Args:
        game: The game to look at.
        observation: `"cards"` or `"grid"`.
        reveal_hidden: Show the face-down cards too.
    """
    if not isinstance(game, Game):
        raise InputError(f"game must be a scorpion_env.Game, not {type(game).__name__}")
    kind = one_of("observation", observation, tuple(SHAPES))
    return observe_state(game._states[0], kind, flag("reveal_hidden", reveal_hidden))


def sample_game(
    observation: ArrayLike,
    rules: Rules | None = None,
    seed: int | np.random.Generator | None = None,
) -> Game:
    """A game that looks like `observation`, with the cards that it hides drawn uniformly.

    Args:
        observation: One observation of either kind.
        rules: The rules of the new game, which an observation does not hold.
        seed: Fixes the draw; or a NumPy generator to draw from.
    """
    rules = check_rules(rules)
    states, revealed = read_observation(observation, rules)
    if seed is None or isinstance(seed, np.random.Generator):
        seed = np.random.default_rng(seed).bit_generator.random_raw()
    generator = np.array([whole_number("seed", seed, 0, 2**64 - 1)], np.uint64)
    if not revealed:
        shuffle_hidden(states[0], generator)
    return Game._from_states(states, rules)


def observe_state(state: State, kind: str, reveal_hidden: bool) -> Observation:
    out = np.empty(SHAPES[kind], np.float32)
    (write_cards if kind == "cards" else write_grid)(state, reveal_hidden, out.reshape(-1))
    return out


def read_observation(observation: ArrayLike, rules: Rules) -> tuple[States, bool]:
    """A state that looks like `observation`, and whether that reveals the hidden cards.

    Unseen cards fill the face-down places in ascending order. Raises `ValueError` unless some
    position gives exactly this observation.
    """
    try:
        seen = np.asarray(observation, np.float32)
    except (TypeError, ValueError):
        raise InputError("an observation must be an array of numbers") from None
    kind = next((kind for kind, shape in SHAPES.items() if shape == seen.shape), None)
    if kind is None:
        shapes = " or ".join(map(str, SHAPES.values()))
        raise InputError(f"an observation has the shape {shapes}, not {seen.shape}")
    if ((seen >= 0) & (seen <= _BOUNDS[kind])).all():
        places, face_up, lifted, stock_left = (_read_cards if kind == "cards" else _read_grid)(seen)
        revealed = len(places) > len(face_up)
        try:
            states = build_state(_fill(places, face_up, lifted, stock_left), rules)
        except ValueError:
            pass
        else:
            if np.array_equal(observe_state(states[0], kind, revealed), seen):
                return states, revealed
    raise InputError("no position gives this observation: was it scaled, or changed by a wrapper?")


def _read_cards(seen: Observation) -> _Sight:
    places, face_up, lifted = {}, set(), set()
    for card, row in enumerate(seen.reshape(CARDS, FEATURES).tolist()):
        if row[LIFTED]:
            lifted.add(card)
        elif row[COLUMN] != NO_COLUMN:
            places[int(row[COLUMN]), int(row[DEPTH] / SCALE)] = card
            if not row[FACE_DOWN]:
                face_up.add(card)
    return places, face_up, lifted, bool(seen[STOCK_LEFT])


def _read_grid(seen: Observation) -> _Sight:
    places, face_up = {}, set()
    suits = seen[FIRST_SUIT_PLANE : FIRST_SUIT_PLANE + len(SUITS)]
    for suit, column, depth in np.argwhere(suits).tolist():
        card = len(SUITS) * (int(seen[RANK_PLANE, column, depth] / SCALE) - 1) + suit
        if seen[FACE_UP_PLANE, column, depth]:
            face_up.add(card)
        on_table = seen[FACE_UP_PLANE, column, depth] or seen[FACE_DOWN_PLANE, column, depth]
        places[(column, depth) if on_table else (IN_STOCK, column)] = card
    lifted = {card for card in range(CARDS) if seen[LIFTED_PLANE, card % len(SUITS), 0]}
    return places, face_up, lifted, bool(seen[STOCK_PLANE].any())


def _fill(places: _Places, face_up: set[int], lifted: set[int], stock_left: bool) -> Layout:
    """Put the unseen cards wherever there is a known card further up, and in the stock."""
    unseen = iter(sorted(set(range(CARDS)) - lifted - set(places.values())))
    sizes = {IN_STOCK: STOCK_SIZE * stock_left}
    for column, depth in places:
        sizes[column] = max(sizes.get(column, 0), depth + 1)
    *columns, stock = (
        tuple(
            places[column, depth] if (column, depth) in places else next(unseen, CARDS)
            for depth in range(sizes.get(column, 0))
        )
        for column in range(COLUMNS + 1)
    )
    face_down = tuple(sum(card not in face_up for card in column) for column in columns)
    return Layout(tuple(columns), face_down, stock)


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
def shuffle_hidden(state: State, generator: NDArray[np.uint64]) -> None:
    """Draw the face-down cards anew, uniformly."""
    cards, size, hidden = scratch(CARDS, np.int64), 0, state.hidden
    while hidden:
        cards[size] = lowest(hidden)
        size += 1
        hidden &= hidden - 1
    for index in range(1, size):
        swap_hidden(state, cards[index], cards[draw_below(generator, index + 1)])
