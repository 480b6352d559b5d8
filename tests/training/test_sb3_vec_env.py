import gymnasium as gym
import numpy as np
import pytest
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.evaluation import evaluate_policy
from sb3_contrib.common.maskable.utils import get_action_masks
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.vec_env import DummyVecEnv

from scorpion_agents.sb3 import ScorpionVecEnv


def assert_same_infos(ours, theirs):
    for one, other in zip(ours, theirs, strict=True):
        for info in (one, other):
            info.get("episode", {}).pop("t", None)
        np.testing.assert_equal(one, other)


@pytest.mark.parametrize(
    ("env_id", "keywords"),
    [("Scorpion-v0", {}), ("Wasp-v0", {"max_episode_steps": 25, "observation": "grid"})],
)
def test_it_equals_monitored_single_environments(env_id, keywords):
    ours = ScorpionVecEnv(3, env_id, **keywords)
    theirs = DummyVecEnv([lambda: Monitor(gym.make(env_id, **keywords))] * 3)
    for envs in (ours, theirs):
        envs.seed(7)
    np.testing.assert_array_equal(ours.reset(), theirs.reset())
    random, endings = np.random.default_rng(0), []
    for _ in range(150):
        masks = get_action_masks(ours)
        np.testing.assert_array_equal(masks, get_action_masks(theirs))
        actions = (masks * (1 + random.random(masks.shape))).argmax(1)
        *arrays, infos = ours.step(actions)
        *their_arrays, their_infos = theirs.step(actions)
        np.testing.assert_equal(arrays, their_arrays)
        assert_same_infos(infos + ours.reset_infos, their_infos + theirs.reset_infos)
        endings += [info["TimeLimit.truncated"] for info in infos if "episode" in info]
    assert len(endings) > 5
    assert any(endings) == (env_id == "Wasp-v0")


@pytest.mark.parametrize(
    ("options", "deals"), [({"deal": 37}, [37, 37]), ([{"deal": 5}, {"deal": 6}], [5, 6])]
)
def test_options_choose_the_deals(options, deals):
    envs = ScorpionVecEnv(2)
    envs.set_options(options)
    envs.reset()
    assert [info["deal"] for info in envs.reset_infos] == deals


@pytest.mark.filterwarnings("error")
def test_stock_maskable_ppo_trains_and_is_evaluated_on_it():
    envs = ScorpionVecEnv(4, on_illegal="raise")
    model = MaskablePPO("MlpPolicy", envs, n_steps=64, n_epochs=1, seed=0, device="cpu").learn(256)
    assert len(model.ep_info_buffer) > 0
    _, lengths = evaluate_policy(model, envs, 4, return_episode_rewards=True)
    assert len(lengths) == 4
    assert max(lengths) <= 53


def test_it_draws_all_games_in_one_picture():
    envs = ScorpionVecEnv(2, render_mode="rgb_array")
    envs.reset()
    assert envs.render().size == 2 * envs.get_images()[0].size


@pytest.mark.parametrize("env_id", ["ScorpionEasy-v0", "scorpion_env:ScorpionEasy-v0"])
def test_an_id_is_taken_with_or_without_its_package(env_id):
    envs = ScorpionVecEnv(2, env_id, observation="compact")
    envs.seed(3)
    single = gym.make(env_id, observation="compact")
    np.testing.assert_array_equal(envs.reset()[0], single.reset(seed=3)[0])
