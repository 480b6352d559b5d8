"""What the solver says of play: why games are lost, and how many could be won at best."""

from .analyse import analyse
from .ceiling import Ceiling, ceiling
from .report import Analysis
from .review import GameReview, review_game

__all__ = ["Analysis", "Ceiling", "GameReview", "analyse", "ceiling", "review_game"]
