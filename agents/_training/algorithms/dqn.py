"""DQN with masks in exploration, in prediction and in the target.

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
from stable_baselines3.common.type_aliases import Schedule
from stable_baselines3.dqn.policies import DQNPolicy, QNetwork
from torch import Tensor, nn

from scorpion_env import Positions
from scorpion_env._core import OBSERVATIONS, InputError

from ..._networks.modules import Network
from ...sb3 import ScorpionVecEnv
from ..config import Env
from ..interface import Rounds, Run
from .sb3_rounds import learn, prepare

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
        q_values, masks = scores + values[:, None], positions.masks()
        if OBSERVATIONS[self._env.observation].has_slots:
            slots, masks = _slots_of_actions(positions, self._env)
            q_values = q_values.gather(1, torch.from_numpy(slots).to(obs.device))
        q_values = q_values.masked_fill(torch.from_numpy(~masks).to(obs.device), ILLEGAL_VALUE)
        if not self.training and q_values.isnan().any():
            raise InputError("the network gives NaN in evaluation mode, so training has diverged")
        return q_values


def _slots_of_actions(positions: Positions, env: Env) -> tuple[np.ndarray, np.ndarray]:
    """Return the slot of each ordinary action, and whether it has one: both `(n, actions)`."""
    listed = positions.slot_actions(env.reveal_hidden)
    rows, filled = (listed >= 0).nonzero()
    slots = np.full(positions.masks().shape, -1)
    slots[rows, listed[rows, filled]] = filled
    return slots.clip(0), slots >= 0


class _Policy(DQNPolicy):
    def __init__(self, *args: Any, network: Network, env: Env, **kwargs: Any) -> None:
        self.__dict__["_given"] = network, env  # A module takes nothing before it is initialised.
        super().__init__(*args, **kwargs)

    def _build(self, lr_schedule: Schedule) -> None:
        network, env = self.__dict__.pop("_given")
        self.q_net = _MaskedQNetwork(network, env, self.observation_space, self.action_space)
        self.q_net_target = copy.deepcopy(self.q_net).eval()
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
        if OBSERVATIONS[(env := self.policy_kwargs["env"]).observation].has_slots:
            masks = _slots_of_actions(Positions.from_observations(observations, env.rules), env)[1]
        actions = ((1 + random.random(masks.shape)) * masks).argmax(axis=1)
        greedy = (random.random(n_envs) >= self.exploration_rate) & (masks.sum(axis=1) > 1)
        if greedy.any():
            actions[greedy], _ = self.policy.predict(observations[greedy], deterministic=True)
        return actions, actions


def dqn(run: Run) -> Rounds:
    """Train by DQN. Each step of the batch is followed by `updates` gradient steps."""
    model = make_model(run)
    prepare(model, run)
    while True:
        yield learn(model, run, _ROUND * run._config.env.games)


def make_model(run: Run) -> MaskedDqn:
    env, settings = run._config.env, run._config.dqn

    def epsilon(_: float = 0) -> float:
        progress = min(run.steps / (settings.exploration_share * run._config.steps), 1)
        return 1 + (settings.final_epsilon - 1) * progress

    model = MaskedDqn(
        _Policy,
        ScorpionVecEnv(env.games, **env.keywords | {"observation": "compact"}),
        learning_rate=lambda _: run.learning_rate,
        buffer_size=settings.buffer_size,
        learning_starts=settings.learning_starts,
        batch_size=settings.batch_size,
        gamma=settings.gamma,
        n_steps=settings.lookahead,
        train_freq=1,
        gradient_steps=settings.updates,
        target_update_interval=max(settings.target_every, env.games),
        max_grad_norm=settings.max_grad_norm,
        stats_window_size=_ROUND * env.games,
        policy_kwargs={"network": run._network, "env": env},
        seed=run._fresh_seed,
        device=run.device,
    )
    model.exploration_schedule, model.exploration_rate = epsilon, epsilon()
    return model
