"""A policy means the same, whichever algorithm trained it and however it is loaded."""

import copy
import shutil
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
import torch
from sb3_contrib import MaskablePPO
from torch import nn

from scorpion_agents import evaluate, load_agent, read_curves, train
from scorpion_agents._agents.adapters import as_agent
from scorpion_agents._storage.run_folder import RunFolder
from scorpion_agents._training.algorithms import native_ppo
from scorpion_agents._training.algorithms.sb3_ppo import LostAtTheLimit
from scorpion_agents.nn import CardGraph, CardGraphPolicy, load_network
from scorpion_agents.sb3 import ScorpionVecEnv
from scorpion_env import Positions, Rules, winnable_deals

ALGORITHMS = ["native-ppo", "ppo", "dqn", "teacher", "reinforce"]
SLOTS = {"env.observation": "moves", "network.kind": "slots", "network.width": 16}
FEW = {"deals": 20, "split": "validation", "solver": False, "workers": 1, "progress": False}
WASP = Rules(any_card_fills_gap=True)

BUDGETS = {
    "native-ppo": {"steps": 100_000, "env.games": 256, "ppo.batch_size": 256},
    "ppo": {"steps": 50_000, "env.games": 128, "ppo.batch_size": 256},
    "dqn": {"steps": 50_000, "env.games": 64, "dqn.buffer_size": 20_000, "dqn.batch_size": 128}
    | {"dqn.target_every": 1000, "dqn.lookahead": 8, "dqn.gamma": 1, "learning_rate": 5e-3},
    "teacher": {"steps": 30_000, "env.games": 128, "coach.value_weight": 5},
    "reinforce": {"steps": 30_000, "env.games": 128, "coach.value_weight": 5},
}


@pytest.mark.slow
@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_it_learns_to_beat_stock_last_and_its_value_is_its_return(tiny_config, tmp_path, algorithm):
    rarely = {"checkpoint_every": 1e6, "validation.every": 1e6, "learning_rate": 0.01}
    train(tiny_config(algorithm), tmp_path, overrides=SLOTS | rarely | BUDGETS[algorithm])
    floor, trained = evaluate(
        "stock-last", f"{tmp_path}:weights=final", **FEW | {"deals": 1000}
    ).agents
    assert trained.win_rate > floor.win_rate + 0.05

    openings = Positions.from_deals(winnable_deals("validation")[:1000]).observe("moves")
    values = load_network(tmp_path, weights="final")(torch.tensor(openings))[1]
    exploring = np.nanmean(read_curves(tmp_path)["win_rate"][-5:])
    assert values.mean().item() == pytest.approx(exploring, abs=0.15)


@pytest.mark.parametrize("env", ["Scorpion-v0", "Wasp-v0"])
@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_a_run_and_its_module_choose_alike(tiny_config, tmp_path, positions, algorithm, env):
    overrides = {"steps": 64, "validation.deals": 1}
    overrides |= {"coach.max_nodes": 50} if algorithm in ("teacher", "reinforce") else {}
    train(tiny_config(algorithm), tmp_path, overrides=overrides, env=env)
    run, module = load_agent(tmp_path), as_agent(load_network(tmp_path))
    _, observations, masks = positions(run.rules)
    chosen = run.act(observations, masks)
    assert (chosen == module.act(observations, masks)).mean() > 0.97
    highest = (chosen == run.scores(observations, masks).argmax(axis=1)).all()
    assert highest == (env != "Wasp-v0" or algorithm == "dqn")


@pytest.mark.parametrize("env", ["Scorpion-v0", "Wasp-v0"])
def test_the_shipped_weights_win_the_same_games_however_they_are_loaded(env):
    rules = Rules(any_card_fills_gap=env == "Wasp-v0")
    model = MaskablePPO(CardGraphPolicy, ScorpionVecEnv(1, env), policy_kwargs={"pretrained": True})
    ways = {"name": "network", "module": CardGraph.pretrained(rules), "model": model}
    ways["load_network"] = load_network("network", env=env)
    assert len({way.outcomes for way in evaluate(ways, env=env, **FEW).agents}) == 1


