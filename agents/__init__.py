"""Agents for Scorpion solitaire, and the tools to train, evaluate and analyse them."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ._agent import Agent as Agent
    from ._load import load_agent as load_agent

# Each name is imported when first used, so that the command line starts at once.
_MODULES = {
    "Agent": "_agent",
    "load_agent": "_load",
}
__all__ = list(_MODULES)


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f".{_MODULES[name]}", __name__), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *_MODULES})
