"""The input of Wasp's value network: what a player sees, as a bag of one-hot features.

A feature is one combination of a few small numbers about one thing: a chain, a column, a hidden
card, a suit or the whole table. A bag lists those that apply. The shipped weights have a row for
each, so any change here needs them trained again. `chains.py` defines the words.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..._game.cards import ALL_CARDS, CARDS, CLUBS, COLUMNS, FIRST_KING, FIRST_TWO, PARENT
from ..._game.chains import PLACES, Riders, survey
from ..._game.moves import FLOOR, State
from ..._support.intrinsics import count, lowest, scratch, wide
from ..._support.jit import kernel
from .chains import (
    ACE,
    AT_RISK,
    CHAIN,
    CYCLE,
    GAP,
    OPEN,
    ORPHAN,
    RISKY_GAP,
    ROUND,
    STARTS,
    STOPS,
    TURN,
    WAIT,
    Chain,
    Chains,
    list_chains,
)

Bag = NDArray[np.int16]
MOST_FEATURES = 400

# A chain has no knot, or one that is cut by a join, by one of the `loans`, or by neither.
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


class _Sets(NamedTuple):
    """The sets of cards that the features are read from."""

    hidden: int
    seen: int
    loose: int
    knots: int  # the children in knots
    joins: int  # those that can join now, or further along a chain from a column's end
    loans: int  # those whose chains give back the gap that they would need
    turners: int  # those whose chains turn a card up
    orphans: int  # those that could move if the first of their chain had its hidden parent


class _Outlook(NamedTuple):
    """What the chains lead to. Sets hold cards, and the floors of gaps."""

    ends: int  # the set of columns' ends that take no card now
    exposed: int  # those, and the ends that playing the columns' chains would leave
    tight: int  # how many chains have a tight knot
    cycles: int  # how many chains are cycles
    shows_head: bool  # whether the card that is being shown is the last of its column


@kernel
def describe(state: State, hidden: int, dealing: bool, bag: Bag) -> int:
    """Write the features of `state` into `bag`, and return how many. None reads a `hidden` card.

    A move that shows something is judged before it is seen: for one that turns a card, pass the
    state after it and the cards hidden before it; for the deal, the state before it and `dealing`.
    """
    riders, room = scratch(PLACES, np.int64), scratch(PLACES, CHAIN)
    loose, knots = survey(state, hidden, riders)
    chains = room[: list_chains(state, hidden, dealing, riders, loose, room)]
    sets = _sort_cards(chains, hidden, ALL_CARDS & ~(hidden | state.lifted), loose, knots)
    size, outlook = _describe_chains(state, riders, chains, sets, bag)
    showing = _THE_STOCK if dealing else _A_CARD if outlook.ends & hidden else _NOTHING
    size = _describe_inversions(riders, sets, bag, size)
    size, gap_givers, helpers = _describe_hidden(chains, sets, showing, bag, size)
    size = _describe_suits(state, sets, outlook, bag, size)
    return _describe_table(state, sets, outlook, showing, gap_givers, helpers, bag, size)


@kernel
def _sort_cards(chains: Chains, hidden: int, seen: int, loose: int, knots: int) -> _Sets:
    joins = loans = turners = orphans = 0
    for index in range(len(chains)):
        chain = chains[index]
        joins |= chain.clear * (chain.start <= AT_RISK)
        loans |= chain.cards * (ROUND <= chain.stop <= GAP)
        turners |= chain.cards * (chain.stop >= TURN)
        orphans |= chain.clear * (chain.start == ORPHAN)
    return _Sets(hidden, seen, loose, knots, joins, loans, turners, orphans)


@kernel
def _is_held(chain: Chain, sets: _Sets) -> bool:
    """Return whether the chain has a knot that no join cuts."""
    return (chain.cutters != 0) & (chain.cutters & sets.joins == 0)


@kernel
def _describe_chains(
    state: State, riders: Riders, chains: Chains, sets: _Sets, bag: Bag
) -> tuple[int, _Outlook]:
    """Write the features of each chain, of its knot, and of the column that it starts from."""
    size = ends = exposed = tight = cycles = 0
    shows_head = False
    for index in range(len(chains)):
        chain, knot = chains[index], _CLEAR
        start, stop, held = chain.start, chain.stop, _is_held(chain, sets)
        if chain.cutters:
            knot = _CUT_BY_LOAN if chain.cutters & sets.loans else _TIGHT
            knot = knot if held else _CUT_BY_JOIN
            bag[size] = _knot_feature(chain, sets)
            size += 1
        bag[size] = _CHAIN[start, stop, knot, wide(state.stock_left)]
        bag[size + 1] = _LENGTH[start, stop, min(count(chain.cards), 4)]
        size, tight, cycles = size + 2, tight + (knot == _TIGHT), cycles + (start == CYCLE)
        if index < COLUMNS:
            size = _describe_column(state, index, riders[FLOOR + index], chain, sets, bag, size)
            ends |= (start <= AT_RISK and not chain.cards) << chain.last
            exposed |= (start <= AT_RISK and not held) << chain.last
            shows_head |= not chain.cards and stop == TURN
    return size, _Outlook(ends, exposed, tight, cycles, shows_head)


@kernel
def _knot_feature(chain: Chain, sets: _Sets) -> int:
    cutters = min(count(chain.cutters), 3) - 1
    one_turns = wide(chain.cutters & sets.turners != 0)
    one_is_orphan = wide(chain.cutters & sets.orphans != 0)
    more_knots = wide(count(chain.cards & ~chain.clear & sets.knots) > 1)
    return _KNOT[chain.start, cutters, one_turns, one_is_orphan, more_knots, wide(chain.clear != 0)]


@kernel
def _describe_column(
    state: State, column: int, cards: int, chain: Chain, sets: _Sets, bag: Bag, size: int
) -> int:
    """Write the features of a column, whose seen `cards` and whose end's `chain` are given."""
    # Its end waits for a card (0), is an Ace (1), takes its child (2), or is knotted to it (3).
    end = 2 + (not chain.clear) if chain.cards else wide(chain.stop == ACE)
    on_hidden = wide(not cards & state.heads and state.end[column] < FLOOR)
    loose, orphans = count(cards & sets.loose), count(cards & sets.hidden >> PARENT)
    bag[size] = _COLUMN[min(loose, 7), end, wide(chain.start != OPEN), on_hidden]
    bag[size + 1] = _ORPHANS[min(orphans, 4), chain.start, on_hidden]
    return size + 2


