"""The kernels of the vector environment. Each function works on the rows from `start` to `stop`.

The kernels take plain arrays, as Numba is slow to tell the type of a named tuple.
"""

import functools
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._game.deals import Flags, Halves, Integers, deal_each, deal_wide
from .._game.move_list import SlotActions
from .._game.moves import States, is_won
from .._game.observation import OBSERVATIONS, Observation
from .._game.rules import new_states
from .._solver.batch import QUICK_NODES, Workspace, quick_workspace, search, verdicts_of_states
from .._solver.verdicts import LOST, UNDECIDED, WON
from .._support.checks import InputError
from .._support.intrinsics import CACHE_LINE, prefetch
from .._support.jit import Kernel, kernel
from .._support.threads import StopFlag, new_stop_flag
from .episode import Episodes, Mask, mask_writer, new_episodes, start_episode, step_taker
from .settings import DealPool, Settings, draw_deal

Outcomes = tuple[NDArray[np.float64], Flags, Flags]
"""Each row's reward, and whether it has terminated and is truncated."""

_CACHED_BYTES = 2**23  # Observations beyond this size are unlikely to be in the processor's cache.

_DRAWS_A_CALL = 2**13  # So many are over too soon to hold up Ctrl-C.
_MOST_DRAWS = 2**20


class Batch(NamedTuple):
    """All that changes as a batch of games is played."""

    states: States
    episodes: Episodes
    restarts: Flags  # the rows whose next step starts a new episode instead
    lows: Integers  # the halves of each row's deal number; 0 if it began with a given position
    highs: Integers


def new_batch(rows: int, settings: Settings) -> Batch:
    """Return a batch whose episodes are still to be seeded and started."""
    states, episodes = new_states(rows, settings.rules), new_episodes(rows, settings)
    lows, highs = np.zeros((2, rows), np.int64)
    return Batch(states, episodes, np.zeros(rows, np.bool_), lows, highs)


class Views(NamedTuple):
    """Each row's flat observation, and then the entries of `info` under their own names."""

    observation: Observation
    action_mask: Mask
    is_success: Flags
    illegal_action: Flags
    moves: Integers
    deal: Integers
    slot_actions: SlotActions  # of width 0, and left out of `info`, unless actions are slots


_NO_ACTIONS = np.empty(0, np.int64)
_NO_OUTCOMES = np.empty(0), np.empty(0, np.bool_), np.empty(0, np.bool_)


def step_rows(
    start: int,
    stop: int,
    batch: Batch,
    settings: Settings,
    step_limit: int,
    actions: Integers,
    outcomes: Outcomes,
    views: Views,
) -> None:
    """Step each row, or start its next episode if it is due, and write its `views`."""
    if np.count_nonzero(batch.restarts):
        draw_rows(start, stop, batch, settings, batch.restarts)
    advance = _advancer(settings.observation, settings.reward)
    advance(start, stop, *batch[:3], step_limit, actions, *outcomes, *views)


def show_rows(
    start: int, stop: int, batch: Batch, settings: Settings, chosen: Flags, views: Views
) -> None:
    """Write the `views` of each chosen row, without stepping it."""
    advance = _advancer(settings.observation, settings.reward)
    advance(start, stop, *batch[:2], chosen, 0, _NO_ACTIONS, *_NO_OUTCOMES, *views)


def draw_rows(start: int, stop: int, batch: Batch, settings: Settings, chosen: Flags) -> None:
    """Start each chosen row on its generator's next deal."""
    if settings.solves_each_deal:
        skip_lost_deals(start, stop, batch.episodes, chosen, settings)
    _draw(start, stop, batch.episodes, chosen, batch.lows, batch.highs, *settings.pool)
    deal_rows(start, stop, batch, settings, chosen)


def deal_rows(start: int, stop: int, batch: Batch, settings: Settings, chosen: Flags) -> None:
    """Lay out each chosen row's deal."""
    rows, places = slice(start, stop), settings.places
    deal_each(batch.states[rows], batch.lows[rows], batch.highs[rows], chosen[rows], places)


@kernel
def start_rows(episodes: Episodes, chosen: Flags, lows: Integers, highs: Integers) -> None:
    for row in range(len(episodes)):
        if chosen[row]:
            start_episode(episodes[row], lows[row], highs[row])


