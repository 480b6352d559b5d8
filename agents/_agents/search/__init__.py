"""An honest player built on the exact solver: perfect-information Monte Carlo (PIMC) over lines.

Its draws, lines and race also serve the analysis and the ceiling.
"""

from .agent import SearchAgent

__all__ = ["SearchAgent"]
