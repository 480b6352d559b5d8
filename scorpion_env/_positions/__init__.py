"""Many positions at once: the rules, the observations and the solver behind one class."""

from .positions import Positions, positions_of, states_of

__all__ = ["Positions", "positions_of", "states_of"]
