"""What the IDs are registered as. Make environments with `gym.make` and `gym.make_vec`."""

from ._envs.single import ScorpionEnv
from ._envs.vector import ScorpionVectorEnv, make_vector_env

__all__ = ["ScorpionEnv", "ScorpionVectorEnv", "make_vector_env"]

ScorpionEnv.__module__ = ScorpionVectorEnv.__module__ = __name__  # what a pickle names
