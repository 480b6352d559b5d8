"""An episode, compiled: the one start, step and view that the single and the batch both run.

An episode is a `STATE` record, which holds the cards, beside an `EPISODE` record for the rest.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._game.cards import DEAL
from .._game.moves import State, is_legal, is_over, is_won, play, write_mask
from .._game.observation import Observation, write_cards, write_grid
from .._support.jit import kernel
from .deal_pool import HALF_BITS
from .reward import potential
from .settings import Settings

NO_DEAL = -1
"""The `deal` of a game that started from a layout, or from a number past int64."""

EPISODE = np.dtype(
    [
        ("generator", np.uint64, (1,)),  # draws the deals of this and all later episodes
        ("deal", np.int64),
        ("steps", np.int64),
        ("moves", np.int64),
        ("terminated", np.bool_),
        ("illegal_action", np.bool_),  # whether the last step's action was
        # The settings, which never change.
        ("grid", np.bool_),
        ("reveal_hidden", np.bool_),
        ("progress_reward", np.bool_),
        ("illegal_terminates", np.bool_),
    ],
    align=True,
)
Episode = Any
"""One record of dtype `EPISODE`. Kernels change it in place."""
Episodes = NDArray[np.void]
Mask = NDArray[np.int8]


def new_episodes(size: int, settings: Settings) -> Episodes:
    """An array of episodes, each still to be seeded and started."""
    episodes = np.zeros(size, EPISODE)
    episodes["grid"] = settings.observation == "grid"
    episodes["reveal_hidden"] = settings.reveal_hidden
    episodes["progress_reward"] = settings.reward == "progress"
    episodes["illegal_terminates"] = settings.on_illegal == "terminate"
    return episodes


@kernel
def start_episode(episode: Episode, low: int, high: int) -> None:
    """Begin anew, on the deal whose number has these halves; both are 0 for a layout."""
    fits = (low or high) and high < 1 << (HALF_BITS - 1)
    episode.deal = high << HALF_BITS | low if fits else NO_DEAL
    episode.steps = episode.moves = 0
    episode.terminated = episode.illegal_action = False


@kernel
def take_step(state: State, episode: Episode, action: int) -> float:
    """Take an action from the action space, legal or not, and return the reward."""
    episode.steps += 1
    episode.illegal_action = not (episode.terminated or is_legal(state, action))
    if episode.terminated:
        return 0.0
    if episode.illegal_action:
        episode.terminated = episode.illegal_terminates
        return 0.0
    before = potential(state) if episode.progress_reward else 0.0
    play(state, action)
    episode.moves += 1
    episode.terminated = is_over(state)
    return potential(state) - before if episode.progress_reward else 1.0 * is_won(state)


@kernel
def show_mask(state: State, episode: Episode, mask: Mask) -> None:
    """Write the legal actions; only `DEAL` once terminated, as an empty mask crashes samplers."""
    if episode.terminated:
        for action in range(len(mask)):
            mask[action] = action == DEAL
    else:
        write_mask(state, mask)


@kernel
def show(state: State, episode: Episode, observation: Observation, mask: Mask) -> None:
    """Write the observation, flat, and the mask."""
    if episode.grid:
        write_grid(state, episode.reveal_hidden, observation)
    else:
        write_cards(state, episode.reveal_hidden, observation)
    show_mask(state, episode, mask)
