"""The base class of agents, which checks what they are given and what they return."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from scorpion_env import Positions, Rules
from scorpion_env._core import COLUMNS, DEAL, OBSERVATIONS, InputError, check_rules

Observations = NDArray[Any]
Masks = NDArray[np.bool_]
Actions = NDArray[np.integer]
Bits = NDArray[np.uint64]
Slots = NDArray[np.int64]

TEXT = "text"
AGENT_OBSERVATIONS = (*OBSERVATIONS, TEXT)
_WHOLE_TABLES = {
    kind.high(Rules(), False).shape: name for name, kind in OBSERVATIONS.items() if kind.to_compact
}
"""The observations that a position can be rebuilt from, by their shapes."""


class Agent:
    """A player that gets observations and masks, and nothing else.

    A subclass defines `score_actions`, or `choose_actions`, or both. They get arrays that have been
    checked, and any row of any call may be any game.

    Attributes:
        rules: The rules that it plays by.
        observation: The kind of observation that it reads: "cards", "grid" or "compact"; "moves",
            with which its masks and actions are of slots; or "text", which comes as a list of
            strings and may be answered in words. An agent that reads "moves" may also be given
            any of the first three, with ordinary masks, and then answers in ordinary actions.
        reveal_hidden: Whether it was made for observations that show the hidden cards.
        face_down: For a run, the face-down pattern of its training, which `evaluate` then deals.
    """

    observation: str = "cards"
    reveal_hidden: bool = False
    face_down: tuple[int, ...] | None = None

    def __init__(self, rules: Rules | None = None) -> None:
        self.rules = check_rules(rules)

    def act(self, observations: ArrayLike, masks: ArrayLike) -> NDArray[np.int64]:
        """Choose a legal action for each row: `(n, size)` and `(n, actions)` in, `(n,)` out."""
        seen, legal, slots = self._read(observations, masks)
        if not len(seen):
            return np.zeros(0, np.int64)
        chosen = self.choose_actions(seen, legal)
        if self.observation == TEXT:
            return np.asarray(chosen, object)
        actions = np.asarray(chosen)
        whole = actions.dtype.kind in "iuf" and actions.shape == (len(seen),)
        if not whole or (actions % 1 != 0).any():
            raise InputError(
                f"an agent must return one whole number for each of the {len(seen)} games, "
                f"not {chosen!r:.80}"
            )
        if slots is None:
            return actions.astype(np.int64)
        played = (slots == actions[:, None]) & (slots >= 0)
        if not played.any(axis=1).all():
            raise InputError(f"{type(self).__name__} chose a slot that its mask does not allow")
        return played.argmax(axis=1)

    def scores(self, observations: ArrayLike, masks: ArrayLike) -> NDArray[np.float32]:
        """Score each action, `(n, actions)`. Higher is better, and an illegal one gets `-inf`."""
        seen, legal, slots = self._read(observations, masks)
        scores = self._legal_scores(seen, legal) if len(seen) else np.zeros(legal.shape)
        if slots is not None:
            scores = np.where(slots >= 0, np.take_along_axis(scores, slots, axis=1), -np.inf)
        return scores.astype(np.float32)

    def reseed(self, seed: int) -> None:
        """Restart the stream of random numbers, in an agent that draws on one from call to call."""

    def score_actions(self, observations: Observations, masks: Masks) -> NDArray[np.floating]:
        """Score each action, `(n, actions)`, in a subclass. Illegal actions' scores are ignored."""
        raise NotImplementedError(f"{type(self).__name__} gives no scores: define score_actions")

    def choose_actions(self, observations: Observations, masks: Masks) -> Actions:
        """Choose an action for each row. Unless a subclass defines it, the highest score wins."""
        return self._legal_scores(observations, masks).argmax(axis=1)

    def _legal_scores(self, observations: Observations, masks: Masks) -> NDArray[np.floating]:
        """Return the scores, with `-inf` for illegal actions. Refuse any that rank no action."""
        scores, name = np.asarray(self.score_actions(observations, masks)), type(self).__name__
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

    def _read(self, observations: Any, masks: ArrayLike) -> tuple[Any, Masks, Slots | None]:
        """Check the input, and return the agent's own observations and masks.

        If those are of slots and the input is not, the slot of each action comes third.
        """
        if self.observation == TEXT:
            texts = _texts(observations)
            return texts, self._masks(masks, "cards", len(texts)), None
        array, kind = np.asarray(observations), self.observation
        if OBSERVATIONS[kind].has_slots:
            kind = _WHOLE_TABLES.get(array.shape[1:]) or _WHOLE_TABLES.get(array.shape, kind)
        high = OBSERVATIONS[kind].high(self.rules, self.reveal_hidden)
        seen = _rows(array, high.shape, f"'{kind}' observations")
        if not ((seen >= OBSERVATIONS[kind].low) & (seen <= high)).all():
            raise InputError("an observation lies outside the observation space: was it scaled?")
        seen, legal = np.ascontiguousarray(seen, high.dtype), self._masks(masks, kind, len(seen))
        if kind == self.observation:
            return seen, legal, None
        positions = Positions.from_observations(seen, self.rules)
        if self.reveal_hidden and not np.array_equal(positions.observe(kind, True), seen):
            raise InputError("this agent needs observations that were made with reveal_hidden")
        slots, slot_masks = _slots(positions, legal, self.reveal_hidden)
        return positions.observe(self.observation, self.reveal_hidden), slot_masks, slots

    def _masks(self, masks: ArrayLike, kind: str, rows: int) -> Masks:
        actions = OBSERVATIONS[kind].actions(self.rules, self.reveal_hidden)
        legal = _rows(masks, (actions,), "under this agent's rules, masks")
        if len(legal) != rows:
            raise InputError(f"got {rows} observations but {len(legal)} masks")
        if legal.dtype != np.bool_ and ((legal != 0) & (legal != 1)).any():
            raise InputError("a mask holds values other than 0 and 1")
        if not legal.any(axis=1).all():
            raise InputError(f"mask {legal.any(axis=1).argmin()} allows no action")
        return np.ascontiguousarray(legal, np.bool_)


