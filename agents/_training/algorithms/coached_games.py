"""A batch of games in which the solver labels every move, stepped on all cores."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from scorpion_env import Positions
from scorpion_env._core import (
    DEAL,
    LOST,
    MOST_MOVES,
    QUICK_NODES,
    SPLITS,
    STATE,
    STEP_LIMIT,
    STOCK_SIZE,
    WON,
    State,
    States,
    StopFlag,
    Workspace,
    action_count,
    check_actions,
    check_face_down,
    core_count,
    deal,
    draw_below,
    face_down_places,
    gaps,
    is_over,
    is_won,
    kernel,
    list_actions,
    new_states,
    play,
    positions_of,
    quick_workspace,
    run_in_chunks,
    scratch,
    search,
    shuffle_hidden,
    states_of,
)

from ..config import Config

Flags = NDArray[np.bool_]

_FIRST_DEAL, _DEALS = SPLITS["train"].start, len(SPLITS["train"])
_CHUNKS_A_CORE = 4
_TRIES_A_DRAW = 6


class _Table(NamedTuple):
    """The settings, and arrays with a row for each game."""

    max_nodes: int
    draws: int
    winnable_only: bool
    places: int  # those that are dealt face down
    listed: States  # the deals to draw from; none for the whole train split
    states: States
    generators: NDArray[np.uint64]
    moves: NDArray[np.int64]
    kept: Flags
    won: Flags
    ended: Flags
    masks: Flags
    keeps: Flags  # which moves keep this very game winnable
    labels: NDArray[np.float32]  # the same, as a mean over draws of the hidden cards


class CoachedGames:
    """Games that restart as soon as they are won, or can no longer be.

    Attributes:
        table: The games as they stand. Each step overwrites it. Of gaps that are alike to a player,
            a mask offers only the first.
    """

    def __init__(self, config: Config, seed: int) -> None:
        size, rules = config.env.games, config.env.rules
        each_action = size, action_count(rules)
        keywords = config.env.keywords
        face_down, deals = check_face_down(keywords.get("face_down")), keywords.get("deals", [])
        self._rules = rules
        self._view = keywords["observation"], keywords.get("reveal_hidden", False)
        self.table = _Table(
            max_nodes=config.coach.max_nodes,
            draws=1 if keywords.get("reveal_hidden") else config.coach.draws,
            winnable_only=config.env.winnable_only,
            places=face_down_places(face_down),
            listed=states_of(Positions.from_deals(deals, rules, face_down)),
            states=new_states(size, rules),
            generators=np.random.PCG64(seed).random_raw(size),
            moves=np.zeros(size, np.int64),
            kept=np.zeros(size, np.bool_),
            won=np.zeros(size, np.bool_),
            ended=np.zeros(size, np.bool_),
            masks=np.zeros(each_action, np.bool_),
            keeps=np.zeros(each_action, np.bool_),
            labels=np.zeros(each_action, np.float32),
        )
        self.step(np.full(size, DEAL))  # No move is labelled safe yet, so all games restart.

    def observe(self) -> np.ndarray:
        """What the network is shown of each game."""
        return positions_of(self.table.states, self._rules).observe(*self._view)

    def step(self, actions: NDArray[np.int64]) -> Flags:
        """Take an action in each game. Returns rows of which stayed winnable, won, and ended."""
        actions = check_actions(actions, *self.table.masks.shape)

        def work(rows: slice, stop: StopFlag) -> None:
            room = quick_workspace(self._rules.any_card_fills_gap)
            _step_rows(self.table, rows.start, rows.stop, actions, room, stop)

        run_in_chunks(work, len(actions), len(actions) // (_CHUNKS_A_CORE * core_count()) + 1)
        return np.stack([self.table.kept, self.table.won, self.table.ended])


@kernel
def _step_rows(
    table: _Table, start: int, end: int, actions: NDArray[np.int64], work: Workspace, stop: StopFlag
) -> None:
    for row in range(start, end):
        state, kept = table.states[row], table.keeps[row, actions[row]]
        if kept:
            play(state, actions[row])
            table.moves[row] += 1
        table.kept[row], table.won[row] = kept, is_won(state)
        table.ended[row] = not kept or is_over(state) or table.moves[row] == STEP_LIMIT
        if table.ended[row]:
            _restart(table, row, work, stop)
        _label(table, row, work, stop)


@kernel
def _restart(table: _Table, row: int, work: Workspace, stop: StopFlag) -> None:
    state, table.moves[row] = table.states[row], 0
    if len(table.listed):
        table.states[row] = table.listed[draw_below(table.generators[row:], len(table.listed))]
        return
    while True:
        deal(state, _FIRST_DEAL + draw_below(table.generators[row:], _DEALS), table.places)
        if not table.winnable_only or stop[0] or search(state, work, QUICK_NODES, stop)[0] == WON:
            return


@kernel
def _offered_gaps(state: State) -> int:
    """The first gap that the stock will land on, and the first of the others."""
    under_stock = gaps(state) & ((1 << STOCK_SIZE) - 1) if state.stock_left else 0
    others = gaps(state) & ~under_stock
    return (under_stock & -under_stock) | (others & -others)


@kernel
def _keeps(state: State, action: int, max_nodes: int, work: Workspace, stop: StopFlag) -> bool:
    """False if the solver proves that the game is lost after `action`."""
    if not max_nodes:
        return True
    following = scratch(1, STATE)
    following[0] = state
    play(following[0], action)
    return search(following[0], work, max_nodes, stop)[0] != LOST


@kernel
def _label(table: _Table, row: int, work: Workspace, stop: StopFlag) -> None:
    state, mask, keeps = table.states[row], table.masks[row], table.keeps[row]
    labels, actions = table.labels[row], scratch(MOST_MOVES, np.int16)
    for action in range(len(mask)):
        mask[action] = keeps[action] = labels[action] = False
    offered = actions[: list_actions(state, _offered_gaps(state), actions)]
    for move in offered:
        mask[move] = True
        keeps[move] = labels[move] = _keeps(state, np.int64(move), table.max_nodes, work, stop)
    if table.max_nodes and state.hidden and len(offered) > 1:
        _average_labels(table, row, offered, work, stop)


@kernel
def _average_labels(
    table: _Table, row: int, offered: NDArray[np.int16], work: Workspace, stop: StopFlag
) -> None:
    """Add the labels of other games that look the same and are winnable too, and take the mean."""
    labels, other, draws = table.labels[row], scratch(1, STATE), 1
    other[0] = table.states[row]
    for _ in range(_TRIES_A_DRAW * table.draws):
        if draws == table.draws:
            break
        shuffle_hidden(other[0], table.generators[row:])
        if search(other[0], work, table.max_nodes, stop)[0] == WON:
            draws += 1
            for move in offered:
                labels[move] += _keeps(other[0], np.int64(move), table.max_nodes, work, stop)
    for move in offered:
        labels[move] /= draws
