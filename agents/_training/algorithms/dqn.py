"""DQN with masks in exploration, in prediction and in the target.

The environment and the replay buffer hold the compact observation. The Q-network turns it into the
kind that the config names, and into the mask, and gives illegal actions the lowest value. That
covers both the greedy choice and the target's maximum.
"""

import copy
from typing import Any

import numpy as np
import torch
from stable_baselines3 import DQN
from stable_baselines3.common.type_aliases import Schedule
from stable_baselines3.dqn.policies import DQNPolicy, QNetwork
from torch import Tensor, nn

from scorpion_env import Positions

from ..._networks.forward import Arrays
from ..._networks.modules import Network
from ...sb3 import ScorpionVecEnv
from ..config import Config, Env
from .learner import Figures
from .sb3_learner import Sb3Learner

ILLEGAL_VALUE = -1e8
_ROUND = 16  # steps of the batch


class _MaskedQNetwork(QNetwork):
    """The value of an action is the position's value plus the action's own score."""

    def __init__(self, network: Network, env: Env, observations: Any, actions: Any) -> None:
        super().__init__(observations, actions, nn.Identity(), 1, [])  # type: ignore[arg-type]
        self.q_net: Any = network
        self._env = env

    def forward(self, obs: Any) -> Tensor:
        positions = Positions.from_observations(obs.cpu().numpy(), self._env.rules)
        seen = positions.observe(self._env.observation, self._env.reveal_hidden)
        scores, values = self.q_net(torch.from_numpy(seen).to(obs.device, torch.float32))
        illegal = torch.from_numpy(~positions.masks()).to(obs.device)
        return (scores + values[:, None]).masked_fill(illegal, ILLEGAL_VALUE)


class _Policy(DQNPolicy):
    def __init__(self, *args: Any, network: Network, env: Env, **kwargs: Any) -> None:
        self.__dict__["_given"] = network, env  # A module takes nothing before it is initialised.
        super().__init__(*args, **kwargs)

    def _build(self, lr_schedule: Schedule) -> None:
        network, env = self.__dict__.pop("_given")
        self.q_net = _MaskedQNetwork(network, env, self.observation_space, self.action_space)
        self.q_net_target = copy.deepcopy(self.q_net)
        self.optimizer = torch.optim.Adam(self.q_net.parameters(), lr_schedule(1))


class MaskedDqn(DQN):
    """Explores among the legal actions only."""

    env: Any

    def _on_step(self) -> None:
        super()._on_step()
        if self._n_calls % max(self.target_update_interval // self.n_envs, 1) == 0:
            # The base class copies no buffers but those of batch norms.
            self.q_net_target.load_state_dict(self.q_net.state_dict())

    def _sample_action(
        self, learning_starts: int, action_noise: Any = None, n_envs: int = 1
    ) -> tuple[np.ndarray, np.ndarray]:
        observations = np.asarray(self._last_obs)
        masks, random = self.env.action_masks(), self.action_space.np_random
        actions = ((1 + random.random(masks.shape)) * masks).argmax(axis=1)
        greedy = (random.random(n_envs) >= self.exploration_rate) & (masks.sum(axis=1) > 1)
        if greedy.any():
            actions[greedy], _ = self.policy.predict(observations[greedy], deterministic=True)
        return actions, actions


class DqnLearner(Sb3Learner):
    """After each step of the batch, `updates` gradient steps on the replay buffer."""

    def __init__(self, config: Config, network: Network, steps: int) -> None:
        super().__init__(config, network, steps)
        dqn, games = config.dqn, config.env.games
        model = MaskedDqn(
            _Policy,
            ScorpionVecEnv(games, **config.env.keywords | {"observation": "compact"}),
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
            policy_kwargs={"network": network, "env": config.env},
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
