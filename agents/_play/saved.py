"""What is kept from one run of the server to the next, and the checked values it is made of."""

from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationError

from scorpion_env import Game, Rules
from scorpion_env._core import InputError

from .._support.numbers import read_deal

FORMAT, VERSION = "scorpion-play", 4
MOST_GAMES = 100
MOST_ATTEMPTS = 10
MOST_MOVES = 10_000
"""In one game. Only a player who goes round in circles, as Wasp allows, can get there."""
MOVES_TO_GIVE_UP = 5
"""Fewer may be a slip, as after pressing New game by mistake."""


def plain_deal(text: str) -> str:
    """Return the number of a deal in plain digits, however it was typed."""
    number = read_deal(text)
    Game.from_deal(number)  # This refuses a number that is out of range.
    return str(number)


Deal = Annotated[str, AfterValidator(plain_deal)]
"""A deal's number, as text because JavaScript's numbers cannot hold the large ones."""
Count = Annotated[int, Field(ge=0, lt=2**53)]
Seconds = Annotated[float, Field(ge=0, le=1e9, allow_inf_nan=False)]
Id = Annotated[str, Field(pattern="^[0-9a-f]{16}$")]
Actions = Annotated[list[int], Field(max_length=MOST_MOVES)]


class Checked(BaseModel):
    """A JSON object with exactly these keys and types."""

    model_config = ConfigDict(strict=True, extra="forbid")


class RuleSet(Checked):
    """`Rules` as JSON."""

    any_card_fills_gap: bool = False
    deal_only_when_stuck: bool = False

    def to_rules(self) -> Rules:
        return Rules(self.any_card_fills_gap, self.deal_only_when_stuck)


class Line(Checked):
    """A deal and the actions played in it, which fix a position."""

    deal: Deal
    rules: RuleSet
    actions: Actions = Field(default_factory=list)

    @property
    def link(self) -> str:
        """The query of the page's address, such as `?deal=37&any_card_fills_gap=1`."""
        return "&".join([f"?deal={self.deal}", *(f"{rule}=1" for rule, on in self.rules if on)])

    def replay(self, moves: int | None = None) -> Game:
        """Play all the actions, or the first `moves`. An illegal one raises `InputError`."""
        game = Game.from_deal(int(self.deal), self.rules.to_rules())
        for action in self.actions[:moves]:
            game.play(action)
        return game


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
        streak: Only in files of version 1, which kept nothing by which to mend it.
    """

    rules: RuleSet
    played: Count = 0
    won: Count = 0
    streak_from: Count = 0
    streak: Count = Field(default=0, exclude=True)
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
        clock: Rises with each restart and each undoing of one, since these set the clock anew.
        chosen: The player named its deal, by a number or a link.
        counted_played: The statistics have it as played; undo and restart do not clear this.
        counted_won: The same for its win.
        left: The player went on to another game, so a new tab does not open this one unasked.
        previous: The game that the player left for this one.
        came_back: That was after the last restart, so the way back leads to `previous` first.
        moves_away: For the game in play, of which a rule set has at most one, the moves made in
            new games since its own last move. It is None for every other game.
        broke_at: The number of wins when the game was last given up; None once it is won.
    """

    id: Id
    revision: Count = 0
    changed_by: Id | None = None
    seconds: Seconds = 0.0
    attempts: list[Attempt] = Field(default_factory=list, max_length=MOST_ATTEMPTS)
    clock: Count = 0
    chosen: bool = False
    counted_played: bool = False
    counted_won: bool = False
    left: bool = False
    previous: Id | None = None
    came_back: bool = False
    moves_away: Count | None = None
    broke_at: Count | None = None

    @property
    def won(self) -> bool:
        return self.counted_won and self.replay().won

    @property
    def unfinished(self) -> bool:
        """Whether the game was begun and is not won, even if all its moves were taken back."""
        return self.counted_played and not self.won

    @property
    def wanted(self) -> bool:
        """Whether the game is worth going back to: it was begun or chosen, and is not won."""
        return (self.counted_played or self.chosen) and not self.won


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

    def streak(self, rules: RuleSet) -> int:
        """Return the number of wins since the last game that was given up and is still unwon."""
        tally = self.tally(rules)
        breaks = [game.broke_at or 0 for game in self.games if game.rules == rules]
        return max(tally.won - max([tally.streak_from, *breaks]), 0)

    def count_move(self, game: SavedGame) -> None:
        """Count the move just made in `game`. After its first win a game counts no further."""
        if game.counted_won:
            return
        tally = self.tally(game.rules)
        won = game.replay().won
        tally.played += not game.counted_played
        game.counted_played = True
        rivals = (other for other in self.games if other is not game and other.rules == game.rules)
        in_play = next((other for other in rivals if other.moves_away is not None), None)
        if in_play is None:
            game.moves_away = 0
        elif game.broke_at is None:  # Going back to a game that was given up costs nothing.
            in_play.moves_away = (in_play.moves_away or 0) + 1
            if in_play.moves_away >= MOVES_TO_GIVE_UP:
                in_play.moves_away, in_play.broke_at, game.moves_away = None, tally.won, 0
        if won:
            game.counted_won, game.moves_away, game.broke_at = True, None, None
            tally.won += 1
            tally.best_streak = max(tally.best_streak, self.streak(game.rules))
            if tally.best_seconds is None or game.seconds < tally.best_seconds:
                tally.best_seconds = game.seconds


def read_saved(content: dict[str, Any], version: int) -> Saved:
    """Check the content of a file of that version, and bring it to today's form.

    Raises:
        ValidationError: A key or a value is wrong.
        InputError: A game has an illegal move.
    """
    saved = Saved.model_validate(content)
    if version == 1:
        for tally in saved.statistics:
            tally.streak_from = max(tally.won - tally.streak, 0)
    if version < 3:  # The game in play is the last of its rules that is begun, unwon and not left.
        begun = (game for game in saved.games if game.counted_played and not game.counted_won)
        for game in {game.rules.to_rules(): game for game in begun if not game.left}.values():
            game.moves_away = 0
    for game in saved.games:
        for actions in game.actions, *(attempt.actions for attempt in game.attempts):
            game.model_copy(update={"actions": actions}).replay()
    return saved


def first_fault(error: ValidationError) -> str:
    """Say in one line what is wrong and where. A bug in a validator is raised as it is."""
    fault = error.errors(include_url=False, include_input=False)[0]
    if fault["type"] == "value_error":
        cause = fault["ctx"]["error"]
        if not isinstance(cause, InputError):
            raise cause
        return str(cause)
    place = ".".join(map(str, fault["loc"]))[:80]
    return f"{place}: {fault['msg']}" if place else fault["msg"]
