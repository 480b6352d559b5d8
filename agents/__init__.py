"""Agents for Scorpion solitaire, and the tools to train, evaluate and analyse them."""

from ._agents.agent import Agent
from ._agents.load import load_agent
from ._agents.move_values import move_values
from ._analysis.analyse import analyse, review_game
from ._analysis.ceiling import Ceiling, ceiling
from ._analysis.report import Analysis
from ._analysis.review import GameReview
from ._evaluation.datasets import export_minari
from ._evaluation.evaluate import evaluate
from ._evaluation.policy_values import PolicyValues, policy_values
from ._evaluation.results import Evaluation
from ._evaluation.suite import Suite, evaluate_suite
from ._puzzles.make import make_puzzles
from ._puzzles.rows import score_reply
from ._training.curves import plot_curves, read_curves
from ._training.runs import TrainingResult, train

__all__ = [
    "Agent",
    "Analysis",
    "Ceiling",
    "Evaluation",
    "GameReview",
    "PolicyValues",
    "Suite",
    "TrainingResult",
    "analyse",
    "ceiling",
    "evaluate",
    "evaluate_suite",
    "export_minari",
    "load_agent",
    "make_puzzles",
    "move_values",
    "plot_curves",
    "policy_values",
    "read_curves",
    "review_game",
    "score_reply",
    "train",
]
