"""Masked DQN with Tianshou: masks in exploration, in prediction and in the target."""

from typing import Any

import gymnasium as gym
import numpy as np
import torch
from tianshou.algorithm import DQN
from tianshou.algorithm.modelfree.dqn import DiscreteQLearningPolicy
from tianshou.algorithm.optim import AdamOptimizerFactory
from tianshou.data import Collector, VectorReplayBuffer
from tianshou.env import DummyVectorEnv
from tianshou.trainer import OffPolicyTrainerParams
from torch import nn

from scorpion_agents import evaluate
from scorpion_env.wrappers import ActionMaskObservation

STEPS, ROLLOUT, GAMES = 38_400, 6_400, 64


class TianshouNames(gym.ObservationWrapper):
    """Tianshou looks for `obs` and `mask`. Card numbers are also scaled to at most 1."""

    def __init__(self, env: gym.Env) -> None:
        super().__init__(env)
        self.high = env.observation_space["observation"].high
        self.observation_space = gym.spaces.Dict(
            obs=gym.spaces.Box(0, 1, self.high.shape), mask=env.observation_space["action_mask"]
        )

    def observation(self, seen: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
        return {"obs": seen["observation"] / self.high, "mask": seen["action_mask"]}


class CardValues(nn.Module):
    """A value for the position plus one for each move, with weights that all cards share."""

    def __init__(self, width: int = 32) -> None:
        super().__init__()
        self.embed = nn.Sequential(nn.Linear(16, width), nn.ReLU())
        self.move, self.position = nn.Linear(width, 1), nn.Linear(width, 2)

    def forward(self, observations: np.ndarray, **_: Any) -> tuple[torch.Tensor, None]:
        cards = self.embed(torch.as_tensor(observations).view(-1, 52, 16))
        moves = self.move(cards).squeeze(-1)
        value, deal = self.position(cards.mean(1)).split(1, dim=1)
        kings_to_gaps = moves[:, 48:].flip(1).repeat_interleave(7, dim=1)
        return value + torch.cat([moves[:, :48], deal, kings_to_gaps], dim=1), None


def make_env() -> gym.Env:
    """One game. "raise" stops the run if a mask is ever ignored."""
    return TianshouNames(ActionMaskObservation(gym.make("Scorpion-v0", on_illegal="raise")))


def main() -> None:
    """Train, and compare with `stock-last` on validation deals."""
    torch.manual_seed(0)
    np.random.seed(0)
    game = make_env().unwrapped
    envs = DummyVectorEnv([make_env] * GAMES)
    envs.seed(0)
    network = CardValues()
    dqn = DQN(
        policy=DiscreteQLearningPolicy(
            model=network, action_space=game.action_space, eps_training=0.2
        ),
        optim=AdamOptimizerFactory(lr=3e-3),
        n_step_return_horizon=20,
        target_update_freq=64,
    )
    replay = VectorReplayBuffer(4 * ROLLOUT, GAMES, ignore_obs_next=True)
    dqn.run_training(
        OffPolicyTrainerParams(
            training_collector=Collector(dqn, envs, replay, exploration_noise=True),
            max_epochs=1,
            epoch_num_steps=STEPS,
            collection_step_num_env_steps=ROLLOUT,
            update_step_num_gradient_steps_per_sample=0.01,
            batch_size=256,
            verbose=False,
            show_progress=False,
        )
    )

    def trained(observation: np.ndarray, mask: np.ndarray) -> int:
        values, _ = network(observation[None] / game.observation_space.high)
        return int(np.where(mask, values[0].detach().numpy(), -np.inf).argmax())

    print(evaluate(trained, "stock-last", deals=1_000, split="validation", solver=False, workers=1))


if __name__ == "__main__":
    main()