@kernel
def _describe_inversions(riders: Riders, sets: _Sets, bag: Bag, size: int) -> int:
    """Write a feature for each loose card under a higher one of its suit, which will knot it."""
    cards = sets.loose
    while cards:
        card, cards = lowest(cards), cards & cards - 1
        higher = riders[card] & CLUBS << card
        if higher:
            ranks = CLUBS << card & (higher & -higher) - 1  # the suit's cards up to that one
            unplaced = min(count(ranks & (sets.loose | sets.hidden)), 4) - 1
            cutters = riders[card] & ~riders[lowest(higher)] & sets.loose
            slower = 1 if cutters & sets.loans else 2 if cutters & sets.orphans else 3
            cut = 0 if cutters & sets.joins else slower
            any_hidden = wide(ranks & sets.hidden != 0)
            bag[size] = _INVERSION[unplaced, min(count(cutters), 3) - 1, any_hidden, cut]
            size += 1
    return size


@kernel
def _describe_hidden(
    chains: Chains, sets: _Sets, showing: int, bag: Bag, size: int
) -> tuple[int, int, int]:
    """Write a feature for each hidden card: how its parent and its child are placed.

    Returns:
        The new size; the set of hidden cards whose child's chain would open a gap; and the set of
        those whose child's chain would do that, turn a card, or uncover their own parent.
    """
    parents, children = scratch(CARDS, np.int64), scratch(CARDS, np.int64)
    gap_givers = helpers = 0
    for index in range(len(chains)):
        chain = chains[index]
        start, stop, held = chain.start, chain.stop, _is_held(chain, sets)
        if stop == WAIT:  # It uncovers a hidden card's parent.
            at_end = start == OPEN and not chain.cards
            parents[chain.last - PARENT] = _IN_A_KNOT if held else _AN_END if at_end else start
        if start == ORPHAN:  # It begins with a hidden card's child.
            card = chain.first + PARENT
            stop = ROUND if stop == WAIT and chain.last == card + PARENT else stop
            knotted = _KNOTTED_GAIN if stop >= RISKY_GAP else _KNOTTED
            children[card] = knotted if held else stop
            gap_givers |= (not held and RISKY_GAP <= stop <= GAP) << card
            helpers |= (not held and stop >= ROUND) << card
    cards = sets.hidden
    while cards:
        card, cards = lowest(cards), cards & cards - 1
        parent = _NO_PARENT if card >= FIRST_KING else _UNSEEN
        child = _NO_CHILD if card < FIRST_TWO else _UNSEEN_CHILD
        parent = parents[card] if sets.seen >> PARENT >> card & 1 else parent
        child = children[card] if sets.seen << PARENT >> card & 1 else child
        bag[size] = _HIDDEN[parent, child, showing]
        size += 1
    return size, gap_givers, helpers


