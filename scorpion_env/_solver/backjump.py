"""Depth-first search for games in which no move can be undone, learning from each loss.

Each card is placed at most once, and placing a card only exposes more. A move can harm another in
just three ways: it ties a knot (carries a parent onto its child's column), it takes a gap, or it
changes what the stock covers. So every loss comes with two sets, `cause` and `until`, which claim:
*any position is lost in which the cards of `cause` lie as they do here and no move of `until` has
been made.* A stock card outside `cause` counts as lying apart, which can only help the player.

- If the last move is not in the cause, the position before it is lost too, and its other moves are
  never tried. So harmless moves are played without branching, and in one order only.
- If it is, the claim bans that move, here and further down, until a move of `until` is made.
  Looking ahead respects the bans, so a few of them can add up to the next proof of a loss.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._cards import (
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
)
from .._intrinsics import is_raised, lowest, scratch
from .._jit import kernel
from .._random import mix
from .._rules import (
    FLOOR,
    STATE,
    State,
    can_deal,
    distinct_gaps,
    gap_action,
    gap_fillers,
    gaps,
    is_won,
    joinable,
    moved_card,
    play,
)
from .._threads import StopFlag
from .deadlock import (
    BAN,
    CHILDREN,
    THE_DEAL,
    Bans,
    banned,
    ends,
    explain,
    is_hopeless,
    look_ahead,
    moves_left,
    stock_cards,
)
from .verdicts import LOST, UNDECIDED, WON

_DEEPEST = CARDS + 2
_BANS_KEPT = 128
_MOST_BANS = _BANS_KEPT + _DEEPEST * (
    COLUMNS + FIRST_TWO + 1
)  # in each position: joins, Kings, deal
_NO_ACTION = -1
_DEAL_NOW = 0b111 << 56
_KING_NOW = 0b1 << 55
_FIRST_RESTART = 200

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

LOSS = np.dtype([("left", np.int64), ("rest", np.int64), ("cause", np.int64), ("until", np.int64)])
"""A lost position and its claim. `left` and `rest` are the position's exact key."""
Losses = NDArray[np.void]


@kernel
def _rest_of_key(state: State, root: State, number: int) -> int:
    """What the moves left do not tell: the Kings that the stock would land on, or what it lies on.

    The search's `number` goes in too, so that the entries of earlier searches miss.
    """
    for index in range(FIRST_TWO):
        place = 0
        if state.stock_left:
            place = min(np.int64(state.column[FIRST_KING + index]), STOCK_SIZE)
        elif root.stock_left and index < STOCK_SIZE:
            place = min(np.int64(state.below[root.stock[index]]), FLOOR)
        number = number << 6 | place
    return number


@kernel
def _slot(losses: Losses, left: int, rest: int) -> int:
    return np.int64(mix(left ^ np.int64(mix(rest))) >> np.uint64(1)) & (len(losses) - 1)


@kernel
def _choose(state: State, frame: Frame, held: int, whim: int) -> int:
    """The next move to try that is not `held`, or `_NO_ACTION`.

    The usual order is joins, then Kings, then the stock. The random bits of `whim` upset it.
    """
    joins, kings = joinable(state) & ~held, gap_fillers(state) & ~held
    may_deal = can_deal(state) and not held & THE_DEAL
    if frame.gaps:
        king = moved_card(frame.action)
    elif may_deal and whim & _DEAL_NOW == _DEAL_NOW:
        return DEAL
    elif kings and gaps(state) and (not joins or whim & _KING_NOW):
        king = lowest(kings & whim or kings)
        frame.gaps, frame.cause, frame.until = distinct_gaps(state), 0, 0
    elif joins:
        return lowest(joins & whim or joins)
    else:
        return DEAL if may_deal else _NO_ACTION
    column = lowest(frame.gaps & whim or frame.gaps >> STOCK_SIZE << STOCK_SIZE or frame.gaps)
    frame.gaps ^= 1 << column
    return gap_action(king, column)


