"""The sentences that tell a player why a card or the stock cannot move."""

from collections.abc import Sequence

from scorpion_env._core import CARDS, PARENT

from .visible import VisiblePosition, name

_MOST_NAMED = 8


def why_not(visible: VisiblePosition, card: int) -> str:
    """Say what a face-up card with no move waits for, and where that is."""
    if card + PARENT >= CARDS:
        return why_no_gap(visible, card)
    gap_helps = visible.rules.any_card_fills_gap and not visible.heads_column(card)
    return _why_no_join(visible, card) + " An empty column would take it too." * gap_helps


def why_no_gap(visible: VisiblePosition, card: int) -> str:
    """Say why a face-up card cannot move to an empty column."""
    if card + PARENT < CARDS and not visible.rules.any_card_fills_gap:
        return "Only a King can fill an empty column."
    need = "already heads a column" if visible.heads_column(card) else "needs an empty column"
    return f"The {name(card)} {need}."


def why_no_deal(visible: VisiblePosition) -> str:
    """Say why the stock cannot be dealt."""
    if visible.stock_size:
        return "The stock waits until you are stuck, and there is still a move to make."
    return "The stock has been dealt."


def _why_no_join(visible: VisiblePosition, card: int) -> str:
    parent = card + PARENT
    waits = f"The {name(card)} waits for the {name(parent)}, which is"
    if parent not in visible.column_of:
        return f"{waits} face down."
    column, riders = visible.column_of[parent], visible.riders(parent)
    if column != visible.column_of[card]:
        return f"{waits} in column {column + 1}, under {_listed(riders)}."
    if card not in riders:
        return f"{waits} in the same column, riding on it."
    if between := riders[: riders.index(card)]:
        return f"{waits} in the same column, under {_listed(between)}."
    return f"The {name(card)} is already in its place, on the {name(parent)}."


def _listed(cards: Sequence[int]) -> str:
    names = [name(card) for card in cards]
    if len(names) > _MOST_NAMED + 1:
        names[_MOST_NAMED:] = [f"{len(names) - _MOST_NAMED} more"]
    *others, last = names
    return f"the {', '.join(others)} and {last}" if others else f"the {last}"
