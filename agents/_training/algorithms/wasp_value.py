"""The algorithm `wasp-value`: TD(λ) for the value network that `search` plays Wasp by."""

import itertools
from collections import deque

import gymnasium as gym
import numpy as np
import torch
from pydantic import ValidationError
from torch import Tensor, nn

from scorpion_env import Positions, Rules
from scorpion_env._core import COLUMNS, SPLITS, VALUE_SHAPE, InputError, position_bags, self_play

from ..config import Env, WaspValueSettings
from ..interface import Rounds, Run

_WASP = Rules(any_card_fills_gap=True)


class WaspValue(nn.Module):
    """Two hidden layers over a bag of features, in the one array that the search reads."""

    def __init__(self, observations: gym.spaces.Box, actions: gym.spaces.Discrete) -> None:
        super().__init__()
        self._actions, (rows, width) = int(actions.n), VALUE_SHAPE
        self._parts = [rows - width - 2, width, 1, 1]  # the first layer, the second, bias, output
        weights = 0.02 * torch.randn(rows, width)
        weights[self._parts[0] :] *= 7
        self.weights = nn.Parameter(weights)

    def forward(self, observations: Tensor) -> tuple[Tensor, Tensor]:
        """Return zeros for logits, as the search is its policy, and the log odds of a win."""
        positions = Positions.from_observations(observations.cpu().numpy(), _WASP)
        values = self.log_odds(position_bags(positions))
        return values.new_zeros(len(values), self._actions), values

    def log_odds(self, bags: np.ndarray) -> Tensor:
        """Return the value `(n,)` of bags of features `(n, size)` that are padded with -1."""
        first, second, bias, output = self.weights.split(self._parts)
        sizes, device = (present := bags >= 0).sum(axis=1), self.weights.device
        features = torch.tensor(bags[present], dtype=torch.int32, device=device)
        starts = torch.tensor(sizes.cumsum() - sizes, dtype=torch.int32, device=device)
        hidden = nn.functional.embedding_bag(features, first, starts, mode="sum").relu()
        return (hidden @ second + bias).relu() @ output[0]


def wasp_value(run: Run) -> Rounds:
    """Train the value. A round plays `env.games` games, and learns from the latest rounds'."""
    config, network, settings = run.config, run.network, _settings(run)
    assert isinstance(network, WaspValue)
    decay = settings.weight_decay
    adam = torch.optim.AdamW(network.parameters(), 0, (0.9, 0.998), 1e-5, decay, fused=True)
    optimiser, random = run.keep("optimiser", adam), np.random.default_rng(np.random.randint(2**31))
    rounds: deque[tuple[np.ndarray, np.ndarray]] = deque(maxlen=settings.rounds_kept)
    roots = config.learning_rate**0.5, config.final_learning_rate**0.5
    for number in itertools.count():
        starts = _deals(config.env.games, random)
        weights = network.weights.detach().cpu().numpy()
        played = self_play(weights, starts, settings.td_lambda, settings.epsilon, random)
        rounds.append((played.bags, played.targets.astype(np.float32)))
        recent = list(rounds)[-(1 + number // 8) :]  # The first rounds are soon out of date.
        bags, targets = map(np.concatenate, zip(*recent, strict=True))
        rate = float(np.interp(run.progress, [0, 1], roots)) ** 2
        optimiser.param_groups[0]["lr"], losses = rate, []
        updates = max(settings.reuse * len(played.targets) // settings.batch_size, 1)
        for rows in random.integers(len(bags), size=(updates, settings.batch_size)):
            wanted = torch.tensor(targets[rows], device=run.device)
            loss = nn.functional.binary_cross_entropy_with_logits(
                network.log_odds(bags[rows]), wanted
            )
            optimiser.zero_grad()
            loss.backward()
            optimiser.step()
            losses.append(loss.detach())
        yield played.moves, {"loss": torch.stack(losses).mean().item(), "learning_rate": rate}


def _settings(run: Run) -> WaspValueSettings:
    env = run.config.env
    if env.keywords != Env(any_card_fills_gap=True, winnable_only=False).keywords:
        raise InputError(
            "wasp-value needs env.any_card_fills_gap true and env.winnable_only false, and takes "
            "no other key of env but games"
        )
    try:
        return WaspValueSettings.model_validate(run.settings)
    except ValidationError as errors:
        error = errors.errors()[0]
        raise InputError(f"settings.{error['loc'][0]}: {error['msg']}") from None


def _deals(games: int, random: np.random.Generator) -> list[Positions]:
    """Draw train deals: of every 15, two deal only when stuck and one has a random `face_down`."""
    face_down = random.integers(
        random.integers(2, 8), size=random.integers(3, COLUMNS + 1)
    ).tolist()
    numbers = SPLITS["train"].start + random.integers(2**31, size=games)
    other, stuck, standard = np.split(numbers, [games // 15, games // 5])
    return [
        Positions.from_deals(standard, _WASP),
        Positions.from_deals(stuck, Rules(True, True)),
        Positions.from_deals(other, _WASP, face_down),
    ]
