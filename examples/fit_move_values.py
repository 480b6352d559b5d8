"""Fit a policy to `move_values`, and the same policy to `solve_actions`, in equal processor time.

Both belong to the labels track. `solve_actions` peeks at the hidden cards, so its labels are noisy
but cheap; `move_values` averages the luck out, and labels far fewer positions in the same time.

It needs the extra `train`, and takes under a minute of one core. Its argument is a seed.
"""

import sys
import time
from collections.abc import Callable, Iterator

import numpy as np
import torch
from torch import Tensor, nn

from scorpion_agents import evaluate, load_agent, move_values
from scorpion_env import Positions, winnable_deals

SECONDS = 8  # of labelling, for each kind of label
UPDATES, BATCH, GAMES = 2_000, 256, 32
LABELS: dict[str, Callable[[Positions], np.ndarray]] = {
    "trained on move_values": lambda p: move_values(p, draws=5, threads=1, progress=False),
    "trained on solve_actions": lambda p: p.solve_actions(2_000, threads=1) != 0,
}


class Policy(nn.Sequential):
    """A plain MLP from the list of moves to a logit for each slot. It has no value to give."""

    observation = "moves"

    def __init__(self, inputs: int, slots: int) -> None:
        hidden = nn.Linear(inputs, 64), nn.ReLU(), nn.Linear(64, 64), nn.ReLU()
        super().__init__(*hidden, nn.Linear(64, slots))

    def forward(self, observations: Tensor) -> tuple[Tensor, Tensor]:
        return super().forward(observations), observations.new_zeros(len(observations))


def choices(seed: int) -> Iterator[Positions]:
    """Yield batches of winnable positions with a choice, from `stock-last` on train deals."""
    agent, rng = load_agent("stock-last", seed), np.random.default_rng(seed)
    while True:
        games = Positions.from_deals(rng.choice(winnable_deals("train"), GAMES))
        while len(games):
            yield games[games.masks().sum(axis=1) > 1]
            games.play(agent.act(games.observe(), games.masks()))
            hidden = games.keys() != games.keys(visible=True)
            games = games[hidden & (games.solve(2_000, threads=1) == 1)]


def collect(label: Callable[[Positions], np.ndarray], seed: int) -> list[Tensor]:
    """Label positions for `SECONDS`. Return their observations, masks and values, by slot."""
    stream, rows = choices(seed), []
    label(next(stream))  # This loads the compiled code.
    deadline = time.process_time() + SECONDS
    while time.process_time() < deadline:
        positions = next(stream)
        slots = positions.slot_actions()
        values = np.take_along_axis(np.nan_to_num(label(positions)), slots, axis=1)
        rows.append((positions.observe("moves"), slots >= 0, np.where(slots >= 0, values, 0.0)))
    return [torch.as_tensor(np.concatenate(column)) for column in zip(*rows, strict=True)]


def fit(observations: Tensor, masks: Tensor, values: Tensor) -> Policy:
    """Maximise the expected value of the policy's move, with a little entropy."""
    policy = Policy(observations.shape[1], masks.shape[1])
    optimiser = torch.optim.AdamW(policy.parameters(), 3e-3, weight_decay=0.1)
    for rows in torch.randint(len(values), (UPDATES, BATCH)):
        logs = policy(observations[rows])[0].masked_fill(~masks[rows], -1e9).log_softmax(dim=1)
        loss = -(logs.exp() * (values[rows] - 0.01 * logs)).sum(dim=1).mean()
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
    return policy


def main(seed: int = 0) -> None:
    """Train on each kind of label, and compare on validation deals."""
    torch.set_num_threads(1)
    torch.manual_seed(seed)
    policies = {}
    for name, label in LABELS.items():
        data = collect(label, seed)
        print(f"The policy {name} has {len(data[0]):,} labelled positions.")
        policies[name] = fit(*data)
    options = {"split": "validation", "solver": False, "batch": 250, "workers": 1}
    print(evaluate(policies, "stock-last", deals=2_000, **options))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
