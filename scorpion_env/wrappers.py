"""Gymnasium wrappers: the mask in the observation, the solver's verdicts in `info`, and text."""

from typing import Any, SupportsFloat

import gymnasium as gym
import numpy as np
from gymnasium import spaces
from gymnasium.utils import RecordConstructorArgs
from gymnasium.vector import VectorEnv, VectorWrapper
from gymnasium.vector.utils import batch_space

from ._envs.single import ScorpionEnv
from ._envs.text_wrapper import TextGame
from ._envs.vector import ScorpionVectorEnv
from ._game.deals import Flags
from ._game.game import Game
from ._game.rules import action_count
from ._positions.positions import Positions
from ._solver.batch import Verdicts
from ._solver.verdicts import LOST, WON
from ._support.checks import InputError, whole_number
from ._support.threads import thread_count

__all__ = [
    "ActionMaskObservation",
    "PrivilegedSolverLabels",
    "TextGame",
    "VectorActionMaskObservation",
    "VectorPrivilegedSolverLabels",
]

TextGame.__module__ = __name__  # A spec stores each wrapper under the name of its module.

_WINNABLE, _WINNING = "privileged_winnable", "privileged_winning_actions"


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

    _game: Game | None = None  # the game that `_verdicts` are of, after `_actions`
    _actions: tuple[int, ...] = ()

    def __init__(self, env: gym.Env, max_nodes: int | None = 1_000_000) -> None:
        max_nodes = _check_nodes(max_nodes)
        RecordConstructorArgs.__init__(self, max_nodes=max_nodes)
        if not isinstance(scorpion := getattr(env, "unwrapped", None), ScorpionEnv):
            raise InputError(
                f"PrivilegedSolverLabels wraps a single Scorpion environment, not {env}; "
                "a batch needs VectorPrivilegedSolverLabels"
            )
        gym.Wrapper.__init__(self, env)
        self._scorpion, self._max_nodes = scorpion, max_nodes
        self._verdicts = np.zeros(0, np.int8)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        """Reset the environment, and label the first position."""
        observation, info = self.env.reset(seed=seed, options=options)
        return observation, info | self._labels(info, False)

    def step(self, action: int) -> tuple[Any, SupportsFloat, bool, bool, dict[str, Any]]:
        """Step the environment, and label the new position."""
        observation, reward, terminated, truncated, info = self.env.step(action)
        return observation, reward, terminated, truncated, info | self._labels(info, terminated)

    def _labels(self, info: dict[str, Any], terminated: bool) -> dict[str, Any]:
        """Return the labels, read from the game: an inner wrapper may reset it or move twice."""
        game, known = self._scorpion.game, len(self._actions)
        same_game = game is self._game and game.actions[:known] == self._actions
        made = game.actions[known:] if same_game else None
        if terminated or (made and self._verdicts[made[0]] == LOST):  # A lost game stays lost.
            self._verdicts = np.zeros(action_count(game.rules), np.int8)
        elif made != ():
            position = Positions.from_games([game])
            self._verdicts = position.solve_actions(self._max_nodes, threads=1)[0]
        self._game, self._actions = game, game.actions
        winnable = WON if game.won else int(_best(self._verdicts))
        return {_WINNABLE: winnable, _WINNING: _like_the_mask(self._verdicts, info).copy()}


class VectorPrivilegedSolverLabels(VectorWrapper):
    """`PrivilegedSolverLabels` for a batch from `gym.make_vec`, solved on all cores.

    `infos` has the same two keys, with a row for each game; so has `infos["final_info"]`.

    Args:
        env: A native batch.
        max_nodes: The most positions searched for each action; `None` for no limit.
        threads: How many threads to use; by default one for each core.
    """

    def __init__(
        self, env: VectorEnv, max_nodes: int | None = 1_000_000, threads: int | None = None
    ) -> None:
        if not isinstance(scorpion := getattr(env, "unwrapped", None), ScorpionVectorEnv):
            raise InputError(
                f"VectorPrivilegedSolverLabels wraps a native batch from gym.make_vec, not {env}; "
                "a single environment, also one of a sync batch, needs PrivilegedSolverLabels"
            )
        super().__init__(env)
        self.autoreset_mode = scorpion.autoreset_mode  # TorchRL looks for it here.
        self._scorpion, self._threads = scorpion, thread_count(threads)
        self._max_nodes = _check_nodes(max_nodes)
        self._lost = np.zeros(env.num_envs, np.bool_)

    def reset(
        self, *, seed: Any = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        """Reset all rows, or those of `options["reset_mask"]`, and label them."""
        observations, infos = self.env.reset(seed=seed, options=options)
        return observations, infos | self._labels(infos)

    def step(self, actions: Any) -> tuple[Any, Any, Any, Any, dict[str, Any]]:
        """Step all rows, and label the new positions."""
        observations, rewards, terminations, truncations, infos = self.env.step(actions)
        if "final_info" in infos:
            final, ended = infos["final_info"], infos["_final_info"]
            open_rows = ended & ~terminations & ~self._lost
            states = self._scorpion._final_states[open_rows[ended]]
            final |= self._solve(
                Positions._from_states(states, self._scorpion.rules), open_rows, final
            )
        return observations, rewards, terminations, truncations, infos | self._labels(infos)

    def _labels(self, infos: dict[str, Any]) -> dict[str, Any]:
        """Return the labels of all rows. A lost game is not solved again until its row restarts."""
        rows, episodes = infos["_moves"], self._scorpion._batch.episodes
        self._lost &= episodes["steps"] > 0
        open_rows = rows & ~episodes["terminated"] & ~self._lost
        labels = self._solve(self._scorpion.positions()[open_rows], open_rows, infos)
        self._lost |= rows & (labels[_WINNABLE] == LOST)
        return labels

    def _solve(self, positions: Positions, rows: Flags, infos: dict[str, Any]) -> dict[str, Any]:
        """Return the labels for `infos`. `positions` are those of `rows`; the others are lost."""
        verdicts = np.full((len(rows), action_count(positions.rules)), LOST, np.int8)
        verdicts[rows] = positions.solve_actions(self._max_nodes, threads=self._threads)
        winnable = np.where(infos["is_success"], WON, _best(verdicts)).astype(np.int64)
        labels = {_WINNABLE: winnable, _WINNING: _like_the_mask(verdicts, infos)}
        return labels | {f"_{key}": infos["_moves"].copy() for key in labels}


def _check_nodes(max_nodes: object) -> int | None:
    return None if max_nodes is None else whole_number("max_nodes", max_nodes, 1)


def _like_the_mask(verdicts: Verdicts, info: dict[str, Any]) -> Verdicts:
    """Return the verdicts of the ordinary actions, or those of the slots if `info` has slots."""
    if (actions := info.get("slot_actions")) is None:
        return verdicts
    return np.take_along_axis(verdicts, actions.clip(0), axis=-1) * (actions >= 0)


def _best(verdicts: Verdicts) -> Verdicts:
    """Return the verdict on a position, given those after its actions on the last axis."""
    return np.where(verdicts.max(axis=-1) == WON, WON, verdicts.min(axis=-1))
