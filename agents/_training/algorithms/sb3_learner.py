"""What the Stable-Baselines3 algorithms share: running a model one round at a time."""

from typing import Any

import numpy as np
from stable_baselines3.common.logger import Logger

from .learner import Figures, Learner

_FIGURES = {
    "train/loss": "loss",
    "train/value_loss": "value_loss",
    "train/approx_kl": "approx_kl",
    "train/clip_fraction": "clip_fraction",
    "train/explained_variance": "explained_variance",
    "rollout/exploration_rate": "epsilon",
}


class Sb3Learner(Learner):
    """A learner whose work is done by a Stable-Baselines3 model."""

    def adopt(self, model: Any) -> None:
        """Make `model`, built around `self.network`, the one to run."""
        self.model = model
        self.optimisers = [model.policy.optimizer]
        model.set_logger(Logger(None, []))

    def learn(self, steps: int) -> Figures:
        """Let the model take `steps` more steps."""
        model, before = self.model, self.model.num_timesteps
        model.learn(steps, reset_num_timesteps=False, log_interval=None)
        self.steps += model.num_timesteps - before
        logged = model.logger.name_to_value
        figures = {name: float(logged[key]) for key, name in _FIGURES.items() if key in logged}
        if "train/entropy_loss" in logged:
            figures["entropy"] = -float(logged["train/entropy_loss"])
        if model.ep_info_buffer:
            figures["win_rate"] = float(np.mean(model.ep_success_buffer))
            figures["game_length"] = float(np.mean([game["l"] for game in model.ep_info_buffer]))
        model.ep_info_buffer.clear()
        model.ep_success_buffer.clear()
        return figures
