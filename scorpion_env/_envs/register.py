"""The environments' IDs. Whatever could change a learning result needs a new version of them."""

import gymnasium as gym

STEP_LIMIT = 300
_KEYWORDS: dict[str, dict[str, object]] = {
    "Scorpion-v0": {},
    "Wasp-v0": {"any_card_fills_gap": True},
    "ScorpionEasy-v0": {"face_down": (1, 1, 1, 1)},
    "ScorpionMedium-v0": {"face_down": (2, 2, 2, 2)},
    "ScorpionII-v0": {"face_down": (3, 3, 3)},
}


def register_envs() -> None:
    """Make the IDs known to Gymnasium. The environments' code is imported when one is made."""
    for env_id, keywords in _KEYWORDS.items():
        if env_id not in gym.registry:
            gym.register(
                env_id,
                entry_point="scorpion_env.envs:ScorpionEnv",
                vector_entry_point="scorpion_env.envs:make_vector_env",
                max_episode_steps=STEP_LIMIT,
                kwargs=dict(keywords),
            )
