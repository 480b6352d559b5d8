"""The player's games, and the statistics that follow from them."""

import contextlib
import itertools
import secrets
import threading
from collections.abc import Iterator

from werkzeug.exceptions import Conflict, NotFound

from scorpion_env import Rules
from scorpion_env._solver.tables import winnable_deals
from scorpion_env._support.checks import InputError

from .fields import MOST_MOVES, RuleSet
from .save_file import SaveFile
from .saved import MOST_GAMES, Saved, SavedGame, Settings, Tally

_LAST_RANDOM_DEAL = 9_999_999  # Short enough to read out to a friend.


class Games:
    """Every change is checked first, then made and saved under one lock. Results are copies."""

    def __init__(self, file: SaveFile) -> None:
        self.file = file
        self._saved = file.open()
        self._lock = threading.Lock()

    def snapshot(self) -> Saved:
        """All that is saved, with statistics for each of the four rule sets."""
        with self._lock:
            saved = self._saved.model_copy(deep=True)
        rule_sets = [
            RuleSet(any_card_fills_gap=gap, deal_only_when_stuck=stuck)
            for stuck, gap in itertools.product((False, True), repeat=2)
        ]
        saved.statistics = [saved.tally(rules) for rules in rule_sets]
        return saved

    def change_settings(self, changes: Settings) -> Settings:
        """Take over only the settings that `changes` names, so tabs do not undo each other's."""
        with self._lock:
            named = changes.model_dump(exclude_unset=True)
            self._saved.settings = self._saved.settings.model_copy(update=named)
            self.file.write(self._saved)
            return self._saved.settings

    def start(
        self, deal: str | None, rules: RuleSet | None, replaces: str | None
    ) -> tuple[SavedGame, bool]:
        """Start a game, by the settings where `deal` or `rules` is not given.

        Returns the game, and whether its deal was picked as proved winnable.
        """
        with self._lock:
            settings = self._saved.settings
            rules = rules or RuleSet(**settings.model_dump(include=set(RuleSet.model_fields)))
            proved = deal is None and settings.winnable_only
            deal = deal or str(_pick_deal(rules.to_rules(), settings.winnable_only))
            game = SavedGame(id=secrets.token_hex(8), deal=deal, rules=rules)
            games = self._saved.games
            for old in games:
                if old.id == replaces:
                    self._leave(old)
            if len(games) == MOST_GAMES:
                games.remove(next((old for old in games if old.left), games[0]))
            games.append(game)
            self.file.write(self._saved)
            return game.model_copy(deep=True), proved

    def get(self, game_id: str, revision: int | None = None) -> SavedGame:
        """The game; if `revision` is given, only if the game is still at it."""
        with self._lock:
            return self._find(game_id, revision).model_copy(deep=True)

    def play(self, game_id: str, revision: int, seconds: float, action: int) -> SavedGame:
        """Make a move, and count the game as played or won if it is not counted yet."""
        with self._changing(game_id, revision, seconds) as game:
            if len(game.actions) == MOST_MOVES:
                raise InputError(f"a game has at most {MOST_MOVES:,} moves; undo some, or restart")
            game.actions.append(action)
            won = game.replay().won
            _count(game, won, self._saved.tally(game.rules))
            self.file.dismiss_notice()
        return game

    def rewind(self, game_id: str, revision: int, seconds: float, moves: int) -> SavedGame:
        """Undo all moves after the first `moves`."""
        with self._changing(game_id, revision, seconds) as game:
            if moves >= len(game.actions):
                raise InputError(f"there is no move to undo after move {moves}")
            del game.actions[moves:]
        return game

    def restart(self, game_id: str, revision: int) -> SavedGame:
        """Undo all moves and zero the clock. For the statistics it stays the same game."""
        with self._changing(game_id, revision, 0) as game:
            game.actions, game.seconds = [], 0.0
        return game

    def keep_time(self, game_id: str, revision: int, seconds: float) -> None:
        """Note the time spent since the last move."""
        with self._lock:
            game = self._find(game_id, revision)
            game.seconds = max(game.seconds, seconds)
            self.file.write(self._saved)

    def _find(self, game_id: str, revision: int | None) -> SavedGame:
        game = next((game for game in self._saved.games if game.id == game_id), None)
        if game is None:
            raise NotFound("the server has no such game; start a new one")
        if revision not in (None, game.revision):
            raise Conflict("this game has moved on in another window")
        return game

    @contextlib.contextmanager
    def _changing(self, game_id: str, revision: int, seconds: float) -> Iterator[SavedGame]:
        """Yield the game's next revision, which is kept only if the block succeeds."""
        with self._lock:
            old = self._find(game_id, revision)
            update = {"revision": revision + 1, "seconds": max(old.seconds, seconds), "left": False}
            game = old.model_copy(update=update, deep=True)
            yield game
            self._saved.games.remove(old)
            self._saved.games.append(game.model_copy(deep=True))
            self.file.write(self._saved)

    def _leave(self, game: SavedGame) -> None:
        if game.counted_played and not game.counted_won and not game.left:
            self._saved.tally(game.rules).streak = 0
        game.left = True


def _count(game: SavedGame, won: bool, tally: Tally) -> None:
    if not game.counted_played:
        game.counted_played = True
        tally.played += 1
    if won and not game.counted_won:
        game.counted_won = True
        tally.add_win(game.seconds)


def _pick_deal(rules: Rules, winnable_only: bool) -> int:
    if not winnable_only:
        return 1 + secrets.randbelow(_LAST_RANDOM_DEAL)
    deals = winnable_deals("train", rules)
    return int(deals[secrets.randbelow(len(deals))])
