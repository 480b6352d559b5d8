"""Best-first search for `any_card_fills_gap`, where joins can be undone and positions repeat.

Every position is stored whole and entered once, so a search that runs out of positions proves a
loss. The order decides only how soon a win is found.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._game import moves
from .._game.cards import CARDS, COLUMNS, DEAL, PARENT, STOCK_SIZE
from .._game.moves import FLOOR, MOST_MOVES, STATE, State
from .._support.intrinsics import count, is_raised, lowest, scratch, wide
from .._support.jit import kernel
from .._support.random import mix
from .._support.threads import StopFlag
from .deadlock import BAN, CHILDREN, FLOORS, ends, is_hopeless, look_ahead, moves_left
from .pruning import may_win_by_parking, most_dead_ends, useful_actions
from .verdicts import LONGEST_LINE, LOST, UNDECIDED, WON

NODE = np.dtype(
    [
        ("state", STATE),
        ("digest", np.int64),
        ("parent", np.int32),
        ("next", np.int32),  # the next node in the queue with the same cost
        ("action", np.int16),
        ("depth", np.int16),
        ("joins_tried", np.bool_),
    ],
    align=True,
)
Node = Any
Nodes = NDArray[np.void]

_NONE = -1
_COSTS = 256  # above any cost
_BEFORE_STUCK = 200
_SECOND_VISIT = 2
_FACTORS = np.random.default_rng(0).integers(2**62, size=CARDS)

Line = NDArray[np.int16]


@kernel
def _place(state: State, card: int) -> int:
    """Return what `card` lies on. Floors that the stock will not land on are all alike."""
    below = wide(state.below[card])
    return min(below, FLOOR + STOCK_SIZE * state.stock_left)


@kernel
def digest(state: State) -> int:
    bits = state.hidden ^ (state.lifted << 9)
    for card in range(CARDS):
        bits += _place(state, card) * _FACTORS[card]
    return wide(mix(bits) >> np.uint64(1))


@kernel
def same_position(first: State, second: State) -> bool:
    """Return whether two positions of a game differ at most in the order of like columns."""
    same = first.hidden == second.hidden and first.lifted == second.lifted
    for card in range(CARDS):
        same &= _place(first, card) == _place(second, card)
    return same


@kernel
def is_new(nodes: Nodes, index: NDArray[np.int32], size: int) -> bool:
    """Add `nodes[size]` to the hash table `index`. Return False if its position is there."""
    node = nodes[size]
    node.digest = digest(node.state)
    slot = node.digest & (len(index) - 1)
    while index[slot] != _NONE:
        other = nodes[index[slot]]
        if other.digest == node.digest and same_position(other.state, node.state):
            return False
        slot = (slot + 1) & (len(index) - 1)
    index[slot] = size
    return True


@kernel
def _cost(state: State) -> int:
    """Estimate the distance to a win; `_NONE` if no gap can open again, or the stock be dealt."""
    start = moves_left(state)
    left, exposed = look_ahead(state, scratch(1, BAN)[:0], start, start, ends(state))
    if is_hopeless(state, left, exposed):
        return _NONE
    if state.stock_left and state.deal_only_when_stuck:
        if most_dead_ends(state) < COLUMNS:
            return _NONE
        # Get stuck soon: later there may be too few loose cards to fill the gaps with.
        return _BEFORE_STUCK + 4 * count(moves.gaps(state)) + 2 * count(moves.joinable(state))
    return 3 * count(start & CHILDREN) + count(left & CHILDREN) + 4 * count(FLOORS & ~exposed)


@kernel
def _push(queue: NDArray[np.int32], nodes: Nodes, node: int, cost: int) -> int:
    nodes[node].next, queue[cost] = queue[cost], node
    return cost


@kernel
def write_line(nodes: Nodes, node: Node, line: NDArray[np.int16]) -> int:
    length = node.depth
    for depth in range(length, 0, -1):
        line[depth - 1] = node.action
        node = nodes[node.parent]
    return length


@kernel
def best_first_search(
    root: State, nodes: Nodes, index: NDArray[np.int32], stop: StopFlag, line: NDArray[np.int16]
) -> tuple[int, int, int]:
    """Search until `nodes` is full. `index` is a larger table, with a power of two of entries.

    Returns the verdict, the length of the `line` written, and the number of positions entered.
    """
    queue, actions = scratch(_COSTS, np.int32), scratch(MOST_MOVES, np.int16)
    queue[:] = _NONE
    index[:] = _NONE
    first = nodes[0]
    first.state, first.depth, first.joins_tried = root, 0, False
    is_new(nodes, index, 0)
    cost, size, exhausted = _push(queue, nodes, 0, 0), 1, LOST
    while not is_raised(stop):
        while queue[cost] == _NONE:
            cost += 1
            if cost == _COSTS:
                return exhausted, 0, size
        parent = wide(queue[cost])
        node = nodes[parent]
        queue[cost] = node.next
        if not node.joins_tried and not may_win_by_parking(node.state):
            continue
        if node.depth == len(line):
            exhausted = UNDECIDED  # A win from here would be too long to use, but is no loss.
            continue
        joins = count(moves.joinable(node.state))
        start, end = 0, useful_actions(node.state, actions)
        if node.joins_tried:
            start = joins
        elif 0 < joins < end:  # Most other moves are never needed: leave them for a second visit.
            end, node.joins_tried = joins, True
            _push(queue, nodes, parent, cost + _SECOND_VISIT)
        for action in actions[start:end]:
            if size == len(nodes):
                return UNDECIDED, 0, size
            child = nodes[size]
            child.state = node.state
            moves.play(child.state, wide(action))
            child.parent, child.action, child.depth = parent, action, node.depth + 1
            child.joins_tried = False
            if moves.is_won(child.state):
                return WON, write_line(nodes, child, line), size
            estimate = _cost(child.state)
            if estimate != _NONE and is_new(nodes, index, size):
                cost = min(cost, _push(queue, nodes, size, estimate))
                size += 1
    return UNDECIDED, 0, size


@kernel
def _replay_without(root: State, line: Line, dropped: int, shorter: Line) -> int:
    """Play `line` but for one move, into `shorter`. Return its length if it still wins, else 0.

    Joins that are then in place already go too, and a card whose gap is taken tries another.
    """
    states, length = scratch(1, STATE), 0
    states[0] = root
    state = states[0]
    for index in range(len(line)):
        action = wide(line[index])
        card = moves.moved_card(action)
        if index == dropped or (action != DEAL and state.lifted >> card & 1):
            continue
        if action < DEAL and state.below[card] == card + PARENT:
            continue
        if action > DEAL and moves.gaps(state) and not moves.is_legal(state, action):
            action = moves.gap_action(card, lowest(moves.gaps(state)))
        if not moves.is_legal(state, action):
            return 0
        moves.play(state, action)
        shorter[length] = action
        length += 1
    return length if moves.is_won(state) else 0


@kernel
def shorten(root: State, line: Line, length: int) -> int:
    """Drop each move to a gap that `line[:length]` wins without, and return the new length."""
    shorter = scratch(LONGEST_LINE, np.int16)
    for dropped in range(length - 1, -1, -1):
        if dropped < length and line[dropped] > DEAL:
            new_length = _replay_without(root, line[:length], dropped, shorter)
            for index in range(new_length):
                line[index] = shorter[index]
            length = new_length or length
    return length
