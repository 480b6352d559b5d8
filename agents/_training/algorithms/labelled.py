"""The algorithms `teacher` and `reinforce`: PPO's loop, with the solver's labels in the loss.

A label says whether a move keeps the game winnable, given its hidden cards or as a mean over a few
determinizations. The network does not see those cards, so it learns the mean over all layouts.
"""

from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from scorpion_env import Positions
from scorpion_env._core import OBSERVATIONS

from ..._networks.modules import Network
from ...nn import Muon
from ..config import Config
from ..interface import Rounds, Run
from .native_ppo import Rollout, hold_in_evaluation_mode, masked_log_policy, play

METRICS = "loss", "label_loss", "value_loss", "entropy", "approx_kl", "clip_fraction"
_TRIES_A_DRAW = 6


def learn_with_labels(run: Run) -> Rounds:
    """Play a rollout while the solver labels every move, and learn from it once."""
    settings, games = run.config.coach, LabelledGames(run.envs, run.config)
    optimisers = _optimisers(run.network)
    for number, optimiser in enumerate(optimisers):
        run.keep(f"optimiser-{number}", optimiser)
    update_statistics = hold_in_evaluation_mode(run.network)
    predict = run.network.outputs if isinstance(run.network, Network) else run.network

    def outputs(seen: Tensor) -> list[Tensor]:
        half = settings.bfloat16 and seen.is_cuda  # A processor is quicker without.
        with torch.autocast(run.device.type, torch.bfloat16, half):
            return [output.float() for output in predict(seen)]

    observations, _ = run.envs.reset()
    while True:
        rollout, observations = play(
            lambda seen: outputs(seen)[:2], games, observations, settings.rollout, run.device
        )
        labels, kept = games.take_labels(run.device)
        targets = labelled_returns(rollout, labels, kept, settings.gamma, settings.gae_lambda)
        # Where no move could lose there is little to learn, so a few positions stand for the rest.
        easy = (labels == rollout.masks).all(2) | (rollout.masks.sum(2) == 1)
        chances = torch.where(easy, settings.easy_share, 1.0)
        parts = *rollout[:4], rollout.values[:-1], labels, *targets, 1 / chances
        columns = [part.flatten(0, 1) for part in parts]
        order = torch.randperm(chances.numel(), device=run.device)
        order = order[(torch.rand_like(chances) < chances).flatten()[order]]

        entropy_weight = np.interp(run.progress, [0, 1], [settings.entropy, settings.final_entropy])
        measured = []
        for rows in filter(len, order.tensor_split(settings.rollout)):
            seen, *batch = (column[rows] for column in columns)
            figures = _losses(run.config, outputs(seen), batch, float(entropy_weight))
            run.network.zero_grad()
            figures[0].backward()
            if settings.max_grad_norm:
                nn.utils.clip_grad_norm_(run.network.parameters(), settings.max_grad_norm)
            for optimiser in optimisers:
                optimiser.param_groups[0]["lr"] = run.learning_rate
                optimiser.step()
            measured.append(figures.detach())
        update_statistics(rollout.observations.flatten(0, 1))

        metrics = {"learning_rate": run.learning_rate}
        if rollout.ended.any():  # The trainer would not count the games that a fatal move ended.
            metrics["win_rate"] = (rollout.rewards.sum() / rollout.ended.sum()).item()
        if measured:
            metrics |= zip(METRICS, torch.stack(measured).mean(0).tolist(), strict=True)
        yield kept.numel(), metrics


def _optimisers(network: nn.Module) -> list[torch.optim.Optimizer]:
    """Return AdamW, and before it for a card graph Muon, which takes its layers."""
    has_graph = isinstance(network, Network) and network.architecture.has_graph
    weights = [weight for weight in network.parameters() if weight.requires_grad]
    stacks: list[Tensor] = [weight for weight in weights if has_graph and weight.ndim == 3]
    others = [weight for weight in weights if not (has_graph and weight.ndim == 3)]
    adam = torch.optim.AdamW(others, 0, (0.9, 0.99), weight_decay=0.03)
    return [Muon(stacks), adam] if stacks else [adam]


def labelled_returns(
    rollout: Rollout, labels: Tensor, kept: Tensor, gamma: float, gae_lambda: float
) -> tuple[Tensor, Tensor]:
    """Return a rollout's λ-returns, and each move's advantage over what its label predicts.

    `kept` is 1 where the move kept the game winnable, and `safe` is the policy's probability of
    that. Their difference has a mean of zero, so it serves as a control variate: adding a multiple
    of it to the return lowers the variance and adds no bias.
    """
    values, safe = rollout.values, (rollout.log_policies.exp() * labels).sum(2)
    returns, advantages, later = torch.empty_like(safe), torch.empty_like(safe), values[-1]
    for step in reversed(range(len(safe))):
        ahead = values[step + 1] + gae_lambda * (later - values[step + 1])
        outcome = torch.where(rollout.ended[step], rollout.rewards[step], gamma * ahead)
        advantages[step] = outcome - values[step] * kept[step]
        later = returns[step] = outcome + values[step] * (safe[step] - kept[step])
    return returns, advantages


