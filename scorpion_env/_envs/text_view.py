"""A game as text for a language model. The default texts are part of what an ID means."""

import hashlib
import math
import numbers
import string
from collections.abc import Sequence
from dataclasses import dataclass

from .._game.describe_moves import describe
from .._game.game import Game
from .._game.position_text import conceal, write_text
from .._game.rules import Rules
from .._support.checks import InputError, flag, one_of, whole_number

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


@dataclass(frozen=True)
class TextOptions:
    """The options of `TextGame`, which describes them, and of `evaluate`."""

    legal_moves: str = "listed"
    repeat_rules: bool = False
    refusal_penalty: float = 0.0
    max_refusals: int | None = None

    def __post_init__(self) -> None:
        penalty, limit = self.refusal_penalty, self.max_refusals
        is_number = isinstance(penalty, numbers.Real) and not isinstance(penalty, bool)
        if not (is_number and 0 <= penalty < math.inf):
            raise InputError(f"refusal_penalty is subtracted: give 0 or more, not {penalty!r:.40}")
        vars(self).update(  # As plain values, which a spec or a result can store.
            legal_moves=one_of("legal_moves", self.legal_moves, ("listed", "shuffled", "omitted")),
            repeat_rules=flag("repeat_rules", self.repeat_rules),
            refusal_penalty=float(penalty),
            max_refusals=None if limit is None else whole_number("max_refusals", limit, 1),
        )


def game_text(
    game: Game,
    options: TextOptions,
    *,
    first: bool = False,
    refusal: str = "",
    refusals: int = 0,
    forfeited: bool = False,
    reveal_hidden: bool = False,
) -> str:
    """Return what a model reads at one turn: the table, with the rules and moves if they are due.

    Args:
        game: Its position and rules are shown, and nothing of how it came about.
        options: What else is shown.
        first: Whether this is the first text of the game, which gives the rules.
        refusal: Why the last reply was not played.
        refusals: How many of the game's replies were not played.
        forfeited: Whether the last reply ended the game.
        reveal_hidden: Name the face-down cards too.
    """
    piles = game._piles()
    lifted = [_SUIT_NAMES[suit] for suit in piles.lifted_suits]
    table = write_text(piles if reveal_hidden else conceal(piles)).replace(":\n", ": empty\n")
    table = table.replace("Column ", "")  # The line `Lifted:` shows that these are columns.
    if game.over:
        outlook = "You have won." if game.won else "No move is left: you have lost."
    elif forfeited:
        outlook = "That ends the game: you have lost."
    else:
        moves = [describe(piles, action) for action in game.legal_actions()]
        outlook = _moves_text(moves, table, options.legal_moves)
    parts = [
        _rules_text(game.rules, options, refusals) if first or options.repeat_rules else "",
        refusal and f"Your reply was not played: {refusal}.",
        f"{table}Lifted: {', '.join(lifted) or 'none'}",
        outlook,
    ]
    return "\n\n".join(filter(None, parts))


def _moves_text(moves: Sequence[str], table: str, legal_moves: str) -> str:
    if legal_moves == "omitted":
        return ""
    if legal_moves == "shuffled":  # By a hash of what is seen, so the order tells nothing more.
        moves = sorted(moves, key=lambda move: hashlib.sha256(f"{table}{move}".encode()).digest())
    return "\n- ".join(["Legal moves:", *moves])


def _rules_text(rules: Rules, options: TextOptions, refusals: int) -> str:
    text = _RULES.format(
        fillers="Any face-up card" if rules.any_card_fills_gap else "Only a face-up King",
        when="only when no card can move" if rules.deal_only_when_stuck else "whenever you choose",
    )
    if options != TextOptions():  # The default text is frozen.
        text += ' For a gap, write "Move: KS to column 3". Mark one move only, and put it last.'
    if penalty := options.refusal_penalty:
        text += f"\nA win is worth 1, and each reply that cannot be played costs {penalty:g}."
    if limit := options.max_refusals:
        text += "\nYou lose when the number of replies that could not be played reaches "
        text += f"{limit}. It is now {refusals}."
    return text
