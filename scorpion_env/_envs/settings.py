"""The environments' keywords: their defaults and checks, and the deals and spaces that follow."""

import bisect
import dataclasses
import difflib
import functools
from collections.abc import Container, Mapping
from typing import Any, NamedTuple, Self

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from .._game.deals import (
    HALF_BITS,
    LAST_DEAL,
    WORD,
    Halves,
    check_deal,
    deal_halves,
    face_down_places,
)
from .._game.observation import OBSERVATIONS, Observation, ObservationKind, check_kind
from .._game.rules import STANDARD_FACE_DOWN, FaceDown, Rules, check_face_down
from .._solver.tables import SPLITS, are_winnable, check_decidable, proved_deals
from .._support.checks import InputError, flag, one_of, whole_number
from .._support.jit import kernel
from .._support.random import draw_below

RANGE_KEYS = ("start", "stop", "step")
"""A range of deals is written in JSON as an object with these keys."""

_INT64_END = 2**63

RENDER_MODES = ("ansi", "rgb_array")
_FLAGS = ("any_card_fills_gap", "deal_only_when_stuck", "winnable_only", "reveal_hidden")
_CHOICES = {
    "split": tuple(SPLITS),
    "observation": tuple(OBSERVATIONS),
    "reward": ("win", "progress"),
    "on_illegal": ("ignore", "terminate", "raise", "first"),
}


class DealPool(NamedTuple):
    """The deals to draw from: those `listed`, or else `size` of them from `first` by `stride`."""

    listed: Halves
    size: int
    first: int = 0
    stride: int = 0

    @property
    def numbers(self) -> range:
        """The deals of a pool that lists none."""
        return range(self.first, self.first + self.size * self.stride, self.stride)


@kernel
def draw_deal(pool: DealPool, generator: NDArray[np.uint64]) -> tuple[int, int]:
    """Draw a deal uniformly from `pool`, and return the low and high halves of its number."""
    index = draw_below(generator, pool.size)
    if len(pool.listed):
        return pool.listed[index, 0], pool.listed[index, 1]
    number = pool.first + index * pool.stride
    return number & WORD, number >> HALF_BITS


def start_generator(np_random: np.random.Generator) -> int:
    """Return a first state for our generator: a raw draw, the same in every NumPy version."""
    return int(np_random.bit_generator.random_raw())


@functools.cache
def _split_pool(split: str, winnable_only: bool, rules: Rules) -> DealPool:
    """Return the deals of a split, or only those that are proved winnable."""
    return _users_pool(
        proved_deals(split, rules, STANDARD_FACE_DOWN) if winnable_only else SPLITS[split]
    )


def _users_pool(deals: object) -> DealPool:
    """Check the keyword `deals`. A range may be of any length, as it is not listed."""
    if isinstance(deals, Mapping) and set(deals) == set(RANGE_KEYS):
        limit = 2 * LAST_DEAL
        start, stop, step = (whole_number(key, deals[key], -limit, limit) for key in RANGE_KEYS)
        deals = range(start, stop, step) if step else []
    if isinstance(deals, range) and deals:
        first, last = check_deal(deals[0]), check_deal(deals[-1])
        if max(first, last, abs(deals.step)) < _INT64_END:
            return DealPool(np.empty((0, 2), np.int64), len(deals), first, deals.step)
    listed = deal_halves("deals", deals)
    if not len(listed):
        raise InputError("deals is empty: there is nothing to draw from")
    return DealPool(listed, len(listed))


def _within_split(pool: DealPool, split: str) -> DealPool:
    """Return the deals of `pool` that are in a split."""
    start, stop = SPLITS[split].start, SPLITS[split].stop
    if len(pool.listed):
        lows, highs = pool.listed.T
        numbers = lows + (highs.clip(max=2**30) << HALF_BITS)  # That is past every split.
        listed = pool.listed[(numbers >= start) & (numbers < stop)]
        pool = DealPool(listed, len(listed))
    else:
        order = 1 if pool.stride > 0 else -1
        rising = pool.numbers[::order]
        kept = rising[bisect.bisect_left(rising, start) : bisect.bisect_left(rising, stop)][::order]
        pool = pool._replace(size=len(kept), first=kept.start)
    if not pool.size:
        raise InputError(
            f"none of the listed deals is in the {split} split, which is deals {start:,} to "
            f"{stop - 1:,}: leave split out to draw from all of them"
        )
    return pool


def _only_winnable(pool: DealPool, rules: Rules, face_down: FaceDown) -> DealPool:
    """Return the deals of `pool` that are proved winnable."""
    listed = pool.listed if len(pool.listed) else deal_halves("deals", pool.numbers)
    listed = listed[are_winnable(listed, rules, face_down)]
    if not len(listed):
        raise InputError(
            "none of the listed deals can be won: leave winnable_only out to play them"
        )
    return DealPool(listed, len(listed))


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
        pool = _users_pool(deals)
        if "split" in given:
            pool = _within_split(pool, self.split)
        if "winnable_only" in given and self.winnable_only:
            pool = _only_winnable(pool, self.rules, self.face_down)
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
        return self._chosen or _split_pool(self.split, from_table, self.rules)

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
