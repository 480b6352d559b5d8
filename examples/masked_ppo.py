"""Masked PPO in plain PyTorch, in one file that reads from top to bottom. Copy it and change it.

    python examples/masked_ppo.py --steps 400000 --seed 1

It needs the extra `train`, for torch.
"""

import argparse
import copy
import time
from collections import deque
from dataclasses import asdict, dataclass

import gymnasium as gym
import numpy as np
import torch
from torch import Tensor, nn
from torch.distributions import Categorical

from scorpion_agents import evaluate
from scorpion_agents.nn import CardGraph


@dataclass
class Settings:
    """Each is also an option of the command."""

    env_id: str = "Scorpion-v0"
    seed: int = 0
    device: str = "cpu"
    steps: int = 100_000
    games: int = 64  # played side by side
    rollout: int = 32  # steps of each game between two updates
    width: int = 18  # the network's numbers for each card
    layers: int = 2  # its rounds of messages between cards
    learning_rate: float = 5e-3  # at the start; it falls to 0
    epochs: int = 2  # passes over each rollout
    batch_size: int = 256
    gamma: float = 1.0  # A win is worth as much late as early.
    gae_lambda: float = 0.85
    clip: float = 0.2  # how far an action's probability ratio may usefully go from 1
    entropy_weight: float = 0.03
    value_weight: float = 5.0
    max_grad_norm: float = 2.0
    deals: int = 1_000  # the validation deals of the final table


def read_settings() -> Settings:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    for name, value in asdict(Settings()).items():
        option = f"--{name.replace('_', '-')}"
        parser.add_argument(option, type=type(value), default=value, help="default: %(default)s")
    return Settings(**vars(parser.parse_args()))


def policy_and_values(
    network: nn.Module, seen: Tensor, legal: Tensor
) -> tuple[Categorical, Tensor]:
    """The mask is applied in play and again in each update, so illegal moves get no gradient."""
    logits, values = network(seen)
    return Categorical(logits=logits.masked_fill(~legal, -1e9), validate_args=False), values


def train(network: nn.Module, envs: gym.vector.VectorEnv, settings: Settings) -> None:
    device = torch.device(settings.device)
    network.to(device)
    optimizer = torch.optim.Adam(network.parameters(), settings.learning_rate, eps=1e-5)

    shape = (settings.rollout, settings.games)
    seen = torch.zeros(*shape, *envs.single_observation_space.shape, device=device)
    legal = torch.zeros(*shape, envs.single_action_space.n, dtype=torch.bool, device=device)
    actions = torch.zeros(shape, dtype=torch.long, device=device)
    log_chances, rewards, ended, advantages = torch.zeros(4, *shape, device=device)
    values = torch.zeros(settings.rollout + 1, settings.games, device=device)

    observations, infos = envs.reset(seed=settings.seed)
    updates = -(-settings.steps // actions.numel())
    outcomes, start = deque(maxlen=1_000), time.perf_counter()
    for update in range(updates):
        # Play.
        with torch.no_grad():
            for step in range(settings.rollout):
                seen[step] = torch.from_numpy(observations)
                legal[step] = torch.from_numpy(infos["action_mask"])
                policy, values[step] = policy_and_values(network, seen[step], legal[step])
                actions[step] = policy.sample()
                log_chances[step] = policy.log_prob(actions[step])
                observations, reward, over, cut, infos = envs.step(actions[step].cpu().numpy())
                # A game that the step limit cuts off has not been won, so it counts as lost.
                rewards[step], ended[step] = torch.from_numpy(reward), torch.from_numpy(over | cut)
                outcomes.extend(reward[over | cut])
            values[-1] = network(torch.from_numpy(observations).to(device))[1]

        # Estimate how much better than expected each move turned out (GAE).
        later = 0
        for step in reversed(range(settings.rollout)):
            discount = settings.gamma * (1 - ended[step])
            surprise = rewards[step] + discount * values[step + 1] - values[step]
            advantages[step] = later = surprise + discount * settings.gae_lambda * later
        returns = advantages + values[:-1]
        scaled = (advantages - advantages.mean()) / (advantages.std() + 1e-8)

        # Learn.
        optimizer.param_groups[0]["lr"] = settings.learning_rate * (1 - update / updates)
        for _ in range(settings.epochs):
            for rows in torch.randperm(actions.numel(), device=device).split(settings.batch_size):
                at = rows // settings.games, rows % settings.games
                policy, predicted = policy_and_values(network, seen[at], legal[at])
                ratio = (policy.log_prob(actions[at]) - log_chances[at]).exp()
                clipped = ratio.clamp(1 - settings.clip, 1 + settings.clip)
                loss = (
                    -torch.minimum(ratio * scaled[at], clipped * scaled[at]).mean()
                    + settings.value_weight * (predicted - returns[at]).square().mean()
                    - settings.entropy_weight * policy.entropy().mean()
                )
                optimizer.zero_grad()
                loss.backward()
                nn.utils.clip_grad_norm_(network.parameters(), settings.max_grad_norm)
                optimizer.step()

        if outcomes and (update % 5 == 4 or update == updates - 1):
            steps = (update + 1) * actions.numel()
            print(
                f"step {steps:,}: won {np.mean(outcomes):.1%} of the last {len(outcomes):,} games, "
                f"{steps / (time.perf_counter() - start):,.0f} steps a second"
            )


class BestMove:
    """The network as `evaluate` takes it."""

    def __init__(self, network: nn.Module) -> None:
        self.network = network

    @torch.no_grad()
    def act(self, observations: np.ndarray, masks: np.ndarray) -> np.ndarray:
        logits, _ = self.network(torch.tensor(observations))
        return np.where(masks, logits.numpy(), -np.inf).argmax(axis=1)


def main() -> None:
    """Train, and compare with the network as it began and with `stock-last`."""
    settings = read_settings()
    torch.manual_seed(settings.seed)
    # With "SameStep" a finished game is dealt anew at once, so every stored step is a real move.
    envs = gym.make_vec(settings.env_id, settings.games, autoreset_mode="SameStep")
    # Any module will do whose forward(observations) gives logits and values.
    spaces = envs.single_observation_space, envs.single_action_space
    network = CardGraph(*spaces, width=settings.width, layers=settings.layers)
    untrained = copy.deepcopy(network)
    train(network, envs, settings)

    agents = {"trained": BestMove(network.cpu()), "untrained": BestMove(untrained)}
    game = {
        "rules": envs.unwrapped.positions().rules,
        "face_down": envs.spec.kwargs.get("face_down"),
    }
    options = {"split": "validation", "solver": False, "batch": 250, "workers": 1}
    print(evaluate(agents, "stock-last", deals=settings.deals, **game, **options))


if __name__ == "__main__":
    main()
