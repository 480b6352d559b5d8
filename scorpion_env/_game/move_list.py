"""The `moves` observation: features of the table, then a slot of features for each legal move.

The features are frozen with the environments' version. `docs/environment.md` describes each.
"""

import numpy as np
from numpy.typing import NDArray

from .._support.intrinsics import count, scratch, wide
from .._support.jit import kernel
from .cards import (
    ALL_CARDS,
    COLUMNS,
    DEAL,
    FIRST_GAP_ACTION,
    FIRST_TWO,
    NO_ACTION,
    PARENT,
    STOCK_SIZE,
)
from .chains import PLACES, Riders, follow_chain
from .compact import Floats
from .look_ahead import (
    Change,
    Outlook,
    Table,
    change_by_card,
    change_by_playing,
    look_ahead,
    read_sets,
)
from .moves import (
    FLOOR,
    MOST_MOVES,
    State,
    can_deal,
    distinct_gaps,
    list_actions,
    moved_card,
    stock_cards,
)
from .rules import Rules

SlotActions = NDArray[np.int16]
"""For each slot, the ordinary action that it stands for, or `NO_ACTION`."""

# The features of the table.
STOCK_LEFT, FACE_DOWN, MOVES_AHEAD, TURNS_AHEAD, KNOTS_AHEAD, TABLE_FEATURES = range(6)
# The features of a slot: the move, its chain, and what it changes in the look-ahead.
JOINS, FILLS_GAP, DEALS, FROM_STOCK_COLUMN, TO_STOCK_COLUMN = range(5)
CHAIN_LENGTH, CHAIN_TURNS, CHAIN_OPENS_GAP, CHAIN_ENDS_AT_ACE = range(5, 9)
TURNS_CHANGE, KNOTS_CHANGE, SLOT_FEATURES = range(9, 12)

_STOCK_COLUMNS = (1 << STOCK_SIZE) - 1


def slot_count(rules: Rules, reveal_hidden: bool) -> int:
    """Return the most moves that a player can tell apart in any position.

    Each card that can fill a gap has a move for each kind of gap: one that the stock will land on,
    or another. With the stock revealed, its three columns are three kinds. There is also the deal,
    and at most one join for each column that is not empty.
    """
    gap_kinds = 1 + (STOCK_SIZE if reveal_hidden else 1)
    if rules.any_card_fills_gap:  # The most is with 49 cards in one column, where none can join.
        return 48 * gap_kinds + 1
    return 4 * gap_kinds + (COLUMNS - gap_kinds) + 1


def move_list_high(rules: Rules, reveal_hidden: bool) -> Floats:
    """Return the largest value of each number in the observation."""
    return np.ones(TABLE_FEATURES + SLOT_FEATURES * slot_count(rules, reveal_hidden), np.float32)


@kernel
def list_moves(state: State, reveal_hidden: bool, actions: SlotActions) -> int:
    """Write the action of each filled slot, and return how many there are."""
    columns = distinct_gaps(state)
    if not reveal_hidden:  # The unseen cards of the stock make its columns alike.
        under_stock = columns & _STOCK_COLUMNS
        columns ^= under_stock & under_stock - 1
    return list_actions(state, columns, actions)


@kernel
def write_slot_actions(state: State, reveal_hidden: bool, actions: SlotActions) -> None:
    """Write the action of every slot."""
    filled = list_moves(state, reveal_hidden, actions)
    for slot in range(len(actions)):
        actions[slot] = actions[slot] if slot < filled else NO_ACTION


@kernel
def _clipped(value: float) -> float:
    return min(max(value, -1.0), 1.0)


@kernel
def _write_change(change: Change, slot: Floats) -> None:
    slot[TURNS_CHANGE], slot[KNOTS_CHANGE] = _clipped(change[0] / 2), _clipped(change[1])


@kernel
def _write_card_move(
    state: State, action: int, table: Table, riders: Riders, ahead: Outlook, slot: Floats
) -> None:
    """Write the features of a card's move."""
    card, is_join = moved_card(action), action < DEAL
    target = wide(state.column[card + PARENT]) if is_join else (action - FIRST_GAP_ACTION) % COLUMNS
    base, below = riders[FLOOR + target], wide(state.below[card])
    face_up = ALL_CARDS & ~state.hidden
    last, _, clear, knot = follow_chain(state, riders, face_up, table.loose & face_up, card, base)
    slot[JOINS] = wide(is_join) - wide((below == card + PARENT) & face_up >> below)
    slot[FILLS_GAP] = not is_join
    slot[FROM_STOCK_COLUMN] = state.stock_left & (state.column[card] < STOCK_SIZE)
    slot[TO_STOCK_COLUMN] = state.stock_left & (target < STOCK_SIZE)
    slot[CHAIN_LENGTH] = min(count(clear) - 1, 4) / 4
    slot[CHAIN_TURNS] = (knot == 0) & state.hidden >> last
    slot[CHAIN_OPENS_GAP] = (knot == 0) & (last >= FLOOR)
    slot[CHAIN_ENDS_AT_ACE] = (knot == 0) & (last < FIRST_TWO) & face_up >> last
    _write_change(change_by_card(state, action, target, table, riders, ahead), slot)


@kernel
def write_move_list(state: State, reveal_hidden: bool, out: Floats) -> None:
    """Fill the flat array `out` with the table's features, and then those of each slot."""
    for index in range(len(out)):
        out[index] = 0
    stock = stock_cards(state)
    unseen, face_down = stock if reveal_hidden else state.hidden, state.hidden & ~stock
    riders, actions = scratch(PLACES, np.int64), scratch(MOST_MOVES, np.int16)
    table = read_sets(state, unseen, face_down, riders)
    ahead = look_ahead(state, table, riders)

    out[STOCK_LEFT], out[FACE_DOWN] = state.stock_left, _clipped(count(face_down) / 12)
    out[MOVES_AHEAD] = _clipped(count(ahead.moved) / 16)
    out[TURNS_AHEAD], out[KNOTS_AHEAD] = _clipped(ahead.turns / 4), _clipped(ahead.knots / 2)
    deals, slot = can_deal(state), out[TABLE_FEATURES:]
    for index in range(list_moves(state, reveal_hidden, actions) - deals):  # The deal comes last.
        _write_card_move(state, wide(actions[index]), table, riders, ahead, slot)
        slot = slot[SLOT_FEATURES:]
    slot[DEALS] = deals
    if reveal_hidden and deals:
        _write_change(change_by_playing(state, wide(DEAL), 0, face_down, ahead), slot)
