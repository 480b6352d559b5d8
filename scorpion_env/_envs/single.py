"""The Gymnasium environment for one game."""

import functools
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.error import ResetNeeded
from numpy.typing import NDArray

from .._game.cards import NO_ACTION
from .._game.deals import HALF_BITS, check_deal, deal_wide
from .._game.game import Game
from .._game.move_list import SlotActions
from .._game.moves import States, copy_states, is_won
from .._game.observation import OBSERVATIONS, Observation
from .._game.rules import new_states
from .._render import render_game
from .._support.checks import whole_number
from .._support.jit import Kernel, kernel
from .batch import skip_lost_deals
from .episode import (
    Episodes,
    Mask,
    action_masks,
    mask_writer,
    new_episodes,
    refuse,
    restored_episodes,
    start_episode,
    step_taker,
)
from .resets import GAME_OPTIONS, check_options, check_seed, given_states
from .settings import RENDER_MODES, DealPool, Settings, draw_deal, start_generator
from .spec import HasSpec

METADATA = {"render_modes": list(RENDER_MODES), "render_fps": 2}
_MASK_TYPE, _ACTION_TYPES = np.dtype(np.int8), (int, np.int64)
_NO_SLOTS = np.empty(0, np.int16)
_THE_ROW = np.ones(1, np.bool_)


@kernel
def _start_drawn(states: States, episodes: Episodes, pool: DealPool, places: int) -> int:
    low, high = draw_deal(pool, episodes[0].generator)
    deal_wide(states[0], low, high, places)
    start_episode(episodes[0], low, high)
    return episodes[0].deal


@functools.cache
def _stepper(observation: str, reward: str) -> Kernel:
    kind = OBSERVATIONS[observation]
    take_step = step_taker(reward, kind.has_slots)
    write, write_mask = kind.write, mask_writer(kind.has_slots)

    @kernel
    def step(
        states: States,
        episodes: Episodes,
        choice: int,
        out: Observation,
        mask: Mask,
        slot_actions: SlotActions,
    ) -> tuple[float, int, bool, bool, bool]:
        """Take a step, unless `choice` is `NO_ACTION`, and write what the position shows.

        Return the reward, the action played, and whether it was illegal, it is over and it is won.
        """
        state, episode = states[0], episodes[0]
        earned, played = 0.0, NO_ACTION
        if choice != NO_ACTION:
            earned, played = take_step(state, episode, choice)
        write(state, episode.reveal_hidden, out)
        write_mask(state, episode, mask, slot_actions)
        return earned, played, episode.illegal_action, episode.terminated, is_won(state)

    return step


@functools.cache
def _without_dispatch(stepper: Any) -> Kernel:
    """Return the one compiled version, as finding it by type takes a tenth of each step."""
    (signature,) = stepper.dispatcher.signatures
    return stepper.dispatcher.compile(signature)


