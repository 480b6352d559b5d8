"""The rules of Scorpion, compiled. A position is one `STATE` record, and a batch an array of them.

Each column is a list linked downwards, from its end to its *floor*: the bare table under its head,
numbered `FLOOR + column`. The end of an empty column is its floor. Kernels trust their arguments.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._support.intrinsics import count, lowest, wide
from .._support.jit import kernel
from .cards import (
    ALL_CARDS,
    CARDS,
    CLUBS,
    COLUMNS,
    DEAL,
    FIRST_GAP_ACTION,
    FIRST_KING,
    FIRST_TWO,
    KINGS,
    PARENT,
    STOCK_SIZE,
)

FLOOR = CARDS
NOWHERE = FLOOR + COLUMNS
"""What lies below a card in the stock or in a lifted run."""
IN_STOCK = COLUMNS
"""The column of a card in the stock."""
OFF_TABLE = COLUMNS + 1
"""The column of a lifted card."""
MOST_MOVES = 1 + COLUMNS + CARDS * COLUMNS
"""No position has more legal actions."""

STATE = np.dtype(
    [
        ("hidden", np.int64),  # the set of face-down cards, the stock among them
        ("lifted", np.int64),  # the set of cards that have left the table
        ("heads", np.int64),  # the set of cards that lie on a floor
        ("below", np.uint8, CARDS),  # the card or floor under each card
        ("column", np.uint8, CARDS),
        ("end", np.uint8, COLUMNS),
        ("stock", np.uint8, STOCK_SIZE),  # in dealing order; meaningless once dealt
        ("stock_left", np.bool_),
        ("any_card_fills_gap", np.bool_),
        ("deal_only_when_stuck", np.bool_),
    ],
    align=True,
)
State = Any
"""One record of dtype `STATE`. Kernels change it in place."""
States = NDArray[np.void]


def copy_states(states: States) -> States:
    """Return a copy. NumPy's `copy` and indexing move records field by field, far more slowly."""
    return states.repeat(1)


@kernel
def clear(state: State) -> None:
    """Empty the table, to lay cards out with `put`. The rules stay."""
    state.hidden = state.lifted = state.heads = 0
    state.stock_left = False
    for column in range(COLUMNS):
        state.end[column] = FLOOR + column


@kernel
def put(state: State, card: int, column: int) -> None:
    """Lay one card on the end of a column."""
    if state.end[column] >= FLOOR:
        state.heads |= 1 << card
    state.below[card] = state.end[column]
    state.column[card] = column
    state.end[column] = card


@kernel
def ends_in_run(state: State, column: int) -> bool:
    card = wide(state.end[column])
    if card >= FIRST_TWO or state.hidden & (CLUBS << card):
        return False
    while card < FIRST_KING and state.below[card] == card + PARENT:
        card += PARENT
    return bool(card >= FIRST_KING)


@kernel
def _settle(state: State, column: int) -> None:
    """Turn the column's end card up, and lift finished runs."""
    state.hidden &= ~(1 << state.end[column])
    while ends_in_run(state, column):
        ace = wide(state.end[column])
        state.end[column] = state.below[FIRST_KING + ace]
        for card in range(ace, CARDS, PARENT):
            state.below[card] = NOWHERE
            state.column[card] = OFF_TABLE
        state.lifted |= CLUBS << ace
        state.heads &= ~state.lifted
        state.hidden &= ~(1 << state.end[column])


@kernel
def _move(state: State, card: int, target: int) -> None:
    source = wide(state.column[card])
    end = rider = wide(state.end[source])
    while rider != card:
        state.column[rider] = target
        rider = wide(state.below[rider])
    state.end[source] = state.below[card]
    state.heads &= ~(1 << card)
    put(state, card, target)
    state.end[target] = end
    _settle(state, source)
    _settle(state, target)


@kernel
def gap_action(card: int, column: int) -> int:
    """Return the action that moves `card` to an empty `column`."""
    return FIRST_GAP_ACTION + COLUMNS * (CARDS - 1 - card) + column


@kernel
def moved_card(action: int) -> int:
    """Return the card that any action but `DEAL` moves."""
    return action if action < DEAL else CARDS - 1 - (action - FIRST_GAP_ACTION) // COLUMNS


