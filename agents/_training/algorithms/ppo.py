"""The algorithm `ppo`: MaskablePPO from sb3-contrib."""

import itertools
from typing import Any

import numpy as np
from gymnasium import spaces
from sb3_contrib import MaskablePPO
from stable_baselines3.common.vec_env.base_vec_env import VecEnvStepReturn, VecEnvWrapper
from torch import Tensor, nn

from ..._networks.modules import Network
from ..._networks.policy import NetworkPolicy
from ...sb3 import ScorpionVecEnv
from ..interface import Rounds, Run
from .modes import warn_if_modes_differ
from .sb3_rounds import learn, prepare

_ADAM = {"eps": 1e-5, "foreach": True}


class _Encoded(VecEnvWrapper):
    """Encodes each observation for the network once, so that no epoch repeats that work."""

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


def ppo(run: Run) -> Rounds:
    """Train by MaskablePPO. A round is one rollout and the epochs over it."""
    env, settings, network = run._config.env, run._config.ppo, run._network
    steps = settings.rollout * env.games
    model = MaskablePPO(
        NetworkPolicy,
        _Encoded(ScorpionVecEnv(env.games, **env.keywords), network),
        learning_rate=lambda _: run.learning_rate,
        n_steps=settings.rollout,
        batch_size=settings.batch_size,
        n_epochs=settings.epochs,
        gamma=settings.gamma,
        gae_lambda=settings.gae_lambda,
        clip_range=settings.clip_range,
        vf_coef=settings.value_weight,
        max_grad_norm=settings.max_grad_norm,
        stats_window_size=steps,
        policy_kwargs={"network": _Reader(network), "optimizer_kwargs": _ADAM},
        seed=run._fresh_seed,
        device=run.device,
    )
    prepare(model, run)
    for number in itertools.count():
        model.ent_coef = run._between(settings.entropy, settings.final_entropy)
        result = learn(model, run, steps)
        if number == 0:  # Not sooner, as a last layer that starts at zero would hide the cause.
            warn_if_modes_differ(run)
        yield result
