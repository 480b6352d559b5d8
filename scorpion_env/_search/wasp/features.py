"""The input of Wasp's value network: what a player sees, as a bag of one-hot features."""

import numpy as np
from numpy.typing import NDArray

from ..._game.cards import ALL_CARDS, CARDS, CLUBS, COLUMNS, FIRST_KING, FIRST_TWO, PARENT
from ..._game.chains import PLACES, survey
from ..._game.moves import FLOOR, State
from ..._support.intrinsics import count, lowest, scratch, wide
from ..._support.jit import kernel
from .chains import (
    ACE,
    AT_RISK,
    CHAIN,
    CYCLE,
    GAP,
    ORPHAN,
    RISKY_GAP,
    ROUND,
    STARTS,
    STOPS,
    TURN,
    WAIT,
    list_chains,
)

Bag = NDArray[np.int16]
MOST_FEATURES = 400

# A chain has no knot, or one that is cut by a join, by a card that gives its gap back, or not so.
_CLEAR, _CUT_BY_JOIN, _CUT_BY_LOAN, _TIGHT, _KNOTS = range(5)
# What is being shown: nothing, a face-down card, or the stock.
_NOTHING, _A_CARD, _THE_STOCK, _SHOWINGS = range(4)
# A hidden card's parent is uncovered by a chain with some start, or is one of these.
_AN_END, _IN_A_KNOT, _UNSEEN, _NO_PARENT, _PARENTS = range(STARTS, STARTS + 5)
# A hidden card's child starts a chain with some stop, or is one of these.
_KNOTTED, _KNOTTED_GAIN, _UNSEEN_CHILD, _NO_CHILD, _CHILDREN = range(STOPS, STOPS + 5)

_sizes: list[int] = []


def _numbered(*shape: int) -> Bag:
    """Number a new feature for each combination of a few small numbers."""
    _sizes.append(int(np.prod(shape)))
    return np.arange(sum(_sizes[:-1]), sum(_sizes), dtype=np.int16).reshape(shape)


_CHAIN = _numbered(STARTS, STOPS, _KNOTS, 2)
_LENGTH = _numbered(STARTS, STOPS, 5)
_KNOT = _numbered(STARTS, 3, 2, 2, 2, 2)
_INVERSION = _numbered(4, 3, 2, 4)
_COLUMN = _numbered(8, 4, 2, 2)
_ORPHANS = _numbered(5, 3, 2)
_HIDDEN = _numbered(_PARENTS, _CHILDREN, _SHOWINGS)
_SUIT = _numbered(3, 4, 4, 2)
_LUCK = _numbered(6, 6, _SHOWINGS, 3)
_PROSPECT = _numbered(4, 4, 3, 2, _SHOWINGS)
_PROGRESS = _numbered(17, 2, _SHOWINGS)
_OBSTACLES = _numbered(5, 5, 3)
_STOCK_RULE = _numbered(2, _SHOWINGS, 4, 4)
FEATURES = sum(_sizes)


