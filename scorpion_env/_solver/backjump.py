"""Depth-first search for games in which no move can be undone.

Every loss names its cause. If the last move is not in it, the position before that move is lost
too, and its other moves are never tried. So harmless moves are played without branching, and moves
that commute in one order only.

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

from .._game import moves
from .._game.cards import (
    ALL_CARDS,
    CARDS,
    CLUBS,
    COLUMNS,
    DEAL,
    FIRST_KING,
    FIRST_TWO,
    KINGS,
    PARENT,
    STOCK_SIZE,
    SUITS,
)
from .._game.moves import FLOOR, STATE, State, States
from .._support.intrinsics import is_raised, lowest, scratch, wide
from .._support.jit import kernel
from .._support.random import mix
from .._support.threads import StopFlag
from . import deadlock
from .deadlock import BAN, CHILDREN, THE_DEAL, Bans
from .verdicts import LOST, UNDECIDED, WON

_BANS_KEPT = 128
"""The most bans to carry back up the line. More would slow every look ahead."""

_FRAME = np.dtype(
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

_DEEPEST = CARDS + 2
_BANS_A_POSITION = COLUMNS + len(SUITS) + 1  # the joins, the Kings and the deal
_MOST_BANS = _BANS_KEPT + _DEEPEST * _BANS_A_POSITION
_NO_ACTION = -1
_OPEN = -1  # in place of a cause: the position is not known to be lost
_DEAL_NOW = 0b111 << 56  # bits of the noise, above those of the cards
_KING_NOW = 0b1 << 55
_FIRST_RESTART = 200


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
    return cause & ~moves.stock_cards(root), (until & left) | THE_DEAL


@kernel
def learn(state: State, root: State, frame: Frame, bans: Bans, cause: int, until: int) -> None:
    """Ban the move just tried from `state`, which is in the cause of a loss."""
    if frame.action == DEAL:
        move = THE_DEAL
        cause, until = _same_landings(state, root, frame.left, cause, until)
    else:
        move = 1 << moves.moved_card(frame.action)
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
def _keep_bans(bans: Bans, frame: Frame, learned: int, undone: int) -> None:
    """Keep those of the bans `learned` further down that did not need the move now undone."""
    for index in range(frame.bans, learned):
        if not bans[index].cause & undone and frame.bans < _BANS_KEPT:
            bans[frame.bans] = bans[index]
            frame.bans += 1


@kernel
def _rest_of_key(state: State, root: State, number: int) -> int:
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
def _slot_of(losses: Losses, left: int, rest: int) -> int:
    places = rest & ((1 << _KEY_PLACES * _PLACE_BITS) - 1)  # Earlier searches must not matter.
    return wide(mix(left ^ wide(mix(places))) >> np.uint64(1)) & (len(losses) - 1)


@kernel
def _choose(state: State, frame: Frame, held: int, noise: int) -> int:
    """Return the next action to try whose move is not in the set `held`, or `_NO_ACTION`.

    The usual order is joins, then Kings, then the stock. The random bits of `noise` change it.
    """
    joins, kings = moves.joinable(state) & ~held, moves.gap_fillers(state) & ~held
    may_deal = moves.can_deal(state) and not held & THE_DEAL
    if frame.gaps:
        king = moves.moved_card(frame.action)
    elif may_deal and noise & _DEAL_NOW == _DEAL_NOW:
        return DEAL
    elif kings and moves.gaps(state) and (not joins or noise & _KING_NOW):
        king = lowest(kings & noise or kings)
        frame.gaps, frame.cause, frame.until = moves.distinct_gaps(state), 0, 0
    elif joins:
        return lowest(joins & noise or joins)
    else:
        return DEAL if may_deal else _NO_ACTION
    column = lowest(frame.gaps & noise or frame.gaps >> STOCK_SIZE << STOCK_SIZE or frame.gaps)
    frame.gaps ^= 1 << column
    return moves.gap_action(king, column)


@kernel
def _reached_goal(state: State) -> bool:
    return moves.gaps(state) != 0 if state.any_card_fills_gap else moves.is_won(state)


@kernel
def _prove_loss(state: State, root: State, frame: Frame, bans: Bans, depth: int) -> tuple[int, int]:
    """Return `cause` and `until` if the position is lost, else `_OPEN` twice."""
    left, exposed = deadlock.look_ahead(state, bans, frame.left, frame.left, deadlock.ends(state))
    hopeless = deadlock.is_hopeless(state, left, exposed)
    if hopeless and depth:
        dealt = 0 if state.stock_left else moves.stock_cards(root)
        return deadlock.explain(state, bans, frame.left, left, exposed, dealt)
    # The root's loss needs no reason. And where every move is banned but the deal, which has to
    # wait, only this very position is known to be lost: fewer moves might have left it stuck.
    return (ALL_CARDS, frame.left) if hopeless or frame.action == _NO_ACTION else (_OPEN, _OPEN)


@kernel
def _descend(states: States, frames: NDArray[np.void], depth: int) -> None:
    """Play the action chosen at `depth - 1`, and store the new state and frame at `depth`."""
    above, frame = frames[depth - 1], frames[depth]
    states[depth] = states[depth - 1]
    moves.play(states[depth], above.action)
    if above.action < DEAL:
        frame.left = above.left & ~(1 << above.action | states[depth].lifted)
    else:
        frame.left = deadlock.moves_left(states[depth])
    frame.bans, frame.gaps = above.bans, 0


@kernel
def _back_up(root: State, frames: NDArray[np.void], bans: Bans, depth: int, cause: int) -> int:
    """Undo moves up to the last one in `cause`. Return the depth before it, or -1 if none is."""
    for above in range(depth - 1, -1, -1):
        action = frames[above].action
        undone = moves.stock_cards(root) if action == DEAL else 1 << moves.moved_card(action)
        _keep_bans(bans, frames[above], frames[above + 1].bans, undone)
        if cause & undone:
            return above
    return -1


@kernel
def backjump_search(
    root: State, losses: Losses, number: int, budget: int, stop: StopFlag, line: NDArray[np.int16]
) -> tuple[int, int, int]:
    """Search for a win or, under `any_card_fills_gap`, for a first gap: until then nothing differs.

    `losses` has a power of two of entries, and `number` differs for each search that uses it.
    Returns the verdict, the length of the `line` written, and the number of positions entered.
    """
    states, frames = scratch(_DEEPEST, STATE), scratch(_DEEPEST, _FRAME)
    all_bans = scratch(_MOST_BANS, BAN)
    states[0] = root
    frames[0].left, frames[0].bans, frames[0].gaps = deadlock.moves_left(root), 0, 0
    depth, nodes, restart = 0, 1, _FIRST_RESTART
    suspect, any_loss = True, False
    while not _reached_goal(states[depth]):
        if nodes >= restart:  # A few early moves can hide an easy win for long. Losses are kept.
            depth, restart, suspect = 0, restart + restart // 2, True
            frames[0].gaps = 0
        state, frame = states[depth], frames[depth]
        rest = _rest_of_key(state, root, number) if any_loss else 0
        known: Any = losses[_slot_of(losses, frame.left, rest) if any_loss else 0]
        if any_loss and known.left == frame.left and known.rest == rest:
            cause, until = known.cause, known.until
        else:
            bans, noise = all_bans[: frame.bans], wide(mix(nodes)) * (nodes >= _FIRST_RESTART)
            frame.action = _choose(state, frame, deadlock.banned(bans, frame.left), noise)
            cause = until = _OPEN
            if suspect or frame.action == _NO_ACTION:  # Joins seldom change the outlook.
                cause, until = _prove_loss(state, root, frame, bans, depth)
            if cause != _OPEN and depth:
                rest, any_loss = _rest_of_key(state, root, number), True
                known = losses[_slot_of(losses, frame.left, rest)]
                known.left, known.rest, known.cause, known.until = frame.left, rest, cause, until

        if cause != _OPEN:
            depth, suspect = _back_up(root, frames, all_bans, depth, cause), True
            if depth < 0:
                return LOST, 0, nodes
            learn(states[depth], root, frames[depth], all_bans, cause, until)
        elif nodes >= budget or is_raised(stop):
            return UNDECIDED, 0, nodes
        else:
            depth, nodes, suspect = depth + 1, nodes + 1, frame.action >= DEAL
            _descend(states, frames, depth)
    for index in range(depth):
        line[index] = frames[index].action
    return WON, depth, nodes