@kernel
def _describe_suits(state: State, sets: _Sets, outlook: _Outlook, bag: Bag, size: int) -> int:
    for ace in range(FIRST_TWO):
        suit, king = CLUBS << ace, FIRST_KING + ace
        king_is = (sets.seen >> king & 1) + (sets.loose >> king & 1)  # unseen, placed or loose
        waiting_pairs = min(count(sets.loose & ~sets.joins & suit) + 1 >> 1, 3)
        ace_is_end = (outlook.exposed & sets.seen | state.lifted) >> ace & 1
        bag[size] = _SUIT[king_is, min(count(sets.hidden & suit), 3), waiting_pairs, ace_is_end]
        size += 1
    return size


@kernel
def _describe_table(
    state: State,
    sets: _Sets,
    outlook: _Outlook,
    showing: int,
    gap_givers: int,
    helpers: int,
    bag: Bag,
    size: int,
) -> int:
    """Write the features of the whole table: its gaps, and the odds of the next card shown."""
    stock, hidden, to_come = wide(state.stock_left), sets.hidden, outlook.exposed & ~outlook.ends
    gaps, later_gaps = min(count(outlook.ends >> FLOOR), 3), min(count(to_come >> FLOOR), 3)
    turns = min(count(to_come & hidden), 2)
    movers = hidden & (outlook.exposed & sets.seen) >> PARENT  # They could join once shown.
    unknown = max(count(hidden), 1)
    eighths_with_gap = 8 * count(gap_givers | movers * outlook.shows_head) // unknown
    sixths_with_move = 6 * count(helpers | movers) // unknown
    safety = 2 if gaps + later_gaps else min(turns, 1)
    bag[size] = _LUCK[min(eighths_with_gap, 5), min(sixths_with_move, 5), showing, safety]
    bag[size + 1] = _PROSPECT[gaps, later_gaps, turns, stock, showing]
    bag[size + 2] = _PROGRESS[min(count(hidden), 16), stock, showing]
    tight, cycles = min(outlook.tight, 4), min(outlook.cycles, 4)
    bag[size + 3] = _OBSTACLES[tight, cycles, min(gaps + later_gaps, 2)]
    bag[size + 4] = _STOCK_RULE[stock * state.deal_only_when_stuck, showing, gaps, later_gaps]
    return size + 5
