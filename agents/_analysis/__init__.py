"""Why games are lost: the fatal move, and whether it was bad luck or an error."""

from .analyse import analyse
from .report import Analysis
from .review import GameReview, review_game

__all__ = ["Analysis", "GameReview", "analyse", "review_game"]