@kernel
def _draw(
    start: int,
    stop: int,
    episodes: Episodes,
    chosen: Flags,
    lows: Integers,
    highs: Integers,
    listed: Halves,
    size: int,
    first: int,
    stride: int,
) -> None:
    pool = DealPool(listed, size, first, stride)
    for row in range(start, stop):
        if chosen[row]:
            lows[row], highs[row] = draw_deal(pool, episodes[row].generator)
            start_episode(episodes[row], lows[row], highs[row])


@functools.cache
def _advancer(observation: str, reward: str) -> Kernel:
    kind = OBSERVATIONS[observation]
    take_step = step_taker(reward, kind.has_slots)
    write, write_mask = kind.write, mask_writer(kind.has_slots)

    @kernel
    def advance(
        start: int,
        stop: int,
        states: States,
        episodes: Episodes,
        started: Flags,
        step_limit: int,
        actions: Integers,
        rewards: NDArray[np.float64],
        terminated: Flags,
        truncated: Flags,
        observations: Observation,
        masks: Mask,
        won: Flags,
        illegal: Flags,
        moves: Integers,
        deals: Integers,
        slot_actions: SlotActions,
    ) -> None:
        """Step the rows that have not just `started`, and write the views of all rows.

        With no `actions` it steps nothing, and writes only the views of the `started` rows.
        """
        stepping = len(actions) > 0
        for row in range(start, stop if stepping else start):
            state, episode = states[row], episodes[row]
            rewards[row] = 0.0 if started[row] else take_step(state, episode, actions[row])[0]
            terminated[row], truncated[row] = episode.terminated, episode.steps >= step_limit
        for row in range(start, stop):
            if stepping or started[row]:
                state, episode = states[row], episodes[row]
                if observations.nbytes > _CACHED_BYTES and row + 1 < stop:
                    for offset in range(0, observations.strides[0], CACHE_LINE):
                        prefetch(observations[row + 1], offset)
                write(state, episode.reveal_hidden, observations[row])
                write_mask(state, episode, masks[row], slot_actions[row])
                won[row], illegal[row] = is_won(state), episode.illegal_action
                moves[row], deals[row] = episode.moves, episode.deal

    return advance


@kernel
def _skip(
    row: int,
    end: int,
    episodes: Episodes,
    chosen: Flags,
    pool: DealPool,
    places: int,
    trial: States,
    work: Workspace,
    budget: int,
    stop: StopFlag,
) -> tuple[int, int]:
    """Return the first row that is not settled, and the verdict on the deal left in `trial`."""
    for _ in range(_DRAWS_A_CALL):
        while row < end and not chosen[row]:
            row += 1
        if row == end:
            break
        generator = episodes[row].generator
        before = generator[0]
        low, high = draw_deal(pool, generator)
        deal_wide(trial[0], low, high, places)
        verdict = search(trial[0], work, budget, stop)[0]
        if verdict != LOST:
            generator[0] = before
            if verdict == UNDECIDED:
                return row, UNDECIDED
            row += 1
    return row, LOST


def skip_lost_deals(
    start: int, stop: int, episodes: Episodes, chosen: Flags, settings: Settings
) -> None:
    """Move each chosen row's generator on, until the next deal that it draws can be won.

    This is `winnable_only` for a `face_down` that has no shipped table, and it is uniform. Each
    verdict is exact, however long it takes, so no change to the solver can change the deals.
    """
    pool, trial = settings.pool, new_states(1, settings.rules)
    tools = trial, quick_workspace(any_card_fills_gap=False), QUICK_NODES, new_stop_flag()
    row, in_vain = start, 0
    while row < stop:
        reached, verdict = _skip(row, stop, episodes, chosen, pool, settings.places, *tools)
        in_vain = in_vain + _DRAWS_A_CALL * (verdict == LOST) if reached == row else 0
        row = reached
        if verdict == UNDECIDED and verdicts_of_states(trial, None, 1)[0] == WON:
            row, in_vain = row + 1, 0
        elif verdict == UNDECIDED:
            draw_deal(pool, episodes["generator"][row])
        elif in_vain >= _MOST_DRAWS:
            raise InputError(
                f"none of {_MOST_DRAWS:,} deals drawn from the {settings.split} split can be won "
                f"with face_down={settings.face_down}: hide fewer cards, or set winnable_only=False"
            )
