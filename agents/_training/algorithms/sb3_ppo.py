"""The algorithm `ppo`, MaskablePPO from sb3-contrib; and how to run such a model by rounds."""

import math
from typing import Any

import numpy as np
from sb3_contrib import MaskablePPO
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.vec_env.base_vec_env import VecEnvStepReturn

from ..._networks.policy import NetworkPolicy
from ...sb3 import ScorpionVecEnv
from ..interface import Metrics, Rounds, Run
from .native_ppo import hold_in_evaluation_mode

_METRICS = {
    "train/loss": "loss",
    "train/value_loss": "value_loss",
    "train/approx_kl": "approx_kl",
    "train/clip_fraction": "clip_fraction",
    "train/explained_variance": "explained_variance",
    "rollout/exploration_rate": "epsilon",
}


def ppo(run: Run) -> Rounds:
    """Train by MaskablePPO. A round is one rollout and the epochs over it."""
    env, settings = run.config.env, run.config.ppo
    update_statistics = hold_in_evaluation_mode(run.network)
    model = MaskablePPO(
        NetworkPolicy,
        LostAtTheLimit(env.games, **env.keywords),
        learning_rate=lambda _: run.learning_rate,
        n_steps=settings.rollout,
        batch_size=settings.batch_size,
        n_epochs=settings.epochs,
        gamma=settings.gamma,
        gae_lambda=settings.gae_lambda,
        clip_range=settings.clip_range,
        vf_coef=settings.value_weight,
        max_grad_norm=settings.max_grad_norm or math.inf,
        stats_window_size=settings.rollout * env.games,
        policy_kwargs={"network": run.network, "optimizer_kwargs": {"eps": 1e-5, "foreach": True}},
        seed=np.random.randint(2**31),
        device=run.device,
    )
    prepare(model, run)
    while True:
        weights = settings.entropy, settings.final_entropy
        model.ent_coef = float(np.interp(run.progress, [0, 1], weights))
        result = learn(model, run, settings.rollout * env.games)
        update_statistics(next(model.rollout_buffer.get(settings.batch_size)).observations.float())
        yield result


class LostAtTheLimit(ScorpionVecEnv):
    """Calls a game that the step limit cuts off terminated, or the library would bootstrap it."""

    def step_wait(self) -> VecEnvStepReturn:
        observations, rewards, ended, infos = super().step_wait()
        for row in np.flatnonzero(ended):
            infos[row]["TimeLimit.truncated"] = False
        return observations, rewards, ended, infos


def prepare(model: Any, run: Run) -> None:
    """Silence the model's logger, and keep its optimiser in the run's checkpoints."""
    model.set_logger(Logger(None, []))
    run.keep("optimiser-0", model.policy.optimizer)


def learn(model: Any, run: Run, steps: int) -> tuple[int, Metrics]:
    """Let the model take `steps` more steps, and return them with the round's metrics."""
    model.learn(steps, reset_num_timesteps=False, log_interval=None)
    logged = model.logger.name_to_value
    metrics = {name: float(logged[key]) for key, name in _METRICS.items() if key in logged}
    if "train/entropy_loss" in logged:
        metrics["entropy"] = -float(logged["train/entropy_loss"])
    if not math.isfinite(metrics.get("explained_variance", 0)):  # All returns were equal.
        del metrics["explained_variance"]
    if model.ep_info_buffer:
        metrics["win_rate"] = float(np.mean(model.ep_success_buffer))
        metrics["game_length"] = float(np.mean([game["l"] for game in model.ep_info_buffer]))
    model.ep_info_buffer.clear()
    model.ep_success_buffer.clear()
    return steps, metrics | {"learning_rate": run.learning_rate}
