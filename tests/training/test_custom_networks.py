import os
import pickle
import signal
import sys

import numpy as np
import pytest
import torch
from torch import nn

from scorpion_agents import evaluate, load_agent, read_curves, train
from scorpion_agents._storage.run_folder import RunFolder
from scorpion_agents._support.imports import import_named
from scorpion_env import Positions


class Awkward(nn.Module):
    """All that a module may hold besides float weights that every step uses."""

    def __init__(self, observation_space, action_space, activation=nn.Tanh):
        super().__init__()
        self.shape = observation_space.shape
        self.body = nn.Sequential(
            nn.Flatten(), nn.LazyLinear(8), nn.BatchNorm1d(8), nn.Dropout(0.2), activation()
        )
        self.head, self.unused = nn.Linear(8, action_space.n + 1), nn.Conv1d(2, 2, 1)
        self.large = nn.Parameter(torch.tensor(1e6 + 1))
        self.frozen = nn.Parameter(torch.tensor(-torch.inf), requires_grad=False)
        self.register_buffer("count", torch.tensor(2**40 + 1))
        self.register_buffer("coarse", torch.tensor(1e20, dtype=torch.bfloat16))

    def forward(self, observations):
        assert (observations.shape[1:], observations.dtype) == (self.shape, torch.float32)
        outputs = self.head(self.body(observations))
        return outputs[:, 1:], outputs[:, :1]


def changed(change):
    class Changed(Awkward):
        def forward(self, observations):
            return change(*super().forward(observations))

    return Changed


@pytest.fixture(scope="module")
def run(tiny_config, tmp_path_factory):
    return train(tiny_config(), tmp_path_factory.mktemp("run"), network=Awkward).folder


@pytest.mark.parametrize(
    ("algorithm", "observation"),
    [
        ("native-ppo", "grid"),
        ("ppo", "compact"),
        ("dqn", "grid"),
        ("teacher", "cards"),
        ("reinforce", "compact"),
    ],
)
def test_every_algorithm_trains_it_and_its_whole_state_is_kept(
    tiny_config, tmp_path, algorithm, observation
):
    overrides = {"env.observation": observation, "validation.deals": 30}
    train(tiny_config(algorithm), tmp_path, overrides=overrides, network=Awkward)
    before = RunFolder(tmp_path).final_weights().arrays
    train(tmp_path, overrides={"steps": 512}, resume=True, network=Awkward)
    after = RunFolder(tmp_path).final_weights().arrays
    assert not np.array_equal(before["head.weight"], after["head.weight"])
    assert after["body.2.num_batches_tracked"] > before["body.2.num_batches_tracked"] > 0
    best = RunFolder(tmp_path).weights().arrays
    assert (best["count"], best["large"], best["frozen"]) == (2**40 + 1, 1e6 + 1, -np.inf)
    assert best["coarse"] == torch.tensor(1e20, dtype=torch.bfloat16).item()
    agent = load_agent(tmp_path, network=Awkward, weights="final")
    played = evaluate(agent, deals=30, split="validation", solver=False, workers=1)
    assert played.agents[0].win_rate == read_curves(tmp_path)["validation_win_rate"][-1]


SHARED = nn.Linear(8, 78)


def sharing(*spaces):
    module = Awkward(*spaces)
    module.head = SHARED
    return module


@pytest.mark.parametrize(
    ("network", "message"),
    [
        (changed(lambda logits, values: (logits[:, :52], values)), r"returns is of shape \(3, 52"),
        (changed(lambda logits, values: (values, logits)), r"must return logits of shape \(3, 77"),
        (changed(lambda logits, values: logits), r"and values of shape \(3,\)"),
        (changed(lambda logits, values: (logits, values.squeeze())), r"of shape \(\)"),
        (changed(lambda logits, values: (logits.numpy(), values)), "returns is a ndarray"),
        (changed(lambda logits, values: (logits / 0, values)), "must be finite"),
        (lambda seen, actions: nn.Linear(5, 77), r"fails on float32 observations of shape"),
        (lambda seen, actions: nn.Flatten(), "no parameters to train"),
        (lambda seen, actions: None, "must return a torch.nn.Module, not NoneType"),
        (lambda: nn.Flatten(), "takes observation_space and action_space"),
        (nn.Linear(832, 77), "makes a module, not a Linear"),
        ("networks:small", "makes a module, not a str"),
        (sharing, "a new module at each call"),
    ],
)
def test_a_bad_network_is_refused_before_any_work(tiny_config, tmp_path, network, message):
    with pytest.raises(ValueError, match=message):
        train(tiny_config(), tmp_path / "run", network=network)
    assert list(tmp_path.iterdir()) == []


