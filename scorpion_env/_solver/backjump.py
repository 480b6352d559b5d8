"""Depth-first search for games in which no move can be undone.

Every loss names its cause (see `learning`). If the last move is not in it, the position before that
move is lost too, and its other moves are never tried. So harmless moves are played without
branching, and moves that commute in one order only.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._game.cards import ALL_CARDS, CARDS, COLUMNS, DEAL, STOCK_SIZE, SUITS
from .._game.moves import (
    STATE,
    State,
    States,
    can_deal,
    distinct_gaps,
    gap_action,
    gap_fillers,
    gaps,
    is_won,
    joinable,
    moved_card,
    play,
    stock_cards,
)
from .._support.intrinsics import is_raised, lowest, scratch, wide
from .._support.jit import kernel
from .._support.random import mix
from .._support.threads import StopFlag
from .deadlock import (
    BAN,
    THE_DEAL,
    Bans,
    banned,
    ends,
    explain,
    is_hopeless,
    look_ahead,
    moves_left,
)
from .learning import BANS_KEPT, FRAME, Frame, Losses, keep_bans, learn, rest_of_key, slot_of
from .verdicts import LOST, UNDECIDED, WON

_DEEPEST = CARDS + 2
_BANS_A_POSITION = COLUMNS + len(SUITS) + 1  # the joins, the Kings and the deal
_MOST_BANS = BANS_KEPT + _DEEPEST * _BANS_A_POSITION
_NO_ACTION = -1
_OPEN = -1  # in place of a cause: the position is not known to be lost
_DEAL_NOW = 0b111 << 56  # bits of the noise, above those of the cards
_KING_NOW = 0b1 << 55
_FIRST_RESTART = 200


@kernel
def _choose(state: State, frame: Frame, held: int, noise: int) -> int:
    """Return the next action to try whose move is not in the set `held`, or `_NO_ACTION`.

    The usual order is joins, then Kings, then the stock. The random bits of `noise` change it.
    """
    joins, kings = joinable(state) & ~held, gap_fillers(state) & ~held
    may_deal = can_deal(state) and not held & THE_DEAL
    if frame.gaps:
        king = moved_card(frame.action)
    elif may_deal and noise & _DEAL_NOW == _DEAL_NOW:
        return DEAL
    elif kings and gaps(state) and (not joins or noise & _KING_NOW):
        king = lowest(kings & noise or kings)
        frame.gaps, frame.cause, frame.until = distinct_gaps(state), 0, 0
    elif joins:
        return lowest(joins & noise or joins)
    else:
        return DEAL if may_deal else _NO_ACTION
    column = lowest(frame.gaps & noise or frame.gaps >> STOCK_SIZE << STOCK_SIZE or frame.gaps)
    frame.gaps ^= 1 << column
    return gap_action(king, column)


@kernel
def _reached_goal(state: State) -> bool:
    return gaps(state) != 0 if state.any_card_fills_gap else is_won(state)


@kernel
def _prove_loss(state: State, root: State, frame: Frame, bans: Bans, depth: int) -> tuple[int, int]:
    """Return `cause` and `until` (see `learning`) if the position is lost, else `_OPEN` twice."""
    left, exposed = look_ahead(state, bans, frame.left, frame.left, ends(state))
    hopeless = is_hopeless(state, left, exposed)
    if hopeless and depth:
        dealt = 0 if state.stock_left else stock_cards(root)
        return explain(state, bans, frame.left, left, exposed, dealt)
    # The root's loss needs no reason. And where every move is banned but the deal, which has to
    # wait, only this very position is known to be lost: fewer moves might have left it stuck.
    return (ALL_CARDS, frame.left) if hopeless or frame.action == _NO_ACTION else (_OPEN, _OPEN)


@kernel
def _descend(states: States, frames: NDArray[np.void], depth: int) -> None:
    """Play the action chosen at `depth - 1`, and store the new state and frame at `depth`."""
    above, frame = frames[depth - 1], frames[depth]
    states[depth] = states[depth - 1]
    play(states[depth], above.action)
    if above.action < DEAL:
        frame.left = above.left & ~(1 << above.action | states[depth].lifted)
    else:
        frame.left = moves_left(states[depth])
    frame.bans, frame.gaps = above.bans, 0


@kernel
def _back_up(root: State, frames: NDArray[np.void], bans: Bans, depth: int, cause: int) -> int:
    """Undo moves up to the last one in `cause`. Return the depth before it, or -1 if none is."""
    for above in range(depth - 1, -1, -1):
        action = frames[above].action
        undone = stock_cards(root) if action == DEAL else 1 << moved_card(action)
        keep_bans(bans, frames[above], frames[above + 1].bans, undone)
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
    states, frames = scratch(_DEEPEST, STATE), scratch(_DEEPEST, FRAME)
    all_bans = scratch(_MOST_BANS, BAN)
    states[0] = root
    frames[0].left, frames[0].bans, frames[0].gaps = moves_left(root), 0, 0
    depth, nodes, restart = 0, 1, _FIRST_RESTART
    suspect, any_loss = True, False
    while not _reached_goal(states[depth]):
        if nodes >= restart:  # A few early moves can hide an easy win for long. Losses are kept.
            depth, restart, suspect = 0, restart + restart // 2, True
            frames[0].gaps = 0
        state, frame = states[depth], frames[depth]
        rest = rest_of_key(state, root, number) if any_loss else 0
        known: Any = losses[slot_of(losses, frame.left, rest) if any_loss else 0]
        if any_loss and known.left == frame.left and known.rest == rest:
            cause, until = known.cause, known.until
        else:
            bans, noise = all_bans[: frame.bans], wide(mix(nodes)) * (nodes >= _FIRST_RESTART)
            frame.action = _choose(state, frame, banned(bans, frame.left), noise)
            cause = until = _OPEN
            if suspect or frame.action == _NO_ACTION:  # Joins seldom change the outlook.
                cause, until = _prove_loss(state, root, frame, bans, depth)
            if cause != _OPEN and depth:
                rest, any_loss = rest_of_key(state, root, number), True
                known = losses[slot_of(losses, frame.left, rest)]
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
