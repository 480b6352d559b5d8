"""Scorpion solitaire: the game, an exact solver, and Gymnasium environments."""

import gymnasium as gym

from ._game.determinization import sample_game
from ._game.game import Game
from ._game.observation import observe
from ._game.rules import IDS, STEP_LIMIT, Rules
from ._positions.positions import Positions
from ._released import keep_old_names
from ._render import as_png
from ._solver.api import Solution, solve, solve_many
from ._solver.tables import winnable_deals
from ._version import __version__

__all__ = [
    "Game",
    "Positions",
    "Rules",
    "Solution",
    "__version__",
    "observe",
    "sample_game",
    "solve",
    "solve_many",
    "winnable_deals",
]

for _class in (Game, Positions, Rules, Solution):  # A pickle names its class's module.
    _class.__module__ = __name__
Game._repr_png_ = as_png  # type: ignore[attr-defined]  # A game knows nothing of pictures.
keep_old_names()

for _id, _keywords in IDS.items():  # The environments' code is imported when one is made.
    if _id not in gym.registry:
        gym.register(
            _id,
            entry_point="scorpion_env.envs:ScorpionEnv",
            vector_entry_point="scorpion_env.envs:make_vector_env",
            max_episode_steps=STEP_LIMIT,
            kwargs=dict(_keywords),
        )