@kernel
def play(state: State, action: int) -> None:
    """Make a legal move."""
    if action < DEAL:
        _move(state, wide(action), wide(state.column[action + PARENT]))
    elif action > DEAL:
        _move(state, wide(moved_card(action)), (action - FIRST_GAP_ACTION) % COLUMNS)
    else:
        state.stock_left = False
        for column in range(STOCK_SIZE):
            put(state, wide(state.stock[column]), column)
            _settle(state, column)


@kernel
def joinable(state: State) -> int:
    """Return the set of cards that can join their parents."""
    cards = 0
    for column in range(COLUMNS):
        # A King stands in for the child of an Ace or a floor: that saves an unpredictable branch.
        child = wide(min(np.uint64(state.end[column] - PARENT), np.uint64(FIRST_KING)))
        cards |= wide(state.column[child] != column) << child
    return cards & ~(state.hidden | KINGS)


@kernel
def gaps(state: State) -> int:
    """Return the empty columns, a bit for each."""
    columns = 0
    for column in range(COLUMNS):
        if state.end[column] >= FLOOR:
            columns |= 1 << column
    return columns


@kernel
def stock_cards(state: State) -> int:
    """Return the set of cards in the stock."""
    cards = 0
    for place in range(STOCK_SIZE):
        cards |= 1 << state.stock[place]
    return cards * state.stock_left


@kernel
def gap_fillers(state: State) -> int:
    """Return the set of cards that could move to a gap, if there is one."""
    allowed = ALL_CARDS if state.any_card_fills_gap else KINGS
    return allowed & ~(state.hidden | state.lifted | state.heads)


@kernel
def _card_can_move(state: State) -> bool:
    return joinable(state) != 0 or (gaps(state) != 0 and gap_fillers(state) != 0)


@kernel
def can_deal(state: State) -> bool:
    return False if state.deal_only_when_stuck and _card_can_move(state) else state.stock_left


@kernel
def is_won(state: State) -> bool:
    return state.lifted == ALL_CARDS


@kernel
def is_over(state: State) -> bool:
    """Return whether the game is won or stuck."""
    return not (state.stock_left or _card_can_move(state))


@kernel
def is_legal(state: State, action: int) -> bool:
    """Return whether `action`, from 0 to `ALL_ACTIONS - 1`, can be played."""
    if action < DEAL:
        return joinable(state) >> action & 1 != 0
    if action == DEAL:
        return can_deal(state)
    column = (action - FIRST_GAP_ACTION) % COLUMNS
    return state.end[column] >= FLOOR and gap_fillers(state) >> moved_card(action) & 1 != 0


@kernel
def list_actions(state: State, columns: int, actions: NDArray[np.int16]) -> int:
    """Write the legal actions, filling only the gaps in `columns`, and return how many.

    It may write past the last of them, which saves branches that the processor cannot predict.
    """
    cards = joinable(state)
    size = count(cards)
    for index in range(COLUMNS):
        actions[index] = lowest(cards | KINGS)
        cards &= cards - 1
    while columns:
        cards = gap_fillers(state)
        while cards:
            actions[size] = gap_action(lowest(cards), lowest(columns))
            size += 1
            cards &= cards - 1
        columns &= columns - 1
    actions[size] = DEAL
    return size + can_deal(state)


@kernel
def distinct_gaps(state: State) -> int:
    """Return the gaps that a search needs: those under the stock, and one of the others."""
    columns = gaps(state)
    under_stock = columns & ((1 << STOCK_SIZE) - 1) if state.stock_left else 0
    others = columns & ~under_stock
    return under_stock | (others & -others)


@kernel
def write_mask(state: State, mask: NDArray[Any]) -> None:
    """Set `mask` to 1 for each legal action and 0 for the rest; all 0 once the game is over."""
    cards, columns = joinable(state), gaps(state)
    for action in range(DEAL):
        mask[action] = cards >> action & 1
    mask[DEAL] = can_deal(state)
    for action in range(FIRST_GAP_ACTION, len(mask)):
        mask[action] = 0
    cards = gap_fillers(state) if columns else 0
    while cards:
        for column in range(COLUMNS):
            mask[gap_action(lowest(cards), column)] = columns >> column & 1
        cards &= cards - 1


@kernel
def write_masks(states: States, masks: NDArray[np.int8]) -> None:
    for row in range(len(states)):
        write_mask(states[row], masks[row])
