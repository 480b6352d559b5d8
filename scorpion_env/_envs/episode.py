"""The kernels that start, step, reward and mask an episode, alone or in a batch.

An episode is a `STATE` record, which holds the cards, beside an `EPISODE` record for the rest.
"""

import functools
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._game.cards import CARDS, DEAL, FIRST_KING, NO_ACTION, PARENT, STOCK_SIZE
from .._game.deals import HALF_BITS
from .._game.game import Game
from .._game.move_list import SlotActions, list_moves, write_slot_actions
from .._game.moves import MOST_MOVES, State, States, is_legal, is_over, is_won, play, write_mask
from .._support.checks import InputError
from .._support.intrinsics import count, scratch, wide
from .._support.jit import Kernel, kernel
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
    ("illegal_plays_first", np.bool_),
    ("points_for_a_win", np.uint8),
]
EPISODE = np.dtype(_CHANGING + _SETTINGS, align=True)
Episode = Any
"""One record of dtype `EPISODE`. Kernels change it in place."""
Episodes = NDArray[np.void]
Mask = NDArray[np.int8]


def new_episodes(size: int, settings: Settings) -> Episodes:
    """Return an array of episodes, each still to be seeded and started."""
    episodes = np.zeros(size, EPISODE)
    episodes["reveal_hidden"] = settings.reveal_hidden
    episodes["illegal_terminates"] = settings.on_illegal == "terminate"
    episodes["illegal_plays_first"] = settings.on_illegal == "first"
    most_progress = CARDS + sum(settings.face_down)
    episodes["points_for_a_win"] = 1 if settings.reward == "win" else most_progress
    return episodes


def restored_episodes(stored: Episodes, settings: Settings) -> Episodes:
    """Convert the episodes of a pickle, from any release, to the present dtype."""
    episodes = new_episodes(len(stored), settings)
    for name in (str(field[0]) for field in _CHANGING):
        episodes[name] = stored[name]
    return episodes


@kernel
def _progress(state: State) -> int:
    """Return the potential of the visible position, in points.

    There is a point for each card on its face-up parent, 13 for a lifted run, and one less for each
    face-down card in the columns. Dealing the stock earns nothing by itself.
    """
    on_parent = 0
    for card in range(FIRST_KING):
        on_parent |= (state.below[card] == card + PARENT) << card
    joined = count(on_parent & ~(state.hidden >> PARENT))
    face_down = count(state.hidden) - STOCK_SIZE * state.stock_left
    return joined + count(state.lifted) - face_down


_POINTS = {"win": is_won, "progress": _progress}
"""For each reward, the kernel that gives a position its points. A move earns those it gains,
as a share of those that lead from a deal with no card on its parent to a win."""


@kernel
def start_episode(episode: Episode, low: int, high: int) -> None:
    """Start on the deal whose number has these halves, or on a position if both are 0."""
    fits = (low | high) != 0 and high < 1 << (HALF_BITS - 1)
    episode.deal = high << HALF_BITS | low if fits else NO_DEAL
    episode.steps = episode.moves = 0
    episode.terminated = episode.illegal_action = False


@functools.cache
def step_taker(reward: str, has_slots: bool) -> Kernel:
    """Return the kernel that steps with any member of the action space, legal or not.

    It returns the reward, and the ordinary action that was played, or `NO_ACTION`.
    """
    points = _POINTS[reward]
    to_action = _action_in_slot if has_slots else _same_action

    @kernel
    def take_step(state: State, episode: Episode, choice: int) -> tuple[float, int]:
        episode.steps += 1
        episode.illegal_action = False
        if episode.terminated:
            return 0.0, NO_ACTION
        action = to_action(state, episode, choice)
        if action == NO_ACTION:
            episode.illegal_action, episode.terminated = True, episode.illegal_terminates
            return 0.0, NO_ACTION
        before = points(state)
        play(state, action)
        episode.moves += 1
        episode.terminated = is_over(state)
        return (points(state) - before) / episode.points_for_a_win, action

    return take_step


@kernel
def _same_action(state: State, episode: Episode, action: int) -> int:
    return action if is_legal(state, action) else NO_ACTION


@kernel
def _action_in_slot(state: State, episode: Episode, slot: int) -> int:
    actions = scratch(MOST_MOVES, np.int16)
    filled = list_moves(state, episode.reveal_hidden, actions)
    if slot < filled:
        return wide(actions[slot])
    episode.illegal_action = True
    return wide(actions[0]) if episode.illegal_plays_first and filled else NO_ACTION


def mask_writer(has_slots: bool) -> Kernel:
    """Return the kernel that writes an episode's mask, and its slots' actions if it has slots.

    Once the episode has terminated only the deal is allowed, as an empty mask crashes samplers.
    """
    return _write_slot_mask if has_slots else _write_action_mask


@kernel
def _write_action_mask(state: State, episode: Episode, mask: Mask, _: SlotActions) -> None:
    if episode.terminated:
        for action in range(len(mask)):
            mask[action] = action == DEAL
    else:
        write_mask(state, mask)


@kernel
def _write_slot_mask(state: State, episode: Episode, mask: Mask, actions: SlotActions) -> None:
    if episode.terminated:
        for slot in range(len(actions)):
            actions[slot] = NO_ACTION if slot else DEAL
    else:
        write_slot_actions(state, episode.reveal_hidden, actions)
    for slot in range(len(mask)):
        mask[slot] = actions[slot] != NO_ACTION


def action_masks(states: States, episodes: Episodes, settings: Settings) -> NDArray[np.bool_]:
    """Return each row's mask, of shape `(n, actions)`."""
    masks = np.empty((len(states), settings.actions), np.int8)
    slot_actions = np.empty(settings.slots, np.int16)
    _row_masker(settings.kind.has_slots)(states, episodes, masks, slot_actions)
    return masks.view(np.bool_)


@functools.cache
def _row_masker(has_slots: bool) -> Kernel:
    write = mask_writer(has_slots)

    @kernel
    def write_masks(states: States, episodes: Episodes, masks: Mask, slots: SlotActions) -> None:
        for row in range(len(states)):
            write(states[row], episodes[row], masks[row], slots)

    return write_masks


def refuse(game: Game, choice: int, settings: Settings) -> None:
    """Raise the `InputError` that says why the mask does not allow `choice`."""
    if settings.kind.has_slots:
        raise InputError(f"slot {choice} is empty: it holds no move in this position")
    game.copy().play(choice)
