"""Wrappers that add the solver's verdicts to `info`."""

from typing import Any, SupportsFloat

import gymnasium as gym
import numpy as np
from gymnasium.utils import RecordConstructorArgs

from .._solver import LOST, UNDECIDED, WON, verdicts_after_actions
from .._support.checks import InputError, whole_number
from .single import ScorpionEnv


class PrivilegedSolverLabels(gym.Wrapper, RecordConstructorArgs):
    """Add the solver's verdicts to `info`. They come from the hidden cards.

    They are for teachers and critics: a policy that reads them is cheating. A verdict is 1 for a
    win, 0 for a loss, and -1 where `max_nodes` ran out.

    - `info["privileged_winnable"]`, an int: the verdict on the position.
    - `info["privileged_winning_actions"]`, int8 like the mask: the verdict after each action.
      It is 0 for an illegal action, and for all actions once the episode has terminated.

    Args:
        env: A single environment.
        max_nodes: The most positions searched for each action; `None` for no limit.
    """

    def __init__(self, env: gym.Env, max_nodes: int | None = 1_000_000) -> None:
        max_nodes = None if max_nodes is None else whole_number("max_nodes", max_nodes, 1)
        RecordConstructorArgs.__init__(self, max_nodes=max_nodes)
        if not isinstance(scorpion := getattr(env, "unwrapped", None), ScorpionEnv):
            raise InputError(
                f"PrivilegedSolverLabels wraps a single Scorpion-v0 or Wasp-v0, not {env}; for a "
                'batch, give it to gym.make_vec in `wrappers`, with vectorization_mode="sync"'
            )
        gym.Wrapper.__init__(self, env)
        self._scorpion, self._max_nodes = scorpion, max_nodes
        self._verdicts = np.zeros(0, np.int8)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        """Reset the environment, and label the first position."""
        observation, info = self.env.reset(seed=seed, options=options)
        self._solve()
        return observation, info | self._labels(info)

    def step(self, action: int) -> tuple[Any, SupportsFloat, bool, bool, dict[str, Any]]:
        """Step the environment, and label the new position."""
        observation, reward, terminated, truncated, info = self.env.step(action)
        # A lost game stays lost, and an ignored action leaves the verdicts as they were.
        if terminated or (not info["illegal_action"] and self._last_move_lost()):
            self._verdicts[:] = LOST
        elif not info["illegal_action"]:
            self._solve()
        return observation, reward, terminated, truncated, info | self._labels(info)

    def _last_move_lost(self) -> bool:
        return bool(self._verdicts[self._scorpion.game._history[-1]] == LOST)

    def _solve(self) -> None:
        states, legal = self._scorpion.game._states, self._scorpion.action_masks()
        self._verdicts = verdicts_after_actions(states, legal[None], self._max_nodes, 1)[0]

    def _labels(self, info: dict[str, Any]) -> dict[str, Any]:
        if info["is_success"] or WON in self._verdicts:
            winnable = WON
        else:
            winnable = UNDECIDED if UNDECIDED in self._verdicts else LOST
        return {
            "privileged_winnable": int(winnable),
            "privileged_winning_actions": self._verdicts.copy(),
        }
