"""A policy for sb3-contrib's MaskablePPO, around a network that gives logits and values itself."""

from typing import Any

import gymnasium as gym
import torch
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from stable_baselines3.common.type_aliases import Schedule
from torch import Tensor, nn


class NetworkPolicy(MaskableActorCriticPolicy):
    """A policy whose logits and values are those of `network`. Other keywords are the library's.

    It stays in evaluation mode, so that PPO's ratio compares a policy with itself.
    """

    def __init__(
        self,
        observation_space: gym.Space,
        action_space: gym.Space,
        lr_schedule: Schedule,
        *arguments: Any,
        network: nn.Module,
        **keywords: Any,
    ) -> None:
        with torch.random.fork_rng([]):  # The layers that it draws are replaced below.
            super().__init__(observation_space, action_space, lr_schedule, *arguments, **keywords)
        self.features_extractor.flatten = nn.Identity()  # The network takes its own shape.
        self.mlp_extractor: Any = _ActorCritic(network)
        self.action_net = self.value_net = nn.Identity()  # type: ignore[assignment]
        settings = {"lr": lr_schedule(1), **self.optimizer_kwargs}
        self.optimizer = self.optimizer_class(self.parameters(), **settings)

    def set_training_mode(self, mode: bool) -> None:
        super().set_training_mode(False)


class _ActorCritic(nn.Module):
    def __init__(self, network: nn.Module) -> None:
        super().__init__()
        self.network = network

    def forward(self, observations: Tensor) -> tuple[Tensor, Tensor]:
        logits, values = self.network(observations)
        return logits.float(), values.float().reshape(-1, 1)

    def forward_actor(self, observations: Tensor) -> Tensor:
        return self(observations)[0]

    def forward_critic(self, observations: Tensor) -> Tensor:
        return self(observations)[1]
