"""The algorithm `dqn`: Stable-Baselines3's DQN, with masks wherever it chooses an action.

The environment and the replay buffer hold the compact observation. The Q-network turns it into the
kind that the config names, and into the mask, and gives illegal actions the lowest value. That
covers both the greedy choice and the target's maximum. The stored actions are always the ordinary
ones, so with `moves` each takes the value of its slot.
"""

import copy
from typing import Any

import numpy as np
import torch
from stable_baselines3 import DQN
from stable_baselines3.dqn.policies import DQNPolicy, QNetwork
from torch import Tensor, nn

from scorpion_env import Positions
from scorpion_env._core import OBSERVATIONS, InputError

from ..._agents.agent import slots_of_actions
from ..config import Env
from ..interface import Rounds, Run
from .sb3_ppo import LostAtTheLimit, learn, prepare

ILLEGAL_VALUE = -1e8
_ROUND = 16  # steps of the batch


class _MaskedQNetwork(QNetwork):
    """A Q-value is the position's value, less how far the action's logit is below the best."""

    def __init__(self, network: nn.Module, env: Env, observations: Any, actions: Any) -> None:
        super().__init__(observations, actions, nn.Identity(), 1, [])  # type: ignore[arg-type]
        self.q_net: Any = network
        self._env = env
        self._frozen = [layer for layer in network.modules() if not layer.training]

    def set_training_mode(self, mode: bool) -> None:
        super().set_training_mode(mode)
        for layer in self._frozen:
            layer.training = False

    def forward(self, obs: Any) -> Tensor:
        positions = Positions.from_observations(obs.cpu().numpy(), self._env.rules)
        seen = positions.observe(self._env.observation, self._env.reveal_hidden)
        scores, values = self.q_net(torch.from_numpy(seen).to(obs.device, torch.float32))
        scores, masks = scores.float(), positions.masks()
        if OBSERVATIONS[self._env.observation].has_slots:
            slots = slots_of_actions(positions, self._env.reveal_hidden)
            scores = scores.gather(1, torch.from_numpy(slots.clip(0)).to(obs.device))
            masks = slots >= 0
        scores = scores.masked_fill(torch.from_numpy(~masks).to(obs.device), ILLEGAL_VALUE)
        # With a gradient through the maximum, the best action's logit would never learn.
        q_values = values.float().reshape(-1, 1) + scores - scores.detach().amax(1, keepdim=True)
        if not self.training and q_values.isnan().any():
            raise InputError("the network gives NaN in evaluation mode, so training has diverged")
        return q_values


class MaskedDqn(DQN):
    """Explores among the legal actions only.

    The library would play any action until `learning_starts`, so that is 0, and `train` waits.
    """

    def __init__(self, network: nn.Module, games: Env, first_update: int, **keywords: Any) -> None:
        networks = iter([network, copy.deepcopy(network)])  # the one that learns, then the target

        class Policy(DQNPolicy):
            def make_q_net(self) -> QNetwork:
                spaces = self.observation_space, self.action_space
                return _MaskedQNetwork(next(networks), games, *spaces)

        self._games, self._first_update = games, first_update
        super().__init__(Policy, learning_starts=0, **keywords)

    def predict(self, observation: Any, *_: Any, **__: Any) -> tuple[np.ndarray, None]:
        """Choose an epsilon-greedy action for each game."""
        positions = Positions.from_observations(observation, self._games.rules)
        masks = positions.masks()
        if OBSERVATIONS[self._games.observation].has_slots:
            masks = slots_of_actions(positions, self._games.reveal_hidden) >= 0
        random = self.action_space.np_random
        actions = ((1 + random.random(masks.shape)) * masks).argmax(axis=1)
        greedy = (random.random(len(masks)) >= self.exploration_rate) & (masks.sum(axis=1) > 1)
        if greedy.any():
            actions[greedy], _state = self.policy.predict(observation[greedy], deterministic=True)
        return actions, None

    def train(self, gradient_steps: int, batch_size: int = 100) -> None:
        every = self.target_update_interval // self.n_envs * self.n_envs
        if self.num_timesteps % every == 0:  # The library copies only the buffers of batch norms.
            self.q_net_target.load_state_dict(self.q_net.state_dict())
        if self.num_timesteps > self._first_update:
            super().train(gradient_steps, batch_size)


def dqn(run: Run) -> Rounds:
    """Train by DQN. Each step of the batch is followed by `updates` gradient steps."""
    model = make_model(run)
    prepare(model, run)
    while True:
        yield learn(model, run, _ROUND * run.config.env.games)


def make_model(run: Run) -> MaskedDqn:
    env, settings = run.config.env, run.config.dqn

    def epsilon(_: float = 0) -> float:
        progress = min(run.steps / (settings.exploration_share * run.config.steps), 1)
        return 1 + (settings.final_epsilon - 1) * progress

    keywords: dict[str, Any] = env.keywords | {"observation": "compact", "on_illegal": None}
    model = MaskedDqn(
        run.network,
        env,
        settings.learning_starts,
        env=LostAtTheLimit(env.games, **keywords),
        learning_rate=lambda _: run.learning_rate,
        buffer_size=settings.buffer_size,
        batch_size=settings.batch_size,
        gamma=settings.gamma,
        n_steps=settings.lookahead,
        train_freq=1,
        gradient_steps=settings.updates,
        target_update_interval=max(settings.target_every, env.games),
        max_grad_norm=settings.max_grad_norm,
        stats_window_size=_ROUND * env.games,
        seed=np.random.randint(2**31),
        device=run.device,
    )
    model.exploration_schedule, model.exploration_rate = epsilon, epsilon()
    return model
