"""The kernels of the vector environment. Each function works on the rows from `start` to `stop`.

The kernels take plain arrays, as Numba is slow to tell the type of a named tuple.
"""

import functools
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._game.deals import Flags, Halves, Integers, deal_each
from .._game.move_list import SlotActions
from .._game.moves import States, is_won
from .._game.observation import OBSERVATIONS, Observation
from .._game.rules import new_states
from .._support.intrinsics import CACHE_LINE, prefetch
from .._support.jit import Kernel, kernel
from .deal_pool import DealPool, draw_deal
from .episode import Episodes, Mask, mask_writer, new_episodes, start_episode, step_taker
from .settings import Settings
from .winnable_draws import skip_lost_deals

_CACHED_BYTES = 2**23  # Observations beyond this size are unlikely to be in the processor's cache.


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


class Outcomes(NamedTuple):
    """The rewards and endings of a step, each of shape `(rows,)`."""

    reward: NDArray[np.float64]
    terminated: Flags
    truncated: Flags


_NO_ACTIONS = np.empty(0, np.int64)
_NO_OUTCOMES = Outcomes(np.empty(0), np.empty(0, np.bool_), np.empty(0, np.bool_))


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
    rows = slice(start, stop)
    deal_each(
        batch.states[rows], batch.lows[rows], batch.highs[rows], chosen[rows], settings.places
    )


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
