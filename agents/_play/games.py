"""The player's games: which is current, the changes to each, and the ways back."""

import contextlib
import secrets
import threading
from collections.abc import Iterator

from werkzeug.exceptions import Conflict, NotFound

from scorpion_env import Rules, winnable_deals
from scorpion_env._core import InputError

from .save_file import SaveFile
from .saved import (
    MOST_ATTEMPTS,
    MOST_GAMES,
    MOST_MOVES,
    Attempt,
    Checked,
    Count,
    Id,
    RuleSet,
    Saved,
    SavedGame,
    Seconds,
    Settings,
)

_LAST_RANDOM_DEAL = 9_999_999  # Short enough to read out to a friend.
_MOST_UNSAVED_SECONDS = 5


class Turn(Checked):
    """What a tab sends with each request: the revision that it shows, its clock and its id."""

    revision: Count
    seconds: Seconds = 0.0
    tab: Id | None = None


class Games:
    """Every change is checked first, then made and saved under one lock. Results are copies."""

    def __init__(self, file: SaveFile) -> None:
        self.file = file
        self._saved = file.open()
        self._lock = threading.Lock()
        self._unsaved_seconds = 0.0

    def close(self) -> None:
        """Save the last seconds on the clocks, and give up the file."""
        with self._lock:
            if self._unsaved_seconds:
                self._save()
            self.file.close()

    def snapshot(self) -> Saved:
        """Return a copy of all that is saved."""
        with self._lock:
            return self._saved.model_copy(deep=True)

    def change_settings(self, changes: Settings) -> Settings:
        """Take over only the settings that `changes` names, so tabs do not undo each other's."""
        with self._lock:
            named = changes.model_dump(exclude_unset=True)
            self._saved.settings = self._saved.settings.model_copy(update=named)
            self._save()
            return self._saved.settings

    def start(
        self, deal: str | None, rules: RuleSet | None, replaces: str | None
    ) -> tuple[SavedGame, bool]:
        """Start a game, by the settings where `deal` or `rules` is not given.

        Returns the game, and whether its deal was picked as proved winnable.
        """
        with self._lock:
            settings = self._saved.settings
            rules = rules or settings.rules()
            number = deal or str(_pick_deal(rules.to_rules(), settings.winnable_only))
            game = SavedGame(id=secrets.token_hex(8), deal=number, rules=rules, chosen=bool(deal))
            if len(self._saved.games) == MOST_GAMES:
                self._make_room(keep=replaces)
            return self._make_current(game, replaces), settings.winnable_only and not deal

    def resume(self, game_id: str, replaces: str | None) -> SavedGame:
        """Put a saved game back on the table."""
        with self._lock:
            return self._make_current(self._find(game_id), replaces)

    def get(self, game_id: str, turn: Turn | None = None) -> SavedGame:
        """Return the game. If `turn` is given, the game must still be at its revision."""
        with self._lock:
            return self._find(game_id, turn).model_copy(deep=True)

    def previous(self, game: SavedGame) -> str | None:
        """Return the id of the game that was left for `game`, while that is worth going back to."""
        with self._lock:
            previous = self._saved.game(game.previous)
            return previous.id if previous and previous.wanted else None

    def play(self, game_id: str, turn: Turn, action: int) -> SavedGame:
        """Make a move."""
        with self._changing(game_id, turn) as game:
            if len(game.actions) == MOST_MOVES:
                raise InputError(f"a game has at most {MOST_MOVES:,} moves; undo some, or restart")
            game.actions.append(action)
            self._saved.count_move(game)
            self.file.dismiss_notice()
        return game

    def rewind(self, game_id: str, turn: Turn, moves: int) -> SavedGame:
        """Undo all moves after the first `moves`."""
        with self._changing(game_id, turn) as game:
            if moves >= len(game.actions):
                raise InputError(f"there is no move to undo after move {moves}")
            del game.actions[moves:]
        return game

    def restart(self, game_id: str, turn: Turn) -> SavedGame:
        """Put the moves and the time aside. For the statistics it stays the same game."""
        with self._changing(game_id, turn) as game:
            if game.actions:
                game.attempts.append(Attempt(actions=game.actions, seconds=game.seconds))
            if len(game.attempts) > MOST_ATTEMPTS:
                game.attempts.remove(min(game.attempts[:-1], key=lambda old: len(old.actions)))
            _take_up(game, Attempt(actions=[], seconds=0.0))
        return game

    def undo_restart(self, game_id: str, turn: Turn) -> SavedGame:
        """Take up the latest attempt. Moves that it lacks are put aside, behind the others."""
        with self._changing(game_id, turn) as game:
            if not game.attempts:
                raise InputError("there is no restart to undo")
            attempt = game.attempts.pop()
            if game.actions != attempt.actions[: len(game.actions)]:
                game.attempts.insert(0, Attempt(actions=game.actions, seconds=game.seconds))
            _take_up(game, attempt)
        return game

    def keep_time(self, game_id: str, turn: Turn) -> None:
        """Note the time on the clock. The page tells it every second, too often to save each."""
        with self._lock:
            game = self._find(game_id)
            if turn.revision != game.revision:  # A change overtook it, and set the time itself.
                return
            self._unsaved_seconds += max(turn.seconds - game.seconds, 0)
            game.seconds = max(game.seconds, turn.seconds)
            if self._unsaved_seconds >= _MOST_UNSAVED_SECONDS:
                self._save()

    def _find(self, game_id: str, turn: Turn | None = None) -> SavedGame:
        game = self._saved.game(game_id)
        if game is None:
            raise NotFound("the server has no such game; start a new one")
        if turn is None or turn.revision == game.revision:
            return game
        if turn.tab is not None and turn.tab == game.changed_by:
            raise Conflict("your last change was made, but the reply to it was lost")
        raise Conflict("this game has moved on in another window")

    @contextlib.contextmanager
    def _changing(self, game_id: str, turn: Turn) -> Iterator[SavedGame]:
        """Yield the game's next revision, which is kept only if the block succeeds."""
        with self._lock:
            games, old = self._saved.games, self._find(game_id, turn)
            place = games.index(old)
            game = games[place] = old.model_copy(deep=True)
            game.revision, game.changed_by = old.revision + 1, turn.tab
            game.seconds = max(old.seconds, turn.seconds)
            try:
                yield game
            except BaseException:
                games[place] = old
                raise
            self._make_current(game)

    def _make_current(self, game: SavedGame, replaces: str | None = None) -> SavedGame:
        """Keep a copy of `game` as the current one, leave the one that it replaces, and save."""
        saved = self._saved
        old = saved.game(replaces)
        if old is not None and old.id != game.id:
            old.left = True
            # A random deal that is untouched hands its own way back on.
            previous = old.id if old.counted_played or old.chosen else old.previous
            if previous not in (None, game.id):
                game.previous, game.came_back = previous, True
        game.left = False
        others = [other for other in saved.games if other.id != game.id]
        saved.games = [*others, game.model_copy(deep=True)]
        self._save()
        return game

    def _make_room(self, keep: str | None) -> None:
        """Drop the oldest game that is won or was left untouched; or else left; or else any."""

        def worth(game: SavedGame) -> int:
            return 0 if game.won else game.unfinished + 2 * (not game.left)

        dropped = min((game for game in self._saved.games if game.id != keep), key=worth)
        tally = self._saved.tally(dropped.rules)
        tally.streak_from = max(tally.streak_from, dropped.broke_at or 0)  # The streak stays ended.
        self._saved.games.remove(dropped)

    def _save(self) -> None:
        self.file.write(self._saved)
        self._unsaved_seconds = 0.0


def _take_up(game: SavedGame, attempt: Attempt) -> None:
    game.actions, game.seconds = attempt.actions, attempt.seconds
    game.clock, game.came_back = game.clock + 1, False


def _pick_deal(rules: Rules, winnable_only: bool) -> int:
    if not winnable_only:
        return 1 + secrets.randbelow(_LAST_RANDOM_DEAL)
    deals = winnable_deals("train", rules)
    return int(deals[secrets.randbelow(len(deals))])
