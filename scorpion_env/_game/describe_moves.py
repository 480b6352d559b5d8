"""Moves in words, and why a move is not allowed. No face-down card's place is given away."""

from collections.abc import Sequence

from .cards import DEAL, FIRST_KING, PARENT, card_name, gap_move
from .piles import Piles
from .rules import Rules

_MOST_NAMED = 8


def _find(piles: Piles, card: int) -> tuple[int, int] | None:
    """Return the column and depth of `card`, or None unless it lies face up."""
    for index, column in enumerate(piles.columns):
        if card in column[piles.face_down[index] :]:
            return index, column.index(card)
    return None


def describe(piles: Piles, action: int) -> str:
    """Return any action in words, such as `7D with 2 riders onto 8D (column 1 to 5)`."""
    if action == DEAL:
        return "deal the stock"
    target: int | None
    if action < DEAL:
        card, goal = action, f"onto {card_name(action + PARENT)}"
        parent = _find(piles, card + PARENT)
        target = parent[0] if parent else None
    else:
        (card, target), goal = gap_move(action), "to the gap"
    place = _find(piles, card)
    if place is None or target is None:
        gap = f" in column {gap_move(action)[1] + 1}" if action > DEAL else ""
        return f"{card_name(card)} {goal}{gap}"
    source, depth = place
    riders = len(piles.columns[source]) - depth - 1
    load = f" with {riders} rider{'s' * (riders > 1)}" if riders else ""
    return f"{card_name(card)}{load} {goal} (column {source + 1} to {target + 1})"


def why_illegal(piles: Piles, rules: Rules, action: int) -> str:
    """Return the reason that an illegal `action` cannot be played."""
    if action == DEAL and piles.stock:
        return "the stock can be dealt only when no other move is left"
    if action == DEAL:
        return "the stock has been dealt"
    card, target = (action, None) if action < DEAL else gap_move(action)
    if _find(piles, card) is None:
        return _not_seen(card)
    if target is None:
        return _why_no_join(piles, card)
    if piles.columns[target]:
        return f"column {target + 1} is not empty"
    return why_no_gap(piles, rules, card)


def why_stuck(piles: Piles, rules: Rules, card: int) -> str:
    """Return the reason that `card` has no move at all."""
    if _find(piles, card) is None:
        return _not_seen(card)
    if card >= FIRST_KING:
        return why_no_gap(piles, rules, card)
    gap_would_help = rules.any_card_fills_gap and not _heads_column(piles, card)
    return _why_no_join(piles, card) + ", and no column is empty" * gap_would_help


def why_no_gap(piles: Piles, rules: Rules, card: int) -> str:
    """Return the reason that `card` cannot move to a gap."""
    if card < FIRST_KING and not rules.any_card_fills_gap:
        return "only a King can fill a gap"
    need = "already heads a column" if _heads_column(piles, card) else "needs an empty column"
    return f"{card_name(card)} {need}"


def _why_no_join(piles: Piles, card: int) -> str:
    parent = card + PARENT
    place = _find(piles, parent)
    if place is None:
        return _not_seen(parent)
    index, depth = place
    column = piles.columns[index]
    if card in column:
        return f"{card_name(parent)} is in the same column as {card_name(card)}"
    where = f"in column {index + 1}, under {_listed(column[depth + 1 :])}"
    return f"{card_name(parent)} is not the end of its column: it is {where}"


def _not_seen(card: int) -> str:
    return f"{card_name(card)} is not face up on the table"


def _heads_column(piles: Piles, card: int) -> bool:
    return any(column[:1] == (card,) for column in piles.columns)


def _listed(cards: Sequence[int]) -> str:
    names = [card_name(card) for card in cards]
    if len(names) > _MOST_NAMED + 1:
        names[_MOST_NAMED:] = [f"{len(names) - _MOST_NAMED} more"]
    *others, last = names
    return f"the {', '.join(others)} and {last}" if others else f"the {last}"
