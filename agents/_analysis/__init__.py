"""Why games are lost: the fatal move, and whether it was bad luck or an error."""

from ._analyse import analyse
from ._report import Analysis
from ._review import GameReview, review_game

__all__ = ["Analysis", "GameReview", "analyse", "review_game"]
