"""Scorpion solitaire: the game, an exact solver, and Gymnasium environments."""

from ._game import Game
from ._options import Rules
from ._register import register_envs
from ._version import __version__
from ._views import observe, sample_game

__all__ = ["Game", "Rules", "__version__", "observe", "sample_game"]

register_envs()
