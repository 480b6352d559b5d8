"""Wasp's value network as a policy, by which a run of `wasp-value` is validated and played."""

import numpy as np
from numpy.typing import NDArray

from scorpion_env import Positions, Rules
from scorpion_env._core import follow_value

from .agent import Observations

_SURE = 50  # the logit of the action that it plays


def value_outputs(weights: NDArray[np.float32], observations: Observations) -> list[np.ndarray]:
    """Return logits `(n, actions)` that pick the best line's first move, and log odds `(n,)`."""
    positions = Positions.from_observations(observations, Rules(any_card_fills_gap=True))
    actions, logs = follow_value(weights, positions)
    chosen = actions[:, None] == np.arange(positions.masks().shape[1])
    return [chosen * np.float32(_SURE), logs.clip(-_SURE, _SURE)]