@kernel
def _same_gaps(state: State, root: State, left: int, until: int) -> tuple[int, int]:
    """What to add to a claim, so that its positions have no gap that this one lacks."""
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
            end, column, uncovered_by = np.int64(state.end[place]), 0, 0
            for card in range(CARDS):
                column |= np.int64(state.column[card] == place) << card
                uncovered_by |= np.int64(root.below[card] == end) << card
            cause |= column | uncovered_by
            until |= column | (1 << end >> PARENT if end < FLOOR else KINGS)
            if end >= FLOOR:
                cause |= state.heads & KINGS
    return cause & ~stock_cards(root), (until & left) | THE_DEAL


@kernel
def _learn(state: State, root: State, frame: Frame, bans: Bans, cause: int, until: int) -> None:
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
def _keep_bans(bans: Bans, frame: Frame, learned: int, undone: int) -> None:
    """Of the bans `learned` further down, keep those that did not need the move now undone."""
    for index in range(frame.bans, learned):
        if not bans[index].cause & undone and frame.bans < _BANS_KEPT:
            bans[frame.bans] = bans[index]
            frame.bans += 1


@kernel
def _reached_goal(state: State) -> bool:
    return gaps(state) != 0 if state.any_card_fills_gap else is_won(state)


@kernel
def backjump_search(
    root: State,
    losses: Losses,
    number: int,
    max_nodes: int,
    stop: StopFlag,
    line: NDArray[np.int16],
) -> tuple[int, int, int]:
    """Search for a win or, under `any_card_fills_gap`, for a first gap: until then nothing differs.

    `losses` has a power of two of entries, and `number` differs for each search that uses it.
    Returns the verdict, the length of the `line` written, and the number of positions entered.
    """
    if _reached_goal(root):
        return WON, 0, 0
    states, frames = scratch(_DEEPEST, STATE), scratch(_DEEPEST, _FRAME)
    all_bans, stock = scratch(_MOST_BANS, BAN), stock_cards(root)
    states[0] = root
    frames[0].left, frames[0].bans, frames[0].gaps = moves_left(root), 0, 0
    depth, nodes, restart = 0, 1, _FIRST_RESTART
    suspect, any_loss = True, False
    while True:
        if nodes >= restart:  # A few early moves can hide an easy win for long. Losses are kept.
            depth, restart, suspect = 0, restart + restart // 2, True
            frames[0].gaps = 0
        whim = 0 if nodes < _FIRST_RESTART else np.int64(mix(nodes))
        state, frame = states[depth], frames[depth]
        left, bans = frame.left, all_bans[: frame.bans]
        action = frame.action = _choose(state, frame, banned(bans, left), whim)
        lost = action == _NO_ACTION
        # With no other proof, the claim covers this position alone: after fewer moves the player
        # might have been stuck, and so free to deal under `deal_only_when_stuck`.
        cause, until = ALL_CARDS, left
        if lost or suspect:  # Joins seldom change the outlook, so they are played on trust.
            unmade, exposed = look_ahead(state, bans, left, left, ends(state))
            if is_hopeless(state, unmade, exposed):
                if depth == 0:
                    return LOST, 0, nodes
                lost, dealt = True, 0 if state.stock_left else stock
                cause, until = explain(state, bans, left, unmade, exposed, dealt)

        if not lost:
            if nodes >= max_nodes or is_raised(stop):
                return UNDECIDED, 0, nodes
            nodes += 1
            depth += 1
            states[depth] = state
            state = states[depth]
            play(state, action)
            if _reached_goal(state):
                for index in range(depth):
                    line[index] = frames[index].action
                return WON, depth, nodes
            suspect = action >= DEAL
            left = moves_left(state) if suspect else left & ~(1 << action | state.lifted)
            frames[depth].left, frames[depth].bans, frames[depth].gaps = left, frame.bans, 0
            if not any_loss:
                continue
        rest = _rest_of_key(state, root, number)
        known = losses[_slot(losses, left, rest)]
        if lost:
            known.left, known.rest, known.cause, known.until = left, rest, cause, until
            any_loss = True
        elif known.left == left and known.rest == rest:
            cause, until = known.cause, known.until
        else:
            continue

        while True:
            if depth == 0:
                return LOST, 0, nodes
            depth -= 1
            action = frames[depth].action
            undone = stock if action == DEAL else 1 << moved_card(action)
            _keep_bans(all_bans, frames[depth], frames[depth + 1].bans, undone)
            if cause & undone:
                break
        _learn(states[depth], root, frames[depth], all_bans, cause, until)
        suspect = True
