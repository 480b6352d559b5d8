"""The exact solver, which sees the hidden cards."""

from .api import Solution, solve, solve_many
from .batch import Verdicts, verdicts_of_states
from .verdicts import LOST, UNDECIDED, WON

__all__ = [
    "LOST",
    "UNDECIDED",
    "WON",
    "Solution",
    "Verdicts",
    "solve",
    "solve_many",
    "verdicts_of_states",
]
