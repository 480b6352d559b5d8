"""`train(..., algorithm=)`, by public names alone."""

import collections
import math
import os
import re
import runpy
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
from click.testing import CliRunner

from scorpion_agents import evaluate, load_agent, plot_curves, read_curves, train
from scorpion_agents._cli import main

SMALL = {
    "steps": 40,
    "device": "cpu",
    "checkpoint_every": 10,
    "validation": {"deals": 2},
    "env": {"games": 4},
    "network": {"kind": "mlp", "width": 6, "layers": 1},
}
REINFORCE = """
import os, torch

def reinforce(run):
    optimiser = torch.optim.Adam(run.network.parameters(), run.settings["rate"])
    optimiser = run.keep("optimiser", optimiser)
    observations, info = run.envs.reset()
    while True:
        if (run.seed, run.steps) == (1, 24) and "KILL" in os.environ:
            os.kill(os.getpid(), 9)
        logits, values = run.network(torch.tensor(observations))
        illegal = torch.tensor(~run.envs.action_masks())
        policy = torch.distributions.Categorical(logits=logits.masked_fill(illegal, -1e8))
        actions = policy.sample()
        observations, rewards, *_ = run.envs.step(actions.numpy())
        errors = torch.tensor(rewards) - values
        loss = (errors.square() - errors.detach() * policy.log_prob(actions)).mean()
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        updates = next(iter(optimiser.state.values()))["step"]
        yield len(actions), {"loss": loss, "updates": updates}
"""


def idle(run):
    while True:
        yield 10, {}


class Box:
    def __init__(self, state=None):
        self.state = state

    def state_dict(self):
        return self.state

    def load_state_dict(self, state):
        self.state = state