@kernel
def describe(state: State, hidden: int, dealing: bool, bag: Bag) -> int:
    """Write the features of `state` into `bag`, and return how many. None reads a `hidden` card.

    A move that shows something is judged before it is seen: for one that turns a card, pass the
    state after it and the cards hidden before it; for the deal, the state before it and `dealing`.
    """
    riders, chains = scratch(PLACES, np.int64), scratch(PLACES, CHAIN)
    parents, children = scratch(CARDS, np.int64), scratch(CARDS, np.int64)
    seen, stock = ALL_CARDS & ~(hidden | state.lifted), wide(state.stock_left)
    loose, knots = survey(state, hidden, riders)
    number = list_chains(state, hidden, dealing, riders, loose, chains)

    joins = loans = turners = orphans = 0
    for index in range(number):
        chain = chains[index]
        joins |= chain.clear * (chain.start <= AT_RISK)
        loans |= chain.cards * (ROUND <= chain.stop <= GAP)
        turners |= chain.cards * (chain.stop >= TURN)
        orphans |= chain.clear * (chain.start == ORPHAN)

    size = ends = exposed = tight = cycles = gives_gap = gives_turn = last_card = 0
    for index in range(number):
        chain, knot = chains[index], _CLEAR
        start, stop, cutters = chain.start, chain.stop, chain.cutters
        if cutters:
            knot = _CUT_BY_JOIN if cutters & joins else _CUT_BY_LOAN if cutters & loans else _TIGHT
            bag[size] = _KNOT[
                start,
                min(count(cutters), 3) - 1,
                wide(cutters & turners != 0),
                wide(cutters & orphans != 0),
                wide(count(chain.cards & ~chain.clear & knots) > 1),
                wide(chain.clear != 0),
            ]
            size, tight = size + 1, tight + (knot == _TIGHT)
        bag[size] = _CHAIN[start, stop, knot, stock]
        bag[size + 1] = _LENGTH[start, stop, min(count(chain.cards), 4)]
        size, cycles, held = size + 2, cycles + (start == CYCLE), knot > _CUT_BY_JOIN
        if index < COLUMNS:
            cards = riders[FLOOR + index]
            taker = 2 + (not chain.clear) if chain.cards else wide(stop == ACE)
            on_hidden = wide(not cards & state.heads and state.end[index] < FLOOR)
            bag[size] = _COLUMN[min(count(cards & loose), 7), taker, min(start, 1), on_hidden]
            bag[size + 1] = _ORPHANS[min(count(cards & hidden >> PARENT), 4), start, on_hidden]
            size += 2
            ends |= (start <= AT_RISK and not chain.cards) << chain.last
            exposed |= (start <= AT_RISK and not held) << chain.last
            last_card |= not chain.cards and stop == TURN
        if stop == WAIT:
            at_end = not (start or chain.cards)
            parents[chain.last - PARENT] = _IN_A_KNOT if held else _AN_END if at_end else start
        if start == ORPHAN:
            parent = chain.first + PARENT
            stop = ROUND if stop == WAIT and chain.last == parent + PARENT else stop
            children[parent] = _KNOTTED + (stop >= RISKY_GAP) if held else stop
            gives_gap |= (not held and RISKY_GAP <= stop <= GAP) << parent
            gives_turn |= (not held and stop >= TURN) << parent
            gives_turn |= (not held and stop == ROUND) << parent

    cards = loose
    while cards:  # A higher card of its suit that rides on a card will knot it, unless it leaves.
        card, cards = lowest(cards), cards & cards - 1
        higher = riders[card] & CLUBS << card
        if higher:
            between = CLUBS << card & (higher & -higher) - 1
            cutters = riders[card] & ~riders[lowest(higher)] & loose
            bag[size] = _INVERSION[
                min(count(between & (loose | hidden)), 4) - 1,
                min(count(cutters), 3) - 1,
                wide(between & hidden != 0),
                0 if cutters & joins else 1 if cutters & loans else 2 if cutters & orphans else 3,
            ]
            size += 1

    showing, cards = _THE_STOCK if dealing else wide(ends & hidden != 0), hidden
    while cards:
        card = lowest(cards)
        parent = parents[card] if seen >> PARENT >> card & 1 else _UNSEEN + (card >= FIRST_KING)
        child = children[card] if seen << PARENT >> card & 1 else _UNSEEN_CHILD + (card < FIRST_TWO)
        bag[size] = _HIDDEN[parent, child, showing]
        size, cards = size + 1, cards & cards - 1

    for ace in range(FIRST_TWO):
        suit, king = CLUBS << ace, FIRST_KING + ace
        bag[size] = _SUIT[
            (seen >> king & 1) + (loose >> king & 1),
            min(count(hidden & suit), 3),
            min(count(loose & ~joins & suit) + 1 >> 1, 3),
            (exposed & seen | state.lifted) >> ace & 1,
        ]
        size += 1

    gaps, later = min(count(ends >> FLOOR), 3), min(count((exposed & ~ends) >> FLOOR), 3)
    turns, unknown = min(count(exposed & ~ends & hidden), 2), max(count(hidden), 1)
    movers = hidden & (exposed & seen) >> PARENT
    gives_gap |= movers * last_card
    lucky, going = count(gives_gap), count(gives_gap | gives_turn | movers)
    safety = 2 if gaps + later else min(turns, 1)
    bag[size] = _LUCK[min(8 * lucky // unknown, 5), min(6 * going // unknown, 5), showing, safety]
    bag[size + 1] = _PROSPECT[gaps, later, turns, stock, showing]
    bag[size + 2] = _PROGRESS[min(count(hidden), 16), stock, showing]
    bag[size + 3] = _OBSTACLES[min(tight, 4), min(cycles, 4), min(gaps + later, 2)]
    bag[size + 4] = _STOCK_RULE[stock * state.deal_only_when_stuck, showing, gaps, later]
    return size + 5
