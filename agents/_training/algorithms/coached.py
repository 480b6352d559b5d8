"""The algorithms `teacher` and `reinforce`: the network plays, and the solver labels every move.

For each step of the games the network learns from one batch of the rollout before. On a GPU that
runs while the processors step and label the games.
"""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from ..._networks.modules import CardGraph, Network, Outputs
from ..config import Config
from .coached_games import CoachedGames
from .coached_loss import FIGURES, Batch, coached_loss, coached_returns, masked_log_policy
from .learner import Figures, Learner
from .muon import make_optimisers


class _Played(NamedTuple):
    """What the network saw and did in each game at one step or, stacked, over a rollout."""

    graphs: Tensor
    masks: Tensor
    labels: Tensor
    actions: Tensor
    log_chances: Tensor
    values: Tensor
    safe: Tensor  # the chance that it had of choosing a move that keeps the game winnable


class CoachedLearner(Learner):
    """A round plays one rollout and learns from the one before."""

    network: CardGraph

    def __init__(self, config: Config, network: Network, steps: int) -> None:
        super().__init__(config, network, steps)
        torch.manual_seed(self.seed)
        self.optimisers = make_optimisers(network)
        self._games = CoachedGames(config, self.seed)
        self._last_rollout: Batch | None = None

    def advance(self) -> Figures:
        rollout, games = self.config.coach.rollout, self.config.env.games
        order = torch.randperm(rollout * games, device=self.device)
        played, outcomes, figures = [], [], []
        for rows in order.view(rollout, games):
            played.append(self._choose())
            actions = played[-1].actions.cpu().numpy()
            if self._last_rollout:
                figures.append(self._update(Batch(*(part[rows] for part in self._last_rollout))))
            outcomes.append(self._games.step(actions))
        kept, won, ended = np.stack(outcomes, 1)
        self._last_rollout = self._batch(played, kept, won, ended)
        self.steps += len(order)
        logged = {"win_rate": won.sum() / ended.sum()} if ended.any() else {}
        if figures:
            logged |= zip(FIGURES, torch.stack(figures).mean(0).tolist(), strict=True)
        return logged

    def _outputs(self, graphs: Tensor) -> Outputs:
        with torch.autocast(self.device.type, torch.bfloat16, self.config.coach.bfloat16):
            return self.network.read(graphs)

    @torch.no_grad()
    def _choose(self) -> _Played:
        table = self._games.table
        position = table.graphs, table.masks, table.labels
        graphs, masks, labels = (torch.tensor(part, device=self.device) for part in position)
        outputs = self._outputs(graphs)
        log_policy = masked_log_policy(outputs.policy, masks)
        noise = torch.empty_like(log_policy).exponential_().clamp(min=1e-20)
        actions = (log_policy - noise.log()).argmax(1)
        log_chances = log_policy.gather(1, actions[:, None])[:, 0]
        safe = (log_policy.exp() * labels).sum(1)
        return _Played(graphs, masks, labels, actions, log_chances, outputs.value.sigmoid(), safe)

    def _batch(self, steps: list[_Played], *outcomes: np.ndarray) -> Batch:
        played = _Played(*(torch.stack(parts) for parts in zip(*steps, strict=True)))
        values = torch.cat([played.values, self._choose().values[None]]).cpu().numpy()
        targets = coached_returns(self.config.coach, values, played.safe.cpu().numpy(), *outcomes)
        columns = [*played[:-1], *(torch.tensor(part, device=self.device) for part in targets)]
        return Batch(*(column.flatten(0, 1) for column in columns))

    def _update(self, batch: Batch) -> Tensor:
        coach = self.config.coach
        entropy = self.between(coach.entropy, coach.final_entropy)
        loss, figures = coached_loss(self.config, self._outputs(batch.graphs), batch, entropy)
        self.network.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(self.network.parameters(), coach.max_grad_norm)
        for optimiser in self.optimisers:
            optimiser.param_groups[0]["lr"] = self.learning_rate()
            optimiser.step()
        return figures
