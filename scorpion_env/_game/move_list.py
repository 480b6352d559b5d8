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
    CARDS,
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
from .moves import FLOOR, MOST_MOVES, STATE, State, distinct_gaps, list_actions, moved_card, play
from .rules import Rules

SlotActions = NDArray[np.int16]
"""For each slot, the ordinary action that it stands for, or `NO_ACTION`."""

# The features of the table.
STOCK_LEFT, FACE_DOWN, JOINS_AHEAD, TURNS_AHEAD, KNOTS_AHEAD, LOOSE, TABLE_FEATURES = range(7)
# The features of a slot: the move, its chain, and what it changes in the look ahead.
JOINS, FILLS_GAP, DEALS, FROM_STOCK_COLUMN, TO_STOCK_COLUMN = range(5)
CHAIN_LENGTH, CHAIN_TURNS, CHAIN_OPENS_GAP, CHAIN_ENDS_AT_ACE = range(5, 9)
KNOTS_BY_JOINS, KNOTS_WITH_KINGS, TURNS_BY_JOINS, TURNS_WITH_KINGS, SLOT_FEATURES = range(9, 14)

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
    """What a look ahead finds. It makes every move that could be made if none spoiled another."""

    moved: int  # the set of cards that move
    exposed: int  # the set of cards and floors that come to end a column
    knots: float  # the weight of the knots that none of those moves cuts


class _Table(NamedTuple):
    """Sets of cards, and two outlooks: by joins alone, and with Kings moving to gaps as well."""

    loose: int
    by_joins: _Outlook
    with_kings: _Outlook


@kernel
def _weight(cutters: int, moved: int) -> float:
    """A knot weighs 1 over the number of its cutters, and nothing if one of them has `moved`."""
    return (cutters & moved == 0) / max(count(cutters), 1)


@kernel
def _look_ahead(
    state: State, riders: Riders, cards: tuple[int, int, int, int], kings: int, start: _Outlook
) -> _Outlook:
    """Look on from `start`. Of `kings`, all that are loose move, as if one gap served them all."""
    seen, face_down, loose, knots = cards
    moved, exposed = start.moved, start.exposed
    while True:
        due = loose & ~(moved | knots) & ((exposed & seen) >> PARENT | kings)
        due &= exposed | ~face_down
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
        if not loose & ~(moved | knots) & (exposed & seen) >> PARENT & (exposed | ~face_down):
            return _Outlook(moved, exposed, weight)


@kernel
def _read_table(state: State, unseen: int, face_down: int, riders: Riders) -> _Table:
    """Fill `riders`, and look ahead from the ends of the columns."""
    loose, knots = survey(state, unseen, riders)
    cards, ends = (ALL_CARDS & ~unseen, face_down, loose, knots), 0
    for column in range(COLUMNS):
        ends |= 1 << state.end[column]
    by_joins = _look_ahead(state, riders, cards, 0, _Outlook(0, ends, 0.0))
    if by_joins.exposed >> FLOOR and loose & KINGS:
        return _Table(loose, by_joins, _look_ahead(state, riders, cards, KINGS, by_joins))
    return _Table(loose, by_joins, by_joins)


@kernel
def _clipped(value: float) -> float:
    return min(max(value, -1.0), 1.0)


@kernel
def _change(before: _Outlook, after: _Outlook, face_down: int) -> tuple[float, float]:
    """The scaled changes in the knots' weight, and in the number of cards that can be turned."""
    turns = count(after.exposed & face_down) - count(before.exposed & face_down)
    return _clipped(after.knots - before.knots), _clipped(turns / 2)


@kernel
def _write_changes(
    state: State, action: int, unseen: int, face_down: int, before: _Table, slot: Floats
) -> None:
    """Look ahead from the position after `action`. A card that it turns stays `unseen`."""
    states, riders = scratch(1, STATE), scratch(PLACES, np.int64)
    states[0] = state
    play(states[0], action)
    after = _read_table(states[0], unseen, face_down, riders)
    slot[KNOTS_BY_JOINS], slot[TURNS_BY_JOINS] = _change(before.by_joins, after.by_joins, face_down)
    knots, turns = _change(before.with_kings, after.with_kings, face_down)
    slot[KNOTS_WITH_KINGS], slot[TURNS_WITH_KINGS] = knots, turns


@kernel
def _write_new_knots(riders: Riders, card: int, base: int, table: _Table, slot: Floats) -> None:
    """A short cut to `_write_changes`, for a join after which the same moves lie ahead."""
    parents, by_joins, with_kings = tied_by_join(riders, card, base), 0.0, 0.0
    while parents:
        cutters = between_after_join(riders, card, base, lowest(parents)) & table.loose
        by_joins += _weight(cutters, table.by_joins.moved)
        with_kings += _weight(cutters, table.with_kings.moved)
        parents &= parents - 1
    slot[KNOTS_BY_JOINS], slot[KNOTS_WITH_KINGS] = _clipped(by_joins), _clipped(with_kings)


@kernel
def _write_card_move(
    state: State, action: int, riders: Riders, table: _Table, slot: Floats
) -> bool:
    """Write the features of a card's move. Return whether `_write_changes` must complete them."""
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
    # A join changes what lies ahead only by lifting a run, or by knotting a card that would move.
    unfinished = (table.loose | state.hidden) & ~(KINGS | 1 << card)
    may_lift = not (unfinished & CLUBS << card % PARENT and unfinished & CLUBS << below % PARENT)
    knotted = tied_by_join(riders, card, base) >> PARENT
    if not is_join or may_lift or knotted & table.with_kings.moved:
        return True
    _write_new_knots(riders, card, base, table, slot)
    return False


@kernel
def write_move_list(state: State, reveal_hidden: bool, out: Floats) -> None:
    """Fill the flat array `out` with the table's features, and then those of each slot."""
    for index in range(len(out)):
        out[index] = 0
    stock = 0
    for place in range(STOCK_SIZE):
        stock |= wide(state.stock_left) << state.stock[place]
    unseen, face_down = stock if reveal_hidden else state.hidden, state.hidden & ~stock
    riders, actions = scratch(PLACES, np.int64), scratch(MOST_MOVES, np.int16)
    table = _read_table(state, unseen, face_down, riders)

    out[STOCK_LEFT], out[FACE_DOWN] = state.stock_left, min(count(face_down), 12) / 12
    out[JOINS_AHEAD] = min(count(table.by_joins.moved), 12) / 12
    out[TURNS_AHEAD] = min(count(table.with_kings.exposed & face_down), 3) / 3
    out[KNOTS_AHEAD], out[LOOSE] = _clipped(table.with_kings.knots / 2), count(table.loose) / CARDS
    for index in range(list_moves(state, reveal_hidden, actions)):
        action, slot = wide(actions[index]), out[TABLE_FEATURES + SLOT_FEATURES * index :]
        if action == DEAL:
            slot[DEALS] = 1
            if reveal_hidden:
                _write_changes(state, action, 0, face_down, table, slot)
        elif _write_card_move(state, action, riders, table, slot):
            _write_changes(state, action, unseen, face_down, table, slot)
