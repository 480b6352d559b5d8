"""The shipped seeds of the reward track."""

import pytest

from scorpion_agents import evaluate, load_agent, read_curves, train
from scorpion_agents._storage import baselines
from scorpion_agents._training.ship import ship
from scorpion_env import Rules
from scorpion_env._core import IDS, game_of

FEW = {"deals": 20, "split": "validation", "solver": False, "workers": 1}


@pytest.mark.parametrize(
    "name", [*baselines.baseline_names(baselines.CURVES), *(f"quickstart/{env}" for env in IDS)]
)
def test_each_curve_ends_with_the_weights_that_are_shipped(name):
    files = baselines.baseline_files(baselines.CURVES, name)
    assert list(files) == [0, 1, 2]
    for seed, file in files.items():
        curve, weights = read_curves(file), load_agent(f"{name}/seed-{seed}").weights
        assert curve["steps"][-1] == weights.steps
        assert curve["validation_win_rate"][-1] == weights.wins / weights.deals


@pytest.mark.parametrize("env", IDS)
def test_quickstart_has_seeds_for_each_id_and_they_beat_greedy(env):
    chosen = load_agent("quickstart/seed-1", env=env)
    assert (chosen.rules, chosen.face_down) == game_of(env)
    ours, greedy = evaluate("quickstart", "greedy", env=env, **FEW | {"deals": 400}).agents
    assert ours.win_rate > greedy.win_rate


def test_a_shipped_study_plays_as_its_folder_does(tiny_config, tmp_path, monkeypatch):
    study = train(tiny_config(), tmp_path / "mine", overrides={"seeds": [4, 10]}, workers=1).folder
    monkeypatch.setattr(baselines, "DATA", tmp_path)
    ship(study)
    shipped, own = evaluate("mine", f"{study}:weights=final", **FEW).agents
    assert [(run.seed, run.outcomes) for run in shipped.seeds] == [
        (run.seed, run.outcomes) for run in own.seeds
    ]
    assert read_curves("mine")["seeds"][0] == 2


def test_a_run_in_the_current_folder_comes_before_the_baseline(tiny_config, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "mlp-100k").mkdir()
    assert load_agent("mlp-100k/seed-1:weights=final").weights.steps == 102_400
    train(tiny_config(), "mlp-100k", overrides={"steps": 64})
    assert load_agent("mlp-100k").weights.steps == 64


@pytest.mark.parametrize(
    ("name", "keywords", "message"),
    [
        ("mlp-100k", {}, "name one of mlp-100k/seed-0, "),
        ("mlp-100k/seed-3", {}, "name one of mlp-100k/seed-0, "),
        ("mlp-100k/seed-0", {"weights": "best"}, "has only its final weights"),
        ("mlp-100k/seed-0", {"rules": Rules(True)}, "cannot play under"),
        ("mlp-10k", {}, "did you mean 'mlp-100k'"),
    ],
)
def test_a_wrong_name_or_option_is_explained(name, keywords, message):
    with pytest.raises(ValueError, match=message):
        load_agent(name, **keywords)
