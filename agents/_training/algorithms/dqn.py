"""DQN with masks in exploration, in prediction and in the target.

Each observation carries its mask at its end, through the replay buffer too, and the Q-network
gives illegal actions the lowest value. That covers both the greedy choice and the target's maximum.
"""

import copy
from typing import Any

import numpy as np
import torch
from gymnasium import spaces
from stable_baselines3 import DQN
from stable_baselines3.common.type_aliases import Schedule
from stable_baselines3.common.vec_env.base_vec_env import VecEnvStepReturn, VecEnvWrapper
from stable_baselines3.dqn.policies import DQNPolicy, QNetwork
from torch import Tensor, nn

from ..._networks.forward import Arrays
from ..._networks.modules import Network
from ...sb3 import ScorpionVecEnv
from ..config import Config
from .learner import Figures
from .sb3_learner import Sb3Learner

ILLEGAL_VALUE = -1e8
_ROUND = 16  # steps of the batch


class MasksAppended(VecEnvWrapper):
    """Flattens each observation and puts its mask at the end."""

    venv: Any

    def __init__(self, venv: ScorpionVecEnv) -> None:
        space: Any = venv.observation_space
        high = _joined(space.high, np.ones(spaces.flatdim(venv.action_space)))
        super().__init__(venv, spaces.Box(0, high))

    def reset(self) -> np.ndarray:
        return self._with_masks(self.venv.reset())

    def step_wait(self) -> VecEnvStepReturn:
        observations, rewards, ended, infos = self.venv.step_wait()
        for info in (infos[row] for row in np.flatnonzero(ended)):
            last = info["terminal_observation"]
            info["terminal_observation"] = _joined(last, info["action_mask"])
        return self._with_masks(observations), rewards, ended, infos

    def _with_masks(self, observations: np.ndarray) -> np.ndarray:
        rows = observations.reshape(self.num_envs, -1)
        return np.concatenate([rows, self.venv.action_masks()], axis=1)


def _joined(observation: np.ndarray, mask: np.ndarray) -> np.ndarray:
    return np.concatenate([observation.ravel(), mask], dtype=np.float32)


class _MaskedQNetwork(QNetwork):
    """The value of an action is the position's value plus the action's own score."""

    def __init__(self, network: Network, observation_space: Any, action_space: Any) -> None:
        super().__init__(observation_space, action_space, nn.Identity(), 1, [])  # type: ignore[arg-type]
        self.q_net: Any = network

    def forward(self, obs: Any) -> Tensor:
        actions = int(self.action_space.n)
        scores, values = self.q_net(obs[:, :-actions])
        return (scores + values[:, None]).masked_fill(obs[:, -actions:] == 0, ILLEGAL_VALUE)


class _Policy(DQNPolicy):
    def __init__(self, *args: Any, network: Network, **kwargs: Any) -> None:
        self.__dict__["_given"] = network  # A module takes no submodule before it is initialised.
        super().__init__(*args, **kwargs)

    def _build(self, lr_schedule: Schedule) -> None:
        network = self.__dict__.pop("_given")
        self.q_net = _MaskedQNetwork(network, self.observation_space, self.action_space)
        self.q_net_target = copy.deepcopy(self.q_net)
        self.optimizer = torch.optim.Adam(self.q_net.parameters(), lr_schedule(1))


class MaskedDqn(DQN):
    """Explores among the legal actions only."""

    def _sample_action(
        self, learning_starts: int, action_noise: Any = None, n_envs: int = 1
    ) -> tuple[np.ndarray, np.ndarray]:
        observations = np.asarray(self._last_obs)
        masks = observations[:, -spaces.flatdim(self.action_space) :]
        random = self.action_space.np_random
        any_legal = ((1 + random.random(masks.shape)) * masks).argmax(axis=1)
        best, _ = self.policy.predict(observations, deterministic=True)
        actions = np.where(random.random(n_envs) < self.exploration_rate, any_legal, best)
        return actions, actions


class DqnLearner(Sb3Learner):
    """After each step of the batch, `updates` gradient steps on the replay buffer."""

    def __init__(self, config: Config, network: Network, steps: int) -> None:
        super().__init__(config, network, steps)
        dqn, games = config.dqn, config.env.games
        model = MaskedDqn(
            _Policy,
            MasksAppended(ScorpionVecEnv(games, **config.env.keywords)),
            learning_rate=lambda _: self.learning_rate(),
            buffer_size=dqn.buffer_size,
            learning_starts=dqn.learning_starts,
            batch_size=dqn.batch_size,
            gamma=dqn.gamma,
            n_steps=dqn.lookahead,
            train_freq=1,
            gradient_steps=dqn.updates,
            target_update_interval=max(dqn.target_every, games),
            max_grad_norm=dqn.max_grad_norm,
            stats_window_size=_ROUND * games,
            policy_kwargs={"network": network},
            seed=self.seed,
            device=self.device,
        )
        model.exploration_schedule = lambda _: self._epsilon()
        model.exploration_rate = self._epsilon()
        self.adopt(model)

    def advance(self) -> Figures:
        return self.learn(_ROUND * self.config.env.games)

    def load_weights(self, arrays: Arrays) -> None:
        super().load_weights(arrays)
        self.model.q_net_target.load_state_dict(self.model.q_net.state_dict())

    def _epsilon(self) -> float:
        dqn = self.config.dqn
        progress = min(self.steps / (dqn.exploration_share * self.config.steps), 1)
        return 1 + (dqn.final_epsilon - 1) * progress
