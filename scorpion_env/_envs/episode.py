"""An episode, compiled: the one start, step and mask that the single and the batch both run.

An episode is a `STATE` record, which holds the cards, beside an `EPISODE` record for the rest.
"""

import functools
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._game.cards import DEAL
from .._game.deals import HALF_BITS
from .._game.moves import State, is_legal, is_over, play, write_mask
from .._support.jit import Kernel, kernel
from .._support.variants import variant
from .reward import POINTS, points_for_a_win
from .settings import Settings

NO_DEAL = -1
"""The `deal` of a game that started from a position, or from a number past int64."""

_CHANGING = [
    ("generator", np.uint64, (1,)),  # draws the deals of this and all later episodes
    ("deal", np.int64),
    ("steps", np.int64),
    ("moves", np.int64),
    ("terminated", np.bool_),
    ("illegal_action", np.bool_),  # whether the last step's action was
]
_SETTINGS = [
    ("reveal_hidden", np.bool_),
    ("illegal_terminates", np.bool_),
    ("points_for_a_win", np.uint8),
]
EPISODE = np.dtype(_CHANGING + _SETTINGS, align=True)
Episode = Any
"""One record of dtype `EPISODE`. Kernels change it in place."""
Episodes = NDArray[np.void]
Mask = NDArray[np.int8]


def new_episodes(size: int, settings: Settings) -> Episodes:
    """An array of episodes, each still to be seeded and started."""
    episodes = np.zeros(size, EPISODE)
    episodes["reveal_hidden"] = settings.reveal_hidden
    episodes["illegal_terminates"] = settings.on_illegal == "terminate"
    episodes["points_for_a_win"] = points_for_a_win(settings.reward, settings.face_down)
    return episodes


def restored_episodes(stored: Episodes, settings: Settings) -> Episodes:
    """The episodes of a pickle, whichever settings the release that made it kept in them."""
    episodes = new_episodes(len(stored), settings)
    for name in (str(field[0]) for field in _CHANGING):
        episodes[name] = stored[name]
    return episodes


@kernel
def start_episode(episode: Episode, low: int, high: int) -> None:
    """Begin anew, on the deal whose number has these halves; both are 0 for a given position."""
    fits = (low | high) != 0 and high < 1 << (HALF_BITS - 1)
    episode.deal = high << HALF_BITS | low if fits else NO_DEAL
    episode.steps = episode.moves = 0
    episode.terminated = episode.illegal_action = False


@functools.cache
def step_taker(reward: str) -> Kernel:
    """The kernel that takes an action from the action space, legal or not, for this reward."""
    points = POINTS[reward]

    @variant(reward)
    def take_step(state: State, episode: Episode, action: int) -> float:
        episode.steps += 1
        episode.illegal_action = not (episode.terminated or is_legal(state, action))
        if episode.terminated:
            return 0.0
        if episode.illegal_action:
            episode.terminated = episode.illegal_terminates
            return 0.0
        before = points(state)
        play(state, action)
        episode.moves += 1
        episode.terminated = is_over(state)
        return (points(state) - before) / episode.points_for_a_win

    return take_step


@kernel
def show_mask(state: State, episode: Episode, mask: Mask) -> None:
    """Write the legal actions; only `DEAL` once terminated, as an empty mask crashes samplers."""
    if episode.terminated:
        for action in range(len(mask)):
            mask[action] = action == DEAL
    else:
        write_mask(state, mask)
