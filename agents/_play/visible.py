"""The part of a position that the player sees. Replies are made from it, so no card leaks."""

from typing import NamedTuple

from scorpion_env import Game
from scorpion_env._core import DEAL, PARENT, gap_move

SUIT_NAMES = ("clubs", "diamonds", "hearts", "spades")
_RANKS = ("A", "2", "3", "4", "5", "6", "7", "8", "9", "10", "J", "Q", "K")


def name(card: int) -> str:
    """Return the card as the page writes it, such as `10♥`."""
    rank, suit = divmod(card, len(SUIT_NAMES))
    return _RANKS[rank] + "♣♦♥♠"[suit]


class Move(NamedTuple):
    """A legal action, with the card that it takes and the column it goes to (none for the deal)."""

    action: int
    card: int | None
    column: int | None


class VisiblePosition:
    """The face-up cards of a game, and the moves that `Game` allows there."""

    def __init__(self, game: Game) -> None:
        columns, stock = game.columns, game.stock
        present = {card % len(SUIT_NAMES) for pile in (*columns, stock) for card in pile}
        self.rules = game.rules
        self.face_down = game.face_down
        self.faces = [cards[down:] for cards, down in zip(columns, self.face_down, strict=True)]
        self.stock_size = len(stock)
        self.lifted = [suit for suit in range(len(SUIT_NAMES)) if suit not in present]
        self.column_of = {card: column for column, up in enumerate(self.faces) for card in up}
        self.moves = {action: self._move(action) for action in game.legal_actions()}

    def riders(self, card: int) -> tuple[int, ...]:
        """Return the cards that lie on a face-up card."""
        faces = self.faces[self.column_of[card]]
        return faces[faces.index(card) + 1 :]

    def heads_column(self, card: int) -> bool:
        """Return whether a face-up card has nothing under it."""
        column = self.column_of[card]
        return not self.face_down[column] and self.faces[column][0] == card

    def describe(self, action: int) -> str:
        """Put a legal move in words that follow a verb: `the 7♥ onto the 8♥ in column 3`."""
        _, card, column = self.moves[action]
        if card is None or column is None:
            return "the stock onto columns 1, 2 and 3"
        place = f"onto the {name(card + PARENT)} in" if action < DEAL else "to the empty"
        return f"the {name(card)} {place} column {column + 1}"

    def _move(self, action: int) -> Move:
        if action == DEAL:
            return Move(action, None, None)
        if action < DEAL:
            return Move(action, action, self.column_of[action + PARENT])
        return Move(action, *gap_move(action))