class StatelessAgent(Agent):
    """An agent whose action follows from its own row and one random number, and nothing else.

    Whoever plays it may therefore bring the numbers, and so keep each game's luck the same however
    the games are batched. A subclass that samples defines `choose_with`.

    Attributes:
        samples: Whether it uses its random numbers.
        any_batch: Whether it may be given thousands of rows, whatever `batch` the user asked for.
            That is not so for a user's own code, which may be random or short of memory.
    """

    samples = False
    any_batch = True

    def __init__(self, rules: Rules | None = None, seed: int = 0) -> None:
        super().__init__(rules)
        self.reseed(seed)

    def reseed(self, seed: int) -> None:
        """Restart the stream of random numbers."""
        self._bits = np.random.PCG64(seed)  # NumPy keeps raw streams fixed between its versions.

    def choose_actions(self, observations: Observations, masks: Masks) -> Actions:
        return self.choose_with(observations, masks, self._bits.random_raw(len(masks)))

    def choose_with(self, observations: Observations, masks: Masks, bits: Bits) -> Actions:
        """Choose an action for each row, given 64 random bits for each."""
        return super().choose_actions(observations, masks)


def slots_of_actions(positions: Positions, reveal_hidden: bool) -> Slots:
    """Return the slot in which `moves` lists each ordinary action, or -1; `(n, actions)`."""
    listed = positions.slot_actions(reveal_hidden)
    slots = np.full((len(positions), OBSERVATIONS["cards"].actions(positions.rules)), -1)
    rows, filled = (listed >= 0).nonzero()
    slots[rows, listed[rows, filled]] = filled
    return slots


def _slots(positions: Positions, allowed: Masks, reveal_hidden: bool) -> tuple[Slots, Masks]:
    """Return the slot of each allowed action, or -1, and the mask of those slots."""
    slots = slots_of_actions(positions, reveal_hidden)
    # Of the gaps that are alike, only the leftmost is listed. Those to its right share its slot.
    for column in range(1, COLUMNS):
        to_gap = slots[:, DEAL + 1 + column :: COLUMNS]
        np.maximum(to_gap, slots[:, DEAL + column :: COLUMNS], out=to_gap)
    slots[~(allowed & positions.masks())] = -1
    over = slots.max(axis=1) < 0  # The environments' mask allows an action even then.
    slots[over] = np.where(allowed[over], 0, -1)
    count = OBSERVATIONS["moves"].actions(positions.rules, reveal_hidden)
    masks = np.zeros((len(slots), count), np.bool_)
    masks[(slots >= 0).nonzero()[0], slots[slots >= 0]] = True
    return slots, masks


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
