"""Moves in words, and why a move is not allowed. No face-down card's place is given away."""

from .cards import DEAL, FIRST_KING, PARENT, card_name, gap_move
from .piles import Layout
from .rules import Rules


def _find(layout: Layout, card: int) -> tuple[int, int] | None:
    """The column and depth of `card`, if it lies face up."""
    for index, column in enumerate(layout.columns):
        if card in column[layout.face_down[index] :]:
            return index, column.index(card)
    return None


def describe(layout: Layout, action: int) -> str:
    """What `action` does or would do, such as `7D with 2 riders onto 8D (column 1 to 5)`."""
    if action == DEAL:
        return "deal the stock"
    target: int | None
    if action < DEAL:
        card, goal = action, f"onto {card_name(action + PARENT)}"
        parent = _find(layout, card + PARENT)
        target = parent[0] if parent else None
    else:
        (card, target), goal = gap_move(action), "to the gap"
    place = _find(layout, card)
    if place is None or target is None:
        gap = f" in column {gap_move(action)[1] + 1}" if action > DEAL else ""
        return f"{card_name(card)} {goal}{gap}"
    source, depth = place
    riders = len(layout.columns[source]) - depth - 1
    load = f" with {riders} rider{'s' * (riders > 1)}" if riders else ""
    return f"{card_name(card)}{load} {goal} (column {source + 1} to {target + 1})"


def why_illegal(layout: Layout, rules: Rules, action: int) -> str:
    """The reason that an illegal `action` cannot be played."""
    if action == DEAL:
        if layout.stock:
            return "the stock can be dealt only when no other move is left"
        return "the stock has been dealt"
    card = action if action < DEAL else gap_move(action)[0]
    place = _find(layout, card)
    if place is None:
        return f"{card_name(card)} is not face up on the table"
    if action > DEAL:
        target = gap_move(action)[1]
        if layout.columns[target]:
            return f"column {target + 1} is not empty"
        if card < FIRST_KING and not rules.any_card_fills_gap:
            return "only a King can fill a gap"
        return f"{card_name(card)} already heads a column"
    parent, name = _find(layout, card + PARENT), card_name(card + PARENT)
    if parent is None:
        return f"{name} is not face up on the table"
    if parent[0] == place[0]:
        return f"{name} is in the same column as {card_name(card)}"
    return f"{name} is not the end of its column"
