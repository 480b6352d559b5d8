"""An honest player built on the exact solver."""

from .agent import SearchAgent

__all__ = ["SearchAgent"]
