"""Running a Stable-Baselines3 model one round at a time."""

import math
from typing import Any

import numpy as np
from stable_baselines3.common.logger import Logger

from ..interface import Metrics, Run

_METRICS = {
    "train/loss": "loss",
    "train/value_loss": "value_loss",
    "train/approx_kl": "approx_kl",
    "train/clip_fraction": "clip_fraction",
    "train/explained_variance": "explained_variance",
    "rollout/exploration_rate": "epsilon",
}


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
    if model.ep_info_buffer:
        metrics["win_rate"] = float(np.mean(model.ep_success_buffer))
        metrics["game_length"] = float(np.mean([game["l"] for game in model.ep_info_buffer]))
    model.ep_info_buffer.clear()
    model.ep_success_buffer.clear()
    metrics["learning_rate"] = run.learning_rate
    # The explained variance is NaN where all returns are equal.
    return steps, {name: value for name, value in metrics.items() if math.isfinite(value)}
