"""Masked PPO with TorchRL, on the native batch."""

import gymnasium as gym
import numpy as np
import torch
from tensordict.nn import TensorDictModule, TensorDictSequential
from torchrl.collectors import Collector
from torchrl.envs import GymWrapper
from torchrl.modules import MLP, MaskedCategorical, ProbabilisticActor, ValueOperator
from torchrl.objectives import ClipPPOLoss
from torchrl.objectives.value import GAE

from scorpion_agents import evaluate
from scorpion_env.wrappers import VectorActionMaskObservation

STEPS, ROLLOUT, MINIBATCH, EPOCHS = 102_400, 4_096, 512, 2


class Network(torch.nn.Module):
    """A small MLP. Some features are card numbers, so all are first scaled to at most 1."""

    def __init__(self, space: gym.spaces.Box, outputs: int) -> None:
        super().__init__()
        self.high = torch.tensor(space.high)
        self.layers = MLP(space.shape[0], outputs, num_cells=[64, 64])

    def forward(self, observations: torch.Tensor) -> torch.Tensor:
        return self.layers(observations / self.high)


def main() -> None:
    """Train, and compare with random play on validation deals."""
    torch.manual_seed(0)
    games = gym.make_vec("Scorpion-v0", 64, autoreset_mode="Disabled")  # TorchRL does the resets.
    env = GymWrapper(VectorActionMaskObservation(games), categorical_action_encoding=True)
    env.set_seed(0)
    network = Network(games.single_observation_space, int(games.single_action_space.n))
    actor = ProbabilisticActor(
        TensorDictSequential(
            TensorDictModule(network, ["observation"], ["logits"]),
            TensorDictModule(torch.Tensor.bool, ["action_mask"], ["mask"]),
        ),
        in_keys=["logits", "mask"],
        distribution_class=MaskedCategorical,
        return_log_prob=True,
    )
    critic = ValueOperator(Network(games.single_observation_space, 1))
    add_advantages = GAE(gamma=1.0, lmbda=0.95, value_network=critic)
    ppo = ClipPPOLoss(actor, critic, normalize_advantage=True)
    optimizer = torch.optim.Adam(ppo.parameters(), lr=1e-3)

    for rollout in Collector(env, actor, frames_per_batch=ROLLOUT, total_frames=STEPS):
        assert rollout["action_mask"].gather(-1, rollout["action"].unsqueeze(-1)).all()
        with torch.no_grad():
            steps = add_advantages(rollout).reshape(-1)
        for _ in range(EPOCHS):
            for rows in torch.randperm(ROLLOUT).split(MINIBATCH):
                losses = ppo(steps[rows])
                optimizer.zero_grad()
                sum(
                    losses[f"loss_{part}"] for part in ("objective", "critic", "entropy")
                ).backward()
                optimizer.step()

    def trained(observation: np.ndarray, mask: np.ndarray) -> int:
        logits = network(torch.tensor(observation)).detach().numpy()
        return int(np.where(mask, logits, -np.inf).argmax())

    print(evaluate(trained, "random", deals=1_000, split="validation", solver=False, workers=1))


if __name__ == "__main__":
    main()
