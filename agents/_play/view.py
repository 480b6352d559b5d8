"""What the page is told of a position and of the save file. No hidden card is ever named."""

import itertools
import re
from typing import Any, NamedTuple

from scorpion_env import Game
from scorpion_env._core import (
    CARDS,
    DEAL,
    PARENT,
    STOCK_SIZE,
    Piles,
    gap_move,
    mask,
    rules_in_words,
    why_illegal,
    why_no_gap,
    why_stuck,
)

from .saved import Line, RuleSet, Saved

Json = dict[str, Any]

_SUIT_NAMES = ("clubs", "diamonds", "hearts", "spades")
_RANKS, _SUITS = "A23456789TJQK", "CDHS"
_CARD_IN_WORDS = re.compile(rf"(the |, | and )?\b([{_RANKS}])([{_SUITS}])\b")


def _name(card: int) -> str:
    """Return the card as the page writes it, such as `10♥`."""
    rank, suit = divmod(card, len(_SUITS))
    return _RANKS[rank].replace("T", "10") + "♣♦♥♠"[suit]


def _sentence(reason: str) -> str:
    """Make a sentence of one of the game's reasons, in which `TH` becomes `the 10♥`."""

    def spell(match: re.Match[str]) -> str:
        card = len(_SUITS) * _RANKS.index(match[2]) + _SUITS.index(match[3])
        return (match[1] or "the ") + _name(card)

    text = _CARD_IN_WORDS.sub(spell, reason)
    return f"{text[0].upper()}{text[1:]}."


class Move(NamedTuple):
    """A legal action, with the card that it takes and the column it goes to (none for the deal)."""

    action: int
    card: int | None
    column: int | None


class VisiblePosition:
    """The face-up cards of a game, and the moves that `Game` allows there."""

    def __init__(self, game: Game) -> None:
        self.piles = columns, face_down, stock = Piles(game.columns, game.face_down, game.stock)
        present = {card % len(_SUIT_NAMES) for pile in (*columns, stock) for card in pile}
        self.rules = game.rules
        self.faces = [cards[down:] for cards, down in zip(columns, face_down, strict=True)]
        self.lifted = [suit for suit in range(len(_SUIT_NAMES)) if suit not in present]
        self.column_of = {card: column for column, up in enumerate(self.faces) for card in up}
        self.moves = {action: self._move(action) for action in game.legal_actions()}

    def describe(self, action: int) -> str:
        """Put a legal move in words that follow a verb: `the 7♥ onto the 8♥ in column 3`."""
        _, card, column = self.moves[action]
        if card is None or column is None:
            return "the stock onto columns 1, 2 and 3"
        place = f"onto the {_name(card + PARENT)} in" if action < DEAL else "to the empty"
        return f"the {_name(card)} {place} column {column + 1}"

    def _move(self, action: int) -> Move:
        if action == DEAL:
            return Move(action, None, None)
        if action < DEAL:
            return Move(action, action, self.column_of[action + PARENT])
        return Move(action, *gap_move(action))


def position_view(line: Line) -> Json:
    """Describe the position after `line` for the page: what each card can do, or why not."""
    game = line.replay()
    visible = VisiblePosition(game)
    can_deal = DEAL in visible.moves
    return {
        "deal": line.deal,
        "rules": line.rules.model_dump(),
        "rules_name": _rules_name(line.rules),
        "columns": [
            {"face_down": down, "cards": [_card_view(visible, card) for card in faces]}
            for down, faces in zip(game.face_down, visible.faces, strict=True)
        ],
        "stock": {
            "cards": len(game.stock),
            "action": DEAL if can_deal else None,
            "why": None if can_deal else _sentence(why_illegal(visible.piles, game.rules, DEAL)),
            "only_move": list(visible.moves) == [DEAL],
        },
        "lifted": visible.lifted,
        "moves": game.moves,
        "won": game.won,
        "over": game.over,
        "last_move": _last_move(game, visible) if game.moves else None,
        "link": line.link,
        "text": mask(game.to_text(), line.deal, game.rules),
    }


def _card_view(visible: VisiblePosition, card: int) -> Json:
    moves = [move for move in visible.moves.values() if move.card == card]
    fills_gap = any(move.action > DEAL for move in moves)
    facts = visible.piles, visible.rules, card
    # Only a King's reason names the card itself; the others are about its parent.
    opening = f"the {_name(card)} cannot move, since " if card + PARENT < CARDS else ""
    return {
        "card": card,
        "moves": [move._asdict() for move in moves],
        "tap": _tap(visible, moves),
        "why": None if moves else _sentence(opening + why_stuck(*facts)),
        "why_no_gap": None if fills_gap else _sentence(why_no_gap(*facts)),
        "waits_for": card + PARENT if card + PARENT in visible.column_of else None,
    }


def _tap(visible: VisiblePosition, moves: list[Move]) -> int | None:
    """Return the action that a tap plays, or None if there is none or the player must choose."""
    if not moves:
        return None
    # A join comes first. Gaps are all alike, but for those on which the stock has yet to land.
    first = moves[0]
    under_stock = visible.piles.stock and first.column in range(STOCK_SIZE)
    return None if first.action > DEAL and under_stock and len(moves) > 1 else first.action


def _last_move(game: Game, after: VisiblePosition) -> str:
    """Tell what the last move did, for those who cannot see the table."""
    action, game = game.actions[-1], game.copy()
    game.undo()
    before = VisiblePosition(game)
    shown = [_name(card) for card in after.column_of if card not in before.column_of]
    sentences = [f"{'Dealt' if action == DEAL else 'Moved'} {before.describe(action)}."]
    if shown:
        sentences.append(f"Turned up: {', '.join(shown)}.")
    finished = [_SUIT_NAMES[suit] for suit in after.lifted if suit not in before.lifted]
    if finished:
        sentences.append(f"The {' and '.join(finished)} are finished.")
    return " ".join(sentences)


def session_view(saved: Saved) -> Json:
    """Describe the settings, the statistics and the games, of which the latest comes first."""
    rule_sets = [
        RuleSet(any_card_fills_gap=gap, deal_only_when_stuck=stuck)
        for stuck, gap in itertools.product((False, True), repeat=2)
    ]
    statistics = [
        saved.tally(rules).model_dump(exclude={"streak_from"})
        | {"streak": saved.streak(rules), "name": _rules_name(rules)}
        for rules in rule_sets
    ]
    games = [
        game.model_dump(include={"id", "deal", "seconds"})
        | {"rules_name": _rules_name(game.rules), "link": game.link, "moves": len(game.actions)}
        | {"in_progress": not (game.left or game.won), "unfinished": game.unfinished}
        | {"wanted": game.wanted}
        for game in reversed(saved.games)
    ]
    return {"settings": saved.settings.model_dump(), "statistics": statistics, "games": games}


def _rules_name(rules: RuleSet) -> str:
    return rules_in_words(rules.to_rules()).capitalize()
