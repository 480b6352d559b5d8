"""A position as the page gets it: what lies where, what each card can do, and why not."""

from typing import Any

from scorpion_env import Game, Rules
from scorpion_env._core import DEAL, PARENT, STOCK_SIZE, mask

from .._support.text_table import rules_in_words
from .fields import Line
from .links import write_link
from .reasons import why_no_deal, why_no_gap, why_not
from .visible import SUIT_NAMES, Move, VisiblePosition, name

Json = dict[str, Any]


def rules_name(rules: Rules) -> str:
    """Return the rule set as a heading."""
    return rules_in_words(rules).capitalize()


def position_view(line: Line) -> Json:
    """Describe the position after `line` for the page, naming no hidden card."""
    game = line.replay()
    visible = VisiblePosition(game)
    can_deal = DEAL in visible.moves
    return {
        "deal": line.deal,
        "rules": line.rules.model_dump(),
        "rules_name": rules_name(game.rules),
        "columns": [
            {"face_down": down, "cards": [_card_view(visible, card) for card in faces]}
            for down, faces in zip(visible.face_down, visible.faces, strict=True)
        ],
        "stock": {
            "cards": visible.stock_size,
            "action": DEAL if can_deal else None,
            "why": None if can_deal else why_no_deal(visible),
            "only_move": list(visible.moves) == [DEAL],
        },
        "lifted": visible.lifted,
        "moves": game.moves,
        "won": game.won,
        "over": game.over,
        "last_move": _last_move(game, visible) if game.moves else None,
        "link": write_link(line),
        "text": mask(game.to_text(), line.deal, game.rules),
    }


def _card_view(visible: VisiblePosition, card: int) -> Json:
    moves = [move for move in visible.moves.values() if move.card == card]
    fills_gap = any(move.action > DEAL for move in moves)
    return {
        "card": card,
        "moves": [move._asdict() for move in moves],
        "tap": _tap(visible, moves),
        "why": None if moves else why_not(visible, card),
        "why_no_gap": None if fills_gap else why_no_gap(visible, card),
        "waits_for": card + PARENT if card + PARENT in visible.column_of else None,
    }


def _tap(visible: VisiblePosition, moves: list[Move]) -> int | None:
    """Return the action that a tap plays, or None if there is none or the player must choose."""
    if not moves:
        return None
    # A join comes first. Gaps are all alike, but for those on which the stock has yet to land.
    first = moves[0]
    under_stock = visible.stock_size and first.column in range(STOCK_SIZE)
    return None if first.action > DEAL and under_stock and len(moves) > 1 else first.action


def _last_move(game: Game, after: VisiblePosition) -> str:
    """Tell what the last move did, for those who cannot see the table."""
    action, game = game.actions[-1], game.copy()
    game.undo()
    before = VisiblePosition(game)
    shown = [name(card) for card in after.column_of if card not in before.column_of]
    sentences = [f"{'Dealt' if action == DEAL else 'Moved'} {before.describe(action)}."]
    if shown:
        sentences.append(f"Turned up: {', '.join(shown)}.")
    finished = [SUIT_NAMES[suit] for suit in after.lifted if suit not in before.lifted]
    if finished:
        sentences.append(f"The {' and '.join(finished)} are finished.")
    return " ".join(sentences)
