"""Agents for Scorpion solitaire, and the tools to train, evaluate and analyse them."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ._agent import Agent as Agent
    from ._analysis import Analysis as Analysis
    from ._analysis import GameReview as GameReview
    from ._analysis import analyse as analyse
    from ._analysis import review_game as review_game
    from ._evaluation import evaluate as evaluate
    from ._load import load_agent as load_agent
    from ._minari import export_minari as export_minari
    from ._results import Evaluation as Evaluation
    from ._training._curves import plot_curves as plot_curves
    from ._training._curves import read_curves as read_curves
    from ._training._runs import TrainingResult as TrainingResult
    from ._training._runs import train as train

# Each name is imported when first used, so that the command line starts at once.
_MODULES = {
    "Agent": "_agent",
    "Analysis": "_analysis",
    "Evaluation": "_results",
    "GameReview": "_analysis",
    "TrainingResult": "_training._runs",
    "analyse": "_analysis",
    "evaluate": "_evaluation",
    "export_minari": "_minari",
    "load_agent": "_load",
    "plot_curves": "_training._curves",
    "read_curves": "_training._curves",
    "review_game": "_analysis",
    "train": "_training._runs",
}
__all__ = list(_MODULES)


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f".{_MODULES[name]}", __name__), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *_MODULES})
