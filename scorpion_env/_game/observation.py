"""Writing and reading observations. A new kind needs a kernel and an entry in `OBSERVATIONS`."""

import functools
import itertools
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import ArrayLike, NDArray

from .._support.checks import InputError, flag, one_of
from .._support.intrinsics import scratch
from .._support.jit import Kernel, kernel
from .card_rows import CARDS_HIGH, cards_to_compact, write_cards
from .compact import COMPACT_HIGH, COMPACT_SIZE, copy_compact, read_compact, write_compact
from .game import Game
from .grid import GRID_HIGH, grid_to_compact, write_grid
from .move_list import move_list_high, slot_count, write_move_list
from .moves import States
from .rules import Rules, action_count, new_states

Observation = NDArray[Any]


@dataclass(frozen=True)
class ObservationKind:
    """All that the environments, `Positions` and the agents know of a kind of observation.

    Attributes:
        write: The kernel `write(state, reveal_hidden, out)`, which fills the flat array `out`.
        high: From the rules and `reveal_hidden`, an array of the observation's shape and dtype that
            holds the largest value of each number.
        low: The least value of every number.
        to_compact: The kernel that turns it into `compact`, if it holds the whole visible position.
        has_slots: Whether an action is the number of a slot in the list of moves.
    """

    write: Kernel
    high: Callable[[Rules, bool], Observation]
    low: int = 0
    to_compact: Kernel | None = None
    has_slots: bool = False

    def space(self, rules: Rules, reveal_hidden: bool = False) -> spaces.Box:
        """Return a new observation space."""
        high: Any = self.high(rules, reveal_hidden)
        return spaces.Box(self.low, high.copy(), dtype=high.dtype)

    def actions(self, rules: Rules, reveal_hidden: bool = False) -> int:
        """Return the size of the action space."""
        return slot_count(rules, reveal_hidden) if self.has_slots else action_count(rules)

    def observe(self, states: States, rules: Rules, reveal_hidden: bool) -> Observation:
        """Return the observation of each state, of shape `(n, ...)`."""
        high = self.high(rules, reveal_hidden)
        out = np.empty((len(states), high.size), high.dtype)
        _row_writer(self.write)(states, reveal_hidden, out)
        return out.reshape(len(states), *high.shape)


OBSERVATIONS = {
    "cards": ObservationKind(
        write_cards, lambda *_: CARDS_HIGH.ravel(), to_compact=cards_to_compact
    ),
    "grid": ObservationKind(write_grid, lambda *_: GRID_HIGH, to_compact=grid_to_compact),
    "compact": ObservationKind(write_compact, lambda *_: COMPACT_HIGH, to_compact=copy_compact),
    "moves": ObservationKind(write_move_list, move_list_high, low=-1, has_slots=True),
}


def check_kind(observation: object) -> ObservationKind:
    """Return the kind that a user's `observation` argument names."""
    return OBSERVATIONS[one_of("observation", observation, tuple(OBSERVATIONS))]


@functools.cache
def _kinds_by_shape() -> dict[tuple[int, ...], str]:
    """Return the name of the kind that has each shape, under any rules."""
    return {
        kind.high(Rules(any_card_fills_gap=wasp), reveal_hidden).shape: name
        for name, kind in OBSERVATIONS.items()
        for wasp, reveal_hidden in itertools.product((False, True), repeat=2)
    }


def observe(game: Game, observation: str = "cards", reveal_hidden: bool = False) -> Observation:
    """Return what the environment would show of `game`.

    Args:
        game: The game to look at.
        observation: `"cards"`, `"grid"`, `"compact"` or `"moves"`.
        reveal_hidden: Show the face-down cards too.
    """
    if not isinstance(game, Game):
        raise InputError(f"game must be a scorpion_env.Game, not {type(game).__name__}")
    kind, reveal_hidden = check_kind(observation), flag("reveal_hidden", reveal_hidden)
    with game._lock:
        return kind.observe(game._live, game.rules, reveal_hidden)[0]


@functools.cache
def _row_writer(write: Kernel) -> Kernel:
    @kernel
    def write_rows(states: States, reveal_hidden: bool, out: Observation) -> None:
        for row in range(len(states)):
            write(states[row], reveal_hidden, out[row])

    return write_rows


def read_observations(
    observations: ArrayLike, rules: Rules, *, single: bool = False
) -> tuple[States, NDArray[np.bool_]]:
    """Return a state that looks like each observation, and which ones reveal the hidden cards.

    Each is read by way of `compact`, and unseen cards fill the face-down places in ascending order.
    Raises `ValueError` unless some position gives exactly that observation. A `single` one comes
    without the axis of the rows.
    """
    given = _numbers(observations)
    seen = given[None] if single else given
    if seen.shape == (0,):
        seen = seen.reshape(0, COMPACT_SIZE)
    if (name := _kinds_by_shape().get(seen.shape[1:])) is None:
        known = [shape for shape, of in _kinds_by_shape().items() if OBSERVATIONS[of].to_compact]
        shapes = " or ".join(str(s) if single else f"(n, {', '.join(map(str, s))})" for s in known)
        subject = "an observation has" if single else "observations have"
        hint = ": put a single one in a list" * (given.shape in _kinds_by_shape())
        raise InputError(f"{subject} the shape {shapes}, not {given.shape}{hint}")
    if OBSERVATIONS[name].to_compact is None:
        raise InputError(
            f"no position can be rebuilt from the observation {name!r}, which does not say where "
            "the cards lie; use 'compact' or 'cards'"
        )
    high = OBSERVATIONS[name].high(rules, False)
    if high.dtype == np.uint8 and seen.dtype != np.uint8:
        seen = np.where((seen >= 0) & (seen < 255) & (seen == seen.round()), seen, 255)
    rows = np.require(seen, high.dtype, ["C", "A", "W"]).reshape(len(seen), high.size)
    states, revealed = new_states(len(rows), rules), np.empty(len(rows), np.bool_)
    if (wrong := _reader(name)(rows, states, revealed, np.empty(high.size, high.dtype))) >= 0:
        cause = "no position gives this observation: was it scaled, or changed by a wrapper?"
        raise InputError(cause if single else f"row {wrong}: {cause}")
    return states, revealed


def _numbers(observations: ArrayLike) -> Observation:
    if isinstance(observations, np.ndarray) and observations.dtype == np.uint8:
        return observations
    try:
        return np.asarray(observations, np.float32)
    except (TypeError, ValueError, OverflowError):
        raise InputError("an observation must be an array of numbers") from None


@functools.cache
def _reader(name: str) -> Kernel:
    to_compact: Any = OBSERVATIONS[name].to_compact
    write = OBSERVATIONS[name].write

    @kernel
    def read_rows(
        seen: Observation, states: States, revealed: NDArray[np.bool_], again: Observation
    ) -> int:
        packed = scratch(COMPACT_SIZE, np.uint8)
        for row in range(len(states)):
            to_compact(seen[row], packed)
            fits, revealed[row] = read_compact(packed, states[row])
            if fits:
                write(states[row], revealed[row], again)
                for index in range(len(again)):
                    fits &= again[index] == seen[row, index]
            if not fits:
                return row
        return -1

    return read_rows
