"""Learn from a lost position which move not to try, and for how long.

Each card is placed at most once, and placing a card only exposes more. A move can harm another in
just three ways: it ties a knot (carries a parent onto its child's column), it takes a gap, or it
changes what the stock covers. So every loss comes with two sets, `cause` and `until`, which claim:
*any position is lost in which the cards of `cause` lie as they do here and no move of `until` has
been made.* A stock card outside `cause` counts as lying apart, which can only help the player.

Take the last move out of the cause, and the claim bans that move until one of `until` is made.
Looking ahead respects the bans, so a few of them can add up to the next proof of a loss.
A transposition table of `LOSS` records keeps the claims. New entries replace old ones.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._game.cards import (
    ALL_CARDS,
    CARDS,
    CLUBS,
    DEAL,
    FIRST_KING,
    FIRST_TWO,
    KINGS,
    PARENT,
    STOCK_SIZE,
    SUITS,
)
from .._game.moves import FLOOR, State, moved_card, stock_cards
from .._support.intrinsics import wide
from .._support.jit import kernel
from .._support.random import mix
from .deadlock import CHILDREN, THE_DEAL, Bans

BANS_KEPT = 128
"""The most bans to carry back up the line. More would slow every look ahead."""

FRAME = np.dtype(
    [
        ("left", np.int64),  # `moves_left` of the position
        ("bans", np.int64),  # how many were learned here and earlier on the line
        ("action", np.int64),  # the move being tried
        ("gaps", np.int64),  # if that moves a King: the gaps to try it in next,
        ("cause", np.int64),  # and what its losses in the other gaps have in all
        ("until", np.int64),
    ]
)
Frame = Any

_PLACE_BITS = 6
_KEY_PLACES = len(SUITS)

LOSS = np.dtype([("left", np.int64), ("rest", np.int64), ("cause", np.int64), ("until", np.int64)])
"""A lost position and its claim. `left` and `rest` are the position's exact key."""
Losses = NDArray[np.void]


@kernel
def _same_gaps(state: State, root: State, left: int, until: int) -> tuple[int, int]:
    """Return what to add to `cause` and `until`, so that they cover no position with more gaps."""
    if state.lifted != root.lifted:  # The lifted King could have taken a gap first.
        return ALL_CARDS, left
    for suit in range(FIRST_TWO):
        if state.heads >> (FIRST_KING + suit) & 1 and not until & CHILDREN & (CLUBS << suit):
            return state.heads & KINGS, left
    return state.heads & KINGS, state.heads & left


@kernel
def _same_landings(state: State, root: State, left: int, cause: int, until: int) -> tuple[int, int]:
    """Turn a claim about where stock cards landed into one about the columns before the deal."""
    if state.lifted != root.lifted:
        return ALL_CARDS, left
    for place in range(STOCK_SIZE):
        if cause >> root.stock[place] & 1:
            end, column, uncovered_by = wide(state.end[place]), 0, 0
            for card in range(CARDS):
                column |= wide(state.column[card] == place) << card
                uncovered_by |= wide(root.below[card] == end) << card
            cause |= column | uncovered_by
            until |= column | (1 << end >> PARENT if end < FLOOR else KINGS)
            if end >= FLOOR:
                cause |= state.heads & KINGS
    return cause & ~stock_cards(root), (until & left) | THE_DEAL


@kernel
def learn(state: State, root: State, frame: Frame, bans: Bans, cause: int, until: int) -> None:
    """Ban the move just tried from `state`, which is in the cause of a loss."""
    if frame.action == DEAL:
        move = THE_DEAL
        cause, until = _same_landings(state, root, frame.left, cause, until)
    else:
        move = 1 << moved_card(frame.action)
    if frame.action > DEAL and until & THE_DEAL:  # The loss may hang on which gap the King took.
        frame.cause |= cause
        frame.until |= until
        if frame.gaps:
            return
        cause, until = _same_gaps(state, root, frame.left, frame.until)
        cause, until = cause | frame.cause, (until | frame.until) & ~move
    frame.gaps = 0
    ban = bans[frame.bans]
    ban.move, ban.cause, ban.until = move, cause & ~move, until
    frame.bans += 1


@kernel
def keep_bans(bans: Bans, frame: Frame, learned: int, undone: int) -> None:
    """Keep those of the bans `learned` further down that did not need the move now undone."""
    for index in range(frame.bans, learned):
        if not bans[index].cause & undone and frame.bans < BANS_KEPT:
            bans[frame.bans] = bans[index]
            frame.bans += 1


@kernel
def rest_of_key(state: State, root: State, number: int) -> int:
    """Return the part of a position's key that `moves_left` does not give.

    That is which Kings the stock would land on or, once it is dealt, what it lies on.
    The search's `number` goes in too, so that the entries of earlier searches miss.
    """
    for index in range(_KEY_PLACES):
        place = 0
        if state.stock_left:
            place = min(wide(state.column[FIRST_KING + index]), STOCK_SIZE)
        elif root.stock_left and index < STOCK_SIZE:
            place = min(wide(state.below[root.stock[index]]), FLOOR)
        number = number << _PLACE_BITS | place
    return number


@kernel
def slot_of(losses: Losses, left: int, rest: int) -> int:
    places = rest & ((1 << _KEY_PLACES * _PLACE_BITS) - 1)  # Earlier searches must not matter.
    return wide(mix(left ^ wide(mix(places))) >> np.uint64(1)) & (len(losses) - 1)
