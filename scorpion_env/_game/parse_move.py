"""Matching a reply to the one legal action that fits it, without a look at any hidden card."""

from collections.abc import Sequence

from .._support.checks import InputError
from .cards import DEAL, FIRST_KING, PARENT, SUITS, card_name, gap_move
from .concealed_text import conceal
from .describe_moves import describe, why_illegal, why_no_gap, why_stuck
from .move_grammar import ParsedMove, cards_in, number_in, read_move
from .piles import Layout
from .replies import final_answer
from .rules import Rules

_MOST_OFFERED = 4


def parse_move(layout: Layout, rules: Rules, legal: Sequence[int], reply: str) -> int:
    """Return the action among `legal` that `reply` means. An error never repeats the reply."""
    move, seen = read_move(*final_answer(reply)), conceal(layout)
    if not legal:
        raise InputError("the game is over")
    column_of = {card: index for index, column in enumerate(seen.columns) for card in column}
    fitting = [action for action in legal if _fits(move, action, column_of)]
    if not fitting:
        raise InputError(_why_none(move, seen, rules, legal))
    if len(fitting) > 1:
        raise InputError(f"that could mean {_offer(seen, fitting)}")
    return fitting[0]


def _fits(move: ParsedMove, action: int, column_of: dict[int, int]) -> bool:
    if "deal" in move or action == DEAL:
        return "deal" in move and action == DEAL
    parent = action + PARENT if action < DEAL else None
    mover, target = gap_move(action) if parent is None else (action, column_of[parent])

    def part_fits(part: str, kind: str, words: str) -> bool:
        at_source = part in ("card", "origin", "first")
        card, column = (mover, column_of[mover]) if at_source else (parent, target)
        if kind in ("CARD", "GAP"):
            return card in cards_in(words) if kind == "CARD" else card is None
        could_be_rank = kind == "NUMBER" and part in ("card", "goal")
        rank = card // len(SUITS) if could_be_rank and card is not None else None
        return number_in(words) - 1 in (column, rank)

    return all(part_fits(part, *token) for part, token in move.items() if part != "reason")


def _why_none(move: ParsedMove, seen: Layout, rules: Rules, legal: Sequence[int]) -> str:
    if "deal" in move:
        return why_illegal(seen, rules, DEAL)
    named = {part: cards_in(words) for part, (kind, words) in move.items() if kind == "CARD"}
    if len(named.get("card", [])) != 1:
        return "no legal move fits that"
    (card,) = named["card"]
    if "goal" in named and card + PARENT not in named["goal"]:
        goal = "to a gap" if card >= FIRST_KING else f"onto {card_name(card + PARENT)}"
        return f"{card_name(card)} cannot go onto that card, only {goal}"
    if "goal" in named and card not in legal:
        return why_illegal(seen, rules, card)
    to_gap = any(kind == "GAP" for kind, _ in move.values())
    if to_gap and card < FIRST_KING and not rules.any_card_fills_gap:
        return why_no_gap(seen, rules, card)
    if own := [a for a in legal if a != DEAL and card == (a if a < DEAL else gap_move(a)[0])]:
        return f"that does not fit the table, where {card_name(card)} has {_offer(seen, own)}"
    return why_stuck(seen, rules, card)


def _offer(seen: Layout, actions: Sequence[int]) -> str:
    offers = [f"'{describe(seen, action)}'" for action in actions[:_MOST_OFFERED]]
    more = len(actions) - len(offers)
    return " or ".join([*offers, f"{more} more"] if more else offers)
