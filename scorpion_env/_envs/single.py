"""The Gymnasium environment for one game."""

import math
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.error import ResetNeeded
from numpy.typing import NDArray

from .._game.deals import STANDARD_PLACES, check_deal, deal_wide
from .._game.game import Game
from .._game.moves import States, is_won
from .._game.observation import SHAPES, Observation
from .._game.rules import action_count, new_states
from .._render import render_game
from .._support.checks import whole_number
from .._support.jit import kernel
from .deal_pool import HALF_BITS, DealPool, draw_deal, start_generator
from .episode import (
    Episodes,
    Mask,
    new_episodes,
    show,
    show_mask,
    start_episode,
    take_step,
)
from .resets import check_options, check_seed, layout_states
from .settings import RENDER_MODES, Settings

METADATA = {"render_modes": list(RENDER_MODES), "render_fps": 2}


@kernel
def _start_drawn(states: States, episodes: Episodes, pool: DealPool) -> None:
    low, high = draw_deal(pool, episodes[0].generator)
    deal_wide(states[0], low, high, STANDARD_PLACES)
    start_episode(episodes[0], low, high)


@kernel
def _show(states: States, episodes: Episodes, observation: Observation, mask: Mask) -> int:
    show(states[0], episodes[0], observation, mask)
    return episodes[0].deal


@kernel
def _show_mask(states: States, episodes: Episodes, mask: Mask) -> None:
    show_mask(states[0], episodes[0], mask)


@kernel
def _step(
    states: States, episodes: Episodes, action: int, observation: Observation, mask: Mask
) -> tuple[float, bool, bool, bool, bool]:
    """Return the reward, and whether a card moved, it was illegal, it is over, and it is won."""
    state, episode = states[0], episodes[0]
    moves = episode.moves
    reward = take_step(state, episode, action)
    show(state, episode, observation, mask)
    return reward, episode.moves > moves, episode.illegal_action, episode.terminated, is_won(state)


class ScorpionEnv(gym.Env[Observation, int]):
    """Scorpion solitaire. Make it with `gym.make("Scorpion-v0")` or `gym.make("Wasp-v0")`.

    An action is one of `Discrete(77)`, or of `Discrete(413)` with `any_card_fills_gap`. An episode
    terminates when the game is won or stuck. `info` always holds `action_mask` (int8),
    `is_success`, `illegal_action`, `moves` and `deal`; the last is for logs, never for a policy.

    Keyword Args:
        any_card_fills_gap: Any face-up card may move to an empty column. Default `False`.
        deal_only_when_stuck: The stock may be dealt only when nothing else moves. Default `False`.
        winnable_only: Draw only deals that the solver has won. Default `True`.
        split: `"train"`, `"validation"` or `"test"`.
        deals: The deal numbers to draw from, in place of `split` and `winnable_only`.
        observation: `"cards"`, float32 of shape `(832,)`, or `"grid"`, of shape `(11, 7, 52)`.
        reveal_hidden: The observation shows the face-down cards too. Default `False`.
        reward: `"win"`, 1 for the win and else 0, or `"progress"`, the change in a potential.
        on_illegal: What an illegal action does: `"ignore"`, `"terminate"` or `"raise"`.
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
        self._shape = SHAPES[settings.observation]
        self._size = math.prod(self._shape)
        self._actions = action_count(self._rules)
        self._undealt = new_states(1, self._rules)
        self._episodes = new_episodes(1, settings)
        self._game: Game | None = None
        self._seeded_from: np.random.Generator | None = None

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
            options: `{"deal": number}` or `{"layout": text}`, of any split, winnable or not.
        """
        seed, chosen = check_seed(seed), check_options(options, ("deal", "layout"))
        if "layout" in chosen:
            states = layout_states(chosen["layout"], self._rules)
            start_episode(self._episodes[0], 0, 0)
        else:
            states = self._undealt.copy()
        if "deal" in chosen:
            high, low = divmod(check_deal(chosen["deal"]), 2**HALF_BITS)
            deal_wide(states[0], low, high, STANDARD_PLACES)
            start_episode(self._episodes[0], low, high)
        super().reset(seed=seed)
        if self._seeded_from is not self.np_random:
            self._seeded_from = self.np_random
            self._episodes["generator"] = start_generator(self.np_random)
        if not chosen:
            _start_drawn(states, self._episodes, self._settings.pool)
        self._game = Game._from_states(states, self._rules)
        observation, mask = np.empty(self._size, np.float32), np.empty(self._actions, np.int8)
        self._deal: int = _show(states, self._episodes, observation, mask)
        return observation.reshape(self._shape), self._info(mask, False, False, 0)

    def step(self, action: int) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        """Take an action. One outside the action space raises `ValueError`."""
        game = self._game or self.game
        if type(action) in (int, np.int64) and 0 <= action < self._actions:
            action = int(action)
        else:
            action = whole_number("the action", action, 0, self._actions - 1)
        if self._settings.on_illegal == "raise" and not self._episodes["terminated"][0]:
            game.copy().play(action)
        observation, mask = np.empty(self._size, np.float32), np.empty(self._actions, np.int8)
        reward, moved, illegal, terminated, won = _step(
            game._states, self._episodes, action, observation, mask
        )
        if moved:
            game._history.append(action)
        if len(self._shape) > 1:
            observation = observation.reshape(self._shape)
        info = self._info(mask, won, illegal, len(game._history))
        return observation, reward, terminated, False, info

    def action_masks(self) -> NDArray[np.bool_]:
        """`info["action_mask"]` as bool, under the name that MaskablePPO looks for."""
        mask = np.empty(self._actions, np.int8)
        _show_mask(self.game._states, self._episodes, mask)
        return mask.view(np.bool_)

    def render(self) -> Any:
        """The table as a player sees it: text for `"ansi"`, a picture for `"rgb_array"`."""
        return None if self.render_mode is None else render_game(self.game, self.render_mode)

    def _info(self, mask: Mask, won: bool, illegal: bool, moves: int) -> dict[str, Any]:
        return {
            "action_mask": mask,
            "is_success": won,
            "illegal_action": illegal,
            "moves": moves,
            "deal": self._deal,
        }
