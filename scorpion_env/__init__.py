"""Scorpion solitaire: the game, an exact solver, and Gymnasium environments."""

from ._game import Game
from ._options import Rules
from ._register import register_envs
from ._solver import Solution, solve, solve_many
from ._version import __version__
from ._views import observe, sample_game

__all__ = [
    "Game",
    "Rules",
    "Solution",
    "__version__",
    "observe",
    "sample_game",
    "solve",
    "solve_many",
]

register_envs()
