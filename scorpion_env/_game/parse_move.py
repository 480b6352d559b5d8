"""From a move in words to the one legal action that fits. Only what a player sees is looked at."""

from collections.abc import Sequence

from .._support.checks import InputError
from .cards import DEAL, FIRST_KING, PARENT, SUITS, card_name, gap_move
from .concealed_text import conceal
from .describe_moves import describe, why_illegal, why_no_deal, why_no_gap, why_stuck
from .piles import Layout
from .rules import Rules
from .typed_moves import SEVERAL, End, Wish, read_wishes

_MOST_OFFERED = 4


def parse_move(layout: Layout, rules: Rules, legal: Sequence[int], text: str) -> int:
    """The action among `legal` that `text` means. The error never repeats the text."""
    wishes, seen = read_wishes(text), conceal(layout)
    if not legal:
        raise InputError("the game is over")
    column_of = {card: index for index, column in enumerate(seen.columns) for card in column}
    meant: set[int] = set()
    for wish in wishes:
        fitting = [action for action in legal if _fits(wish, action, column_of)]
        if not fitting and wishes.count(wish) < len(wishes):
            raise InputError(SEVERAL)
        if not fitting:
            raise InputError(_why_none(wish, seen, rules, legal))
        meant.update(fitting)
        if len(meant) > 1:
            raise InputError(f"that could mean {_offer(seen, sorted(meant))}")
    return meant.pop()


def _fits(wish: Wish, action: int, column_of: dict[int, int]) -> bool:
    if wish.deal or action == DEAL:
        return wish.deal and action == DEAL
    parent = action + PARENT if action < DEAL else None
    card, target = gap_move(action) if parent is None else (action, column_of[parent])
    return (
        _end_fits(wish.source, card, column_of[card] + 1)
        and _end_fits(wish.target, parent, target + 1)
        and wish.either <= {column_of[card] + 1, target + 1}
        and not (wish.gap and parent is not None)
    )


def _end_fits(end: End, card: int | None, column: int) -> bool:
    rank = None if card is None else card // len(SUITS) + 1
    return (
        (not end.cards or card in end.cards)
        and end.columns <= {column}
        and end.number in (None, rank, column)
    )


def _why_none(wish: Wish, seen: Layout, rules: Rules, legal: Sequence[int]) -> str:
    if wish.deal:
        return why_no_deal(seen).clause
    if len(wish.source.cards) != 1:
        return "no legal move fits that"
    (card,) = wish.source.cards
    if wish.target.cards and card + PARENT not in wish.target.cards:
        goal = "to a gap" if card >= FIRST_KING else f"onto {card_name(card + PARENT)}"
        return f"{card_name(card)} cannot go onto that card, only {goal}"
    if wish.target.cards and card not in legal:
        return why_illegal(seen, rules, card)
    if wish.gap and card < FIRST_KING and not rules.any_card_fills_gap:
        return why_no_gap(seen, rules, card, card_name).clause
    if own := [a for a in legal if a != DEAL and card == (a if a < DEAL else gap_move(a)[0])]:
        return f"that does not fit the table, where {card_name(card)} has {_offer(seen, own)}"
    return why_stuck(seen, rules, card, card_name).clause


def _offer(seen: Layout, actions: Sequence[int]) -> str:
    offers = [f"'{describe(seen, action)}'" for action in actions[:_MOST_OFFERED]]
    more = len(actions) - len(offers)
    return " or ".join([*offers, f"{more} more"] if more else offers)
