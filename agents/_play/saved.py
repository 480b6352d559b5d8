"""What is kept from one run of the server to the next."""

from typing import Self

from pydantic import Field, model_validator

from .fields import Checked, Count, GameId, Line, RuleSet, Seconds

FORMAT, VERSION = "scorpion-play", 1
MOST_GAMES = 100


class Settings(RuleSet):
    """The rules of the next game, and the player's other choices."""

    winnable_only: bool = True
    show_timer: bool = False
    four_colours: bool = False


class Tally(Checked):
    """The statistics of one rule set."""

    rules: RuleSet
    played: Count = 0
    won: Count = 0
    streak: Count = 0
    best_streak: Count = 0
    best_seconds: Seconds | None = None

    def add_win(self, seconds: float) -> None:
        self.won += 1
        self.streak += 1
        self.best_streak = max(self.best_streak, self.streak)
        if self.best_seconds is None or seconds < self.best_seconds:
            self.best_seconds = seconds


class SavedGame(Line):
    """One of the player's games.

    Attributes:
        revision: Rises with each change, so that a request from a stale tab can be refused.
        counted_played: The statistics have it as played; undo and restart do not clear this.
        counted_won: The same for its win.
        left: The player went on to another game, so no new tab resumes this one.
    """

    id: GameId
    revision: Count = 0
    seconds: Seconds = 0.0
    counted_played: bool = False
    counted_won: bool = False
    left: bool = False


class Saved(Checked):
    """The whole file. The games run from the least to the most recently played."""

    settings: Settings = Settings()
    statistics: list[Tally] = Field(default_factory=list, max_length=4)
    games: list[SavedGame] = Field(default_factory=list, max_length=MOST_GAMES)

    @model_validator(mode="after")
    def _moves_are_legal(self) -> Self:
        for game in self.games:
            game.replay()
        return self

    def tally(self, rules: RuleSet) -> Tally:
        """The statistics of `rules`, which are added if there are none yet."""
        for tally in self.statistics:
            if tally.rules == rules:
                return tally
        self.statistics.append(Tally(rules=rules))
        return self.statistics[-1]
