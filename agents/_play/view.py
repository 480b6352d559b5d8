"""A position as the page gets it: what lies where, what each card can do, and why not."""

from typing import Any

from scorpion_env import Game, Rules
from scorpion_env._core import DEAL, PARENT, STOCK_SIZE, mask

from .._support.text_table import rules_in_words
from .fields import Line
from .links import write_link
from .reasons import why_no_deal, why_not
from .sight import Move, Sight, name

Json = dict[str, Any]

_SUIT_NAMES = ("clubs", "diamonds", "hearts", "spades")


def rules_name(rules: Rules) -> str:
    """The rule set as a heading."""
    return rules_in_words(rules).capitalize()


def position_view(line: Line) -> Json:
    """The position after `line`. It names no hidden card."""
    game = line.replay()
    sight = Sight(game)
    can_deal = DEAL in sight.moves
    return {
        "deal": line.deal,
        "rules": line.rules.model_dump(),
        "rules_name": rules_name(game.rules),
        "columns": [
            {"face_down": down, "cards": [_card_view(sight, card) for card in faces]}
            for down, faces in zip(sight.face_down, sight.faces, strict=True)
        ],
        "stock": {
            "cards": sight.stock_size,
            "action": DEAL if can_deal else None,
            "why": None if can_deal else why_no_deal(sight),
            "only_move": list(sight.moves) == [DEAL],
        },
        "lifted": sight.lifted,
        "moves": game.moves,
        "won": game.won,
        "over": game.over,
        "last_move": _last_move(game, sight) if game.moves else None,
        "link": write_link(line),
        "text": mask(game.to_text(), line.deal, game.rules),
        "solve_command": "scorpion solve FILE",
    }


def _card_view(sight: Sight, card: int) -> Json:
    moves = [move for move in sight.moves.values() if move.card == card]
    return {
        "card": card,
        "moves": [move._asdict() for move in moves],
        "tap": _tap(sight, moves),
        "why": None if moves else why_not(sight, card),
        "waits_for": card + PARENT if card + PARENT in sight.column_of else None,
    }


def _tap(sight: Sight, moves: list[Move]) -> int | None:
    """The action that a tap plays; none if there is no move, or the player should choose."""
    if not moves:
        return None
    # A join comes first. Gaps are all alike, but for those on which the stock has yet to land.
    first = moves[0]
    under_stock = sight.stock_size and first.column in range(STOCK_SIZE)
    return None if first.action > DEAL and under_stock and len(moves) > 1 else first.action


def _last_move(game: Game, after: Sight) -> str:
    """Tell what the last move did, for those who cannot see the table."""
    action, game = game.actions[-1], game.copy()
    game.undo()
    before = Sight(game)
    shown = [name(card) for card in after.column_of if card not in before.column_of]
    sentences = [f"{'Dealt' if action == DEAL else 'Moved'} {before.words(action)}."]
    if shown:
        sentences.append(f"Turned up: {', '.join(shown)}.")
    finished = [_SUIT_NAMES[suit] for suit in after.lifted if suit not in before.lifted]
    if finished:
        sentences.append(f"The {' and '.join(finished)} are finished.")
    return " ".join(sentences)