def _losses(
    config: Config, outputs: list[Tensor], batch: list[Tensor], entropy_weight: float
) -> Tensor:
    """Return the `METRICS` of a batch. The first is the loss."""
    masks, actions, before, old_values, labels, returns, advantages, weights = batch
    settings, shares, (logits, values, *predicted) = config.coach, weights / weights.sum(), outputs
    log_policy = masked_log_policy(logits, masks)
    log_ratio = (log_policy - before).gather(1, actions[:, None])[:, 0]
    ratio, safe = log_ratio.exp(), (log_policy.exp() * labels).sum(1)
    clipped = ratio.clamp(1 - settings.clip_range, 1 + settings.clip_range)
    if config.algorithm == "teacher":
        gain = (safe + 1e-6).log()
    else:
        # The labels predict that a fatal move is worth nothing, and any other the position's value;
        # that part is summed over all moves. The rest, such as the worth of turning a card up
        # early, shows only for the move played, and is learned as PPO learns.
        gain = old_values * safe + torch.minimum(ratio * advantages, clipped * advantages)
    entropy = -(log_policy.exp() * log_policy).sum(1)
    value_loss = (values.flatten() - returns).square()
    label_loss = torch.zeros_like(value_loss)
    if predicted:
        errors = nn.functional.binary_cross_entropy_with_logits(
            predicted[0], labels, reduction="none"
        )
        label_loss = (errors * masks).sum(1) / (shares @ masks.sum(1).float())
    loss = settings.label_weight * label_loss + settings.value_weight * value_loss
    loss = loss - gain - entropy_weight * entropy
    moved = ratio - 1 - log_ratio, (ratio != clipped).float()
    return torch.stack([loss, label_loss, value_loss, entropy, *moved]) @ shares


class LabelledGames:
    """A batch in which the solver labels every legal move, and a fatal one ends the game."""

    def __init__(self, envs: Any, config: Config) -> None:
        self._envs, self._env, self._max_nodes = envs, config.env, config.coach.max_nodes
        self._draws = 1 if config.env.reveal_hidden else config.coach.draws
        self._random = np.random.default_rng(np.random.randint(2**31))
        self._labels: list[np.ndarray] = []
        self._kept: list[np.ndarray] = []
        self.action_masks = envs.action_masks

    def step(self, actions: np.ndarray) -> tuple[Any, ...]:
        """Label the positions, and then step as the batch does."""
        positions = self._envs.positions()
        keeps = self._keeps(positions) if self._max_nodes else self.action_masks()
        labels, kept = keeps.astype(np.float32), keeps[np.arange(len(actions)), actions]
        if self._max_nodes and self._draws > 1:
            rows, others = self._winnable_determinizations(positions)
            np.add.at(labels, rows, self._keeps(others).astype(np.float32))
            labels /= 1 + np.bincount(rows, minlength=len(labels))[:, None]
        self._labels.append(labels)
        self._kept.append(kept)
        observations, rewards, terminated, truncated, info = self._envs.step(actions)
        if (doomed := ~(kept | terminated | truncated)).any():
            observations, _ = self._envs.reset(options={"reset_mask": doomed})
        return observations, rewards, terminated | doomed, truncated, info

    def take_labels(self, device: Any) -> tuple[Tensor, Tensor]:
        """Return the labels since the last call, and 1 for each move that was not fatal."""
        taken, self._labels, self._kept = (self._labels, self._kept), [], []
        labels, kept = (torch.tensor(np.array(part, np.float32), device=device) for part in taken)
        return labels, kept

    def _keeps(self, positions: Positions) -> np.ndarray:
        """Mark the legal actions, but for those after which the solver proves the game lost."""
        keeps = positions.solve_actions(self._max_nodes) != 0
        if not OBSERVATIONS[self._env.observation].has_slots:
            return keeps
        actions = positions.slot_actions(self._env.reveal_hidden)
        return np.take_along_axis(keeps, actions, axis=1) & (actions >= 0)

    def _winnable_determinizations(self, positions: Positions) -> tuple[np.ndarray, Positions]:
        """Sample up to `draws - 1` for each game that has hidden cards and a choice of moves."""
        has_hidden = positions.keys() != positions.keys(visible=True)
        uncertain = has_hidden & (self.action_masks().sum(axis=1) > 1)
        missing, tries_left = uncertain * (self._draws - 1), uncertain * _TRIES_A_DRAW * self._draws
        found_rows, found = [np.zeros(0, np.int64)], [positions[:0]]
        while (tries := np.minimum(missing, tries_left)).any():
            rows = np.arange(len(tries)).repeat(tries)
            samples = positions[rows].redraw(self._random)
            winnable = samples.solve(self._max_nodes) == 1
            found_rows.append(rows[winnable])
            found.append(samples[winnable])
            missing -= np.bincount(rows[winnable], minlength=len(tries))
            tries_left -= tries
        return np.concatenate(found_rows), Positions.concatenate(found)
