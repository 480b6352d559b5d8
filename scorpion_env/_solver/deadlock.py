"""Prove losses in a relaxed game, in which no move can spoil another. A loss there is a real one.

A join takes an end and exposes the card under that end's child, so from each end runs a chain of
joins. Following all chains to where they stop finds every cycle of cards that wait for each other.
One gap serves all Kings here, and an undealt stock lies apart, covering nothing.
"""

import numpy as np
from numpy.typing import NDArray

from .._game.cards import ALL_CARDS, CLUBS, COLUMNS, FIRST_KING, FIRST_TWO, KINGS, PARENT
from .._game.moves import FLOOR, State, stock_cards
from .._support.intrinsics import lowest, wide
from .._support.jit import kernel

FLOORS = ((1 << COLUMNS) - 1) << FLOOR
CHILDREN = ALL_CARDS & ~KINGS
"""The cards that have a parent."""
THE_DEAL = 1 << 60
"""Dealing the stock, in a set of moves. Every other move is the card that it places."""

BAN = np.dtype([("move", np.int64), ("cause", np.int64), ("until", np.int64)])
"""A move that loses, while the cards in `cause` lie as they do, until one of `until` is made."""
Bans = NDArray[np.void]


@kernel
def moves_left(state: State) -> int:
    """Return the set of moves still to be made: the deal, and each card that is not yet placed."""
    joined = 0
    for card in range(FIRST_KING):
        joined |= wide(state.below[card] == card + PARENT) << card
    placed = (joined & ~(state.hidden >> PARENT)) | (state.heads & KINGS) | state.lifted
    return (ALL_CARDS & ~placed) | (THE_DEAL * state.stock_left)


@kernel
def ends(state: State) -> int:
    """Return the cards and floors that end a column."""
    places = 0
    for column in range(COLUMNS):
        places |= 1 << state.end[column]
    return places


@kernel
def banned(bans: Bans, left: int) -> int:
    """Return the set of moves that are banned while all of `left` are still to be made."""
    moves = 0
    for index in range(len(bans)):
        if not bans[index].until & ~left:
            moves |= bans[index].move
    return moves


@kernel
def knot(state: State, card: int) -> int:
    """If `card`'s parent rides on it, the cards from there down to the one on `card`; else none.

    The card cannot join until one of these moves away.
    """
    rider = card + PARENT
    if state.column[card] != state.column[rider]:
        return 0
    cards = 0
    while rider != card:
        if rider >= FLOOR:
            return 0
        cards |= 1 << rider
        rider = wide(state.below[rider])
    return cards


@kernel
def _due(state: State, left: int, exposed: int) -> int:
    """Return the moves of `left` that the `exposed` cards allow, as if each King had a gap."""
    return left & ((((exposed >> PARENT) | KINGS) & (exposed | ~state.hidden)) | THE_DEAL)


@kernel
def _uncovered_by(state: State, move: int) -> int:
    return stock_cards(state) if move == THE_DEAL else 1 << state.below[lowest(move)]


@kernel
def _lift_runs(state: State, left: int, exposed: int) -> tuple[int, int]:
    for ace in range(FIRST_TWO):
        if not left & CHILDREN & (CLUBS << ace) and exposed >> ace & 1:
            left &= ~(1 << (FIRST_KING + ace))
            exposed |= 1 << state.below[FIRST_KING + ace]
    return left, exposed


@kernel
def look_ahead(state: State, bans: Bans, start: int, left: int, exposed: int) -> tuple[int, int]:
    """Make every move that could be made. Return the moves `left` and all that was `exposed`.

    `start` is `moves_left(state)`; `left` and `exposed` say how far the look has come already.
    """
    knotted, held = 0, banned(bans, left)
    while True:
        moves = _due(state, left, exposed) & CHILDREN & ~(knotted | held)
        if not moves:
            before = left, exposed
            left, exposed = _lift_runs(state, left, exposed)
            held = banned(bans, left)
            moves = _due(state, left, exposed) & ~(held | knotted)
            if not exposed & FLOORS:
                moves &= ~KINGS
            tied = knotted & left & ~held
            while tied:
                if knot(state, lowest(tied)) & start & ~left:
                    moves |= tied & -tied
                tied &= tied - 1
            if not moves and before == (left, exposed):
                return left, exposed
        while moves:
            move = moves & -moves
            moves ^= move
            if move & CHILDREN & ~knotted and knot(state, lowest(move)):
                knotted |= move
            else:
                left ^= move
                exposed |= _uncovered_by(state, move)


@kernel
def is_hopeless(state: State, left: int, exposed: int) -> bool:
    """Return whether a result of `look_ahead` proves a loss. Under Wasp, none with a gap does."""
    return left & CHILDREN != 0 and not (state.any_card_fills_gap and exposed & FLOORS)


@kernel
def _covering(state: State, dealt: int, exposed: int) -> int:
    """Return those of the `dealt` stock cards that lie on something not `exposed`."""
    cards = 0
    while dealt:
        if not exposed >> state.below[lowest(dealt)] & 1:
            cards |= dealt & -dealt
        dealt &= dealt - 1
    return cards


@kernel
def _narrow(
    state: State, bans: Bans, start: int, left: int, exposed: int, dealt: int
) -> tuple[int, int]:
    """Remove each obstacle in turn, and leave it out for good if the game is still lost."""
    uncovered = forced = 0
    while True:
        covers = _covering(state, dealt & left, exposed) & ~uncovered
        moves = _due(state, left, exposed) & ~forced
        if covers:
            uncovered |= covers & -covers
            trial = left, exposed | _uncovered_by(state, covers & -covers)
        elif moves:
            move = moves & -moves
            forced |= move
            trial = left ^ move, exposed | _uncovered_by(state, move)
        else:
            return left, exposed
        trial = look_ahead(state, bans, start, trial[0], trial[1])
        if is_hopeless(state, trial[0], trial[1]):
            left, exposed = trial


@kernel
def _obstacle(state: State, bans: Bans, start: int, left: int, move: int) -> int:
    """Return the set of cards whose places prevent a move that `_due` allows."""
    if move & CHILDREN:
        cards = knot(state, lowest(move))
        if cards and not cards & start & ~left:
            return cards
    for index in range(len(bans)):
        if bans[index].move == move and not bans[index].until & ~left:
            return bans[index].cause
    return state.heads & KINGS  # It is a King, and others have taken the gaps.


@kernel
def explain(
    state: State, bans: Bans, start: int, left: int, exposed: int, dealt: int
) -> tuple[int, int]:
    """Return the cause of a loss: the cards that are in the way, and the moves never made.

    The fewer of both, the more positions share the loss. `dealt` are the stock cards whose landing
    places were the search's own choice.
    """
    left, exposed = _narrow(state, bans, start, left, exposed, dealt)
    cause = _covering(state, dealt & left, exposed)
    moves = _due(state, left, exposed)
    while moves:
        cause |= _obstacle(state, bans, start, left, moves & -moves)
        moves &= moves - 1
    return cause, left
