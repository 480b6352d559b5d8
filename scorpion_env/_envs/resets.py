"""The arguments of `reset`, checked before anything changes."""

import reprlib
from collections.abc import Mapping
from typing import Any

from .._game.game import Game
from .._game.moves import States
from .._game.rules import Rules
from .._support.checks import InputError, whole_number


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
    if "deal" in options and "layout" in options:
        raise InputError("the reset options 'deal' and 'layout' cannot be used together")
    return options


def layout_states(text: str, rules: Rules) -> States:
    """The position in `text`, as an array of one, if there is a move to make in it."""
    game = Game.from_text(text, rules)
    if game.over:
        raise InputError(
            f"the layout's game is already over: it is {'won' if game.won else 'stuck'}"
        )
    return game._states
