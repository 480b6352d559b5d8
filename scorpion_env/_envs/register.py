"""Registering the environments with Gymnasium."""

import gymnasium as gym

from .._game.variants import IDS

STEP_LIMIT = 300


def register_envs() -> None:
    """Make the IDs known to Gymnasium. The environments' code is imported when one is made."""
    for env_id, keywords in IDS.items():
        if env_id not in gym.registry:
            gym.register(
                env_id,
                entry_point="scorpion_env.envs:ScorpionEnv",
                vector_entry_point="scorpion_env.envs:make_vector_env",
                max_episode_steps=STEP_LIMIT,
                kwargs=dict(keywords),
            )
