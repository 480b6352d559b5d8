"""What is kept from one run of the server to the next."""

from typing import Any

from pydantic import Field

from .fields import Actions, Checked, Count, Id, Line, RuleSet, Seconds

FORMAT, VERSION = "scorpion-play", 3
MOST_GAMES = 100
MOST_ATTEMPTS = 10


class Settings(RuleSet):
    """The rules of the next game, and the player's other choices."""

    winnable_only: bool = True
    show_timer: bool = False
    four_colours: bool = False

    def rules(self) -> RuleSet:
        return RuleSet(**self.model_dump(include=set(RuleSet.model_fields)))


class Tally(Checked):
    """The statistics of one rule set.

    Attributes:
        streak_from: The highest `broke_at` of the games that are no longer saved.
    """

    rules: RuleSet
    played: Count = 0
    won: Count = 0
    streak_from: Count = 0
    best_streak: Count = 0
    best_seconds: Seconds | None = None


class Attempt(Checked):
    """The moves and the time that a restart put aside."""

    actions: Actions
    seconds: Seconds


class SavedGame(Line):
    """One of the player's games.

    Attributes:
        revision: Rises with each change, so that a request from a stale tab can be refused.
        changed_by: The tab that made this revision, if it said.
        attempts: What restarts put aside, the latest last.
        counted_played: The statistics have it as played; undo and restart do not clear this.
        counted_won: The same for its win.
        left: The player went on to another game, so a new tab does not open this one unasked.
        previous: The game that the player left for this one.
        moves_away: For the game in play, of which a rule set has at most one, the moves made in
            other games since its own last move. It is None for every other game.
        broke_at: The number of wins when the game was last given up; None once it is won.
    """

    id: Id
    revision: Count = 0
    changed_by: Id | None = None
    seconds: Seconds = 0.0
    attempts: list[Attempt] = Field(default_factory=list, max_length=MOST_ATTEMPTS)
    counted_played: bool = False
    counted_won: bool = False
    left: bool = False
    previous: Id | None = None
    moves_away: Count | None = None
    broke_at: Count | None = None

    @property
    def won(self) -> bool:
        return self.counted_won and self.replay().won

    @property
    def unfinished(self) -> bool:
        """Whether the game was begun and is not won, even if all its moves were taken back."""
        return self.counted_played and not self.won


class Saved(Checked):
    """The whole file. The games run from the one longest off the table to the current one."""

    settings: Settings = Settings()
    statistics: list[Tally] = Field(default_factory=list, max_length=4)
    games: list[SavedGame] = Field(default_factory=list, max_length=MOST_GAMES)

    def game(self, game_id: str | None) -> SavedGame | None:
        return next((game for game in self.games if game.id == game_id), None)

    def tally(self, rules: RuleSet) -> Tally:
        """Return the statistics of `rules`, which are added if there are none yet."""
        for tally in self.statistics:
            if tally.rules == rules:
                return tally
        self.statistics.append(Tally(rules=rules))
        return self.statistics[-1]


class _Tally1(Tally):
    """Version 1 kept the streak itself, and nothing by which to mend it."""

    streak: Count = 0


class _Saved1(Saved):
    statistics: list[_Tally1] = Field(default_factory=list, max_length=4)  # type: ignore[assignment]


def read_saved(content: dict[str, Any], version: int) -> Saved:
    """Check the content of a file of that version, and bring it to today's form.

    Raises:
        ValidationError: A key or a value is wrong.
        InputError: A game has an illegal move.
    """
    if version == 1:
        content = _Saved1.model_validate(content).model_dump()
        for tally in content["statistics"]:
            tally["streak_from"] = max(tally["won"] - tally.pop("streak"), 0)
    saved = Saved.model_validate(content)
    if version < 3:  # The game in play is the last of its rules that is begun, unwon and not left.
        begun = (game for game in saved.games if game.counted_played and not game.counted_won)
        for game in {game.rules.to_rules(): game for game in begun if not game.left}.values():
            game.moves_away = 0
    for game in saved.games:
        for actions in game.actions, *(attempt.actions for attempt in game.attempts):
            game.model_copy(update={"actions": actions}).replay()
    return saved
