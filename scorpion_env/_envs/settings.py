"""The environments' keywords: their defaults, their checks, and the spaces that follow."""

import dataclasses
import difflib
import functools
from collections.abc import Mapping
from typing import Any, Self

import numpy as np
from gymnasium import spaces

from .._game.observation import upper_bounds
from .._game.rules import Rules, action_count
from .._solver.tables import SPLITS
from .._support.checks import flag, one_of
from .deal_pool import DealPool, split_pool, users_pool

RENDER_MODES = ("ansi", "rgb_array")
_FLAGS = ("any_card_fills_gap", "deal_only_when_stuck", "winnable_only", "reveal_hidden")
_CHOICES = {
    "split": tuple(SPLITS),
    "observation": ("cards", "grid"),
    "reward": ("win", "progress"),
    "on_illegal": ("ignore", "terminate", "raise"),
}


class UnknownKeywordError(ValueError, TypeError):
    """Bad input like any other, and also the `TypeError` that Python would raise."""


@dataclasses.dataclass(frozen=True, kw_only=True, eq=False)
class Settings:
    """Checked keywords. `ScorpionEnv` says what each one means."""

    any_card_fills_gap: bool = False
    deal_only_when_stuck: bool = False
    winnable_only: bool = True
    split: str = "train"
    deals: dataclasses.InitVar[object] = None
    observation: str = "cards"
    reveal_hidden: bool = False
    reward: str = "win"
    on_illegal: str = "ignore"
    render_mode: str | None = None
    _chosen: DealPool | None = dataclasses.field(init=False, repr=False)

    def __post_init__(self, deals: object) -> None:
        for name in _FLAGS:
            object.__setattr__(self, name, flag(name, getattr(self, name)))
        for name, choices in _CHOICES.items():
            one_of(name, getattr(self, name), choices)
        if self.render_mode is not None:
            one_of("render_mode", self.render_mode, RENDER_MODES)
        object.__setattr__(self, "_chosen", None if deals is None else users_pool(deals))

    @classmethod
    def from_keywords(cls, keywords: Mapping[str, Any]) -> Self:
        """Like the constructor, with a better message for a keyword that does not exist."""
        known = [name for name in cls.__annotations__ if not name.startswith("_")]
        for name in keywords:
            if name not in known:
                close = difflib.get_close_matches(name, known, n=1)
                hint = f"did you mean {close[0]!r}?" if close else f"known: {', '.join(known)}"
                raise UnknownKeywordError(f"unknown keyword {name!r} ({hint})")
        return cls(**keywords)

    def __deepcopy__(self, memo: object) -> Self:
        return self

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "pool"}

    @property
    def rules(self) -> Rules:
        return Rules(self.any_card_fills_gap, self.deal_only_when_stuck)

    @functools.cached_property
    def pool(self) -> DealPool:
        """The deals to draw from. A split's are shared, and left out of copies and pickles."""
        return self._chosen or split_pool(self.split, self.winnable_only, self.rules)

    def observation_space(self) -> spaces.Space[Any]:
        return spaces.Box(0, upper_bounds(self.observation), dtype=np.float32)

    def action_space(self) -> spaces.Space[Any]:
        return spaces.Discrete(action_count(self.rules))
