"""The base class of agents, which checks what they are given and what they return."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from scorpion_env import Rules
from scorpion_env._core import OBSERVATIONS, InputError, check_rules

Observations = NDArray[Any]
Masks = NDArray[np.bool_]

TEXT = "text"
AGENT_OBSERVATIONS = (*OBSERVATIONS, TEXT)


class Agent:
    """A player that gets observations and masks, and nothing else.

    A subclass defines `score_actions`, or `choose_actions`, or both. They get arrays that have been
    checked, and any row of any call may be any game.

    Attributes:
        rules: The rules that it plays by.
        observation: The kind of observation that it reads: "cards", "grid" or "compact"; "moves",
            with which its masks and actions are of slots; or "text", which comes as a list of
            strings and may be answered in words.
        reveal_hidden: Whether it was made for observations that show the hidden cards.
        face_down: For a run, the layout that it was trained on, which `evaluate` deals by default.
    """

    observation: str = "cards"
    reveal_hidden: bool = False
    face_down: tuple[int, ...] | None = None

    def __init__(self, rules: Rules | None = None) -> None:
        self.rules = check_rules(rules)

    def act(self, observations: ArrayLike, masks: ArrayLike) -> NDArray[np.int64]:
        """Choose a legal action for each row: `(n, size)` and `(n, actions)` in, `(n,)` out."""
        seen, legal = self._checked(observations, masks)
        if not len(seen):
            return np.zeros(0, np.int64)
        chosen = self._act(seen, legal)
        if self.observation == TEXT:
            return np.asarray(chosen, object)
        actions = np.asarray(chosen)
        whole = actions.dtype.kind in "iuf" and actions.shape == (len(seen),)
        if not whole or (actions % 1 != 0).any():
            raise InputError(
                f"an agent must return one whole number for each of the {len(seen)} games, "
                f"not {chosen!r:.80}"
            )
        return actions.astype(np.int64)

    def scores(self, observations: ArrayLike, masks: ArrayLike) -> NDArray[np.float32]:
        """Score each action, `(n, actions)`. Higher is better, and an illegal one gets `-inf`."""
        seen, legal = self._checked(observations, masks)
        if not len(seen):
            return np.zeros(legal.shape, np.float32)
        return self._legal_scores(seen, legal).astype(np.float32)

    def reseed(self, seed: int) -> None:
        """Restart the stream of random numbers, in an agent that draws on one from call to call."""

    def score_actions(self, observations: Observations, masks: Masks) -> NDArray[np.floating]:
        """Score each action, `(n, actions)`, in a subclass. Illegal actions' scores are ignored."""
        raise NotImplementedError(f"{type(self).__name__} gives no scores")

    def choose_actions(self, observations: Observations, masks: Masks) -> NDArray[np.integer]:
        """Choose an action for each row. Unless a subclass defines it, the highest score wins."""
        return self._legal_scores(observations, masks).argmax(axis=1)

    # A subclass may define these two in their place, so all calls go through them.

    def _scores(self, observations: Observations, masks: Masks) -> NDArray[np.floating]:
        return self.score_actions(observations, masks)

    def _act(self, observations: Observations, masks: Masks) -> NDArray[np.integer]:
        return self.choose_actions(observations, masks)

    def _legal_scores(self, observations: Observations, masks: Masks) -> NDArray[np.floating]:
        """Return the scores, with `-inf` for illegal actions. Refuse any that rank no action."""
        scores, name = np.asarray(self._scores(observations, masks)), type(self).__name__
        if scores.shape not in (masks.shape, masks.shape[1:]) or scores.dtype.kind not in "biufO":
            raise InputError(
                f"{name} must give a number for each action, of shape {masks.shape}, and gave "
                f"{scores.dtype} of shape {scores.shape}"
            )
        scores = np.where(masks, scores, -np.inf).astype(np.float64)
        best = scores.max(axis=1)
        if np.isnan(best).any():
            raise InputError(f"{name} scores a legal action as NaN; has its network diverged?")
        if np.isneginf(best).any():
            raise InputError(f"{name} scores every legal action of a game as -inf")
        return scores

    def _checked(self, observations: ArrayLike, masks: ArrayLike) -> tuple[Any, Masks]:
        is_text = self.observation == TEXT
        seen = _texts(observations) if is_text else self._arrays(observations)
        kind = OBSERVATIONS["cards" if is_text else self.observation]
        actions = kind.actions(self.rules, self.reveal_hidden)
        legal = _rows(masks, (actions,), "under this agent's rules, masks")
        if len(seen) != len(legal):
            raise InputError(f"got {len(seen)} observations but {len(legal)} masks")
        if legal.dtype != np.bool_ and ((legal != 0) & (legal != 1)).any():
            raise InputError("a mask holds values other than 0 and 1")
        if not legal.any(axis=1).all():
            raise InputError(f"mask {legal.any(axis=1).argmin()} allows no action")
        return seen, np.ascontiguousarray(legal, np.bool_)

    def _arrays(self, observations: ArrayLike) -> Observations:
        kind = OBSERVATIONS[self.observation]
        high = kind.high(self.rules, self.reveal_hidden)
        seen = _rows(observations, high.shape, f"'{self.observation}' observations")
        if not ((seen >= kind.low) & (seen <= high)).all():
            raise InputError("an observation lies outside the observation space: was it scaled?")
        return np.ascontiguousarray(seen, high.dtype)


def _texts(observations: Any) -> list[str]:
    listed = isinstance(observations, list | tuple | np.ndarray)
    if not listed or not all(isinstance(text, str) for text in observations):
        raise InputError("'text' observations must be a list of strings, one for each game")
    return list(observations)


def _rows(values: ArrayLike, shape: tuple[int, ...], what: str) -> np.ndarray:
    array = np.asarray(values)
    if array.dtype.kind not in "biuf":
        raise InputError(f"{what} must be numbers, not {array.dtype}")
    if array.shape[1:] != shape:
        wanted = ", ".join(map(str, ("n", *shape)))
        hint = "; for one game, add a first axis with [None]" if array.shape == shape else ""
        raise InputError(f"{what} must have shape ({wanted}), not {array.shape}{hint}")
    return array
