"""Agents for Scorpion solitaire, and the tools to train, evaluate and analyse them."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ._agents.agent import Agent as Agent
    from ._agents.load import load_agent as load_agent
    from ._agents.move_values import move_values as move_values
    from ._analysis.analyse import analyse as analyse
    from ._analysis.analyse import review_game as review_game
    from ._analysis.ceiling import Ceiling as Ceiling
    from ._analysis.ceiling import ceiling as ceiling
    from ._analysis.report import Analysis as Analysis
    from ._analysis.review import GameReview as GameReview
    from ._evaluation.datasets import export_minari as export_minari
    from ._evaluation.evaluate import evaluate as evaluate
    from ._evaluation.policy_values import PolicyValues as PolicyValues
    from ._evaluation.policy_values import policy_values as policy_values
    from ._evaluation.results import Evaluation as Evaluation
    from ._evaluation.suite import Suite as Suite
    from ._evaluation.suite import evaluate_suite as evaluate_suite
    from ._puzzles.make import make_puzzles as make_puzzles
    from ._puzzles.rows import score_reply as score_reply
    from ._training.curves import plot_curves as plot_curves
    from ._training.curves import read_curves as read_curves
    from ._training.runs import TrainingResult as TrainingResult
    from ._training.runs import train as train

# Each name is imported when first used, so that the command line starts at once.
_MODULES = {
    "Agent": "_agents.agent",
    "Analysis": "_analysis.report",
    "Ceiling": "_analysis.ceiling",
    "Evaluation": "_evaluation.results",
    "GameReview": "_analysis.review",
    "PolicyValues": "_evaluation.policy_values",
    "Suite": "_evaluation.suite",
    "TrainingResult": "_training.runs",
    "analyse": "_analysis.analyse",
    "ceiling": "_analysis.ceiling",
    "evaluate": "_evaluation.evaluate",
    "evaluate_suite": "_evaluation.suite",
    "export_minari": "_evaluation.datasets",
    "load_agent": "_agents.load",
    "make_puzzles": "_puzzles.make",
    "move_values": "_agents.move_values",
    "plot_curves": "_training.curves",
    "policy_values": "_evaluation.policy_values",
    "read_curves": "_training.curves",
    "review_game": "_analysis.analyse",
    "score_reply": "_puzzles.rows",
    "train": "_training.runs",
}
__all__ = list(_MODULES)


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f".{_MODULES[name]}", __name__), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *_MODULES})
