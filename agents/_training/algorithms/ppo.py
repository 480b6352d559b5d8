"""MaskablePPO on one of our networks."""

from typing import Any

import torch
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from stable_baselines3.common.type_aliases import Schedule
from torch import Tensor, nn

from ..._networks.modules import Network
from ...sb3 import ScorpionVecEnv
from ..config import Config
from .learner import Figures
from .sb3_learner import Sb3Learner


class _Policy(MaskableActorCriticPolicy):
    """The network gives logits and values itself, so the usual heads pass them through."""

    def __init__(self, *args: Any, network: Network, **kwargs: Any) -> None:
        self.__dict__["_given"] = network  # A module takes no submodule before it is initialised.
        super().__init__(*args, **kwargs)

    def _build(self, lr_schedule: Schedule) -> None:
        self.mlp_extractor: Any = _ActorCritic(self.__dict__.pop("_given"))
        self.action_net = self.value_net = nn.Identity()  # type: ignore[assignment]
        self.optimizer = torch.optim.Adam(self.parameters(), lr_schedule(1), eps=1e-5)


class _ActorCritic(nn.Module):
    def __init__(self, network: Network) -> None:
        super().__init__()
        self.network = network

    def forward(self, observations: Tensor) -> tuple[Tensor, Tensor]:
        logits, values = self.network(observations)
        return logits, values[:, None]

    def forward_actor(self, observations: Tensor) -> Tensor:
        return self(observations)[0]

    def forward_critic(self, observations: Tensor) -> Tensor:
        return self(observations)[1]


class PpoLearner(Sb3Learner):
    """A round is one rollout and the epochs over it."""

    def __init__(self, config: Config, network: Network, steps: int) -> None:
        super().__init__(config, network, steps)
        ppo = config.ppo
        self._round = ppo.rollout * config.env.games
        model = MaskablePPO(
            _Policy,
            ScorpionVecEnv(config.env.games, **config.env.keywords),
            learning_rate=lambda _: self.learning_rate(),
            n_steps=ppo.rollout,
            batch_size=ppo.batch_size,
            n_epochs=ppo.epochs,
            gamma=ppo.gamma,
            gae_lambda=ppo.gae_lambda,
            clip_range=ppo.clip_range,
            vf_coef=ppo.value_weight,
            max_grad_norm=ppo.max_grad_norm,
            stats_window_size=self._round,
            policy_kwargs={"network": network},
            seed=self.seed,
            device=self.device,
        )
        self.adopt(model)

    def advance(self) -> Figures:
        self.model.ent_coef = self.between(self.config.ppo.entropy, self.config.ppo.final_entropy)
        return self.learn(self._round)
