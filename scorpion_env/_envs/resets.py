"""The arguments of `reset`, checked before anything changes."""

import reprlib
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._game.game import Game
from .._game.moves import States, copy_states
from .._game.rules import Rules
from .._positions import Positions, states_of
from .._support.checks import InputError, whole_number

GAME_OPTIONS = ("deal", "layout", "positions")
"""The options that choose a game, in place of the next deal drawn."""


def check_seed(seed: object) -> int | None:
    """Return `seed` as Gymnasium wants it, which refuses NumPy's integers."""
    return None if seed is None else whole_number("seed", seed, 0, 2**128 - 1)


def check_options(options: object, known: tuple[str, ...]) -> Mapping[str, Any]:
    """Return `options`, if it has only `known` keys and chooses at most one game."""
    if options is None:
        return {}
    if not isinstance(options, Mapping):
        raise InputError(f"options must be a dict, not {reprlib.repr(options)}")
    for key in options:
        if key not in known:
            listed = ", ".join(map(repr, known))
            raise InputError(f"unknown reset option {reprlib.repr(key)}; the options are {listed}")
    if len(given := [repr(key) for key in GAME_OPTIONS if key in options]) > 1:
        raise InputError(f"the reset options {' and '.join(given)} cannot be used together")
    return options


def given_states(options: Mapping[str, Any], rules: Rules, chosen: NDArray[np.bool_]) -> States:
    """Return the states that `"layout"` or `"positions"` gives: one, or one for each chosen row."""
    if "layout" in options:
        return _layout_states(options["layout"], rules)
    positions, rows = options["positions"], len(chosen)
    if not isinstance(positions, Positions):
        raise InputError(
            f"positions must be scorpion_env.Positions, not {type(positions).__name__}"
        )
    positions = positions.copy()
    if positions.rules != rules:
        raise InputError(f"the positions have {positions.rules}, and the environment {rules}")
    if len(positions) not in (1, rows):
        wanted = "one row" if rows == 1 else f"one row or {rows}, one for each game"
        raise InputError(f"positions must have {wanted}, not {len(positions)}")
    used = chosen if len(positions) == rows else np.ones(1, np.bool_)
    if (over := positions.over & used).any():
        row = over.argmax()
        outcome = "won" if positions.won[row] else "stuck"
        raise InputError(f"row {row} of the positions is already over: it is {outcome}")
    return copy_states(states_of(positions[used]))


def _layout_states(text: str, rules: Rules) -> States:
    """Return the position in `text` as an array of one state. A finished game is refused."""
    game = Game.from_text(text, rules)
    if game.over:
        raise InputError(
            f"the layout's game is already over: it is {'won' if game.won else 'stuck'}"
        )
    return game._states
