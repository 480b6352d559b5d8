"""How games count in the statistics.

Leaving a started game unwon ends the streak. The game keeps a note of that, so the streak is mended
if the player comes back before winning another, or wins this one after all.
"""

from .fields import RuleSet
from .saved import Saved, SavedGame


def streak(saved: Saved, rules: RuleSet) -> int:
    """The wins since the last game that was left."""
    tally = saved.tally(rules)
    breaks = [game.broke_at or 0 for game in saved.games if game.rules == rules]
    return max(tally.won - max([tally.streak_from, *breaks]), 0)


def count_move(saved: Saved, game: SavedGame, won: bool) -> None:
    """Count a game of `saved` as played, and as won, if it is not counted yet."""
    tally = saved.tally(game.rules)
    if not game.counted_played:
        game.counted_played = True
        tally.played += 1
    if won and not game.counted_won:
        game.counted_won, game.broke_at = True, None
        tally.won += 1
        tally.best_streak = max(tally.best_streak, streak(saved, game.rules))
        if tally.best_seconds is None or game.seconds < tally.best_seconds:
            tally.best_seconds = game.seconds


def count_leaving(saved: Saved, game: SavedGame) -> None:
    """A game ends one streak at most."""
    if game.counted_played and not game.counted_won and game.broke_at is None:
        game.broke_at = saved.tally(game.rules).won


def count_return(saved: Saved, game: SavedGame) -> None:
    if game.broke_at is not None and game.broke_at == saved.tally(game.rules).won:
        game.broke_at = None


def count_dropping(saved: Saved, game: SavedGame) -> None:
    """The streak that a game ended stays ended when the game makes room for another."""
    if game.broke_at is not None:
        tally = saved.tally(game.rules)
        tally.streak_from = max(tally.streak_from, game.broke_at)
