"""One game of Scorpion, for people and for users' own searches."""

import threading
from collections.abc import Sequence
from typing import Any, Self

import numpy as np

from .._support.checks import InputError, whole_number
from .._support.jit import kernel
from .cards import ALL_ACTIONS
from .deals import check_deal, dealt_state
from .describe_moves import describe, why_illegal
from .moves import STATE, States, copy_states, is_legal, is_over, is_won, play, write_masks
from .parse_move import parse_move
from .piles import Piles, build_state, read_piles
from .position_text import read_position, write_text
from .rules import Rules, action_count, check_game, game_of


# These take an array of one state, which Numba tells from other types far sooner than a record.
@kernel
def _replay(states: States, actions: np.ndarray) -> None:
    for action in actions:
        play(states[0], action)


@kernel
def _play_if_legal(states: States, action: int) -> bool:
    legal = is_legal(states[0], action)
    if legal:
        play(states[0], action)
    return legal


class Game:
    """A game in progress, hidden cards included. Make one with `from_deal` or `from_text`.

    A card is `4 * (rank - 1) + suit`, with the suits in the order C, D, H, S. Actions 0 to 47 join
    that card to its parent, 48 deals the stock, and `49 + 7 * (51 - card) + column` fills a gap.

    Example:
        >>> game = Game.from_deal(37)
        >>> game.play(game.legal_actions()[0])
        >>> game.moves
        1
    """

    _rules: Rules
    _live: States  # an array of one state: the position now, which moves change in place
    _start: States  # the position before the moves in `_history`; never changed in place
    _history: list[int]
    _lock: threading.RLock  # Kernels run without the GIL, and can hang on a half-made move.

    def __init__(self) -> None:
        raise TypeError("make a Game with Game.from_deal(number) or Game.from_text(text)")

    @classmethod
    def _from_states(cls, states: States, rules: Rules) -> Self:
        """Make a game that starts from `states`, an array of one, and plays on it in place."""
        game = cls.__new__(cls)
        game._rules, game._live, game._start, game._history = rules, states, copy_states(states), []
        game._lock = threading.RLock()
        return game

    @property
    def _states(self) -> States:
        """A copy of the position now, as an array of one."""
        with self._lock:
            return copy_states(self._live)

    @classmethod
    def from_deal(
        cls,
        number: int,
        rules: Rules | None = None,
        face_down: Sequence[int] | None = None,
        *,
        env: str | None = None,
    ) -> Self:
        """Start a deal.

        Args:
            number: From 1 to 10**20 - 1: PySolFC's Scorpion game of that number.
            rules: The standard ones by default.
            face_down: How many cards of each column are dealt face down, from the left: up to
                seven counts from 0 to 6, and `(3, 3, 3, 3)` by default. The cards stay the same.
            env: An ID such as `"Wasp-v0"`, in place of `rules` and `face_down`.
        """
        rules, face_down = check_game(env, rules, face_down)
        return cls._from_states(dealt_state(check_deal(number), rules, face_down), rules)

    @classmethod
    def from_text(cls, text: str, rules: Rules | None = None, *, env: str | None = None) -> Self:
        """Start from a position text, as `to_text` writes it or as people type it.

        A line such as `Rules: any card fills gap` sets the rules. `rules`, or those of the ID
        `env`, must then agree.
        """
        piles, rules = read_position(text, game_of(env, rules)[0])
        return cls._from_states(build_state(piles, rules), rules)

    @property
    def rules(self) -> Rules:
        """The rule set."""
        return self._rules

    @property
    def columns(self) -> tuple[tuple[int, ...], ...]:
        """The cards of each column from head to end, face-down ones included."""
        return self._piles().columns

    @property
    def face_down(self) -> tuple[int, ...]:
        """How many cards at the head of each column lie face down."""
        return self._piles().face_down

    @property
    def stock(self) -> tuple[int, ...]:
        """The stock in dealing order; empty once dealt."""
        return self._piles().stock

    @property
    def moves(self) -> int:
        """How many moves have been played and not undone, the stock deal among them."""
        return len(self._history)

    @property
    def actions(self) -> tuple[int, ...]:
        """The moves made so far, which `undo` can take back."""
        return tuple(self._history)

    @property
    def won(self) -> bool:
        """Whether all four runs have been lifted."""
        with self._lock:
            return is_won(self._live[0])

    @property
    def over(self) -> bool:
        """Whether the game is won or stuck."""
        with self._lock:
            return is_over(self._live[0])

    def legal_actions(self) -> list[int]:
        """Return the actions that can be played, ascending; empty once the game is over."""
        masks = np.empty((1, action_count(self._rules)), np.int8)
        with self._lock:
            write_masks(self._live, masks)
        return masks[0].nonzero()[0].tolist()

    def play(self, action: int) -> None:
        """Make a move. An illegal one raises `ValueError` with the reason, and changes nothing."""
        action = whole_number("the action", action, 0, ALL_ACTIONS - 1)
        with self._lock:
            if not _play_if_legal(self._live, action):
                over, piles = self.over, self._piles()
                reason = "the game is over" if over else why_illegal(piles, self._rules, action)
                raise InputError(f"action {action} is illegal: {reason}")
            self._history.append(action)

    def undo(self) -> None:
        """Take the last move back, turned cards and lifted runs included."""
        with self._lock:
            if not self._history:
                raise InputError("there is no move to undo")
            self._history.pop()
            self._live[0] = self._start[0]
            _replay(self._live, np.array(self._history, np.int64))

    def describe(self, action: int) -> str:
        """Return the action in words, such as `7D with 1 rider onto 8D (column 1 to 5)`."""
        action = whole_number("the action", action, 0, action_count(self._rules) - 1)
        return describe(self._piles(), action)

    def parse_move(self, text: str) -> int:
        """Return the legal action that `text` means, such as `9H` or `nine of hearts onto the ten`.

        `ValueError` says why if it means none, or could mean two.
        """
        return parse_move(self._piles(), self._rules, self.legal_actions(), text)

    def copy(self) -> Self:
        """Return an independent game with the same position and the same moves to undo."""
        with self._lock:
            game = self._from_states(self._states, self._rules)
            game._start, game._history = self._start, self._history.copy()
        return game

    def opening(self) -> "Game":
        """Return a new game at the position that this one began with."""
        return Game._from_states(copy_states(self._start), self._rules)

    def to_text(self) -> str:
        """Return the position as text, with face-down cards in angle brackets."""
        return write_text(self._piles())

    def _piles(self) -> Piles:
        with self._lock:
            return read_piles(self._live[0])

    def __getstate__(self) -> dict[str, Any]:
        with self._lock:
            stored = vars(self) | {"_states": self._states, "_history": self._history.copy()}
        return {name: value for name, value in stored.items() if name not in ("_live", "_lock")}

    def __setstate__(self, stored: dict[str, Any]) -> None:
        vars(self).update(stored, _lock=threading.RLock())
        self._live = copy_states(vars(self).pop("_states")).view(STATE)

    __copy__ = copy
    __str__ = to_text

    def __repr__(self) -> str:
        outcome = "won" if self.won else "stuck" if self.over else "in play"
        return f"<Game {outcome} after {self.moves} moves, {self._rules}>"
