"""The `moves` observation: features of the table, then a slot of features for each legal move.

The features are frozen with the environments' version. `docs/environment.md` describes each, and
the look-ahead that several are read from.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._support.intrinsics import count, lowest, scratch, wide
from .._support.jit import kernel
from . import moves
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
    NO_ACTION,
    PARENT,
    STOCK_SIZE,
)
from .chains import PLACES, Riders, between, between_after_join, follow_chain, survey, tied_by_join
from .compact import Floats
from .moves import FLOOR, MOST_MOVES, STATE, State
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

Change = tuple[int, float]
"""What a move adds to the `turns` and to the `knots` of an `Outlook`."""


class Table(NamedTuple):
    """The sets of cards that a look-ahead starts from."""

    unseen: int
    face_down: int
    ends: int  # with the floors of the gaps
    loose: int  # those that have still to move
    knots: int  # the children in knots


class Outlook(NamedTuple):
    """What a look-ahead finds."""

    moved: int  # the set of loose cards that move
    turns: int  # how many face-down cards they uncover
    knots: float  # the weight of the knots that none of them cuts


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
    columns = moves.distinct_gaps(state)
    if not reveal_hidden:  # The unseen cards of the stock make its columns alike.
        under_stock = columns & _STOCK_COLUMNS
        columns ^= under_stock & under_stock - 1
    return moves.list_actions(state, columns, actions)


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
    card, is_join = moves.moved_card(action), action < DEAL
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
    _write_change(_change_by_card(state, action, target, table, riders, ahead), slot)


@kernel
def write_move_list(state: State, reveal_hidden: bool, out: Floats) -> None:
    """Fill the flat array `out` with the table's features, and then those of each slot."""
    for index in range(len(out)):
        out[index] = 0
    stock = moves.stock_cards(state)
    unseen, face_down = stock if reveal_hidden else state.hidden, state.hidden & ~stock
    riders, actions = scratch(PLACES, np.int64), scratch(MOST_MOVES, np.int16)
    table = _read_sets(state, unseen, face_down, riders)
    ahead = _look_ahead(state, table, riders)

    out[STOCK_LEFT], out[FACE_DOWN] = state.stock_left, _clipped(count(face_down) / 12)
    out[MOVES_AHEAD] = _clipped(count(ahead.moved) / 16)
    out[TURNS_AHEAD], out[KNOTS_AHEAD] = _clipped(ahead.turns / 4), _clipped(ahead.knots / 2)
    deals, slot = moves.can_deal(state), out[TABLE_FEATURES:]
    for index in range(list_moves(state, reveal_hidden, actions) - deals):  # The deal comes last.
        _write_card_move(state, wide(actions[index]), table, riders, ahead, slot)
        slot = slot[SLOT_FEATURES:]
    slot[DEALS] = deals
    if reveal_hidden and deals:
        _write_change(_change_by_playing(state, wide(DEAL), 0, face_down, ahead), slot)


@kernel
def _read_sets(state: State, unseen: int, face_down: int, riders: Riders) -> Table:
    """Fill `riders`, and return the sets of `state`."""
    loose, knots = survey(state, unseen, riders)
    ends = 0
    for column in range(COLUMNS):
        ends |= 1 << state.end[column]
    return Table(unseen, face_down, ends, loose, knots)


@kernel
def _weight(cutters: int, moved: int) -> float:
    """Return a knot's weight: 1 over the number of its cutters, or 0 if one has `moved`."""
    return (cutters & moved == 0) / max(count(cutters), 1)


@kernel
def _look_ahead(state: State, table: Table, riders: Riders) -> Outlook:
    """Make every move that could be made if none spoiled another.

    One gap serves all Kings, and a knot holds its child until one of its cutters has moved.
    """
    unseen, face_down, exposed, loose, knots = table
    moved = 0
    while True:
        wanted = (exposed & ALL_CARDS & ~unseen) >> PARENT | KINGS * (exposed >> FLOOR != 0)
        waiting = loose & ~moved & wanted & (exposed | ~face_down)
        due = waiting & ~knots
        if due:
            for first in (due, due & due - 1 or due):  # Two at once wait for memory together.
                moved |= first & -first
                exposed |= 1 << state.below[np.uint64(lowest(first))]
            continue
        weight, children = 0.0, knots
        while children:
            child, children = lowest(children), children & children - 1
            cutters = between(riders, child, child + PARENT) & loose
            weight += _weight(cutters, moved)
            knots ^= wide(cutters & moved != 0) << child
        if not waiting & ~knots:
            return Outlook(moved, count(exposed & face_down), weight)


@kernel
def _change_by_playing(
    state: State, action: int, unseen: int, face_down: int, before: Outlook
) -> Change:
    """Return the change that any move makes. A card that it turns stays `unseen`."""
    states, riders = scratch(1, STATE), scratch(PLACES, np.int64)
    states[0] = state
    moves.play(states[0], action)
    after = _look_ahead(states[0], _read_sets(states[0], unseen, face_down, riders), riders)
    return after.turns - before.turns, after.knots - before.knots


@kernel
def _change_by_placing(
    state: State, card: int, target: int, table: Table, riders: Riders, before: Outlook
) -> Change:
    """Return the change that a move makes which puts `card` in its place and lifts no run."""
    pile, base, moved = riders[card] | 1 << card, riders[FLOOR + target], scratch(CARDS, np.int64)
    for other in range(CARDS):
        cards = riders[other]
        moved[other] = (cards & ~pile if cards >> card & 1 else cards) | pile * (base >> other & 1)
    left = riders[FLOOR + state.column[card]] & ~pile
    ends = table.ends ^ (1 << state.end[target] | 1 << state.below[card])
    knots = table.knots & ~(left & pile >> PARENT) | base & pile >> PARENT
    placed = Table(table.unseen, table.face_down, ends, table.loose & ~(1 << card), knots)
    after = _look_ahead(state, placed, moved)
    return after.turns - before.turns, after.knots - before.knots


@kernel
def _ends_run(card: int, unfinished: int) -> bool:
    """Return whether `card` is the Ace of a suit that has no `unfinished` card."""
    return (card < FIRST_TWO) & (unfinished & CLUBS << card == 0)


@kernel
def _change_by_card(
    state: State, action: int, target: int, table: Table, riders: Riders, before: Outlook
) -> Change:
    """Return `_change_by_playing` for a card's move to the column `target`, with less work."""
    card, is_join = moves.moved_card(action), action < DEAL
    below, end = wide(state.below[card]), wide(state.end[state.column[card]])
    unfinished = (table.loose | state.hidden) & ~(KINGS | 1 << card)
    may_lift = _ends_run(below, unfinished) | _ends_run(end, unfinished)
    if may_lift or not (is_join or card >= FIRST_KING):
        return _change_by_playing(state, action, table.unseen, table.face_down, before)
    base = riders[FLOOR + target]
    parents, weight = tied_by_join(riders, card, base), 0.0
    if not is_join or parents >> PARENT & before.moved:
        return _change_by_placing(state, card, target, table, riders, before)
    while parents:  # The look-ahead has made this join already, so only its knots are new.
        cutters = between_after_join(riders, card, base, lowest(parents)) & table.loose
        weight, parents = weight + _weight(cutters, before.moved), parents & parents - 1
    return 0, weight
