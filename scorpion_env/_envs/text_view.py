"""A game in words, for a player who reads. These texts are part of what an ID means."""

import string

from .._game.cards import SUITS
from .._game.concealed_text import conceal
from .._game.describe_moves import describe
from .._game.game import Game
from .._game.position_text import write_text
from .._game.rules import Rules

CHARACTERS = "".join(sorted(string.ascii_letters + string.digits + string.punctuation + " \n"))
LONGEST_VIEW = 24_000
"""Six gaps that each take any card make a list of about 300 moves."""

_SUIT_NAMES = ("clubs", "diamonds", "hearts", "spades")
_RULES = """\
You are playing Scorpion, a solitaire with 52 cards in seven columns.
- A card is a rank (A, 2 to 9, T for ten, J, Q, K) and a suit (C, D, H, S). Its parent is the next \
higher card of its suit: the parent of 9H is TH. A King has none.
- A column is listed from its head to its end, the card with nothing on it. Cards in <> are face \
down, and turn up when they become an end.
- Any face-up card, however deep, may move onto its parent if the parent is the end of another \
column. All the cards after it, its riders, go with it.
- An empty column is a gap. {fillers} may move there with its riders, unless it already heads a \
column.
- The stock is dealt once, {when}: one card onto each of columns 1, 2 and 3.
- When a column ends in a whole face-up suit, from King down to Ace, that suit is lifted off the \
table. Lift all four to win. You lose when the stock is dealt and no move is left.
Reply with one legal move, such as "9H onto TH" or "deal the stock". If you reason first, end \
with a line such as "Move: 9H onto TH"."""


def game_text(
    game: Game,
    *,
    rules: bool = True,
    refusal: str = "",
    forfeited: bool = False,
    reveal_hidden: bool = False,
) -> str:
    """The table and the legal moves.

    Args:
        game: Its position and rules are shown, and nothing of how it came about.
        rules: Begin with the rules.
        refusal: Why the last reply was not played.
        forfeited: That reply ended the game.
        reveal_hidden: Name the face-down cards too.
    """
    layout = game._layout()
    present = {card % len(SUITS) for pile in (*layout.columns, layout.stock) for card in pile}
    lifted = [name for suit, name in enumerate(_SUIT_NAMES) if suit not in present]
    table = write_text(layout if reveal_hidden else conceal(layout)).replace(":\n", ": empty\n")
    if game.over:
        outlook = "You have won." if game.won else "No move is left: you have lost."
    elif forfeited:
        outlook = "That ends the game: you have lost."
    else:
        moves = [f"- {describe(layout, action)}" for action in game.legal_actions()]
        outlook = "\n".join(["Legal moves:", *moves])
    parts = [
        _rules_text(game.rules) if rules else "",
        refusal and f"Your reply was not played: {refusal}.",
        f"{table}Lifted: {', '.join(lifted) or 'none'}",
        outlook,
    ]
    return "\n\n".join(filter(None, parts))


def _rules_text(rules: Rules) -> str:
    return _RULES.format(
        fillers="Any face-up card" if rules.any_card_fills_gap else "Only a face-up King",
        when="only when no card can move" if rules.deal_only_when_stuck else "whenever you choose",
    )
