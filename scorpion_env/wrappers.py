"""Gymnasium wrappers for `Scorpion-v0` and `Wasp-v0`."""

from typing import Any, SupportsFloat

import gymnasium as gym
import numpy as np
from gymnasium import spaces
from gymnasium.utils import RecordConstructorArgs
from gymnasium.vector import VectorEnv, VectorWrapper
from gymnasium.vector.utils import batch_space

from ._checks import whole_number
from ._env import ScorpionEnv
from ._solver import LOST, UNDECIDED, WON, verdicts_after_actions

__all__ = ["ActionMaskObservation", "PrivilegedSolverLabels", "VectorActionMaskObservation"]


class ActionMaskObservation(gym.Wrapper, RecordConstructorArgs):
    """Observe `{"observation": ..., "action_mask": ...}`, as most libraries' masking expects.

    The mask is a copy of `info["action_mask"]`: int8, and 1 for a legal action.
    """

    def __init__(self, env: gym.Env) -> None:
        RecordConstructorArgs.__init__(self)
        if isinstance(env, VectorEnv):
            raise ValueError("a vector environment needs VectorActionMaskObservation instead")
        gym.Wrapper.__init__(self, env)
        self.observation_space = _space_with_mask(env.observation_space, env.action_space)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[dict[str, Any], dict[str, Any]]:
        """Reset the environment."""
        observation, info = self.env.reset(seed=seed, options=options)
        return _with_mask(observation, info["action_mask"]), info

    def step(self, action: int) -> tuple[dict[str, Any], SupportsFloat, bool, bool, dict[str, Any]]:
        """Step the environment."""
        observation, reward, terminated, truncated, info = self.env.step(action)
        return _with_mask(observation, info["action_mask"]), reward, terminated, truncated, info


class VectorActionMaskObservation(VectorWrapper):
    """`ActionMaskObservation` for a batch from `gym.make_vec`, final observations included."""

    def __init__(self, env: VectorEnv) -> None:
        if not isinstance(env, VectorEnv):
            raise ValueError("a single environment needs ActionMaskObservation instead")
        super().__init__(env)
        self.autoreset_mode = env.metadata.get("autoreset_mode")  # TorchRL looks for it here.
        space = _space_with_mask(env.single_observation_space, env.single_action_space)
        self.single_observation_space = space
        self.observation_space = batch_space(space, env.num_envs)
        self._masks = np.zeros((env.num_envs, *(space["action_mask"].shape or ())), np.int8)

    def reset(
        self, *, seed: Any = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        """Reset all rows, or those of `options["reset_mask"]`."""
        observations, infos = self.env.reset(seed=seed, options=options)
        if "action_mask" in infos:  # `infos` has no mask for a row that carries on.
            np.copyto(self._masks, infos["action_mask"], where=infos["_action_mask"][:, None])
        return _with_mask(observations, self._masks), infos

    def step(self, actions: Any) -> tuple[Any, Any, Any, Any, dict[str, Any]]:
        """Step all rows."""
        observations, rewards, terminations, truncations, infos = self.env.step(actions)
        self._masks[:] = infos["action_mask"]
        if "final_obs" in infos:
            finals, masks = infos["final_obs"], infos["final_info"]["action_mask"]
            for row in infos["_final_obs"].nonzero()[0]:
                finals[row] = _with_mask(finals[row], masks[row])
        return _with_mask(observations, self._masks), rewards, terminations, truncations, infos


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
            raise ValueError(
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


def _space_with_mask(observations: gym.Space, actions: gym.Space) -> spaces.Dict:
    if not isinstance(actions, spaces.Discrete):
        raise ValueError(f"a mask needs a Discrete action space, not {actions}")
    mask = spaces.Box(0, 1, (int(actions.n),), np.int8)
    return spaces.Dict({"observation": observations, "action_mask": mask})


def _with_mask(observation: object, mask: np.ndarray) -> dict[str, Any]:
    return {"observation": observation, "action_mask": mask.copy()}
