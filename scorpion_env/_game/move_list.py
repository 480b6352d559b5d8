"""The `moves` observation: features of the table, then a slot of features for each legal move.

The features are frozen with the environments' version. `docs/environment.md` describes each.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._support.intrinsics import count, lowest, scratch, wide
from .._support.jit import kernel
from .cards import (
    ALL_CARDS,
    CLUBS,
    COLUMNS,
    DEAL,
    FIRST_GAP_ACTION,
    FIRST_TWO,
    KINGS,
    NO_ACTION,
    PARENT,
    STOCK_SIZE,
)
from .chains import PLACES, Riders, between, between_after_join, follow_chain, survey, tied_by_join
from .compact import Floats
from .moves import (
    FLOOR,
    MOST_MOVES,
    STATE,
    State,
    distinct_gaps,
    list_actions,
    moved_card,
    play,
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
    """The most moves that a player can tell apart in any position.

    Each card that can fill a gap has a move for each kind of gap: one that the stock will land on,
    or another. With the stock revealed, its three columns are three kinds. There is also the deal,
    and at most one join for each column that is not empty.
    """
    gap_kinds = 1 + (STOCK_SIZE if reveal_hidden else 1)
    if rules.any_card_fills_gap:  # The most is with 49 cards in one column, where none can join.
        return 48 * gap_kinds + 1
    return 4 * gap_kinds + (COLUMNS - gap_kinds) + 1


def move_list_high(rules: Rules, reveal_hidden: bool) -> Floats:
    """The largest value of each number in the observation."""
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
    for slot in range(len(actions)):
        actions[slot] = NO_ACTION
    list_moves(state, reveal_hidden, actions)


class _Outlook(NamedTuple):
    """What a look-ahead finds."""

    loose: int  # the set of cards that have still to move
    moved: int  # the set of those that do
    turns: int  # how many face-down cards they uncover
    knots: float  # the weight of the knots that none of them cuts


@kernel
def _weight(cutters: int, moved: int) -> float:
    """A knot weighs 1 over the number of its cutters, and nothing if one of them has `moved`."""
    return (cutters & moved == 0) / max(count(cutters), 1)


@kernel
def _look_ahead(state: State, unseen: int, face_down: int, riders: Riders) -> _Outlook:
    """Fill `riders`, and make every move that could be made if none spoiled another.

    One gap serves all Kings, and a knot holds its child until one of its cutters has moved.
    """
    loose, knots = survey(state, unseen, riders)
    seen, moved, exposed = ALL_CARDS & ~unseen, 0, 0
    for column in range(COLUMNS):
        exposed |= 1 << state.end[column]
    while True:
        wanted = (exposed & seen) >> PARENT | KINGS * (exposed >> FLOOR != 0)
        waiting = loose & ~moved & wanted & (exposed | ~face_down)
        due = waiting & ~knots
        if due:
            moved |= due & -due
            exposed |= 1 << state.below[np.uint64(lowest(due))]
            continue
        weight, children = 0.0, knots
        while children:
            child, children = lowest(children), children & children - 1
            cutters = between(riders, child, child + PARENT) & loose
            weight += _weight(cutters, moved)
            knots ^= wide(cutters & moved != 0) << child
        if not waiting & ~knots:
            return _Outlook(loose, moved, count(exposed & face_down), weight)


@kernel
def _clipped(value: float) -> float:
    return min(max(value, -1.0), 1.0)


@kernel
def _write_changes(
    state: State, action: int, unseen: int, face_down: int, before: _Outlook, slot: Floats
) -> None:
    """Look ahead from the position after `action`. A card that it turns stays `unseen`."""
    states, riders = scratch(1, STATE), scratch(PLACES, np.int64)
    states[0] = state
    play(states[0], action)
    after = _look_ahead(states[0], unseen, face_down, riders)
    slot[TURNS_CHANGE] = _clipped((after.turns - before.turns) / 2)
    slot[KNOTS_CHANGE] = _clipped(after.knots - before.knots)


@kernel
def _write_card_move(
    state: State, action: int, riders: Riders, ahead: _Outlook, slot: Floats
) -> bool:
    """Write the features of a card's move. Return whether `_write_changes` must complete them."""
    card, is_join = moved_card(action), action < DEAL
    target = wide(state.column[card + PARENT]) if is_join else (action - FIRST_GAP_ACTION) % COLUMNS
    base, below = riders[FLOOR + target], wide(state.below[card])
    face_up = ALL_CARDS & ~state.hidden
    last, _, clear, knot = follow_chain(state, riders, face_up, ahead.loose & face_up, card, base)
    slot[JOINS] = wide(is_join) - wide((below == card + PARENT) & face_up >> below)
    slot[FILLS_GAP] = not is_join
    slot[FROM_STOCK_COLUMN] = state.stock_left & (state.column[card] < STOCK_SIZE)
    slot[TO_STOCK_COLUMN] = state.stock_left & (target < STOCK_SIZE)
    slot[CHAIN_LENGTH] = min(count(clear) - 1, 4) / 4
    slot[CHAIN_TURNS] = (knot == 0) & state.hidden >> last
    slot[CHAIN_OPENS_GAP] = (knot == 0) & (last >= FLOOR)
    slot[CHAIN_ENDS_AT_ACE] = (knot == 0) & (last < FIRST_TWO) & face_up >> last
    # A join changes what lies ahead only by lifting a run, or by knotting a card that would move.
    unfinished = (ahead.loose | state.hidden) & ~(KINGS | 1 << card)
    may_lift = not (unfinished & CLUBS << card % PARENT and unfinished & CLUBS << below % PARENT)
    parents, weight = tied_by_join(riders, card, base), 0.0
    if not is_join or may_lift or parents >> PARENT & ahead.moved:
        return True
    while parents:
        cutters = between_after_join(riders, card, base, lowest(parents)) & ahead.loose
        weight, parents = weight + _weight(cutters, ahead.moved), parents & parents - 1
    slot[KNOTS_CHANGE] = _clipped(weight)
    return False


@kernel
def write_move_list(state: State, reveal_hidden: bool, out: Floats) -> None:
    """Fill the flat array `out` with the table's features, and then those of each slot."""
    for index in range(len(out)):
        out[index] = 0
    stock = stock_cards(state)
    unseen, face_down = stock if reveal_hidden else state.hidden, state.hidden & ~stock
    riders, actions = scratch(PLACES, np.int64), scratch(MOST_MOVES, np.int16)
    ahead = _look_ahead(state, unseen, face_down, riders)

    out[STOCK_LEFT], out[FACE_DOWN] = state.stock_left, _clipped(count(face_down) / 12)
    out[MOVES_AHEAD] = _clipped(count(ahead.moved) / 16)
    out[TURNS_AHEAD], out[KNOTS_AHEAD] = _clipped(ahead.turns / 4), _clipped(ahead.knots / 2)
    for index in range(list_moves(state, reveal_hidden, actions)):
        action, slot = wide(actions[index]), out[TABLE_FEATURES + SLOT_FEATURES * index :]
        if action == DEAL:
            slot[DEALS] = 1
            if reveal_hidden:
                _write_changes(state, action, 0, face_down, ahead, slot)
        elif _write_card_move(state, action, riders, ahead, slot):
            _write_changes(state, action, unseen, face_down, ahead, slot)
