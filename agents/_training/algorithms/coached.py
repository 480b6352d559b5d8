"""The algorithms `teacher` and `reinforce`: the network plays, and the solver labels every move.

For each step of the games the network learns from one batch of the rollout before. On a GPU that
runs while the processors step and label the games.
"""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from ..._networks.modules import Network, Outputs, masked_log_policy, sample
from ..config import Config
from .coached_games import CoachedGames
from .coached_loss import FIGURES, Batch, coached_loss, coached_returns
from .learner import Figures, Learner
from .muon import make_optimisers


class _Played(NamedTuple):
    """What the network saw and did in each game at one step or, stacked, over a rollout."""

    inputs: Tensor
    masks: Tensor
    labels: Tensor
    actions: Tensor
    log_chances: Tensor
    values: Tensor
    safe: Tensor  # the chance that it had of choosing a move that keeps the game winnable


class CoachedLearner(Learner):
    """A round plays one rollout and learns from the one before."""

    def __init__(self, config: Config, network: Network, steps: int) -> None:
        super().__init__(config, network, steps)
        torch.manual_seed(self.seed)
        self.optimisers = make_optimisers(network)
        self._games = CoachedGames(config, self.seed)
        self._batches: list[Batch] = []  # of the last rollout

    def advance(self) -> Figures:
        rollout, games = self.config.coach.rollout, self.config.env.games
        played, outcomes, figures = [], [], []
        for step in range(rollout):
            played.append(self._choose())
            actions = played[-1].actions.cpu().numpy()
            if step < len(self._batches):
                figures.append(self._update(self._batches[step]))
            outcomes.append(self._games.step(actions))
        kept, won, ended = np.stack(outcomes, 1)
        self._batches = self._batches_of(played, kept, won, ended)
        self.steps += rollout * games
        logged = {"win_rate": won.sum() / ended.sum()} if ended.any() else {}
        if figures:
            logged |= zip(FIGURES, torch.stack(figures).mean(0).tolist(), strict=True)
        return logged

    def _outputs(self, inputs: Tensor) -> Outputs:
        half = self.config.coach.bfloat16 and inputs.is_cuda  # A processor is quicker without.
        with torch.autocast(self.device.type, torch.bfloat16, half):
            policy, keeps, value = self.network.read(inputs, labels=self.network.training)
        return Outputs(policy.float(), keeps, value.float())

    @torch.no_grad()
    def _choose(self) -> _Played:
        games = self._games
        position = self.network.encode(games.observe()), games.masks, games.labels
        inputs, masks, labels = (torch.tensor(part, device=self.device) for part in position)
        self.network.eval()
        outputs = self._outputs(inputs)
        log_policy = masked_log_policy(outputs.policy, masks)
        actions = sample(log_policy)
        log_chances = log_policy.gather(1, actions[:, None])[:, 0]
        safe = (log_policy.exp() * labels).sum(1)
        return _Played(inputs, masks, labels, actions, log_chances, outputs.value.sigmoid(), safe)

    def _batches_of(self, steps: list[_Played], *outcomes: np.ndarray) -> list[Batch]:
        played = _Played(*(torch.stack(parts) for parts in zip(*steps, strict=True)))
        values = torch.cat([played.values, self._choose().values[None]]).cpu().numpy()
        targets = coached_returns(self.config.coach, values, played.safe.cpu().numpy(), *outcomes)
        columns = [*played[:-1], *(torch.tensor(part, device=self.device) for part in targets)]
        # Where no move could lose there is little to learn, so a few positions stand for the rest.
        easy = ((played.labels == played.masks).all(2) | (played.masks.sum(2) == 1)).flatten()
        chances = torch.where(easy, self.config.coach.easy_share, 1.0)
        rows = [*(column.flatten(0, 1) for column in columns), 1 / chances]
        order = torch.randperm(len(easy), device=self.device)
        order = order[torch.rand_like(chances) < chances[order]]
        parts = order.tensor_split(len(steps))
        return [Batch(*(column[part] for column in rows)) for part in parts if len(part) > 1]

    def _update(self, batch: Batch) -> Tensor:
        coach = self.config.coach
        entropy = self.between(coach.entropy, coach.final_entropy)
        self.network.train()
        loss, figures = coached_loss(self.config, self._outputs(batch.inputs), batch, entropy)
        self.network.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(self.network.parameters(), coach.max_grad_norm)
        for optimiser in self.optimisers:
            optimiser.param_groups[0]["lr"] = self.learning_rate()
            optimiser.step()
        return figures
