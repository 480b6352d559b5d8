"""Convert between a compiled state and `Piles`, which are the position as plain tuples."""

from typing import NamedTuple

from .._support.checks import InputError
from .cards import CARDS, COLUMNS, RANKS, STOCK_SIZE, SUITS, card_name
from .moves import FLOOR, IN_STOCK, NOWHERE, OFF_TABLE, State, States
from .rules import Rules, new_states


class Piles(NamedTuple):
    columns: tuple[tuple[int, ...], ...]  # each from head to end
    face_down: tuple[int, ...]  # how many cards of each column
    stock: tuple[int, ...]  # in dealing order

    @property
    def lifted_suits(self) -> list[int]:
        present = {card % len(SUITS) for pile in (*self.columns, self.stock) for card in pile}
        return [suit for suit in range(len(SUITS)) if suit not in present]


def read_piles(state: State) -> Piles:
    below, hidden = state["below"].tolist(), int(state["hidden"])
    columns = []
    for card in state["end"].tolist():
        column = []
        while card < FLOOR:
            column.append(card)
            card = below[card]
        columns.append(tuple(reversed(column)))
    face_down = tuple(sum(hidden >> card & 1 for card in column) for column in columns)
    stock = tuple(state["stock"].tolist()) if state["stock_left"] else ()
    return Piles(tuple(columns), face_down, stock)


def build_state(piles: Piles, rules: Rules) -> States:
    """Return an array of one state. Raise `InputError` if no play could lead to `piles`."""
    _check(piles)
    below, column_of = [NOWHERE] * CARDS, [OFF_TABLE] * CARDS
    hidden, ends = list(piles.stock), []
    for card in piles.stock:
        column_of[card] = IN_STOCK
    for index, column in enumerate(piles.columns):
        end = FLOOR + index
        for card in column:
            below[card], column_of[card], end = end, index, card
        ends.append(end)
        hidden += column[: piles.face_down[index]]

    states = new_states(1, rules)
    states["below"], states["column"], states["end"] = below, column_of, ends
    states["hidden"] = sum(1 << card for card in hidden)
    states["lifted"] = sum(1 << card for card in range(CARDS) if column_of[card] == OFF_TABLE)
    states["heads"] = sum(1 << column[0] for column in piles.columns if column)
    if piles.stock:
        states["stock"], states["stock_left"] = piles.stock, True
    return states


def missing_cards(present: set[int]) -> str:
    """Name the cards missing from suits that are partly there; empty if there are none."""
    suits = {card % len(SUITS) for card in present}
    missing = [c for c in range(CARDS) if c % len(SUITS) in suits and c not in present]
    if not missing:
        return ""
    return f"{', '.join(map(card_name, missing))} {'is' if len(missing) == 1 else 'are'} missing"


def _check(piles: Piles) -> None:
    cards = [card for pile in (*piles.columns, piles.stock) for card in pile]
    if len(piles.columns) != COLUMNS or len(set(cards) & set(range(CARDS))) != len(cards):
        raise InputError(f"a position has {COLUMNS} columns, and no card twice")
    if len(piles.stock) not in (0, STOCK_SIZE):
        raise InputError(f"the stock has {STOCK_SIZE} cards or none, not {len(piles.stock)}")
    if missing := missing_cards(set(cards)):
        raise InputError(missing)
    for number, (column, face_down) in enumerate(zip(*piles[:2], strict=True), start=1):
        if column and face_down >= len(column):
            end = card_name(column[-1])
            raise InputError(f"{end} ends column {number}, so it cannot be face down")
        run = column[face_down:][-len(RANKS) :]
        if len(run) == len(RANKS) and run[::-1] == tuple(range(run[-1], CARDS, len(SUITS))):
            raise InputError(
                f"column {number} ends in a finished run from {card_name(run[0])}, which would "
                "have been lifted: leave that suit out"
            )
