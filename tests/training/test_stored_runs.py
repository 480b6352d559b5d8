"""Run folders with weights of formats 1 and 2, which every later release must open."""

import json
import pickle
import shutil
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import safetensors.numpy
from torch import nn

from scorpion_agents import load_agent, read_curves, train
from scorpion_agents._storage.documents import read_arrays, write_arrays
from scorpion_agents._storage.run_folder import RunFolder
from scorpion_env import Game, observe

SAMPLE = Path(__file__).parents[1] / "data" / "run-v1"
CUSTOM_SAMPLE = SAMPLE.with_name("run-v2")
OTHERS = ["dqn", "teacher", "reinforce"]


class Narrow(nn.Sequential):
    def __init__(self, observation_space, action_space):
        inputs, outputs = observation_space.shape[0], action_space.n + 1
        super().__init__(nn.Linear(inputs, 2), nn.Linear(2, outputs))

    def forward(self, observations):
        outputs = super().forward(observations / 64)
        return outputs[:, 1:], outputs[:, 0]


@pytest.fixture
def run(tmp_path):
    return shutil.copytree(SAMPLE, tmp_path / "run")


def rewrite(path, kind, change, version=1):
    arrays, content = read_arrays(path, kind, 1)
    del content["format"], content["version"]
    change(arrays, content)
    write_arrays(path, kind, version, arrays, content)


def test_the_stored_run_plays_as_it_did():
    game = Game.from_deal(37)
    mask = np.isin(np.arange(77), game.legal_actions())
    scores = load_agent(SAMPLE).scores(observe(game)[None], mask[None])[0]
    np.testing.assert_allclose(
        scores[mask], [-0.08688, -0.0768, -0.06133, -0.09519, -0.11602, 0.01876, 0.03872], atol=1e-4
    )


def test_the_stored_checkpoint_resumes(run):
    train(run, overrides={"steps": 320}, resume=True)
    assert read_curves(run)["steps"].tolist() == [0, 64, 128, 192, 256, 320]


@pytest.mark.parametrize("name", ["run-v1", *(f"checkpoints-v1/{name}" for name in OTHERS)])
def test_the_optimisers_of_every_released_algorithm_go_on(tmp_path, name):
    run = RunFolder(shutil.copytree(SAMPLE.parent / name, tmp_path / "run"))

    def updates(run=run):
        return {a.item() for key, a in run.checkpoint().state.items() if key.endswith("/step")}

    (before,) = updates()
    train(run.path, overrides={"steps": 512}, resume=True)
    train(run.path, tmp_path / "fresh", overrides={"steps": 256})
    assert updates() == {before + count for count in updates(RunFolder(tmp_path / "fresh"))}


def test_the_stored_run_has_final_weights():
    assert load_agent(SAMPLE, weights="final").weights.steps == 256


@pytest.mark.filterwarnings(
    "error:the network takes"
)  # Its stored outputs are those that it gives.
def test_the_stored_run_of_a_users_network_plays_and_resumes(tmp_path):
    agent = load_agent(CUSTOM_SAMPLE, network=Narrow)
    assert (agent.observation, agent.reveal_hidden, agent.face_down) == ("compact", True, (2, 1))
    run = shutil.copytree(CUSTOM_SAMPLE, tmp_path / "run")
    train(run, overrides={"steps": 192}, resume=True, network=Narrow)
    assert read_curves(run)["steps"].tolist() == [0, 64, 128, 192]


def test_a_stored_run_of_a_users_algorithm_resumes_with_keys_that_it_did_not_record(tmp_path):
    def idle(run):
        run.keep("box", SimpleNamespace(state_dict=dict, load_state_dict=len))
        while True:
            yield 10, {}

    run = shutil.copytree(SAMPLE.with_name("checkpoint-v2"), tmp_path / "run")
    given = {"steps": 50, "ppo.epochs": 3, "env.on_illegal": "raise"}
    train(run, overrides=given, resume=True, algorithm=idle)
    with pytest.raises(ValueError, match=r"was started with dqn\.\w+ None"):
        train(run, overrides={"dqn.gamma": 1}, resume=True, algorithm=idle)


DAMAGE = {
    "empty": lambda data: b"",
    "cut short": lambda data: data[:-20],
    "one bit": lambda data: data[:-20] + bytes([data[-20] ^ 1]) + data[-19:],
    "edited": lambda data: data.replace(b'steps\\": ', b'steps\\":9', 1),
    "pickle": lambda data: pickle.dumps({"weights": [1.0]}),
    "foreign": lambda data: safetensors.numpy.save({"weights": np.ones(3)}),
}


@pytest.mark.parametrize("damage", DAMAGE)
@pytest.mark.parametrize("name", ["weights", "checkpoint"])
def test_a_damaged_file_is_named_and_left_alone(run, name, damage):
    path = run / f"{name}.safetensors"
    path.write_bytes(damaged := DAMAGE[damage](path.read_bytes()))
    with pytest.raises(ValueError, match=rf"{name}\.safetensors is (damaged|not a scorpion)"):
        load_agent(run) if name == "weights" else train(run, resume=True)
    assert path.read_bytes() == damaged


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda arrays, _: arrays.pop("mix"), "the array 'mix' does not fit"),
        (lambda arrays, _: arrays["mix"].fill(np.nan), "the array 'mix' holds NaN"),
        (lambda _, content: content["architecture"].update(width=12), "does not fit"),
        (
            lambda _, content: content["architecture"].update(observation="grid"),
            "observation 'grid'",
        ),
        (lambda _, content: content.pop("architecture"), "description is incomplete"),
    ],
)
def test_weights_that_do_not_fit_their_description_are_refused(run, change, message):
    rewrite(run / "weights.safetensors", "scorpion-weights", change)
    with pytest.raises(ValueError, match=message):
        load_agent(run)


def test_the_checkpoint_of_another_network_is_refused(run):
    path = run / "checkpoint.safetensors"
    rewrite(path, "scorpion-checkpoint", lambda arrays, _: arrays.pop("network/mix"))
    with pytest.raises(ValueError, match="does not fit the network"):
        train(run, resume=True)


def test_later_formats_are_refused(run):
    rewrite(run / "weights.safetensors", "scorpion-weights", lambda *_: None, version=99)
    with pytest.raises(ValueError, match=r"weights\.safetensors has format version 99"):
        load_agent(run)
    (run / "run.json").write_text(json.dumps({"format": "scorpion-run", "version": 2}))
    with pytest.raises(ValueError, match=r"run\.json has format version 2"):
        load_agent(run)


@pytest.mark.parametrize("name", ["run.json", "weights.safetensors"])
def test_a_missing_file_is_named(run, name):
    (run / name).unlink()
    with pytest.raises(ValueError, match=f"has no {name}"):
        load_agent(run)


def test_a_damaged_curve_is_named(run):
    (run / "curve.csv").write_text("steps,loss\n1,2,3\n")
    with pytest.raises(ValueError, match=r"curve\.csv is damaged"):
        read_curves(run)
