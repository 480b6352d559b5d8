"""How games count in the statistics, which only a move can change.

The streak is the number of wins since the player last gave a game up, by leaving it unwon and
making `MOVES_TO_GIVE_UP` moves in a row in other games of its rules.
"""

from .fields import RuleSet
from .saved import Saved, SavedGame

MOVES_TO_GIVE_UP = 5
"""Fewer may be a slip, as after pressing New game by mistake."""


def streak(saved: Saved, rules: RuleSet) -> int:
    """Return the number of wins since the last game that was given up and is still unwon."""
    tally = saved.tally(rules)
    breaks = [game.broke_at or 0 for game in saved.games if game.rules == rules]
    return max(tally.won - max([tally.streak_from, *breaks]), 0)


def count_move(saved: Saved, game: SavedGame, won: bool) -> None:
    """Count a move that was just made in `game`. After its first win a game counts no further."""
    if game.counted_won:
        return
    tally = saved.tally(game.rules)
    if not game.counted_played:
        game.counted_played = True
        tally.played += 1
    _count_moves_away(saved, game)
    if won:
        game.counted_won, game.moves_away, game.broke_at = True, None, None
        tally.won += 1
        tally.best_streak = max(tally.best_streak, streak(saved, game.rules))
        if tally.best_seconds is None or game.seconds < tally.best_seconds:
            tally.best_seconds = game.seconds


def _count_moves_away(saved: Saved, game: SavedGame) -> None:
    """Count a move in `game` against the game in play, and take its place once that is given up."""
    for other in saved.games:
        if other is not game and other.rules == game.rules and other.moves_away is not None:
            other.moves_away += 1
            if other.moves_away < MOVES_TO_GIVE_UP:
                return
            other.moves_away, other.broke_at = None, saved.tally(game.rules).won
    game.moves_away = 0


def count_dropping(saved: Saved, game: SavedGame) -> None:
    """Keep the streak as it is when `game` is dropped to make room for another."""
    tally = saved.tally(game.rules)
    tally.streak_from = max(tally.streak_from, game.broke_at or 0)