@pytest.mark.parametrize("rules", [Rules(), WASP])
def test_the_shipped_value_is_a_probability_in_every_form(positions, tiny_config, tmp_path, rules):
    observations, module = torch.tensor(positions(rules)[1]), CardGraph.pretrained(rules)
    values = module(observations)[1].detach()
    assert 0 <= values.min() < 0.6 < 0.8 < values.max() <= 1

    env = "Wasp-v0" if rules == WASP else "Scorpion-v0"
    envs = ScorpionVecEnv(1, env)
    model = MaskablePPO(CardGraphPolicy, envs, policy_kwargs={"pretrained": True})
    copied = CardGraph(envs.observation_space, envs.action_space, width=36, layers=6)
    copied.load_state_dict(module.state_dict())
    overrides = {"start_from": "network", "network": {"width": 36, "layers": 6, "knots": True}}
    overrides |= {"steps": 64, "learning_rate": 1e-9, "validation.deals": 1}
    train(tiny_config("ppo"), tmp_path, overrides=overrides, env=env)
    for found in (
        model.policy.predict_values(observations)[:, 0],
        copied(observations)[1],
        load_network(tmp_path, weights="final")(observations)[1],
    ):
        torch.testing.assert_close(found.detach(), values, atol=1e-4, rtol=0)


def test_a_state_dict_of_an_earlier_release_gives_the_values_that_it_gave(positions):
    module, observations = CardGraph.pretrained(), torch.tensor(positions(Rules())[1])
    probabilities = module(observations)[1]
    module.load_state_dict({f"weights.{name}": weight for name, weight in module.weights.items()})
    torch.testing.assert_close(module(observations)[1].sigmoid(), probabilities)


@pytest.mark.parametrize("name", ["teacher", "reinforce"])
def test_a_stored_value_in_log_odds_becomes_a_return_and_stays_one(tmp_path, positions, name):
    run = shutil.copytree(Path(__file__).parents[1] / "data/checkpoints-v1" / name, tmp_path / "r")
    for _ in range(2):
        module = load_network(run, weights="final")
        values = module(torch.tensor(positions(Rules(), kind=module.observation)[1]))[1]
        assert 0.3 < values.min() <= values.max() < 0.7  # Barely trained, its log odds are near 0.
        train(run, overrides={"steps": 512}, resume=True)


def test_the_libraries_algorithms_count_the_step_limit_as_the_end():
    envs = LostAtTheLimit(2, max_episode_steps=1)
    envs.reset()
    _, _, ended, infos = envs.step(envs.action_masks().argmax(axis=1))
    assert ended.all() and not any(info["TimeLimit.truncated"] for info in infos)


def test_our_algorithms_count_it_as_the_end_too():
    envs = gym.make_vec("Scorpion-v0", 2, autoreset_mode="SameStep", max_episode_steps=2)

    def hopeful(seen):
        return torch.zeros(2, 77), torch.ones(2)

    rollout, _ = native_ppo.play(hopeful, envs, envs.reset(seed=0)[0], 3, "cpu")
    advantages = native_ppo.estimate_advantages(rollout, gamma=1, gae_lambda=0.5)
    assert advantages.T.tolist() == [[-0.5, -1, 0]] * 2


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_dropout_and_batch_norm_leave_the_ratio_at_1_and_frozen_layers_frozen(
    tiny_config, tmp_path, algorithm
):
    class Moody(nn.Sequential):
        def __init__(self, observation_space, action_space):
            norm, first = nn.BatchNorm1d(78), nn.Linear(observation_space.shape[0], 78)
            super().__init__(first, nn.Dropout(0.3), norm, copy.deepcopy(norm).eval())

        def forward(self, observations):
            outputs = super().forward(observations)
            return outputs[:, 1:], outputs[:, 0]

    overrides = {"learning_rate": 1e-12, "steps": 192}
    train(tiny_config(algorithm), tmp_path, overrides=overrides, network=Moody)
    arrays = RunFolder(tmp_path).final_weights().arrays
    assert arrays["2.running_mean"].any() and not arrays["3.running_mean"].any()
    if algorithm != "dqn":
        assert np.nanmax(read_curves(tmp_path)["approx_kl"]) < 1e-6


@pytest.mark.parametrize("name", ["greedy", "search"])
def test_only_a_network_can_be_loaded_as_one(name):
    with pytest.raises(ValueError, match="does not play by a policy network"):
        load_network(name)
