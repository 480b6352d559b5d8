"""Why a card that `Game` gives no move has none, in the player's words."""

from collections.abc import Sequence

from scorpion_env._game.cards import FIRST_KING, PARENT

from .sight import Sight, name

_MOST_NAMED = 8


def why_not(sight: Sight, card: int) -> str:
    """What a face-up card waits for, and where that is."""
    if card >= FIRST_KING:
        need = "already heads a column" if sight.heads_column(card) else "needs an empty column"
        return f"The {name(card)} {need}."
    reason = _wait_for_parent(sight, card)
    if sight.rules.any_card_fills_gap and not sight.heads_column(card):
        return f"{reason} An empty column would take it too."
    return reason


def why_no_deal(sight: Sight) -> str:
    """Why the stock cannot be dealt."""
    if sight.stock_size:
        return "The stock waits until you are stuck, and there is still a move to make."
    return "The stock has been dealt."


def _wait_for_parent(sight: Sight, card: int) -> str:
    parent = card + PARENT
    waits = f"The {name(card)} waits for the {name(parent)}, which"
    if parent not in sight.column_of:
        return f"{waits} has not been seen yet."
    covers = sight.riders(parent)
    if covers[:1] == (card,):
        return f"The {name(card)} is already in its place, on the {name(parent)}."
    if parent in sight.riders(card):
        return f"{waits} is in the same column, riding on it."
    if card in covers:
        return f"{waits} is in the same column, under {_listed(covers[: covers.index(card)])}."
    return f"{waits} is in column {sight.column_of[parent] + 1}, under {_listed(covers)}."


def _listed(cards: Sequence[int]) -> str:
    names = [name(card) for card in cards]
    if len(names) > _MOST_NAMED + 1:
        names[_MOST_NAMED:] = [f"{len(names) - _MOST_NAMED} more"]
    *others, last = names
    return f"the {', '.join(others)} and {last}" if others else f"the {last}"
