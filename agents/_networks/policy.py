"""A policy for sb3-contrib's MaskablePPO, around a network that gives logits and values itself."""

from typing import Any

import gymnasium as gym
import torch
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from stable_baselines3.common.type_aliases import Schedule
from torch import Tensor, nn

from .modules import masked_log_policy, sample


class NetworkPolicy(MaskableActorCriticPolicy):
    """A policy whose logits and values are those of `network`. Other keywords are the library's.

    The two calls that training makes at every step skip its distribution, which checks and
    normalises the logits three times over.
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

    def forward(
        self, obs: Tensor, deterministic: bool = False, action_masks: Any = None
    ) -> tuple[Tensor, Tensor, Tensor]:
        log_policy, values = self._log_policy(obs, action_masks)
        actions = log_policy.argmax(1) if deterministic else sample(log_policy)
        return actions, values, log_policy.gather(1, actions[:, None])[:, 0]

    def evaluate_actions(
        self, obs: Tensor, actions: Tensor, action_masks: Tensor | None = None
    ) -> tuple[Tensor, Tensor, Tensor]:
        log_policy, values = self._log_policy(obs, action_masks)
        entropy = -(log_policy.exp() * log_policy).sum(1)
        return values, log_policy.gather(1, actions.view(-1, 1))[:, 0], entropy

    def _log_policy(self, observations: Tensor, masks: Any) -> tuple[Tensor, Tensor]:
        logits, values = self.mlp_extractor(observations)
        legal = torch.as_tensor(True if masks is None else masks, device=logits.device).bool()
        return masked_log_policy(logits, legal), values


class _ActorCritic(nn.Module):
    def __init__(self, network: nn.Module) -> None:
        super().__init__()
        self.network = network

    def forward(self, observations: Tensor) -> tuple[Tensor, Tensor]:
        logits, values = self.network(observations)
        return logits, values[:, None]

    def forward_actor(self, observations: Tensor) -> Tensor:
        return self(observations)[0]

    def forward_critic(self, observations: Tensor) -> Tensor:
        return self(observations)[1]
