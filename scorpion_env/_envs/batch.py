"""Episodes by the batch, compiled. Each kernel takes the rows from `start` to `stop`."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._game.deals import STANDARD_PLACES, Halves, Integers, deal_each_wide, deal_wide
from .._game.moves import States, is_legal, is_won
from .._game.observation import Observation
from .._game.rules import new_states
from .._support.jit import kernel
from .._support.prefetch import prefetch
from .deal_pool import DealPool, draw_deal
from .episode import Episodes, Mask, new_episodes, show, show_mask, start_episode, take_step
from .settings import Settings

Flags = NDArray[np.bool_]

_CACHED_BYTES = 2**23  # Observations beyond this size are unlikely to be in the processor's cache.


class Batch(NamedTuple):
    """All that changes as a batch of games is played."""

    states: States
    episodes: Episodes
    restarts: Flags  # the rows whose next step starts a new episode instead
    lows: Integers  # working space for the halves of the deal numbers that are being dealt
    highs: Integers


def new_batch(rows: int, settings: Settings) -> Batch:
    """A batch whose episodes are still to be seeded and started."""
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


class Outcomes(NamedTuple):
    """What else a step returns."""

    reward: NDArray[np.float64]
    terminated: Flags
    truncated: Flags


@kernel
def _show_row(batch: Batch, row: int, views: Views) -> None:
    state, episode = batch.states[row], batch.episodes[row]
    show(state, episode, views.observation[row], views.action_mask[row])
    views.is_success[row] = is_won(state)
    views.illegal_action[row] = episode.illegal_action
    views.moves[row] = episode.moves
    views.deal[row] = episode.deal


@kernel
def _start_drawn(start: int, stop: int, batch: Batch, pool: DealPool, chosen: Flags) -> None:
    for row in range(start, stop):
        low = high = 0
        if chosen[row]:
            low, high = draw_deal(pool, batch.episodes[row].generator)
            start_episode(batch.episodes[row], low, high)
        batch.lows[row], batch.highs[row] = low, high
    deal_each_wide(
        batch.states[start:stop], batch.lows[start:stop], batch.highs[start:stop], STANDARD_PLACES
    )


@kernel
def step_rows(
    start: int,
    stop: int,
    batch: Batch,
    pool: DealPool,
    step_limit: int,
    actions: Integers,
    outcomes: Outcomes,
    views: Views,
) -> None:
    """Step each row, or start its next episode if it is due, and show it."""
    _start_drawn(start, stop, batch, pool, batch.restarts)
    for row in range(start, stop):
        state, episode = batch.states[row], batch.episodes[row]
        if views.observation.nbytes > _CACHED_BYTES and row + 1 < stop:
            prefetch(views.observation[row + 1])
        restarted = batch.restarts[row]
        outcomes.reward[row] = 0.0 if restarted else take_step(state, episode, actions[row])
        outcomes.terminated[row] = episode.terminated
        outcomes.truncated[row] = episode.steps >= step_limit
        _show_row(batch, row, views)


@kernel
def restart_rows(
    start: int, stop: int, batch: Batch, pool: DealPool, chosen: Flags, views: Views
) -> None:
    """Start each chosen row on its generator's next deal, and show it."""
    _start_drawn(start, stop, batch, pool, chosen)
    for row in range(start, stop):
        if chosen[row]:
            _show_row(batch, row, views)


@kernel
def deal_rows(start: int, stop: int, batch: Batch, deals: Halves, chosen: Flags) -> None:
    """Start each chosen row on its own one of `deals`."""
    for row in range(start, stop):
        if chosen[row]:
            deal_wide(batch.states[row], deals[row, 0], deals[row, 1], STANDARD_PLACES)
            start_episode(batch.episodes[row], deals[row, 0], deals[row, 1])


@kernel
def show_rows(start: int, stop: int, batch: Batch, views: Views) -> None:
    for row in range(start, stop):
        _show_row(batch, row, views)


@kernel
def show_masks(start: int, stop: int, batch: Batch, masks: Mask) -> None:
    for row in range(start, stop):
        show_mask(batch.states[row], batch.episodes[row], masks[row])


@kernel
def first_illegal(batch: Batch, actions: Integers) -> int:
    """The first row in play whose action is illegal, or -1."""
    for row in range(len(actions)):
        in_play = not (batch.restarts[row] or batch.episodes[row].terminated)
        if in_play and not is_legal(batch.states[row], actions[row]):
            return row
    return -1
