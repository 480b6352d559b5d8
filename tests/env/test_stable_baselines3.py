"""Stock Stable-Baselines3 on the environments, with no wrapper of ours."""

import gymnasium as gym
import numpy as np
import pytest
import torch
from env.playing import IDS, make
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.callbacks import MaskableEvalCallback
from stable_baselines3 import DQN, PPO
from stable_baselines3.common.env_checker import check_env
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.monitor import Monitor

SMALL = {"seed": 0, "device": "cpu", "policy_kwargs": {"net_arch": [16]}}
ON_POLICY = {"n_steps": 64, "n_epochs": 1, **SMALL}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("env_id", IDS)
@pytest.mark.parametrize("observation", ["cards", "compact", "moves"])
def test_check_env_passes_without_warnings(env_id, observation):
    env = gym.make(env_id, observation=observation, render_mode="rgb_array")
    check_env(env, skip_render_check=False)


@pytest.mark.parametrize(
    ("env_id", "observation"),
    [
        ("Scorpion-v0", "cards"),
        ("Wasp-v0", "cards"),
        ("ScorpionEasy-v0", "compact"),
        ("Scorpion-v0", "moves"),
    ],
)
@pytest.mark.parametrize(
    ("algorithm", "settings"),
    [(PPO, ON_POLICY), (MaskablePPO, ON_POLICY), (DQN, {"buffer_size": 400, **SMALL})],
)
def test_stock_algorithms_train(env_id, observation, algorithm, settings):
    env = gym.make(env_id, observation=observation, reward="progress")
    model = algorithm("MlpPolicy", env, **settings)
    before = torch.nn.utils.parameters_to_vector(model.policy.parameters()).clone()
    model.learn(320)
    after = torch.nn.utils.parameters_to_vector(model.policy.parameters())
    assert after.isfinite().all()
    assert not after.equal(before)
    assert len(model.ep_success_buffer) > 0


def test_maskable_ppo_and_its_callback_play_only_legal_moves(tmp_path):
    envs = make_vec_env("Scorpion-v0", 2, seed=0, env_kwargs={"on_illegal": "raise"})
    validation = Monitor(make(split="validation", on_illegal="raise"))
    callback = MaskableEvalCallback(
        validation, n_eval_episodes=10, eval_freq=64, log_path=str(tmp_path), verbose=0
    )
    MaskablePPO("MlpPolicy", envs, **ON_POLICY).learn(256, callback)
    with np.load(tmp_path / "evaluations.npz") as log:
        assert log["results"].shape == (2, 10)
        assert np.array_equal(log["results"], log["successes"])
