"""Random legal play in our environments and in the peers', with resets, observations and masks."""

import random
from typing import Any

import gymnasium as gym
import numba
import numpy as np

from scorpion_env import Positions
from scorpion_env._game.cards import DEAL, STANDARD_ACTIONS
from scorpion_env._support.intrinsics import count, lowest

from .measuring import Work

SCORPION = "scorpion_env:Scorpion-v0"
CARTPOLE = "CartPole-v1"
_FIRST_DEAL = 120_001
_OPENING_MOVES = 8


def gymnasium_single(env_id: str, steps: int) -> Work:
    """One environment from `gym.make`, with its default wrappers."""
    env, uniform = gym.make(env_id), random.Random(0).random
    env.reset(seed=0)

    def work() -> int:
        _, info = env.reset()
        for _ in range(steps):
            legal = info["action_mask"].nonzero()[0] if info else (0, 1)
            _, _, terminated, truncated, info = env.step(legal[int(uniform() * len(legal))])
            if terminated or truncated:
                _, info = env.reset()
        return steps

    return work


def open_spiel_solitaire(steps: int, in_place: bool) -> Work:
    """OpenSpiel's Klondike. Turning a card is a chance node there, and not counted as a step."""
    import pyspiel
    from open_spiel.python.observation import make_observation

    game, uniform = pyspiel.load_game("solitaire"), random.Random(0).random
    observer = make_observation(game)

    def work() -> int:
        state, taken = game.new_initial_state(), 0
        while taken < steps:
            if state.is_terminal():
                state = game.new_initial_state()
            if not state.is_chance_node():
                taken += 1
                if in_place:
                    observer.set_from(state, 0)
                else:
                    state.observation_tensor(0)
            legal = state.legal_actions()
            state.apply_action(legal[int(uniform() * len(legal))])
        return steps

    return work


@numba.njit
def choose_legal(masks: np.ndarray, uniform: np.ndarray) -> np.ndarray:
    """A uniform choice from each row of masks, or -1. In NumPy it would take as long as a step."""
    actions = np.empty(len(masks), np.int64)
    for row in range(len(masks)):
        joins = others = 0
        for action in range(DEAL):
            joins |= np.int64(masks[row, action]) << action
        for action in range(DEAL, STANDARD_ACTIONS):
            others |= np.int64(masks[row, action]) << action - DEAL
        place = int(uniform[row] * (count(joins) + count(others)))
        first, legal = (0, joins) if place < count(joins) else (DEAL, others)
        for _ in range(place - count(joins) if first else place):
            legal &= legal - 1
        actions[row] = first + lowest(legal) if legal else -1
    return actions


@numba.njit
def choose_slot(masks: np.ndarray, uniform: np.ndarray) -> np.ndarray:
    """`choose_legal` for the masks of `moves`, which are filled from the front."""
    actions = np.empty(len(masks), np.int64)
    for row in range(len(masks)):
        filled = 0
        for slot in range(masks.shape[1]):
            filled += masks[row, slot]
        actions[row] = int(uniform[row] * filled)
    return actions


def gymnasium_batch(env_id: str, rows: int, calls: int, **keywords: Any) -> Work:
    """A native batch from `gym.make_vec`."""
    envs, generator = gym.make_vec(env_id, rows, **keywords), np.random.default_rng(0)
    _, infos = envs.reset(seed=0)
    choose = choose_slot if "slot_actions" in infos else choose_legal

    def work() -> int:
        nonlocal infos
        for _ in range(calls):
            if infos:
                actions = choose(infos["action_mask"], generator.random(rows))
            else:
                actions = generator.integers(2, size=rows)
            *_, infos = envs.step(actions)
        return rows * calls

    return work


def redraw_positions(rows: int, calls: int) -> Work:
    """`redraw` on new deals, which have the most hidden cards."""
    positions = Positions.from_deals(range(_FIRST_DEAL, _FIRST_DEAL + rows))

    def work() -> int:
        for seed in range(calls):
            positions.redraw(seed)
        return rows * calls

    return work


def play_positions(rows: int, calls: int) -> Work:
    """`masks` and `play`, on deals that start again while nearly all are still in play."""
    start = Positions.from_deals(range(_FIRST_DEAL, _FIRST_DEAL + rows))
    generator = np.random.default_rng(0)

    def work() -> int:
        for call in range(calls):
            if call % _OPENING_MOVES == 0:
                positions = start.copy()
            positions.play(choose_legal(positions.masks().view(np.int8), generator.random(rows)))
        return rows * calls

    return work


def expand_positions(rows: int, calls: int) -> tuple[Work, Work]:
    """`children`, and `repeat` with `play`, which is told the legal actions free of charge."""
    positions = Positions.from_deals(range(_FIRST_DEAL, _FIRST_DEAL + rows))
    counts, actions = positions.masks().sum(axis=1), positions.masks().nonzero()[1]

    def children() -> int:
        for _ in range(calls):
            positions.children()
        return rows * calls

    def repeat_and_play() -> int:
        for _ in range(calls):
            positions.repeat(counts).play(actions)
        return rows * calls

    return children, repeat_and_play


def pgx_2048(rows: int, calls: int) -> Work:
    """Pgx's 2048 under `jit` and `vmap`, with its own wrapper for resets."""
    import jax
    import pgx
    from pgx.experimental import auto_reset

    game = pgx.make("2048")
    step_all = jax.vmap(auto_reset(game.step, game.init))

    @jax.jit
    def step(states: Any, key: Any) -> tuple[Any, Any]:
        key, choice, chance = jax.random.split(key, 3)
        actions = jax.random.categorical(choice, jax.numpy.log(states.legal_action_mask))
        return step_all(states, actions, jax.random.split(chance, rows)), key

    key = jax.random.key(0)
    states = jax.jit(jax.vmap(game.init))(jax.random.split(key, rows))

    def work() -> int:
        nonlocal states, key
        for _ in range(calls):
            states, key = step(states, key)
        jax.block_until_ready(states)
        return rows * calls

    return work
