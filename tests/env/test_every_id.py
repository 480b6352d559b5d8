"""What must hold for every ID, in numbers, in bytes and in words."""

import copy
import pickle

import gymnasium as gym
import numpy as np
import pytest
from env.playing import DEAL, IDS, assert_same, random_legal
from gymnasium.utils.env_checker import check_env

from scorpion_env import Positions
from scorpion_env.wrappers import TextGame

pytestmark = pytest.mark.parametrize("env_id", IDS)
every_view = pytest.mark.parametrize("view", ["cards", "compact", "moves", "text"])


def make(env_id, view, **keywords):
    if view == "text":
        return TextGame(gym.make(env_id, **keywords))
    return gym.make(env_id, observation=view, **keywords)


def step(env, action):
    return env.step(env.unwrapped.game.describe(action) if isinstance(env, TextGame) else action)


def future(env, steps=40):
    """All that seeded random play returns, through the ends of episodes."""
    random, results = np.random.default_rng(0), []
    for _ in range(steps):
        results.append(step(env, random_legal(env.unwrapped.action_masks(), random)))
        if any(results[-1][2:4]):
            results.append(env.reset())
    return results


@pytest.mark.filterwarnings("error", "ignore:.*different from the unwrapped")
@pytest.mark.parametrize("view", ["compact", "moves", "text"])
def test_gymnasiums_checker_passes(env_id, view):
    check_env(make(env_id, view), skip_render_check=True)


@every_view
def test_a_seed_fixes_all_and_a_copy_carries_on(env_id, view):
    env, twin = (make(env_id, view, reward="progress", max_episode_steps=15) for _ in range(2))
    assert_same((env.reset(seed=1), future(env, 20)), (twin.reset(seed=1), future(twin, 20)))
    copies = copy.deepcopy(env), pickle.loads(pickle.dumps(env))
    expected = future(env)
    for one in copies:
        assert_same(future(one), expected)
    assert twin.reset(seed=2)[1]["deal"] != env.reset(seed=1)[1]["deal"]


@pytest.mark.parametrize("view", ["cards", "compact", "moves"])
def test_the_batch_equals_sync_vector_env_and_so_does_its_copy(env_id, view):
    keywords = {"observation": view, "max_episode_steps": 20}
    native, sync = (gym.make_vec(env_id, 4, mode, **keywords) for mode in (None, "sync"))
    assert native.observation_space == sync.observation_space
    assert_same(native.reset(seed=2), sync.reset(seed=2))
    random = np.random.default_rng(0)
    for index in range(50):
        actions = random_legal(native.action_masks(), random)
        assert_same(native.step(actions), sync.step(actions))
        if index == 10:
            native = pickle.loads(pickle.dumps(native))


@every_view
def test_other_hidden_cards_change_nothing_until_one_turns_up(env_id, view):
    env, compared = make(env_id, view, reward="progress", render_mode="ansi"), 0

    def shown(positions, action):
        first = env.reset(options={"positions": positions}), env.render()
        before = env.unwrapped.game.face_down
        second = step(env, action), env.render()
        return first, second if env.unwrapped.game.face_down == before else None

    for seed in range(4):
        env.reset(seed=seed)
        real = Positions.from_games([env.unwrapped.game])
        other = real.redraw(seed)
        assert other.keys() != real.keys()
        legal = real.game(0).legal_actions()
        for action in range(len(legal) - 1) if view == "moves" else set(legal) - {DEAL}:
            expected = shown(real, action)
            assert_same(shown(other, action), expected)
            compared += expected[1] is not None
    assert compared
