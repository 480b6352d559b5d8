"""The algorithms `teacher` and `reinforce`: the network plays, and the solver labels every move.

Written to keep a GPU busy. While the processors step and label thousands of games, the GPU learns
from the rollout before, one batch for each step of the games.
"""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from ._coached_games import CoachedGames
from ._coached_loss import FIGURES, Batch, coached_loss, coached_returns, masked_log_policy
from ._config import Config
from ._cuda import Replayed
from ._learner import Figures, Learner
from ._modules import CardGraph, Network, Outputs
from ._muon import make_optimisers


class _Choices(NamedTuple):
    """What the network did in each game at one step or, stacked, over a rollout."""

    actions: Tensor
    log_chances: Tensor
    values: Tensor
    safe: Tensor  # the chance that it had of choosing a move that keeps the game winnable


class CoachedLearner(Learner):
    """A round plays one rollout and learns from the one before."""

    def __init__(self, config: Config, network: Network, steps: int) -> None:
        super().__init__(config, network, steps)
        assert isinstance(network, CardGraph)
        torch.manual_seed(self.seed)
        on_gpu = self.device.type == "cuda"
        self._games = CoachedGames(config, self.seed, pinned=on_gpu)
        self._read = torch.compile(network.read, dynamic=False) if on_gpu else network.read
        self._rate, self._entropy = (torch.zeros((), device=self.device) for _ in range(2))
        self.optimisers = make_optimisers(network, self._rate)
        self._choose, self._learn = Replayed(self._choose_actions), Replayed(self._update)
        self._last_rollout: Batch | None = None

    def advance(self) -> Figures:
        coach, games = self.config.coach, self._games
        self._rate.fill_(self.learning_rate())
        self._entropy.fill_(self.between(coach.entropy, coach.final_entropy))
        order = torch.randperm(coach.rollout * games.size, device=self.device)
        positions, choices, outcomes, figures = [], [], [], []
        for rows in order.view(coach.rollout, games.size):
            positions.append(self._position())
            choices.append(self._choose(*positions[-1]).clone())
            actions = _Choices(*choices[-1]).actions.cpu().numpy().astype(np.int64)
            if self._last_rollout:  # On a GPU this returns at once, and runs beside the games.
                figures.append(self._learn(*(part[rows] for part in self._last_rollout)).clone())
            outcomes.append(games.step(actions))
        kept, won, ended = np.stack(outcomes, 1)
        played = _Choices(*torch.stack(choices, 1))
        self._last_rollout = self._rollout(positions, played, kept, won, ended)
        self.steps += len(order)
        logged = {"win_rate": won.sum() / ended.sum()} if ended.any() else {}
        if figures:
            logged |= zip(FIGURES, torch.stack(figures).mean(0).tolist(), strict=True)
        return logged

    def _position(self) -> list[Tensor]:
        return [part.to(self.device, copy=True) for part in self._games.position]

    def _rollout(
        self, positions: list[list[Tensor]], played: _Choices, *outcomes: np.ndarray
    ) -> Batch:
        last_values = _Choices(*self._choose(*self._position())).values
        values = torch.cat([played.values, last_values[None]]).cpu().numpy()
        targets = coached_returns(self.config.coach, values, played.safe.cpu().numpy(), *outcomes)
        columns = [torch.cat(parts) for parts in zip(*positions, strict=True)]
        columns += [
            part.flatten() for part in (played.actions.long(), played.log_chances, played.values)
        ]
        columns += [torch.tensor(part.ravel(), device=self.device) for part in targets]
        return Batch(*columns)

    def _outputs(self, graphs: Tensor) -> Outputs:
        half = self.config.coach.bfloat16
        with torch.autocast(graphs.device.type, torch.bfloat16, half, cache_enabled=False):
            return self._read(graphs)

    @torch.no_grad()
    def _choose_actions(self, graphs: Tensor, masks: Tensor, labels: Tensor) -> Tensor:
        outputs = self._outputs(graphs)
        log_policy = masked_log_policy(outputs.policy, masks)
        noise = torch.empty_like(log_policy).exponential_().clamp(min=1e-20)
        actions = (log_policy - noise.log()).argmax(1, keepdim=True)
        choices = _Choices(
            actions[:, 0].float(),
            log_policy.gather(1, actions)[:, 0],
            outputs.value.sigmoid(),
            (log_policy.exp() * labels).sum(1),
        )
        return torch.stack(list(choices))

    def _update(self, *parts: Tensor) -> Tensor:
        batch = Batch(*parts)
        loss, figures = coached_loss(self.config, self._outputs(batch.graphs), batch, self._entropy)
        self.network.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(self.network.parameters(), self.config.coach.max_grad_norm)
        for optimiser in self.optimisers:
            optimiser.step()
        return figures