class ScorpionEnv(HasSpec, gym.Env[Observation, int]):
    """Scorpion solitaire. Make it with `gym.make("Scorpion-v0")`, or one of the other IDs.

    An action is one of `Discrete(77)`, or of `Discrete(413)` with `any_card_fills_gap`. An episode
    terminates when the game is won or stuck. `info` always holds `action_mask` (int8),
    `is_success`, `illegal_action`, `moves` and `deal`; the last is for logs, never for a policy.

    Keyword Args:
        any_card_fills_gap: Any face-up card may move to an empty column. Default `False`.
        deal_only_when_stuck: The stock may be dealt only when nothing else moves. Default `False`.
        face_down: How many cards of each column are dealt face down. Default `(3, 3, 3, 3)`.
        winnable_only: Draw only deals that the solver has won. Default `True`.
        split: `"train"`, `"validation"` or `"test"`.
        deals: The deal numbers to draw from. If `split` or `winnable_only=True` is given too,
            only those that fit it are drawn.
        observation: `"cards"`, float32 of shape `(832,)`; `"grid"`, of shape `(11, 7, 52)`;
            `"compact"`, uint8 of shape `(60,)`; or `"moves"`, a slot of features for each legal
            move. With that one an action is a slot, and `info["slot_actions"]` names their moves.
        reveal_hidden: The observation shows the face-down cards too. Default `False`.
        reward: `"win"`, 1 for the win and else 0, or `"progress"`, the change in a potential.
        on_illegal: What an illegal action does: `"ignore"`, `"terminate"` or `"raise"`. With
            `"moves"` the default is `"first"`: an empty slot plays the move of the first one.
        render_mode: `None`, `"ansi"` or `"rgb_array"`.

    Example:
        >>> env = gym.make("Scorpion-v0")
        >>> observation, info = env.reset(options={"deal": 37})
        >>> action = env.action_space.sample(mask=info["action_mask"])
        >>> observation, reward, terminated, truncated, info = env.step(action)
        >>> info["moves"]
        1
    """

    metadata = METADATA

    def __init__(self, **keywords: Any) -> None:
        self._settings = settings = Settings.from_keywords(keywords)
        self.metadata = dict(METADATA)  # Vector environments write to their first game's.
        self.render_mode = settings.render_mode
        self.observation_space = settings.observation_space()
        self.action_space = settings.action_space()
        self._rules = settings.rules
        self._undealt = new_states(1, self._rules)
        self._episodes = new_episodes(1, settings)
        self._game: Game | None = None
        self._seeded_from: np.random.Generator | None = None
        self._choose_kernel()

    def _choose_kernel(self) -> None:
        settings, high = self._settings, self._settings.high
        self._step = _stepper(settings.observation, settings.reward)
        self._shape, self._size, self._dtype = high.shape, high.size, high.dtype
        self._actions, self._slots = settings.actions, settings.slots

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_step"}

    def __setstate__(self, stored: dict[str, Any]) -> None:
        for name, value in stored.items():
            setattr(self, name, value)
        self._episodes = restored_episodes(self._episodes, self._settings)
        self._choose_kernel()

    @property
    def game(self) -> Game:
        """The live game, hidden cards included, to read or copy. Each reset starts a new one."""
        if self._game is None:
            raise ResetNeeded("there is no game yet: call reset() first")
        return self._game

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        """Start the next deal, or the game that `options` chooses.

        Args:
            seed: Fixes the whole sequence of deals.
            options: `{"deal": number}`, `{"layout": text}` or `{"positions": p}` with one row; of
                any split, winnable or not.
        """
        seed, given = check_seed(seed), check_options(options, GAME_OPTIONS)
        settings, episodes = self._settings, self._episodes
        states, low, high = copy_states(self._undealt), 0, 0
        if "deal" in given:
            high, low = divmod(check_deal(given["deal"]), 2**HALF_BITS)
            deal_wide(states[0], low, high, settings.places)
        elif given:
            states = given_states(given, self._rules, _THE_ROW)
        super().reset(seed=seed)
        if self._seeded_from is not self.np_random:
            self._seeded_from = self.np_random
            episodes["generator"] = start_generator(self.np_random)
        if given:
            start_episode(episodes[0], low, high)
            self._deal = int(episodes["deal"][0])
        else:
            if settings.solves_each_deal:
                skip_lost_deals(0, 1, episodes, _THE_ROW, settings)
            self._deal = _start_drawn(states, episodes, settings.pool, settings.places)
        observation, mask = np.empty(self._size, self._dtype), np.empty(self._actions, _MASK_TYPE)
        slot_actions = np.empty(self._slots, np.int16)
        stepper = _stepper(settings.observation, settings.reward)
        stepper(states, episodes, NO_ACTION, observation, mask, slot_actions)
        self._step = _without_dispatch(stepper)
        self._game = Game._from_states(states, self._rules)
        return observation.reshape(self._shape), self._info(mask, slot_actions, False, False, 0)

    def step(self, action: int) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        """Take an action. One outside the action space raises `ValueError`."""
        game, settings = self._game or self.game, self._settings
        if type(action) in _ACTION_TYPES and 0 <= action < self._actions:
            action = int(action)
        else:
            action = whole_number("the action", action, 0, self._actions - 1)
        observation, mask = np.empty(self._size, self._dtype), np.empty(self._actions, _MASK_TYPE)
        slot_actions = np.empty(self._slots, np.int16) if self._slots else _NO_SLOTS
        with game._lock:
            if settings.on_illegal == "raise":
                self._refuse_illegal(action)
            reward, played, illegal, terminated, won = self._step(
                game._live, self._episodes, action, observation, mask, slot_actions
            )
            if played != NO_ACTION:
                game._history.append(played)
        shaped: Observation = observation.reshape(self._shape) if self._shape[1:] else observation
        info = self._info(mask, slot_actions, won, illegal, len(game._history))
        return shaped, reward, terminated, False, info

    def action_masks(self) -> NDArray[np.bool_]:
        """Return `info["action_mask"]` as bool, under the name that MaskablePPO looks for."""
        game = self.game
        with game._lock:
            return action_masks(game._live, self._episodes, self._settings)[0]

    def render(self) -> Any:
        """Return the table as a player sees it: text for `"ansi"`, a picture for `"rgb_array"`."""
        return None if self.render_mode is None else render_game(self.game, self.render_mode)

    def _refuse_illegal(self, action: int) -> None:
        if not (self._episodes["terminated"][0] or self.action_masks()[action]):
            refuse(self.game, action, self._settings)

    def _info(
        self, mask: Mask, slot_actions: SlotActions, won: bool, illegal: bool, moves: int
    ) -> dict[str, Any]:
        info = {
            "action_mask": mask,
            "is_success": won,
            "illegal_action": illegal,
            "moves": moves,
            "deal": self._deal,
        }
        if self._slots:
            info["slot_actions"] = slot_actions
        return info
