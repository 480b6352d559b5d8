"""The arguments of `reset`, checked before anything changes, as arrays that kernels can trust."""

import reprlib
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from gymnasium.vector import AutoresetMode

from .._game.deals import Flags, Halves, deal_halves
from .._game.game import Game
from .._game.moves import States
from .._game.rules import Rules
from .._positions.checks import one_a_row
from .._positions.positions import Positions
from .._support.checks import InputError, one_of, whole_number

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


def given_states(options: Mapping[str, Any], rules: Rules, chosen: Flags) -> States:
    """Return the states that `"layout"` or `"positions"` gives: one, or one for each chosen row."""
    if "layout" in options:
        game = Game.from_text(options["layout"], rules)
        if game.over:
            outcome = "won" if game.won else "stuck"
            raise InputError(f"the game in the position text is already over: it is {outcome}")
        return game._states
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
    return positions[used]._states


def check_autoreset_mode(mode: object) -> AutoresetMode:
    if isinstance(mode, AutoresetMode):
        return mode
    return AutoresetMode(one_of("autoreset_mode", mode, [known.value for known in AutoresetMode]))


def check_reset_mask(mask: object, rows: int) -> Flags:
    array = one_a_row("reset_mask", mask, rows)
    if array.dtype != np.bool_:
        raise InputError(f"reset_mask must be of dtype bool, not {array.dtype}")
    return array.copy()


def check_deals(deals: object, rows: int) -> Halves:
    """Return a deal for each row, given one deal for all or one for each."""
    if not _is_several(deals):
        return deal_halves("deal", [deals]).repeat(rows, axis=0)
    halves = deal_halves("deal", deals)
    if len(halves) != rows:
        raise InputError(f"deal must be one number or {rows}, one a row, not {len(halves)}")
    return halves


def check_seeds(seed: object, rows: int) -> list[int | None]:
    """Return a seed for each row. A single one counts up from row to row, as in Gymnasium."""
    if not _is_several(seed):
        first = check_seed(seed)
        return [None if first is None else first + row for row in range(rows)]
    return [check_seed(one) for one in one_a_row("seed", np.array(seed, object), rows)]


def _is_several(value: object) -> bool:
    if isinstance(value, Sequence):
        return not isinstance(value, str | bytes)
    return getattr(value, "ndim", 0) > 0
