"""Stable-Baselines3 models that learned from other observations than they would be given."""

import warnings

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.wrappers import NormalizeObservation, RescaleObservation, TransformObservation
from sb3_contrib import MaskablePPO
from stable_baselines3 import PPO
from stable_baselines3.common.vec_env import DummyVecEnv, VecNormalize

from scorpion_agents import evaluate

SETTINGS = {"deals": 5, "split": "validation", "progress": False, "workers": 1, "solver": False}


def make(**keywords):
    return gym.make("Scorpion-v0", **keywords)


def trained(env, kind=PPO):
    options = {"n_steps": 4, "batch_size": 4, "n_epochs": 1, "policy_kwargs": {"net_arch": [4]}}
    return kind("MlpPolicy", env, seed=0, **options).learn(4)


def reloaded(model, folder, env=None):
    model.save(folder / "model")
    return type(model).load(folder / "model", env)


@pytest.mark.parametrize(
    "scaled",
    [
        lambda: VecNormalize(DummyVecEnv([make])),
        lambda: NormalizeObservation(make()),
        lambda: RescaleObservation(make(), np.float32(-1), np.float32(1)),
        lambda: TransformObservation(make(), lambda observation: observation / 2, None),
    ],
)
def test_a_model_trained_on_scaled_observations_is_refused_also_once_saved(scaled, tmp_path):
    model = trained(scaled())
    for agent in model, reloaded(model, tmp_path):
        with pytest.raises(
            ValueError, match=r"scaled observations; pass a function.*normalize_obs"
        ):
            evaluate(agent, **SETTINGS)


def test_a_model_loaded_with_an_environment_is_judged_by_what_is_left(tmp_path):
    model = reloaded(trained(VecNormalize(DummyVecEnv([make]))), tmp_path, make())
    with pytest.warns(UserWarning, match="trained under VecNormalize"):
        evaluate(model, **SETTINGS)
    env = NormalizeObservation(make())
    with pytest.raises(ValueError, match="scaled observations"):
        evaluate(reloaded(trained(env), tmp_path, env), **SETTINGS)


def test_the_function_that_the_message_shows_plays():
    normalizer = VecNormalize(DummyVecEnv([make]))
    model = trained(normalizer, MaskablePPO)
    with pytest.raises(ValueError) as refusal:
        evaluate(model, **SETTINGS)
    shown = str(refusal.value).partition("such as ")[2]
    agent = eval(shown, {"model": model, "normalizer": normalizer})
    assert len(evaluate(agent, **SETTINGS)["lambda"].outcomes) == 5


@pytest.mark.parametrize(
    "env",
    [
        lambda: VecNormalize(DummyVecEnv([make]), norm_obs=False),
        lambda: make(observation="compact"),
    ],
)
def test_a_model_trained_on_raw_observations_plays_with_no_warning(env, tmp_path):
    model = trained(env())
    with warnings.catch_warnings():
        warnings.simplefilter("error", UserWarning)
        first = evaluate(model, shards=tmp_path / "shards", **SETTINGS)
        loaded = evaluate(reloaded(model, tmp_path), **SETTINGS)
    assert loaded["PPO"].outcomes == first["PPO"].outcomes


def test_a_model_that_saw_the_hidden_cards_is_said_not_to_see_them_here():
    with pytest.warns(UserWarning, match="trained with reveal_hidden"):
        assert not evaluate(trained(make(reveal_hidden=True)), **SETTINGS)["PPO"].sees_hidden
