"""AlphaZero-style learning, as an `algorithm` for `train`.

A tree search guided by the network improves on its policy, and the network learns to predict the
improved policy and the outcome. Each tree grows from a determinization of the observation, so the
search never sees the real hidden cards, and no solver is used.

    python examples/alphazero.py --out runs/alphazero

Trees this small give coarse visit counts, so the policy target is the prior tilted by the trees'
action values, as in Gumbel MuZero (Danihelka et al., 2022).
"""

import argparse
from collections import deque

import numpy as np
import torch
from torch.nn import functional

from scorpion_agents import evaluate, train
from scorpion_env import Positions

CONFIG = {
    "steps": 50_000,
    "seeds": [0, 1, 2],
    "learning_rate": 5e-3,
    "final_learning_rate": 1e-3,
    "checkpoint_every": 10_000,
    "validation": {"every": 25_000, "deals": 300},
    "env": {"games": 64},
    "network": {"kind": "graph", "width": 18, "layers": 2, "knots": True},
    "settings": {
        "trees": 2,  # determinizations of each position
        "simulations": 6,  # in each tree
        "exploration": 1.0,  # the constant of PUCT
        "temperature": 0.03,  # a gain in value that makes a move e times as likely
        "prior_weight": 0.5,  # below 1, the policy forgets what the search no longer confirms
        "rollout": 8,
        "td_lambda": 0.8,
        "rounds_kept": 16,
        "updates": 12,
        "batch_size": 128,
    },
}
ILLEGAL = -1e8


@torch.no_grad()
def predict(run, positions):
    """Return the priors `(n, actions)` and the probabilities of a win `(n,)`, from what is seen."""
    logits, values = run.network(torch.tensor(positions.observe(), device=run.device))
    illegal = torch.tensor(~positions.masks(), device=run.device)
    priors = logits.masked_fill(illegal, ILLEGAL).softmax(1).masked_fill(illegal, 0)
    values = np.where(positions.over, positions.won, values.clamp(0, 1).cpu().numpy())
    return priors.cpu().numpy(), values


class Forest:
    """A tree for each root, all grown side by side. Node `n * trees + t` is tree t's nth."""

    def __init__(self, run, roots):
        self.run, self.trees = run, len(roots)
        self.nodes = Positions.concatenate([roots] * (1 + run.settings["simulations"]))
        self.legal = self.nodes.masks()
        self.priors, self.visits, self.totals = np.zeros((3, *self.legal.shape), np.float32)
        self.children = np.full(self.legal.shape, -1)
        self.values = np.zeros(len(self.nodes))
        self.priors[: self.trees], self.values[: self.trees] = predict(run, roots)
        for simulation in range(1, 1 + run.settings["simulations"]):
            self.simulate(simulation * self.trees + np.arange(self.trees))

    def simulate(self, free):
        """Walk down each tree, put its next node into the row `free`, and back its value up."""
        trees = nodes = np.arange(self.trees)
        path, parents, moves = [], nodes.copy(), np.full(self.trees, -1)
        while len(trees):
            actions = self.select(nodes)
            path.append((trees, nodes, actions))
            parents[trees], moves[trees] = nodes, actions
            children = self.children[nodes, actions]
            deeper = (children >= 0) & self.legal[children].any(axis=1)
            trees, nodes = trees[deeper], children[deeper]
        leaves = self.nodes[parents]
        leaves.play(moves)
        self.nodes[free], self.legal[free] = leaves, leaves.masks()
        self.children[parents, moves] = free
        self.priors[free], self.values[free] = predict(self.run, leaves)
        for trees, nodes, actions in path:
            self.visits[nodes, actions] += 1
            self.totals[nodes, actions] += self.values[free[trees]]

    def select(self, nodes):
        """Choose by PUCT. An action that has not been tried has its node's value."""
        visits = self.visits[nodes]
        means = np.where(visits, self.totals[nodes] / visits.clip(1), self.values[nodes, None])
        bonus = self.priors[nodes] * np.sqrt(1 + visits.sum(axis=1, keepdims=True)) / (1 + visits)
        scores = means + self.run.settings["exploration"] * bonus
        return np.where(self.legal[nodes], scores, ILLEGAL).argmax(axis=1)


def search(run, observations, random):
    """Return the improved policy `(n, actions)`, and the value `(n,)` of playing by it."""
    settings, count = run.settings, len(observations)
    roots = Positions.from_observations(observations).repeat(settings["trees"]).redraw(random)
    forest = Forest(run, roots)
    priors, visits, totals, legal, values = (
        part[: len(roots)].reshape(count, settings["trees"], -1).mean(axis=1)
        for part in (forest.priors, forest.visits, forest.totals, forest.legal, forest.values)
    )
    means = np.where(visits, totals / visits.clip(1e-6), values)
    scores = settings["prior_weight"] * np.log(priors + 1e-9) + means / settings["temperature"]
    policy = torch.tensor(np.where(legal, scores, ILLEGAL)).softmax(1).numpy()
    return policy, (policy * means).sum(axis=1)


def learn(run, optimiser, observations, masks, policies, returns):
    """Take a gradient step towards the search's policies and the returns."""
    logits, values = run.network(observations)
    loss = functional.cross_entropy(logits.masked_fill(masks == 0, ILLEGAL), policies)
    loss = loss + 8 * functional.mse_loss(values, returns)
    optimiser.zero_grad()
    loss.backward()
    optimiser.param_groups[0]["lr"] = run.learning_rate
    optimiser.step()
    return loss.item()


def alphazero(run):
    settings, random = run.settings, np.random.default_rng([run.seed, run.steps])
    optimiser = run.keep("optimiser", torch.optim.Adam(run.network.parameters()))
    observations, _ = run.envs.reset()
    replay = deque(maxlen=settings["rounds_kept"] * settings["rollout"])
    policy, value = search(run, observations, random)
    while True:
        rollout = []
        for _ in range(settings["rollout"]):
            seen = observations, run.envs.action_masks(), policy
            actions = (policy / random.exponential(size=policy.shape)).argmax(axis=1)
            observations, rewards, terminated, truncated, _ = run.envs.step(actions)
            policy, value = search(run, observations, random)
            rollout.append((seen, rewards, terminated | truncated, value))

        returns = value
        for seen, rewards, ended, next_value in reversed(rollout):
            ahead = next_value + settings["td_lambda"] * (returns - next_value)
            returns = np.where(ended, rewards > 0, ahead)
            replay.append([np.array(part, np.float32) for part in (*seen, returns)])

        columns = [np.concatenate(parts) for parts in zip(*replay, strict=True)]
        batches = random.integers(
            len(columns[0]), size=(settings["updates"], settings["batch_size"])
        )
        losses = [
            learn(
                run, optimiser, *(torch.tensor(part[rows], device=run.device) for part in columns)
            )
            for rows in batches
        ]
        yield settings["rollout"] * run.envs.num_envs, {"loss": np.mean(losses)}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--out", help="a new folder for the runs")
    parser.add_argument("--steps", type=int, default=CONFIG["steps"])
    parser.add_argument("--seeds", type=int, nargs="+", default=CONFIG["seeds"])
    given = parser.parse_args()
    overrides = {"steps": given.steps, "seeds": given.seeds}
    folder = train(CONFIG, given.out, overrides=overrides, algorithm=alphazero).folder
    agents = {"trained": f"{folder}:weights=final"}, "stock-last", "greedy"
    print(evaluate(*agents, split="validation", solver=False))
