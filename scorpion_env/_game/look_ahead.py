"""A look-ahead over the face-up cards, and how a move changes it: features of the list of moves."""

from typing import NamedTuple

import numpy as np

from .._support.intrinsics import count, lowest, scratch, wide
from .._support.jit import kernel
from .cards import ALL_CARDS, CARDS, CLUBS, COLUMNS, DEAL, FIRST_KING, FIRST_TWO, KINGS, PARENT
from .chains import PLACES, Riders, between, between_after_join, survey, tied_by_join
from .moves import FLOOR, STATE, State, moved_card, play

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


@kernel
def read_sets(state: State, unseen: int, face_down: int, riders: Riders) -> Table:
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
def look_ahead(state: State, table: Table, riders: Riders) -> Outlook:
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
def change_by_playing(
    state: State, action: int, unseen: int, face_down: int, before: Outlook
) -> Change:
    """Return the change that any move makes. A card that it turns stays `unseen`."""
    states, riders = scratch(1, STATE), scratch(PLACES, np.int64)
    states[0] = state
    play(states[0], action)
    after = look_ahead(states[0], read_sets(states[0], unseen, face_down, riders), riders)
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
    after = look_ahead(state, placed, moved)
    return after.turns - before.turns, after.knots - before.knots


@kernel
def _ends_run(card: int, unfinished: int) -> bool:
    """Return whether `card` is the Ace of a suit that has no `unfinished` card."""
    return (card < FIRST_TWO) & (unfinished & CLUBS << card == 0)


@kernel
def change_by_card(
    state: State, action: int, target: int, table: Table, riders: Riders, before: Outlook
) -> Change:
    """Return `change_by_playing` for a card's move to the column `target`, with less work."""
    card, is_join = moved_card(action), action < DEAL
    below, end = wide(state.below[card]), wide(state.end[state.column[card]])
    unfinished = (table.loose | state.hidden) & ~(KINGS | 1 << card)
    may_lift = _ends_run(below, unfinished) | _ends_run(end, unfinished)
    if may_lift or not (is_join or card >= FIRST_KING):
        return change_by_playing(state, action, table.unseen, table.face_down, before)
    base = riders[FLOOR + target]
    parents, weight = tied_by_join(riders, card, base), 0.0
    if not is_join or parents >> PARENT & before.moved:
        return _change_by_placing(state, card, target, table, riders, before)
    while parents:  # The look-ahead has made this join already, so only its knots are new.
        cutters = between_after_join(riders, card, base, lowest(parents)) & table.loose
        weight, parents = weight + _weight(cutters, before.moved), parents & parents - 1
    return 0, weight