@pytest.mark.slow
def test_two_seeds_are_killed_resumed_plotted_and_evaluated(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("my_method.py").write_text(REINFORCE)
    Path("mine.yaml").write_text(str(SMALL | {"seeds": [0, 1], "settings": {"rate": 1e-3}}))
    command = [sys.executable, "-m", "scorpion_agents", "train", "--algorithm=my_method:reinforce"]
    killed = subprocess.run([*command, "mine.yaml", "--workers=1"], env=os.environ | {"KILL": "1"})
    assert killed.returncode == -signal.SIGKILL
    with pytest.raises(ValueError, match="as algorithm=, or as --algorithm module:name"):
        train("runs/mine", resume=True)
    further = ["runs/mine", "--resume", "--set=steps=48", "--workers=2"]
    resumed = subprocess.run([*command, *further], capture_output=True, text=True)
    assert (resumed.returncode, "semaphore" in resumed.stderr) == (0, False), resumed.stderr

    curves = read_curves("runs/mine")
    assert curves["updates"][1:].tolist() == (curves["steps"][1:] / 4).tolist() == [*range(1, 13)]
    assert len(plot_curves("runs/mine", "quickstart").axes[0].collections) == 2
    results = evaluate("runs/mine:weights=final", "quickstart", deals=30, workers=1)
    assert results["quickstart"].win_rate > results["runs/mine:weights=final"].win_rate
    assert not any(b"my_method" in path.read_bytes() for path in Path("runs").rglob("*.*"))


def test_the_same_seed_gives_the_same_run(tmp_path):
    (tmp_path / "method.py").write_text(REINFORCE)
    reinforce = runpy.run_path(tmp_path / "method.py")["reinforce"]
    losses = []
    for name, seed in [("first", 1), ("again", 1), ("other", 2)]:
        config = SMALL | {"seed": seed, "settings": {"rate": 0.01}}
        losses.append(
            read_curves(train(config, tmp_path / name, algorithm=reinforce).folder)["loss"]
        )
    assert losses[0][1:].tolist() == losses[1][1:].tolist() != losses[2][1:].tolist()


def test_the_seed_fixes_the_deals_and_neighbouring_seeds_share_none(tmp_path):
    dealt = []

    def algorithm(run):
        dealt.append(set(run.envs.reset()[1]["deal"].tolist()))
        yield from idle(run)

    config = SMALL | {"steps": 10, "env": {"games": 32}}
    for name, seed in enumerate([0, 0, 1]):
        train(config | {"seed": seed}, tmp_path / str(name), algorithm=algorithm)
    train(tmp_path / "0", overrides={"steps": 20}, resume=True, algorithm=algorithm)
    first, again, other, resumed = dealt
    assert first == again and first.isdisjoint(other | resumed)


def test_the_trainer_counts_the_games_that_an_algorithm_plays(tmp_path):
    wins, lengths, player = [], [], load_agent("greedy")

    def algorithm(run):
        (observations, _), moves = run.envs.reset(), np.zeros(4)
        for _ in range(200):
            actions = player.act(observations, run.envs.action_masks())
            observations, rewards, ended, *_ = run.envs.step(actions)
            wins.extend(rewards[ended])
            lengths.extend(moves[ended] + 1)
            moves = (moves + 1) * ~ended
        yield 800, {}

    curves = read_curves(train(SMALL, tmp_path, algorithm=algorithm).folder)
    assert 0 < curves["win_rate"][-1] == pytest.approx(np.mean(wins), rel=1e-4)
    assert curves["game_length"][-1] == pytest.approx(np.mean(lengths), rel=1e-4)


def test_an_algorithm_without_masks_gets_the_configs_on_illegal(tmp_path):
    def algorithm(run):
        run.envs.reset()
        yield 40, {"ended": run.envs.step([76] * 4)[2].mean()}

    train(SMALL, tmp_path, overrides={"env.on_illegal": "terminate"}, algorithm=algorithm)
    assert read_curves(tmp_path)["ended"][-1] == 1


def test_the_run_offers_the_users_own_module_and_the_configs_games(tmp_path):
    class Mine(torch.nn.Linear):
        def __init__(self, observation_space, action_space):
            super().__init__(observation_space.shape[0], action_space.n + 1)

        def forward(self, observations):
            outputs = super().forward(observations)
            return outputs[:, 1:], outputs[:, 0]

    def algorithm(run):
        assert (type(run.network), run.device.type, run.seed) == (Mine, "cpu", 3)
        assert run.envs.metadata["autoreset_mode"].value == "SameStep"
        assert run.envs.reset(seed=0)[1]["deal"].tolist() == [120_001] * 128
        run.network.eval()
        while True:
            yield np.int64(10), {"progress": run.progress, "rate": run.learning_rate}
            assert not run.network.training

    overrides = {"steps": 40, "seed": 3, "env.deals": [120_001], "validation.deals": 2}
    train("graph", tmp_path, overrides=overrides, network=Mine, algorithm=algorithm)
    curves = read_curves(tmp_path)
    assert curves["progress"][1:].tolist() == [0, 0.25, 0.5, 0.75]
    assert curves["rate"][1:].tolist() == [4e-3, 3e-3, 2e-3, 1e-3]
    assert load_agent(tmp_path, network=Mine, weights="final").observation == "cards"


TYPED = """
steps: 10
validation: {deals: 1}
settings:
  {rate: 3e-4, size: 1_000, flag: no, name: adam, id: '007', word: "none", nothing: null,
  steps: 500, limit: .inf, layers: [8, 0.5], inner: {a.b: '1e3', lines: "x\\n y "}}
"""
MEANT = {"rate": 3e-4, "size": 1000, "flag": False, "name": "adam", "id": "007", "word": "none"}
MEANT |= {"nothing": None, "steps": 500, "limit": math.inf, "layers": [8, 0.5]}
MEANT |= {"inner": {"a.b": "1e3", "lines": "x\n y "}}


@pytest.mark.parametrize("typed", [False, True])
def test_settings_are_plain_values_and_the_same_on_resuming(tmp_path, typed):
    seen = []

    def algorithm(run):
        seen.append(repr(run.settings))
        run.settings["layers"].clear()
        yield from idle(run)

    (tmp_path / "config.yaml").write_text(TYPED)
    config = tmp_path / "config.yaml" if typed else SMALL | {"steps": 10, "settings": MEANT}
    run = train(config, tmp_path / "run", algorithm=algorithm).folder
    train(run, overrides={"steps": 20}, resume=True, algorithm=algorithm)
    assert seen == [repr(MEANT)] * 2
    load_agent(run, weights="final")  # `settings.steps` is not the run's own.
    with pytest.raises(ValueError, match=r"started with settings\.rate 0\.0003, not 1"):
        train(run, overrides={"settings.rate": 1}, resume=True, algorithm=algorithm)


STATE = {
    1: torch.tensor([1e20], dtype=torch.bfloat16),
    "1": [np.arange(3, dtype=np.uint8), torch.tensor(True)],
    (0, "a"): (None, -math.inf, 2**70, {"tensor": "text"}),
    "recent": collections.deque([0.5], 4),
}


def keeping(state, found):
    def algorithm(run):
        found.append(run.keep("box", Box(state)).state)
        yield from idle(run)

    return algorithm


def test_a_run_does_not_go_on_without_what_it_kept(tmp_path):
    found = []
    train(SMALL, tmp_path, algorithm=keeping(STATE, found))
    with pytest.raises(ValueError, match="holds 'box', which the algorithm has not kept again"):
        train(tmp_path, overrides={"steps": 50}, resume=True, algorithm=idle)
    train(tmp_path, overrides={"steps": 60}, resume=True, algorithm=keeping({}, found))
    assert repr(found) == repr([STATE, STATE])


def test_the_stored_checkpoint_of_version_2_resumes(tmp_path):
    run, found = (
        shutil.copytree(Path(__file__).parents[1] / "data/checkpoint-v2", tmp_path / "r"),
        [],
    )
    train(run, overrides={"steps": 50}, resume=True, algorithm=keeping({}, found))
    assert repr(found) == repr([STATE])


def spoil(run):
    next(run.network.parameters()).data.fill_(math.nan)
    yield 10, {}


@pytest.mark.parametrize(
    ("then", "message"),
    [
        (lambda run: [], "returned before the config's 40 steps"),
        (lambda run: [(0, {})], "yielded 0 steps"),
        (lambda run: [(2.5, {})], "yielded 2.5 steps"),
        (lambda run: [(math.nan, {})], "yielded nan steps"),
        (lambda run: [None], "must yield the steps that it played and a dictionary"),
        (lambda run: [{"loss": 1}], "must yield the steps that it played and a dictionary"),
        (lambda run: [(10, {"loss": torch.tensor(math.nan)})], "yielded nan for 'loss'"),
        (lambda run: [(10, {"loss": torch.ones(4)})], "'loss', not an array of shape (4,)"),
        (lambda run: [(10, {"loss": "low"})], "one number for 'loss', not 'low'"),
        (lambda run: [(10, {"steps": 1})], "the trainer logs 'steps' itself"),
        (lambda run: [(10, {1: 1})], "must be a line of text"),
        (lambda run: [run.keep("rate", 0.1)], "a float lacks the methods state_dict"),
        (lambda run: [run.keep("box", Box()) for _ in "12"], "the name 'box' twice"),
        (lambda run: [run.keep("box", Box({"f": len}))], "box/f cannot be kept"),
        (spoil, "training diverged at step 30"),
        (lambda run: [int("mine")], "invalid literal for int()"),
    ],
)
def test_a_failing_algorithm_is_explained_and_its_checkpoint_stays(tmp_path, then, message):
    def algorithm(run):
        yield from [(10, {}), (10, {})]
        yield from then(run)

    with pytest.raises(ValueError, match=re.escape(message)) as raised:
        train(SMALL, tmp_path, algorithm=algorithm)
    assert "after step 20. The checkpoint of step 20 stays" in raised.value.__notes__[0]
    train(tmp_path, resume=True, algorithm=idle)
    assert read_curves(tmp_path)["steps"].tolist() == [0, 10, 20, 30, 40]


@pytest.mark.parametrize(
    ("algorithm", "overrides", "message"),
    [
        ("ppo", {}, "algorithm must be a function that takes `run`"),
        (idle(None), {}, "not a generator"),
        (lambda: None, {}, "too many positional arguments"),
        (lambda run: None, {}, "it returned a NoneType"),
        (idle, {"algorithm": "dqn"}, "algorithm does not apply when you pass your own"),
        (None, {"algorithm": "ppo", "settings.rate": 1}, "the section 'settings' does not apply"),
        (idle, {"settings.code": len}, "settings should hold only numbers"),
        (idle, {"settings.many": range(3000)}, "settings is too large to store"),
    ],
)
def test_bad_input_is_refused_and_leaves_the_folder_free(tmp_path, algorithm, overrides, message):
    with pytest.raises(ValueError, match=message):
        train(SMALL, tmp_path, overrides=overrides, algorithm=algorithm)
    train(SMALL | {"steps": 1}, tmp_path, algorithm=idle)


def interrupted(run):
    try:
        yield 10, {}
        signal.raise_signal(signal.SIGTERM)
        yield from idle(run)
    finally:
        Path("closed").touch()


def test_a_stopped_run_is_saved_and_says_how_to_go_on(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("mine.yaml").write_text(str(SMALL))
    name = f"{__name__}:interrupted"
    result = CliRunner().invoke(main, ["train", "mine.yaml", "--algorithm", name])
    assert "Stopped and saved at step 20" in result.stderr
    assert f"scorpion train runs/mine --resume --algorithm {name}" in result.stderr
    assert Path("closed").exists()
