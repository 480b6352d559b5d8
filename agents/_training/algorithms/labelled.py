"""The algorithms `teacher` and `reinforce`: the network plays, and the solver labels every move.

For each step of the games the network learns from one batch of the rollout before. On a GPU that
runs while the processors step and label the games.
"""

import itertools
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from scorpion_env._core import InputError

from ..._networks.modules import Outputs, masked_log_policy, sample
from ..interface import Rounds, Run
from .labelled_games import LabelledGames
from .labelled_loss import METRICS, Batch, labelled_loss, labelled_returns
from .modes import warn_if_modes_differ
from .muon import make_optimisers


class _Played(NamedTuple):
    """What the network saw and did in each game at one step or, stacked, over a rollout."""

    inputs: Tensor
    masks: Tensor
    labels: Tensor
    actions: Tensor
    log_probabilities: Tensor
    values: Tensor
    safe: Tensor  # the policy's probability of a move that keeps the game winnable


def learn_with_labels(run: Run) -> Rounds:
    """Train by a solver-labelled loss. A round plays one rollout and learns from the one before."""
    config, games = run._config, LabelledGames(run._config, run._fresh_seed)
    optimisers = make_optimisers(run._network)
    for number, optimiser in enumerate(optimisers):
        run.keep(f"optimiser-{number}", optimiser)
    batches: list[Batch] = []
    for number in itertools.count():
        played, outcomes, measured = [], [], []
        for step in range(config.coach.rollout):
            played.append(_choose(run, games))
            actions = played[-1].actions.cpu().numpy()
            if step < len(batches):
                measured.append(_update(run, optimisers, batches[step]))
            outcomes.append(games.step(actions))
        kept, won, ended = np.stack(outcomes, 1)
        batches = _batches(run, played, _choose(run, games).values, kept, won, ended)
        if number == 1 and config.algorithm == "reinforce":
            warn_if_modes_differ(run)
        metrics = {"win_rate": won.sum() / ended.sum()} if ended.any() else {}
        metrics["learning_rate"] = run.learning_rate
        if measured:
            metrics |= zip(METRICS, torch.stack(measured).mean(0).tolist(), strict=True)
        yield kept.size, metrics


def _outputs(run: Run, inputs: Tensor) -> Outputs:
    half = run._config.coach.bfloat16 and inputs.is_cuda  # A processor is quicker without.
    with torch.autocast(run.device.type, torch.bfloat16, half):
        policy, keeps, value = run._network.read(inputs, labels=run._network.training)
    return Outputs(policy.float(), keeps, value.float())


@torch.no_grad()
def _choose(run: Run, games: LabelledGames) -> _Played:
    position = run._network.encode(games.observe()), games.masks, games.labels
    inputs, masks, labels = (torch.tensor(part, device=run.device) for part in position)
    run._network.eval()
    outputs = _outputs(run, inputs)
    log_policy = masked_log_policy(outputs.policy, masks)
    if log_policy.isnan().any():
        raise InputError("the network gives NaN in evaluation mode, so training has diverged")
    actions = sample(log_policy)
    log_probabilities = log_policy.gather(1, actions[:, None])[:, 0]
    safe = (log_policy.exp() * labels).sum(1)
    return _Played(inputs, masks, labels, actions, log_probabilities, outputs.value.sigmoid(), safe)


def _batches(
    run: Run, steps: list[_Played], last_values: Tensor, *outcomes: np.ndarray
) -> list[Batch]:
    """Shuffle a rollout, with its returns, into one batch for each of its steps."""
    settings = run._config.coach
    played = _Played(*(torch.stack(parts) for parts in zip(*steps, strict=True)))
    values = torch.cat([played.values, last_values[None]]).cpu().numpy()
    targets = labelled_returns(settings, values, played.safe.cpu().numpy(), *outcomes)
    columns = [*played[:-1], *(torch.tensor(part, device=run.device) for part in targets)]
    # Where no move could lose there is little to learn, so a few positions stand for the rest.
    easy = ((played.labels == played.masks).all(2) | (played.masks.sum(2) == 1)).flatten()
    probabilities = torch.where(easy, settings.easy_share, 1.0)
    rows = [*(column.flatten(0, 1) for column in columns), 1 / probabilities]
    order = torch.randperm(len(easy), device=run.device)
    order = order[torch.rand_like(probabilities) < probabilities[order]]
    parts = order.tensor_split(len(steps))
    return [Batch(*(column[part] for column in rows)) for part in parts if len(part) > 1]


def _update(run: Run, optimisers: list[torch.optim.Optimizer], batch: Batch) -> Tensor:
    settings, network = run._config.coach, run._network.train()
    entropy = run._between(settings.entropy, settings.final_entropy)
    loss, metrics = labelled_loss(run._config, _outputs(run, batch.inputs), batch, entropy)
    network.zero_grad()
    loss.backward()
    torch.nn.utils.clip_grad_norm_(network.parameters(), settings.max_grad_norm)
    for optimiser in optimisers:
        optimiser.param_groups[0]["lr"] = run.learning_rate
        optimiser.step()
    return metrics
