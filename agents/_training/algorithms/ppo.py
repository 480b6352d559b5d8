"""MaskablePPO on one of our networks."""

from typing import Any

import numpy as np
from gymnasium import spaces
from sb3_contrib import MaskablePPO
from stable_baselines3.common.vec_env.base_vec_env import VecEnvStepReturn, VecEnvWrapper
from torch import Tensor, nn

from ..._networks.modules import Network
from ..._networks.policy import NetworkPolicy
from ...sb3 import ScorpionVecEnv
from ..config import Config
from .learner import Figures
from .sb3_learner import Sb3Learner


class _Encoded(VecEnvWrapper):
    """Observes what the network reads, so that no epoch has to work that out again."""

    def __init__(self, venv: ScorpionVecEnv, network: Network) -> None:
        self._encode = network.encode
        space: Any = venv.observation_space
        like = network.encode(space.low[None])[0]
        super().__init__(venv, spaces.Box(0, 255, like.shape, like.dtype))

    def reset(self) -> np.ndarray:
        return self._encode(np.asarray(self.venv.reset()))

    def step_wait(self) -> VecEnvStepReturn:
        observations, rewards, ended, infos = self.venv.step_wait()
        for info in (infos[row] for row in np.flatnonzero(ended)):
            info["terminal_observation"] = self._encode(info["terminal_observation"][None])[0]
        return self._encode(np.asarray(observations)), rewards, ended, infos


class _Reader(nn.Module):
    def __init__(self, network: Network) -> None:
        super().__init__()
        self.network = network

    def forward(self, inputs: Tensor) -> tuple[Tensor, Tensor]:
        outputs = self.network.read(inputs)
        return outputs.policy, outputs.value


class _Policy(NetworkPolicy):
    def __init__(self, *args: Any, network: Network, **kwargs: Any) -> None:
        self.__dict__["_given"] = network  # A module takes no submodule before it is initialised.
        super().__init__(*args, **kwargs)

    def make_network(self) -> nn.Module:
        return _Reader(self.__dict__.pop("_given"))


class PpoLearner(Sb3Learner):
    """A round is one rollout and the epochs over it."""

    def __init__(self, config: Config, network: Network, steps: int) -> None:
        super().__init__(config, network, steps)
        ppo = config.ppo
        self._round = ppo.rollout * config.env.games
        model = MaskablePPO(
            _Policy,
            _Encoded(ScorpionVecEnv(config.env.games, **config.env.keywords), network),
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
            policy_kwargs={"network": network, "optimizer_kwargs": {"eps": 1e-5, "foreach": True}},
            seed=self.seed,
            device=self.device,
        )
        self.adopt(model)

    def advance(self) -> Figures:
        self.model.ent_coef = self.between(self.config.ppo.entropy, self.config.ppo.final_entropy)
        return self.learn(self._round)
