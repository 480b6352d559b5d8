"""A whole study by public names alone: a network that is not ours, two settings, several seeds."""

import csv
import importlib.util
import os
import signal
import subprocess
import sys

import numpy as np
import pytest

from scorpion_agents import evaluate, load_agent, plot_curves, read_curves, train
from scorpion_env import Positions

NETWORK = """
import os
from torch import nn

class Small(nn.Module):
    def __init__(self, observation_space, action_space):
        super().__init__()
        self.body = nn.Sequential(nn.Linear(observation_space.shape[0], 8), nn.LayerNorm(8))
        self.policy, self.value = nn.Linear(8, action_space.n), nn.Linear(8, 1)

    def forward(self, observations):
        if os.path.exists(os.environ.get("KILLED_ONCE_THERE_IS", "")):
            os.kill(os.getpid(), 9)
        hidden = self.body(observations).relu()
        return self.policy(hidden), self.value(hidden)[:, 0]
"""
STEPS = [0, 64, 128, 192, 256]


@pytest.fixture
def small(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "my_networks.py").write_text(NETWORK)
    spec = importlib.util.spec_from_file_location("my_networks", "my_networks.py")
    spec.loader.exec_module(module := importlib.util.module_from_spec(spec))
    return module.Small


def scores(run, network):
    positions = Positions.from_deals([1, 2, 3])
    agent = load_agent(run, network=network, weights="final")
    return agent.scores(positions.observe(), positions.masks())


@pytest.mark.slow
def test_a_study_from_a_network_to_its_figure_and_table(small, tiny_config, tmp_path):
    command = [sys.executable, "-m", "scorpion_agents", "train", tiny_config(), "--out", "all"]
    command += ["--network", "my_networks:Small", "--set", "seeds=[0,1]", "--workers", "1"]
    killer = {"KILLED_ONCE_THERE_IS": "all/seed-1/checkpoint.safetensors"}
    assert subprocess.run(command, env=os.environ | killer).returncode == -signal.SIGKILL
    assert read_curves("all")["steps"].tolist() == [0, 64]
    with pytest.raises(ValueError, match=r"different numbers of steps \(seed 0: 256, seed 1: 64"):
        evaluate("all", network=small)
    with pytest.raises(ValueError, match="no final weights yet: it was last saved at step 64"):
        load_agent("all/seed-1", network=small, weights="final")
    with pytest.raises(ValueError, match="network=, or as --network module:name"):
        train("all", resume=True)
    train("all", resume=True, network=small, workers=1)

    few = {
        "algorithm": "ppo",
        "steps": 256,
        "seeds": [0, 1],
        "device": "cpu",
        "validation": {"every": 128, "deals": 8},
        "env": {"games": 8, "deals": 20},
        "ppo": {"rollout": 8, "batch_size": 32, "epochs": 1},
    }
    train(few, "few", network=small, workers=2)
    train(few | {"seeds": None, "seed": 1}, "alone", network=small)
    np.testing.assert_array_equal(scores("few/seed-1", small), scores("alone", small))
    assert not np.array_equal(scores("few/seed-0", small), scores("alone", small))

    first = (tmp_path / "few/seed-0/checkpoint.safetensors").read_bytes()
    added = train("few", resume=True, overrides={"seeds": [7]}, network=small)
    assert list(added.runs) == [0, 1, 7]
    assert (tmp_path / "few/seed-0/checkpoint.safetensors").read_bytes() == first

    curves = read_curves("few")
    assert curves["steps"].tolist() == read_curves("all")["steps"].tolist() == STEPS
    each = [read_curves(run)["entropy"] for run in added.runs.values()]
    np.testing.assert_allclose(curves["entropy"], np.mean(each, axis=0))
    axes = plot_curves("all", "few", path="figure.png").axes[0]
    assert (len(axes.lines), len(axes.collections)) == (2, 2)

    settings = {"all": "all:weights=final", "few": "few:weights=final"}
    evaluate(settings, network=small, deals=20, solver=False, workers=1).save("table.csv")
    with (tmp_path / "table.csv").open() as file:
        rows = list(csv.DictReader(file))
    seeds = [("all", "0"), ("all", "1"), ("few", "0"), ("few", "1"), ("few", "7")]
    assert [(row["agent"], row["seed"]) for row in rows] == seeds
    last = load_agent("few/seed-7", network=small, weights="final")
    assert int(rows[-1]["wins"]) == evaluate(last, deals=20, workers=1).agents[0].wins

    written = [path for run in ("all", "few") for path in (tmp_path / run).rglob("*.*")]
    assert not any(b"my_networks" in path.read_bytes() for path in written)
