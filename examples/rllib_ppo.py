"""Masked PPO with RLlib: a plain MLP on the list of moves, on a local Ray instance of its own."""

import os
from typing import Any

import gymnasium as gym
import numpy as np
import ray
import torch
from ray.rllib.algorithms.ppo import PPOConfig
from ray.rllib.core.columns import Columns
from ray.rllib.core.rl_module.apis import ValueFunctionAPI
from ray.rllib.core.rl_module.rl_module import RLModuleSpec
from ray.rllib.core.rl_module.torch import TorchRLModule
from ray.tune.registry import register_env
from torch import nn

from scorpion_agents import evaluate
from scorpion_env.wrappers import ActionMaskObservation

ROLLOUTS, ROLLOUT = 12, 4_096


def mlp(inputs: int, outputs: int) -> nn.Module:
    """Two small hidden layers."""
    return nn.Sequential(
        nn.Linear(inputs, 64), nn.Tanh(), nn.Linear(64, 64), nn.Tanh(), nn.Linear(64, outputs)
    )


class MaskedModule(TorchRLModule, ValueFunctionAPI):
    """An actor whose logits are masked, and a critic."""

    def setup(self) -> None:
        inputs = self.observation_space["observation"].shape[0]
        self.actor = mlp(inputs, int(self.action_space.n))
        self.critic = mlp(inputs, 1)

    def _forward(self, batch: dict[str, Any], **_: Any) -> dict[str, Any]:
        seen = batch[Columns.OBS]
        logits = self.actor(seen["observation"])
        return {Columns.ACTION_DIST_INPUTS: logits.masked_fill(seen["action_mask"] == 0, -1e9)}

    def compute_values(self, batch: dict[str, Any], embeddings: Any = None) -> torch.Tensor:
        return self.critic(batch[Columns.OBS]["observation"]).squeeze(-1)


def make_env(keywords: dict[str, Any]) -> gym.Env:
    """One game. "raise" stops the run if a mask is ever ignored."""
    env = gym.make("Scorpion-v0", observation="moves", on_illegal="raise", **keywords)
    return ActionMaskObservation(env)


def main() -> None:
    """Train, and compare with `stock-last` on validation deals."""
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    ray.init(address="local", include_dashboard=False, num_cpus=1)
    register_env("scorpion", make_env)
    ppo = (
        PPOConfig()
        .environment("scorpion")
        .env_runners(num_env_runners=0, num_envs_per_env_runner=32)
        .rl_module(rl_module_spec=RLModuleSpec(MaskedModule))
        .training(train_batch_size_per_learner=ROLLOUT, minibatch_size=512, num_epochs=2)
        .training(lr=3e-3, gamma=1.0, lambda_=0.8)
        .debugging(seed=0)
        .build_algo()
    )
    for _ in range(ROLLOUTS):
        ppo.train()
    module = ppo.get_module()

    def trained(observation: np.ndarray, mask: np.ndarray) -> int:
        seen = {"observation": torch.tensor(observation), "action_mask": torch.tensor(mask)}
        outputs = module.forward_inference({Columns.OBS: seen})
        return int(outputs[Columns.ACTION_DIST_INPUTS].argmax())

    trained.observation = "moves"
    print(evaluate(trained, "stock-last", deals=1_000, split="validation", solver=False, workers=1))
    ppo.stop()
    ray.shutdown()


if __name__ == "__main__":
    main()
