"""PPO on the native batch. To make an algorithm of your own, copy this file and change it.

    scorpion train quickstart --algorithm my_copy.py:native_ppo

`run` gives it the network, the games and the config. Between two rounds the trainer logs, validates
and saves, and it stops the generator at the config's steps.
"""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from scorpion_agents.nn import Muon

METRICS = "loss", "value_loss", "entropy", "approx_kl", "clip_fraction"


class Rollout(NamedTuple):
    """What happened at each step of each game. Every tensor begins `(steps, games)`."""

    observations: Tensor
    masks: Tensor
    actions: Tensor
    log_policies: Tensor  # the log-probability that every action had
    rewards: Tensor
    ended: Tensor
    values: Tensor  # with one more step, for the positions that the games have reached


def native_ppo(run: Any) -> Iterator[tuple[int, dict[str, float]]]:
    """Play a rollout, estimate its advantages, and learn from it; and so on for ever."""
    settings, network = run.config.ppo, run.network
    optimisers = make_optimisers(network, settings.muon)
    for optimiser in optimisers:
        run.keep(type(optimiser).__name__, optimiser)
    update_statistics = hold_in_evaluation_mode(network)
    observations, _ = run.envs.reset()
    while True:
        rollout, observations = play(network, run.envs, observations, settings.rollout, run.device)
        advantages = estimate_advantages(rollout, settings.gamma, settings.gae_lambda)
        returns = advantages + rollout.values[:-1]
        scaled = (advantages - advantages.mean()) / (advantages.std() + 1e-8)
        columns = [column.flatten(0, 1) for column in (*rollout[:4], scaled, returns)]

        for optimiser in optimisers:
            optimiser.param_groups[0]["lr"] = run.learning_rate
        entropy_weight = np.interp(run.progress, [0, 1], [settings.entropy, settings.final_entropy])
        measured = []
        for _ in range(settings.epochs):
            for rows in torch.randperm(returns.numel(), device=run.device).split(
                settings.batch_size
            ):
                seen, masks, actions, before, advantage, target = (
                    column.index_select(0, rows) for column in columns
                )
                logits, values = network(seen)
                log_policy = masked_log_policy(logits, masks)
                log_ratio = (log_policy - before).gather(1, actions[:, None])[:, 0]
                ratio = log_ratio.exp()
                clipped = ratio.clamp(1 - settings.clip_range, 1 + settings.clip_range)
                gain = torch.minimum(ratio * advantage, clipped * advantage).mean()
                value_loss = nn.functional.mse_loss(values.float().flatten(), target)
                entropy = -(log_policy.exp() * log_policy).sum() / len(rows)
                loss = settings.value_weight * value_loss - gain - entropy_weight * entropy

                network.zero_grad()
                loss.backward()
                if settings.max_grad_norm:
                    nn.utils.clip_grad_norm_(network.parameters(), settings.max_grad_norm)
                for optimiser in optimisers:
                    optimiser.step()
                with torch.no_grad():
                    moved = (ratio - 1 - log_ratio).mean(), (ratio != clipped).float().mean()
                    measured.append(torch.stack([loss, value_loss, entropy, *moved]))
        update_statistics(seen)

        metrics = dict(zip(METRICS, torch.stack(measured).mean(0).tolist(), strict=True))
        metrics["explained_variance"] = 1 - (advantages.var() / (returns.var() + 1e-8)).item()
        yield returns.numel(), metrics | {"learning_rate": run.learning_rate}


@torch.no_grad()
def play(
    network: Callable[..., Any], envs: Any, observations: np.ndarray, steps: int, device: Any
) -> tuple[Rollout, np.ndarray]:
    """Take `steps` in every game. Return the rollout, and the observations to go on from."""
    played, values = [], []
    for _ in range(steps):
        seen = torch.as_tensor(observations, dtype=torch.float32, device=device)
        masks = torch.as_tensor(envs.action_masks(), device=device)
        logits, value = network(seen)
        log_policy = masked_log_policy(logits, masks)
        actions = sample(log_policy)
        observations, rewards, terminated, truncated, _ = envs.step(actions.cpu().numpy())
        rewards = torch.as_tensor(rewards, dtype=torch.float32, device=device)
        # A game that the step limit cuts off is lost, so nothing is expected after it either.
        ended = torch.as_tensor(terminated | truncated, device=device)
        played.append((seen, masks, actions, log_policy, rewards, ended))
        values.append(value.float().flatten())
    seen = torch.as_tensor(observations, dtype=torch.float32, device=device)
    values.append(network(seen)[1].float().flatten())
    columns = [*zip(*played, strict=True), values]
    return Rollout(*(torch.stack(list(column)) for column in columns)), observations


def estimate_advantages(rollout: Rollout, gamma: float, gae_lambda: float) -> Tensor:
    """Return how much better than expected each move turned out, by GAE; `(steps, games)`."""
    discounts = gamma * ~rollout.ended
    advantages = rollout.rewards + discounts * rollout.values[1:] - rollout.values[:-1]
    for step in reversed(range(len(advantages) - 1)):
        advantages[step] += gae_lambda * discounts[step] * advantages[step + 1]
    return advantages


def masked_log_policy(logits: Tensor, masks: Tensor) -> Tensor:
    """Return each action's log-probability. Illegal ones get no probability and no gradient."""
    return logits.float().masked_fill(~masks, -1e8).log_softmax(1)


def sample(log_policy: Tensor) -> Tensor:
    """Sample an action for each row, `(n,)`. Rounding cannot choose one of probability 0."""
    cumulative = log_policy.exp().cumsum(1)
    uniform = (1 - torch.rand_like(cumulative[:, :1])) * cumulative[:, -1:]
    return (cumulative < uniform).sum(1)


def make_optimisers(network: nn.Module, muon: bool) -> list[torch.optim.Optimizer]:
    """Return Adam and, if asked, Muon for the stacks of matrices that our networks' layers are."""
    weights = [weight for weight in network.parameters() if weight.requires_grad]
    stacks: list[Tensor] = [weight for weight in weights if muon and weight.ndim == 3]
    others = [weight for weight in weights if not (muon and weight.ndim == 3)]
    adam = torch.optim.Adam(others, eps=1e-5, fused=True)
    return [adam, Muon(stacks)] if stacks else [adam]


def hold_in_evaluation_mode(network: nn.Module) -> Callable[[Tensor], None]:
    """Put `network` in evaluation mode, so that the ratio compares a policy with itself.

    Batch normalisation learns its statistics only in training mode. The function that this returns
    shows a batch to such layers between two rounds, except to those that were frozen with `eval()`.
    """
    learning = [layer for layer in network.modules() if layer.training]
    learning = [layer for layer in learning if getattr(layer, "track_running_stats", False)]
    network.eval()

    @torch.no_grad()
    def update_statistics(observations: Tensor) -> None:
        if learning:
            for layer in learning:
                layer.train()
            network(observations)
            network.eval()

    return update_statistics
