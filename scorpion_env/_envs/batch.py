"""Episodes by the batch. Each function takes the rows from `start` to `stop`.

A step is four passes over the rows: deal, play, report and observe. Each is a kernel of its own,
so a batch compiles only the passes that its settings need, and each of them once.
"""

import functools
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._game.deals import Integers, deal_each_wide
from .._game.moves import States, is_legal, is_won
from .._game.observation import WRITERS, Observation
from .._game.rules import new_states
from .._support.jit import Kernel, kernel
from .._support.prefetch import prefetch
from .._support.variants import variant
from .deal_pool import DealPool, draw_deal
from .episode import Episodes, Mask, new_episodes, show_mask, start_episode, step_taker
from .settings import Settings
from .winnable_draws import skip_lost_deals

Flags = NDArray[np.bool_]

EVERY_ROW = np.empty(0, np.bool_)
"""Chooses all rows to show, however many there are."""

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
    """Step each row, or start its next episode if it is due, and show it."""
    states, episodes, restarts = batch[:3]
    if restarts[start:stop].any():
        draw_rows(start, stop, batch, settings, restarts)
    _player(settings.reward)(
        start, stop, states, episodes, restarts, step_limit, actions, *outcomes
    )
    show_rows(start, stop, batch, settings, EVERY_ROW, views)


def draw_rows(start: int, stop: int, batch: Batch, settings: Settings, chosen: Flags) -> None:
    """Start each chosen row on its generator's next deal."""
    if settings.solves_each_deal:
        skip_lost_deals(start, stop, batch.episodes, chosen, settings)
    _draw(start, stop, batch.episodes, chosen, settings.pool, batch.lows, batch.highs)
    deal_rows(start, stop, batch, settings)


def deal_rows(start: int, stop: int, batch: Batch, settings: Settings) -> None:
    """Lay out the deals in `batch.lows` and `batch.highs`."""
    rows = slice(start, stop)
    deal_each_wide(batch.states[rows], batch.lows[rows], batch.highs[rows], settings.places)


def show_rows(
    start: int, stop: int, batch: Batch, settings: Settings, chosen: Flags, views: Views
) -> None:
    """Write what each chosen row shows."""
    states, episodes = batch[:2]
    _report(start, stop, states, episodes, chosen, *views[1:])
    _observer(settings.observation)(start, stop, states, chosen, settings.reveal_hidden, views[0])


@kernel
def _draw(
    start: int,
    stop: int,
    episodes: Episodes,
    chosen: Flags,
    pool: DealPool,
    lows: Integers,
    highs: Integers,
) -> None:
    for row in range(start, stop):
        lows[row] = highs[row] = 0
        if chosen[row]:
            lows[row], highs[row] = draw_deal(pool, episodes[row].generator)
            start_episode(episodes[row], lows[row], highs[row])


@kernel
def start_rows(episodes: Episodes, chosen: Flags, lows: Integers, highs: Integers) -> None:
    for row in range(len(episodes)):
        if chosen[row]:
            start_episode(episodes[row], lows[row], highs[row])


@functools.cache
def _player(reward: str) -> Kernel:
    take_step = step_taker(reward)

    @variant(reward)
    def play_rows(
        start: int,
        stop: int,
        states: States,
        episodes: Episodes,
        restarted: Flags,
        step_limit: int,
        actions: Integers,
        rewards: NDArray[np.float64],
        terminated: Flags,
        truncated: Flags,
    ) -> None:
        for row in range(start, stop):
            episode = episodes[row]
            rewards[row] = 0.0 if restarted[row] else take_step(states[row], episode, actions[row])
            terminated[row] = episode.terminated
            truncated[row] = episode.steps >= step_limit

    return play_rows


@kernel
def _report(
    start: int,
    stop: int,
    states: States,
    episodes: Episodes,
    chosen: Flags,
    masks: Mask,
    won: Flags,
    illegal: Flags,
    moves: Integers,
    deals: Integers,
) -> None:
    for row in range(start, stop):
        if len(chosen) == 0 or chosen[row]:
            state, episode = states[row], episodes[row]
            show_mask(state, episode, masks[row])
            won[row], illegal[row] = is_won(state), episode.illegal_action
            moves[row], deals[row] = episode.moves, episode.deal


@functools.cache
def _observer(kind: str) -> Kernel:
    write = WRITERS[kind]

    @variant(kind)
    def observe_rows(
        start: int, stop: int, states: States, chosen: Flags, reveal_hidden: bool, out: Observation
    ) -> None:
        for row in range(start, stop):
            if len(chosen) == 0 or chosen[row]:
                if out.nbytes > _CACHED_BYTES and row + 1 < stop:
                    prefetch(out[row + 1])
                write(states[row], reveal_hidden, out[row])

    return observe_rows


@kernel
def show_masks(states: States, episodes: Episodes, masks: Mask) -> None:
    for row in range(len(states)):
        show_mask(states[row], episodes[row], masks[row])


@kernel
def first_illegal(batch: Batch, actions: Integers) -> int:
    """The first row in play whose action is illegal, or -1."""
    for row in range(len(actions)):
        in_play = not (batch.restarts[row] or batch.episodes[row].terminated)
        if in_play and not is_legal(batch.states[row], actions[row]):
            return row
    return -1
