"""Pickles, specs and datasets that commit d873e87 made still open, and go on as they did there."""

import hashlib
import json
import pickle
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.envs.registration import EnvSpec

from scorpion_env import Game, Rules, solve

SAMPLES = Path(__file__).parents[1] / "data/environments-v0"
EXPECTED = json.loads((SAMPLES / "expected.json").read_text())


def sample(name):
    return pickle.loads((SAMPLES / f"{name}.pickle").read_bytes())


def carry_on(env, steps):
    """A digest of all that `env` returns while the first legal action is played."""
    digest = hashlib.sha256()
    batch = isinstance(env, gym.vector.VectorEnv)
    for _ in range(steps):
        observation, *outcome, info = env.step(env.unwrapped.action_masks().argmax(axis=-1))
        if isinstance(observation, dict):
            observation = observation["observation"]
        for part in (observation, *outcome, info["action_mask"], info["deal"], info["moves"]):
            digest.update(np.asarray(part, np.float64).tobytes())
        if not batch and any(outcome[1:]):
            env.reset()
    return digest.hexdigest()[:16]


def test_a_game_keeps_its_position_its_rules_and_its_moves():
    game = sample("game")
    assert (game.to_text(), game.rules, game.moves) == (EXPECTED["game"], Rules(True), 5)
    for _ in range(5):
        game.undo()
    assert game.to_text() == Game.from_deal(37).to_text()


def test_a_row_of_a_batch_keeps_its_position_and_its_count_of_moves():
    game = sample("batch-row")
    assert (game.to_text(), game.moves) == (EXPECTED["batch-row"], 4)


def test_rules_and_solutions_are_equal_to_new_ones():
    assert sample("rules") == Rules(True, True)
    assert sample("solution") == solve(Game.from_deal(37))


@pytest.mark.parametrize("name", EXPECTED["futures"])
def test_an_environment_goes_on_as_it_would_have(name):
    assert carry_on(sample(name), 120) == EXPECTED["futures"][name]


@pytest.mark.parametrize("name", ["env", "env-wasp"])
def test_the_spec_in_a_pickle_makes_the_environment_and_its_batch(name):
    env = sample(name)
    assert gym.make(env.spec).observation_space == env.observation_space
    assert gym.make_vec(env.unwrapped.spec, 2).single_action_space == env.action_space


def test_a_spec_in_json_makes_the_same_environment():
    env = gym.make(EnvSpec.from_json((SAMPLES / "spec.json").read_text()))
    env.reset(seed=1)
    assert carry_on(env, 120) == EXPECTED["spec"]


@pytest.mark.ecosystem
def test_a_minari_dataset_replays_in_its_own_environment(monkeypatch):
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(SAMPLES / "minari"))
    dataset = pytest.importorskip("minari").load_dataset("scorpion/greedy-v0")
    env, (episode,) = dataset.recover_environment(), dataset
    env.reset(options={"deal": episode.infos["deal"][0]})
    seen = [env.step(action)[0]["observation"] for action in episode.actions]
    assert np.array_equal(seen, episode.observations["observation"][1:])
