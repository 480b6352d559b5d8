"""Stable-Baselines3 models that learned from other observations than they would be given."""

import warnings

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.wrappers import NormalizeObservation, RescaleObservation, TransformObservation
from sb3_contrib import MaskablePPO
from stable_baselines3 import DQN, PPO
from stable_baselines3.common.vec_env import DummyVecEnv, VecNormalize

from scorpion_agents import evaluate
from scorpion_agents._agents.adapters import as_agent
from scorpion_agents.sb3 import ScorpionVecEnv
from scorpion_env import Positions, Rules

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
        lambda: TransformObservation(make(observation="moves"), lambda seen: seen / 2, None),
    ],
)
def test_a_model_trained_on_scaled_observations_is_refused_also_once_saved(scaled, tmp_path):
    model = trained(scaled())
    for agent in model, reloaded(model, tmp_path), reloaded(model, tmp_path, scaled()):
        with pytest.raises(
            ValueError, match=r"scaled observations; pass a function.*normalize_obs"
        ):
            evaluate(agent, **SETTINGS)


def test_a_model_that_was_loaded_without_its_normalizer_is_refused(tmp_path):
    model = reloaded(trained(VecNormalize(DummyVecEnv([make]))), tmp_path, make())
    with pytest.raises(ValueError, match="load it with that VecNormalize"):
        evaluate(model, **SETTINGS)


def test_a_plain_model_loaded_with_its_environment_plays_and_then_trains_as_it_would(tmp_path):
    model = DQN("MlpPolicy", ScorpionVecEnv(2), buffer_size=8, seed=0).learn(8)
    played, untouched = (reloaded(model, tmp_path, ScorpionVecEnv(2)) for _ in range(2))
    with warnings.catch_warnings():
        warnings.simplefilter("error", UserWarning)
        outcomes = evaluate(played, **SETTINGS)["DQN"].outcomes
    assert outcomes == evaluate(model, **SETTINGS)["DQN"].outcomes
    assert np.array_equal(played.get_env().reset(), untouched.get_env().reset())


@pytest.mark.parametrize("kind", [MaskablePPO, DQN])
def test_on_wasp_a_policy_is_sampled_and_q_values_are_not(kind):
    small = {"buffer_size": 1} if kind is DQN else {}
    model = kind("MlpPolicy", gym.make("Wasp-v0"), seed=0, **small)
    positions = Positions.from_deals([37], Rules(any_card_fills_gap=True)).repeat(2_000)
    seen, masks = positions.observe(), positions.masks()
    if kind is MaskablePPO:
        model.policy.action_net.bias.data[48] = 1.5
    agent = as_agent(model, positions.rules)
    scores, shares = agent.scores(seen, masks)[0], np.bincount(agent.act(seen, masks), None, 413)
    expected = scores == scores.max() if kind is DQN else np.exp(scores) / np.exp(scores).sum()
    np.testing.assert_allclose(shares / 2_000, expected, atol=0.04)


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


def test_a_model_that_saw_the_hidden_cards_sees_them_here_and_is_marked():
    assert evaluate(trained(make(reveal_hidden=True)), **SETTINGS)["PPO"].sees_hidden
    assert not evaluate(trained(make()), **SETTINGS)["PPO"].sees_hidden
