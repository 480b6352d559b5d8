"""The native batch environment as a Stable-Baselines3 `VecEnv`. Needs the extra `train`."""

import time
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.vector import AutoresetMode
from numpy.typing import NDArray

from ._support.imports import require

require("stable_baselines3", "train")

from stable_baselines3.common.monitor import Monitor  # noqa: E402
from stable_baselines3.common.vec_env.base_vec_env import (  # noqa: E402
    VecEnv,
    VecEnvIndices,
    VecEnvStepReturn,
)

__all__ = ["ScorpionVecEnv"]


class ScorpionVecEnv(VecEnv):
    """A batch of games for Stable-Baselines3, stepped by one compiled call.

    It stands in for `make_vec_env(env_id, num_envs)`: a game that ends restarts at once, and its
    info holds `terminal_observation`, `TimeLimit.truncated` and the `episode` statistics.
    MaskablePPO finds the masks by itself.

    Example:
        >>> envs = ScorpionVecEnv(64, observation="moves")
        >>> model = MaskablePPO("MlpPolicy", envs, n_steps=32).learn(200_000)

    Args:
        num_envs: The number of games.
        env_id: Any of the environment's IDs, such as "Wasp-v0" or "scorpion_env:ScorpionEasy-v0".
        **keywords: Any keywords of the environment.
    """

    def __init__(self, num_envs: int, env_id: str = "Scorpion-v0", **keywords: Any) -> None:
        env_id = env_id if ":" in env_id else f"scorpion_env:{env_id}"
        self._batch: Any = gym.make_vec(
            env_id, num_envs, autoreset_mode=AutoresetMode.SAME_STEP, **keywords
        )
        batch = self._batch
        super().__init__(num_envs, batch.single_observation_space, batch.single_action_space)
        self.metadata["render_fps"] = batch.metadata["render_fps"]
        self._returns = np.zeros(num_envs)
        self._lengths = np.zeros(num_envs, np.int64)
        self._start = time.monotonic()

    def reset(self) -> np.ndarray:
        """Start all games, with any seeds and options given by `seed` and `set_options`."""
        if all(options == self._options[0] for options in self._options):
            observations, info = self._batch.reset(seed=self._seeds, options=self._options[0])
        else:
            observations, info = self._reset_each()
        self.reset_infos = _rows(info)
        self._reset_seeds()
        self._reset_options()
        self._returns[:] = self._lengths[:] = 0
        return observations

    def step_async(self, actions: np.ndarray) -> None:
        """Keep an action for each game, for `step_wait` to play."""
        self._actions = actions

    def step_wait(self) -> VecEnvStepReturn:
        """Play the actions; return observations, rewards, which games ended, and infos."""
        observations, rewards, terminated, truncated, info = self._batch.step(self._actions)
        self._returns += rewards
        self._lengths += 1
        ended = terminated | truncated
        infos = _rows(info)
        finals = _rows(info["final_info"]) if ended.any() else []
        for row in np.flatnonzero(ended).tolist():
            self.reset_infos[row], infos[row] = infos[row], finals[row]
            infos[row]["terminal_observation"] = info["final_obs"][row]
            infos[row]["episode"] = self._finish_episode(row)
        for row_info, cut_short in zip(infos, (truncated & ~terminated).tolist(), strict=True):
            row_info["TimeLimit.truncated"] = cut_short
        return observations, rewards.astype(np.float32), ended, infos

    def action_masks(self) -> NDArray[np.bool_]:
        """Return the legal actions of every game, `(num_envs, actions)`."""
        return self._batch.action_masks()

    def close(self) -> None:
        """Close the batch."""
        self._batch.close()

    def get_images(self) -> list[np.ndarray | None]:
        """Return a picture of each game, with `render_mode="rgb_array"`."""
        return list(self._batch.render() or [None] * self.num_envs)

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        """Return a copy of each `game`, or an attribute of the batch such as `rules` for each."""
        rows = self._get_indices(indices)
        if attr_name == "game":
            return [self._batch.game(row) for row in rows]
        owner = self if attr_name in ("observation_space", "action_space") else self._batch
        return [getattr(owner, attr_name) for _ in rows]

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        """Refused: the games of a batch have no attributes of their own."""
        raise AttributeError(f"cannot set {attr_name!r}: the games of a batch are not objects")

    def env_method(
        self, method_name: str, *args: Any, indices: VecEnvIndices = None, **kwargs: Any
    ) -> list[Any]:
        """Call `action_masks` or `render`, and return each game's part of the result."""
        if method_name not in ("action_masks", "render"):
            raise AttributeError(f"the games of a batch have no method {method_name!r}")
        results = self.action_masks() if method_name == "action_masks" else self.get_images()
        return [results[row] for row in self._get_indices(indices)]

    def env_is_wrapped(
        self, wrapper_class: type[gym.Wrapper], indices: VecEnvIndices = None
    ) -> list[bool]:
        """Return True only for `Monitor`, whose statistics this class supplies."""
        return [wrapper_class is Monitor for _ in self._get_indices(indices)]

    def _reset_each(self) -> tuple[np.ndarray, dict[str, Any]]:
        """Reset with options that differ from game to game."""
        observations, info = self._batch.reset(seed=self._seeds)
        for row, options in enumerate(self._options):
            if options:
                only = {**options, "reset_mask": np.arange(self.num_envs) == row}
                observations, chosen = self._batch.reset(seed=self._seeds, options=only)
                for key in info:
                    info[key][row] = chosen[key][row]
        return observations, info

    def _finish_episode(self, row: int) -> dict[str, float]:
        seconds = round(time.monotonic() - self._start, 6)
        episode = {"r": float(self._returns[row]), "l": int(self._lengths[row]), "t": seconds}
        self._returns[row] = self._lengths[row] = 0
        return episode


def _rows(info: dict[str, Any]) -> list[dict[str, Any]]:
    """Turn Gymnasium's dictionary of arrays into a dictionary for each game."""
    keys = [key for key in info if not key.startswith(("_", "final_"))]
    columns = [info[key].tolist() if info[key].ndim == 1 else info[key] for key in keys]
    return [dict(zip(keys, values, strict=True)) for values in zip(*columns, strict=True)]
