"""Wrappers that put the mask into the observation."""

from typing import Any, SupportsFloat

import gymnasium as gym
import numpy as np
from gymnasium import spaces
from gymnasium.utils import RecordConstructorArgs
from gymnasium.vector import VectorEnv, VectorWrapper
from gymnasium.vector.utils import batch_space

from .._support.checks import InputError


class ActionMaskObservation(gym.Wrapper, RecordConstructorArgs):
    """Observe `{"observation": ..., "action_mask": ...}`, as most libraries' masking expects.

    The mask is a copy of `info["action_mask"]`: int8, and 1 for a legal action.
    """

    def __init__(self, env: gym.Env) -> None:
        RecordConstructorArgs.__init__(self)
        if isinstance(env, VectorEnv):
            raise InputError("a vector environment needs VectorActionMaskObservation instead")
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
            raise InputError("a single environment needs ActionMaskObservation instead")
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


def _space_with_mask(observations: gym.Space, actions: gym.Space) -> spaces.Dict:
    if not isinstance(actions, spaces.Discrete):
        raise InputError(f"a mask needs a Discrete action space, not {actions}")
    mask = spaces.Box(0, 1, (int(actions.n),), np.int8)
    return spaces.Dict({"observation": observations, "action_mask": mask})


def _with_mask(observation: object, mask: np.ndarray) -> dict[str, Any]:
    return {"observation": observation, "action_mask": mask.copy()}
