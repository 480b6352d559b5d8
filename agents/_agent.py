"""What all agents share: the interface, and the checks of what they are given."""

import math
import numbers

import numpy as np
from numpy.typing import ArrayLike, NDArray

from scorpion_env import Rules

Observations = NDArray[np.float32]
Masks = NDArray[np.bool_]

OBSERVATION_SHAPES = {"cards": (52 * 16,), "grid": (1, 7, 52)}


class Agent:
    """A player that gets observations and masks, and nothing else.

    A subclass defines `_scores`, and `_act` too unless it plays the action that scores highest.
    Both get arrays that have been checked. Any row of any call may be any game.

    Attributes:
        rules: The rules that it plays by.
        observation: The kind of observation that it reads, "cards" or "grid".
        reveal_hidden: Whether it was made for observations that show the hidden cards.
    """

    observation: str = "cards"
    reveal_hidden: bool = False

    def __init__(self, rules: Rules | None = None) -> None:
        self.rules = checked_rules(rules)

    def act(self, observations: ArrayLike, masks: ArrayLike) -> NDArray[np.int64]:
        """Choose a legal action for each row: `(n, size)` and `(n, actions)` in, `(n,)` out."""
        seen, legal = self._checked(observations, masks)
        if not len(seen):
            return np.zeros(0, np.int64)
        return np.asarray(self._act(seen, legal), np.int64)

    def scores(self, observations: ArrayLike, masks: ArrayLike) -> NDArray[np.float32]:
        """Its preference for each action, `(n, actions)`: higher is better, illegal is `-inf`."""
        seen, legal = self._checked(observations, masks)
        if not len(seen):
            return np.zeros(legal.shape, np.float32)
        return np.where(legal, self._scores(seen, legal), -np.inf).astype(np.float32)

    def reseed(self, seed: int) -> None:
        """Restart the stream of random numbers, in an agent that draws on one from call to call."""

    def _scores(self, observations: Observations, masks: Masks) -> NDArray[np.floating]:
        """A finite score for each legal action; the other entries are ignored."""
        raise NotImplementedError(f"{type(self).__name__} gives no scores")

    def _act(self, observations: Observations, masks: Masks) -> NDArray[np.integer]:
        return np.where(masks, self._scores(observations, masks), -np.inf).argmax(axis=1)

    def _checked(self, observations: ArrayLike, masks: ArrayLike) -> tuple[Observations, Masks]:
        shape = OBSERVATION_SHAPES[self.observation]
        seen = _rows(observations, shape, f"'{self.observation}' observations")
        legal = _rows(masks, (action_count(self.rules),), "under this agent's rules, masks")
        if len(seen) != len(legal):
            raise ValueError(f"got {len(seen)} observations but {len(legal)} masks")
        if not np.isfinite(seen).all():
            raise ValueError("an observation holds NaN or infinity")
        if legal.dtype != np.bool_ and ((legal != 0) & (legal != 1)).any():
            raise ValueError("a mask holds values other than 0 and 1")
        if not legal.any(axis=1).all():
            raise ValueError(f"mask {legal.any(axis=1).argmin()} allows no action")
        return np.ascontiguousarray(seen, np.float32), np.ascontiguousarray(legal, np.bool_)


def action_count(rules: Rules) -> int:
    """The size of the action space under `rules`."""
    return 413 if rules.any_card_fills_gap else 77


def checked_rules(rules: Rules | None) -> Rules:
    """`rules`, with None standing for the standard ones."""
    if rules is None:
        return Rules()
    if not isinstance(rules, Rules):
        raise ValueError(f"rules must be a scorpion_env.Rules, not {rules!r}")
    return rules


def checked_integer(value: object, name: str, least: int, most: float = math.inf) -> int:
    """`value` as an int, if it is a whole number from `least` to `most`."""
    if isinstance(value, numbers.Integral) and not isinstance(value, bool):
        number = int(value)
        if least <= number <= most:
            return number
    limits = f"of at least {least:,}" if most == math.inf else f"from {least:,} to {most:,}"
    raise ValueError(f"{name} must be a whole number {limits}, not {value!r}")


def _rows(values: ArrayLike, shape: tuple[int, ...], what: str) -> np.ndarray:
    array = np.asarray(values)
    if array.dtype.kind not in "biuf":
        raise ValueError(f"{what} must be numbers, not {array.dtype}")
    if array.shape[1:] != shape:
        wanted = ", ".join(map(str, ("n", *shape)))
        hint = "; for one game, add a first axis with [None]" if array.shape == shape else ""
        raise ValueError(f"{what} must have shape ({wanted}), not {array.shape}{hint}")
    return array
