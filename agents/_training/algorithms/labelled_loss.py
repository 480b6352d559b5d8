"""The solver-labelled loss that `teacher` and `reinforce` minimise.

A label says whether a move keeps the game winnable, given its hidden cards or as a mean over a few
determinizations. The network does not see those cards, so it learns the mean over all layouts.
"""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits as cross_entropy

from ..._networks.modules import Outputs, masked_log_policy
from ..config import Config, Labelled

METRICS = ("loss", "label_loss", "value_loss", "entropy", "approx_kl", "clip_fraction")
_LEAST_PROBABILITY = 1e-6


class Batch(NamedTuple):
    """Positions that were played, a row each."""

    inputs: Tensor
    masks: Tensor
    labels: Tensor
    actions: Tensor
    log_probabilities: Tensor  # of those actions, when they were played
    values: Tensor  # as they were predicted then
    returns: Tensor
    advantages: Tensor
    weights: Tensor  # how many positions each stands for


def labelled_returns(
    settings: Labelled,
    values: np.ndarray,
    safe: np.ndarray,
    kept: np.ndarray,
    won: np.ndarray,
    ended: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """Return a rollout's λ-returns, and each move's advantage over what its label predicts.

    Args:
        values: `(steps + 1, games)`; the other arrays are `(steps, games)`.
        safe: The policy's probability, by the labels, of keeping the game winnable.
        kept: Whether it did. `safe - kept` has a mean of zero, so it serves as a control variate:
            adding a multiple of it to the return lowers the variance and adds no bias.
    """
    returns, advantages = np.empty_like(safe), np.empty_like(safe)
    later = values[-1]
    for step in reversed(range(len(safe))):
        ahead = values[step + 1] + settings.gae_lambda * (later - values[step + 1])
        outcome = np.where(ended[step], won[step], settings.gamma * ahead)
        advantages[step] = outcome - values[step] * kept[step]
        later = returns[step] = outcome + values[step] * (safe[step] - kept[step])
    return returns, advantages


def labelled_loss(
    config: Config, outputs: Outputs, batch: Batch, entropy_weight: float
) -> tuple[Tensor, Tensor]:
    """Return the loss of a batch, and the values of `METRICS`."""
    settings, shares = config.coach, batch.weights / batch.weights.sum()
    log_policy = masked_log_policy(outputs.policy, batch.masks)
    log_ratio = log_policy.gather(1, batch.actions[:, None])[:, 0] - batch.log_probabilities
    if config.algorithm == "teacher":
        policy_loss = _imitation(log_policy, batch)
    else:
        policy_loss = _reinforcement(log_policy, log_ratio.exp(), batch, settings.clip_range)
    entropy = -(log_policy.exp() * log_policy).sum(1)
    value_loss = cross_entropy(outputs.value, batch.returns, reduction="none")
    label_loss = torch.zeros_like(value_loss)
    if outputs.keeps is not None:
        errors = cross_entropy(outputs.keeps, batch.labels, reduction="none")
        label_loss = (errors * batch.masks).sum(1) / (shares @ batch.masks.sum(1).to(shares.dtype))
    loss = policy_loss - entropy_weight * entropy
    loss = loss + settings.label_weight * label_loss + settings.value_weight * value_loss
    approx_kl = log_ratio.expm1() - log_ratio
    clipped = (log_ratio.expm1().abs() > settings.clip_range).float()
    metrics = torch.stack([loss, label_loss, value_loss, entropy, approx_kl, clipped]) @ shares
    return loss @ shares, metrics.detach()


def _imitation(log_policy: Tensor, batch: Batch) -> Tensor:
    """Return, for each row, minus the log-probability of a move that keeps the game winnable."""
    return -((log_policy.exp() * batch.labels).sum(1) + _LEAST_PROBABILITY).log()


def _reinforcement(log_policy: Tensor, ratio: Tensor, batch: Batch, clip_range: float) -> Tensor:
    """Return each row's policy-gradient loss, which is split in two for less variance.

    The labels predict that a fatal move is worth nothing and any other the position's value; that
    part is summed over all moves. The rest, such as the worth of turning a card up early, shows
    only for the move played, and is learned as PPO learns.
    """
    predicted = batch.values * (log_policy.exp() * batch.labels).sum(1)
    clipped = ratio.clamp(1 - clip_range, 1 + clip_range)
    return -(predicted + torch.minimum(ratio * batch.advantages, clipped * batch.advantages))
