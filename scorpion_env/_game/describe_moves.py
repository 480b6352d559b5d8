"""Moves in words, and why a move is not allowed. No face-down card's place is given away."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from .cards import DEAL, FIRST_KING, PARENT, card_name, gap_move
from .piles import Layout
from .rules import Rules

Namer = Callable[[int], str]

_MOST_NAMED = 8


class Reason(NamedTuple):
    """Why a move cannot be made, in two voices."""

    clause: str  # for an error message
    sentence: str  # for a player at the table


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
        return why_no_deal(layout).clause
    card = action if action < DEAL else gap_move(action)[0]
    if _find(layout, card) is None:
        return _not_seen(card, card_name).clause
    if action < DEAL:
        return _why_no_join(layout, card, card_name).clause
    target = gap_move(action)[1]
    if layout.columns[target]:
        return f"column {target + 1} is not empty"
    return why_no_gap(layout, rules, card, card_name).clause


def why_stuck(layout: Layout, rules: Rules, card: int, name: Namer) -> Reason:
    """What a card with no move at all waits for, and where that is."""
    if _find(layout, card) is None:
        return _not_seen(card, name)
    if card >= FIRST_KING:
        return why_no_gap(layout, rules, card, name)
    clause, sentence = _why_no_join(layout, card, name)
    if rules.any_card_fills_gap and not _heads_column(layout, card):
        return Reason(
            f"{clause}, and no column is empty", f"{sentence} An empty column would take it too."
        )
    return Reason(clause, sentence)


def why_no_deal(layout: Layout) -> Reason:
    if layout.stock:
        return Reason(
            "the stock can be dealt only when no other move is left",
            "The stock waits until you are stuck, and there is still a move to make.",
        )
    return Reason("the stock has been dealt", "The stock has been dealt.")


def _not_seen(card: int, name: Namer) -> Reason:
    clause = f"{name(card)} is not face up on the table"
    return Reason(clause, f"The {clause}.")


def _heads_column(layout: Layout, card: int) -> bool:
    return any(column[:1] == (card,) for column in layout.columns)


def why_no_gap(layout: Layout, rules: Rules, card: int, name: Namer) -> Reason:
    if card < FIRST_KING and not rules.any_card_fills_gap:
        return Reason("only a King can fill a gap", "Only a King can fill an empty column.")
    need = "already heads a column" if _heads_column(layout, card) else "needs an empty column"
    return Reason(f"{name(card)} {need}", f"The {name(card)} {need}.")


def _why_no_join(layout: Layout, card: int, name: Namer) -> Reason:
    child, parent = name(card), name(card + PARENT)
    waits = f"The {child} waits for the {parent}, which"
    place = _find(layout, card + PARENT)
    if place is None:
        return Reason(_not_seen(card + PARENT, name).clause, f"{waits} has not been seen yet.")
    index, depth = place
    column = layout.columns[index]
    covers = column[depth + 1 :]
    if card not in column:
        where = f"is in column {index + 1}, under {_listed(covers, name)}"
        return Reason(f"{parent} is not the end of its column: it {where}", f"{waits} {where}.")
    clause = f"{parent} is in the same column as {child}"
    if card not in covers:
        return Reason(clause, f"{waits} is in the same column, riding on it.")
    if between := covers[: covers.index(card)]:
        return Reason(clause, f"{waits} is in the same column, under {_listed(between, name)}.")
    return Reason(clause, f"The {child} is already in its place, on the {parent}.")


def _listed(cards: Sequence[int], name: Namer) -> str:
    names = [name(card) for card in cards]
    if len(names) > _MOST_NAMED + 1:
        names[_MOST_NAMED:] = [f"{len(names) - _MOST_NAMED} more"]
    *others, last = names
    return f"the {', '.join(others)} and {last}" if others else f"the {last}"