def test_a_run_says_what_to_pass_and_notices_another_network(run):
    with pytest.raises(ValueError, match="as network=, or as --network module:name"):
        load_agent(run)

    def larger(*spaces):
        module = Awkward(*spaces)
        module.unused = nn.Conv1d(2, 3, 1)
        return module

    message = r"not the one that was trained: size mismatch for unused.weight"
    with pytest.raises(ValueError, match=message):
        load_agent(run, network=larger)
    config = (run / "config.yaml").read_text()
    with pytest.raises(ValueError, match=message):
        train(run, resume=True, overrides={"steps": 512}, network=larger)
    assert (run / "config.yaml").read_text() == config
    with pytest.raises(ValueError, match="gives other outputs than in training"):
        load_agent(run, network=lambda *spaces: Awkward(*spaces, activation=nn.ReLU))


def test_a_loaded_run_pickles_and_leaves_torchs_seed_alone(run):
    state, positions = torch.get_rng_state(), Positions.from_deals([1, 2])
    agent = load_agent(run, network=Awkward)
    seen = positions.observe(), positions.masks()
    copied = pickle.loads(pickle.dumps(agent))
    np.testing.assert_array_equal(agent.scores(*seen), copied.scores(*seen))
    assert torch.get_rng_state().equal(state)


def test_a_network_that_is_always_random_plays_by_the_agents_seed(tiny_config, tmp_path):
    noisy = changed(lambda logits, values: (logits + torch.randn_like(logits), values))
    train(tiny_config(), tmp_path, overrides={"steps": 64}, network=noisy)
    positions = Positions.from_deals([1, 2])
    first, again, other = (
        load_agent(tmp_path, seed, network=noisy).scores(positions.observe(), positions.masks())
        for seed in (1, 1, 2)
    )
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)


def test_a_run_starts_only_from_its_own_kind(run, tiny_config, tmp_path):
    overrides = {"start_from": run, "steps": 64, "seed": 9, "learning_rate": 1e-12}
    train(tiny_config(), tmp_path / "next", overrides=overrides, network=Awkward)
    first, then = (RunFolder(path).weights().arrays for path in (run, tmp_path / "next"))
    np.testing.assert_allclose(then["head.weight"], first["head.weight"], atol=1e-8)
    with pytest.raises(ValueError, match=r"has a network of your own .* config has a graph"):
        train(tiny_config(), tmp_path / "ours", overrides=overrides)


@pytest.mark.slow
def test_sigterm_saves_every_seed_that_trains_side_by_side(tiny_config, tmp_path):
    parent = os.getpid()

    class Terminating(nn.Linear):
        """Sends SIGTERM to both processes, as a scheduler would, once both seeds have begun."""

        def __init__(self, observation_space, action_space):
            super().__init__(observation_space.shape[0], action_space.n + 1)

        def forward(self, observations):
            if torch.is_grad_enabled() and len(list(tmp_path.glob("*/curve.csv"))) == 2:
                os.kill(parent, signal.SIGTERM)
                os.kill(os.getpid(), signal.SIGTERM)
            outputs = super().forward(observations)
            return outputs[:, 1:], outputs[:, 0]

    overrides = {"seeds": [0, 1, 2], "steps": 1e12, "checkpoint_every": 1e12}
    with pytest.raises(KeyboardInterrupt, match=r"saved at step .* \(seed 1\), 0 \(seed 2\)"):
        train(tiny_config(), tmp_path, overrides=overrides, network=Terminating, workers=2)
    for run in (tmp_path / "seed-0", tmp_path / "seed-1"):
        assert RunFolder(run).checkpoint().steps == read_curves(run)["steps"][-1] > 0


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    (tmp_path / "code").mkdir()
    for name in ("here", "code/there", "code/json"):
        (tmp_path / f"{name}.py").write_text(f"class Kinds:\n    small = {name!r}")
    (tmp_path / "needy.py").write_text("import a_missing_library")
    yield
    for name in ("here", "there"):
        sys.modules.pop(name, None)


def test_code_is_named_by_its_module_or_its_file(folder):
    assert import_named("here:Kinds.small") == "here"
    assert import_named("code/there.py:Kinds.small") == "code/there"
    with pytest.raises(ModuleNotFoundError, match="a_missing_library"):
        import_named("needy:small")


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("here", "name your code as module:name"),
        ("nowhere.inner:small", "there is no module nowhere.inner"),
        ("nowhere.py:small", "there is no file nowhere.py"),
        ("here:large", "here.py defines no 'large'"),
        ("code/json.py:Kinds", "has the name of another module"),
    ],
)
def test_a_wrong_name_of_code_is_refused(folder, name, message):
    with pytest.raises(ValueError, match=message):
        import_named(name)
