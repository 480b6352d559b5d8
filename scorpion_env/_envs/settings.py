"""The environments' keywords: their defaults, their checks, and the spaces that follow."""

import dataclasses
import difflib
import functools
from collections.abc import Container, Mapping
from typing import Any, Self

from gymnasium import spaces

from .._game.deals import STANDARD_FACE_DOWN, FaceDown, check_face_down, face_down_places
from .._game.observation import OBSERVATIONS, Observation, ObservationKind, check_kind
from .._game.rules import Rules
from .._solver.tables import SPLITS, check_decidable
from .._support.checks import InputError, flag, one_of
from .deal_pool import DealPool, only_winnable, split_pool, users_pool, within_split

RENDER_MODES = ("ansi", "rgb_array")
_FLAGS = ("any_card_fills_gap", "deal_only_when_stuck", "winnable_only", "reveal_hidden")
_CHOICES = {
    "split": tuple(SPLITS),
    "observation": tuple(OBSERVATIONS),
    "reward": ("win", "progress"),
    "on_illegal": ("ignore", "terminate", "raise", "first"),
}


class UnknownKeywordError(InputError, TypeError):
    """An unknown keyword. It is both a `ValueError` and the `TypeError` that Python would raise."""


@dataclasses.dataclass(frozen=True, kw_only=True, eq=False)
class Settings:
    """Checked keywords. `ScorpionEnv` says what each one means."""

    any_card_fills_gap: bool = False
    deal_only_when_stuck: bool = False
    face_down: FaceDown = STANDARD_FACE_DOWN
    winnable_only: bool = True
    split: str = "train"
    deals: dataclasses.InitVar[object] = None
    observation: str = "cards"
    reveal_hidden: bool = False
    reward: str = "win"
    on_illegal: str | None = None
    render_mode: str | None = None
    _given: dataclasses.InitVar[Container[str]] = ()  # the keywords that the user named
    _chosen: DealPool | None = dataclasses.field(init=False, repr=False)

    def __post_init__(self, deals: object, given: Container[str]) -> None:
        for name in _FLAGS:
            object.__setattr__(self, name, flag(name, getattr(self, name)))
        has_slots = check_kind(self.observation).has_slots
        if self.on_illegal is None:
            object.__setattr__(self, "on_illegal", "first" if has_slots else "ignore")
        for name, choices in _CHOICES.items():
            one_of(name, getattr(self, name), choices)
        if self.on_illegal == "first" and not has_slots:
            raise InputError("on_illegal='first' plays the first slot of observation='moves'")
        if self.render_mode is not None:
            one_of("render_mode", self.render_mode, RENDER_MODES)
        object.__setattr__(self, "face_down", check_face_down(self.face_down))
        object.__setattr__(self, "_chosen", None if deals is None else self._listed(deals, given))
        if self.solves_each_deal:
            check_decidable(self.rules, self.face_down)

    def _listed(self, deals: object, given: Container[str]) -> DealPool:
        """Return the listed deals that fit `split` and `winnable_only`, if the user named those."""
        pool = users_pool(deals)
        if "split" in given:
            pool = within_split(pool, self.split)
        if "winnable_only" in given and self.winnable_only:
            pool = only_winnable(pool, self.rules, self.face_down)
        return pool

    @classmethod
    def from_keywords(cls, keywords: Mapping[str, Any]) -> Self:
        """Call the constructor, with a better message for a keyword that does not exist."""
        known = [name for name in cls.__annotations__ if not name.startswith("_")]
        for name in keywords:
            if name not in known:
                close = difflib.get_close_matches(name, known, n=1)
                hint = f"did you mean {close[0]!r}?" if close else f"known: {', '.join(known)}"
                raise UnknownKeywordError(f"unknown keyword {name!r} ({hint})")
        return cls(**keywords, _given=keywords)

    def __deepcopy__(self, memo: object) -> Self:
        return self

    def __getstate__(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in dataclasses.fields(self)}

    @property
    def rules(self) -> Rules:
        return Rules(self.any_card_fills_gap, self.deal_only_when_stuck)

    @functools.cached_property
    def pool(self) -> DealPool:
        """The deals to draw from. A split's are shared, and left out of copies and pickles."""
        from_table = self.winnable_only and not self.solves_each_deal
        return self._chosen or split_pool(self.split, from_table, self.rules)

    @functools.cached_property
    def solves_each_deal(self) -> bool:
        """Whether `pool` has lost deals that must be skipped, as no table knows this pattern."""
        return self.winnable_only and self._chosen is None and self.face_down != STANDARD_FACE_DOWN

    @functools.cached_property
    def places(self) -> int:
        """`face_down` as the dealing kernels take it."""
        return face_down_places(self.face_down)

    @property
    def kind(self) -> ObservationKind:
        return OBSERVATIONS[self.observation]

    @functools.cached_property
    def high(self) -> Observation:
        """An array with the shape and dtype of an observation."""
        return self.kind.high(self.rules, self.reveal_hidden)

    @functools.cached_property
    def actions(self) -> int:
        """The size of the action space."""
        return self.kind.actions(self.rules, self.reveal_hidden)

    @functools.cached_property
    def slots(self) -> int:
        """The length of `info["slot_actions"]`, or 0 if there is none."""
        return self.actions * self.kind.has_slots

    def observation_space(self) -> spaces.Space[Any]:
        return self.kind.space(self.rules, self.reveal_hidden)

    def action_space(self) -> spaces.Space[Any]:
        return spaces.Discrete(self.actions)
