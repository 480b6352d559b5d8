"""Masked PPO with TorchRL: a plain MLP on the list of moves, in the native batch."""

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

STEPS, ROLLOUT, MINIBATCH, EPOCHS = 61_440, 4_096, 512, 2


def main() -> None:
    """Train, and compare with `stock-last` on validation deals."""
    torch.manual_seed(0)
    # With "Disabled", TorchRL resets the games that have ended.
    games = gym.make_vec("Scorpion-v0", 64, observation="moves", autoreset_mode="Disabled")
    env = GymWrapper(VectorActionMaskObservation(games), categorical_action_encoding=True)
    env.set_seed(0)
    inputs, slots = games.single_observation_space.shape[0], int(games.single_action_space.n)
    network = MLP(inputs, slots, num_cells=[64, 64])
    actor = ProbabilisticActor(
        TensorDictSequential(
            TensorDictModule(network, ["observation"], ["logits"]),
            TensorDictModule(torch.Tensor.bool, ["action_mask"], ["mask"]),
        ),
        in_keys=["logits", "mask"],
        distribution_class=MaskedCategorical,
        return_log_prob=True,
    )
    critic = ValueOperator(MLP(inputs, 1, num_cells=[64, 64]))
    add_advantages = GAE(gamma=1.0, lmbda=0.8, value_network=critic)
    ppo = ClipPPOLoss(actor, critic, normalize_advantage=True)
    optimizer = torch.optim.Adam(ppo.parameters(), lr=3e-3)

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

    trained.observation = "moves"
    print(evaluate(trained, "stock-last", deals=1_000, split="validation", solver=False, workers=1))


if __name__ == "__main__":
    main()
