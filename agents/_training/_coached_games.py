"""A batch of games in which the solver labels every move, stepped on all cores."""

from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray

from scorpion_env._cards import CARDS, DEAL, STOCK_SIZE
from scorpion_env._deals import deal
from scorpion_env._intrinsics import scratch
from scorpion_env._jit import kernel
from scorpion_env._observation import FEATURES, write_cards
from scorpion_env._options import action_count, new_states
from scorpion_env._random import draw_below
from scorpion_env._register import STEP_LIMIT
from scorpion_env._rules import (
    MOST_MOVES,
    STATE,
    State,
    States,
    gaps,
    is_over,
    is_won,
    list_actions,
    play,
)
from scorpion_env._solver.verdicts import LOST, WON
from scorpion_env._solver.workspace import QUICK_NODES, Workspace, quick_workspace, search
from scorpion_env._splits import SPLITS
from scorpion_env._threads import StopFlag, core_count, run_in_chunks

from .._graph import NODE_SIZE, Graphs, write_graph
from ._config import Config

Flags = NDArray[np.bool_]

_FIRST_DEAL, _DEALS = SPLITS["train"].start, len(SPLITS["train"])
_OBSERVATION_SIZE = CARDS * FEATURES
_CHUNKS_A_CORE = 4


class _Table(NamedTuple):
    """The settings, and arrays with a row for each game."""

    max_nodes: int
    winnable_only: bool
    states: States
    generators: NDArray[np.uint64]
    moves: NDArray[np.int64]
    won: Flags
    ended: Flags
    graphs: Graphs
    masks: Flags
    keeps: Flags


class CoachedGames:
    """Games that restart as soon as they are won, or can no longer be.

    Attributes:
        position: The games' graphs, masks and labels, which each step overwrites. Of gaps that are
            alike to a player, a mask offers only the first.
    """

    def __init__(self, config: Config, seed: int, pinned: bool = False) -> None:
        self.size, rules = config.env.games, config.env.rules
        graphs = torch.zeros(self.size, CARDS, NODE_SIZE, dtype=torch.uint8, pin_memory=pinned)
        masks, keeps = (
            torch.zeros(self.size, action_count(rules), dtype=torch.bool, pin_memory=pinned)
            for _ in range(2)
        )
        self.position = graphs, masks, keeps
        self.table = _Table(
            max_nodes=config.coach.max_nodes,
            winnable_only=config.env.winnable_only,
            states=new_states(self.size, rules),
            generators=np.random.PCG64(seed).random_raw(self.size),
            moves=np.zeros(self.size, np.int64),
            won=np.zeros(self.size, np.bool_),
            ended=np.zeros(self.size, np.bool_),
            graphs=graphs.numpy(),
            masks=masks.numpy(),
            keeps=keeps.numpy(),
        )
        self.step(np.full(self.size, DEAL))  # No move is labelled safe yet, so all games restart.

    def step(self, actions: NDArray[np.int64]) -> Flags:
        """Take an action in each game. Returns two rows: which were won, and which ended."""
        if not ((actions >= 0) & (actions < self.table.masks.shape[1])).all():
            raise ValueError("an action is outside the action space")

        def work(rows: slice, stop: StopFlag) -> None:
            _step_rows(self.table, rows.start, rows.stop, actions, quick_workspace(), stop)

        run_in_chunks(work, self.size, self.size // (_CHUNKS_A_CORE * core_count()) + 1)
        return np.stack([self.table.won, self.table.ended])


@kernel
def _step_rows(
    table: _Table, start: int, end: int, actions: NDArray[np.int64], work: Workspace, stop: StopFlag
) -> None:
    observation = scratch(_OBSERVATION_SIZE, np.float32)
    for row in range(start, end):
        state, kept = table.states[row], table.keeps[row, actions[row]]
        if kept:
            play(state, actions[row])
            table.moves[row] += 1
        table.won[row] = is_won(state)
        table.ended[row] = not kept or is_over(state) or table.moves[row] == STEP_LIMIT
        if table.ended[row]:
            _restart(table, row, work, stop)
        write_cards(state, False, observation)
        write_graph(observation, table.graphs[row])
        _label(table, row, work, stop)


@kernel
def _restart(table: _Table, row: int, work: Workspace, stop: StopFlag) -> None:
    state, table.moves[row] = table.states[row], 0
    while True:
        deal(state, _FIRST_DEAL + draw_below(table.generators[row:], _DEALS))
        if not table.winnable_only or stop[0] or search(state, work, QUICK_NODES, stop)[0] == WON:
            return


@kernel
def _offered_gaps(state: State) -> int:
    """The first gap that the stock will land on, and the first of the others."""
    under_stock = gaps(state) & ((1 << STOCK_SIZE) - 1) if state.stock_left else 0
    others = gaps(state) & ~under_stock
    return (under_stock & -under_stock) | (others & -others)


@kernel
def _label(table: _Table, row: int, work: Workspace, stop: StopFlag) -> None:
    state, mask, keeps = table.states[row], table.masks[row], table.keeps[row]
    for action in range(len(mask)):
        mask[action] = keeps[action] = False
    actions, following = scratch(MOST_MOVES, np.int16), scratch(1, STATE)
    for offered in actions[: list_actions(state, _offered_gaps(state), actions)]:
        move = np.int64(offered)
        mask[move] = keeps[move] = True
        if table.max_nodes:
            following[0] = state
            play(following[0], move)
            if not is_won(following[0]):
                keeps[move] = search(following[0], work, table.max_nodes, stop)[0] != LOST
