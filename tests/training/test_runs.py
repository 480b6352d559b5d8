import json
import shutil
import statistics
import subprocess
import sys
from types import SimpleNamespace

import numpy as np
import pytest
import torch
import yaml
from click.testing import CliRunner
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from scorpion_agents import evaluate, load_agent, plot_curves, read_curves, train
from scorpion_agents._cli import main
from scorpion_agents._storage.run_folder import RunFolder
from scorpion_agents._training.setup import choose_device
from scorpion_env import Positions, Rules

ALGORITHMS = ["native-ppo", "ppo", "dqn", "teacher", "reinforce"]


def weights(run):
    """The last weights, and the optimisers' state."""
    return RunFolder(run).checkpoint().state


def same(first, second):
    return first.keys() == second.keys() and all((first[k] == second[k]).all() for k in first)


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture(scope="module")
def run(tiny_config, tmp_path_factory):
    return train(tiny_config(), tmp_path_factory.mktemp("run"), overrides={"seed": 5}).folder


def test_a_run_folder_describes_its_run(run):
    record = json.loads((run / "run.json").read_text())
    assert (record["format"], record["version"], record["seed"]) == ("scorpion-run", 1, 5)
    assert record["versions"]["torch"].split("+")[0] == torch.__version__.split("+")[0]
    config = yaml.safe_load((run / "config.yaml").read_text())
    assert (config["seed"], config["ppo"]["clip_range"]) == (5, 0.2)
    curves = read_curves(run)
    assert curves["steps"].tolist() == [0, 64, 128, 192, 256]
    assert np.isfinite(curves["validation_win_rate"]).tolist() == [True, False, True, False, True]
    np.testing.assert_allclose(curves["learning_rate"][1:], [1e-3, 7.5e-4, 5e-4, 2.5e-4])


def test_tensorboard_reads_the_same_figures(run):
    events = EventAccumulator(str(run / "tensorboard")).Reload().Scalars("entropy")
    assert [event.step for event in events] == [64, 128, 192, 256]
    np.testing.assert_allclose([e.value for e in events], read_curves(run)["entropy"][1:], 1e-6)


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_the_same_seed_gives_the_same_run(tiny_config, tmp_path, algorithm):
    for name, seed in [("first", 1), ("again", 1), ("other", 2)]:
        train(tiny_config(algorithm), tmp_path / name, overrides={"seed": seed})
    assert same(weights(tmp_path / "first"), weights(tmp_path / "again"))
    assert not same(weights(tmp_path / "first"), weights(tmp_path / "other"))


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_a_finished_run_can_be_trained_further(tiny_config, tmp_path, algorithm):
    train(tiny_config(algorithm), tmp_path)
    before, curve = weights(tmp_path), read_curves(tmp_path)["steps"].tolist()
    train(tmp_path, overrides={"steps": 512}, resume=True)
    after, longer = weights(tmp_path), read_curves(tmp_path)["steps"].tolist()
    assert longer[: len(curve)] == curve
    assert longer[-1] == 512
    assert not np.array_equal(before["network/mix"], after["network/mix"])
    count = next(key for key in before if key.endswith("/step"))
    assert after[count] == 2 * before[count]


def test_the_best_weights_are_kept(tiny_config, tmp_path, monkeypatch):
    games = (SimpleNamespace(won=np.arange(8) < wins) for wins in (2, 7, 3))
    monkeypatch.setattr("scorpion_agents._training.loop.play_games", lambda *_: next(games))
    assert train(tiny_config(), tmp_path).win_rates == {0: 7 / 8}
    assert RunFolder(tmp_path).weights().steps == 128
    best, final = RunFolder(tmp_path).weights(), RunFolder(tmp_path).final_weights()
    assert (final.steps, final.wins) == (256, 3)
    assert np.array_equal(final.arrays["mix"], weights(tmp_path)["network/mix"].astype(np.float16))
    assert same(load_agent(f"{tmp_path}:weights=final").weights.arrays, final.arrays)
    assert not same(best.arrays, final.arrays)


def test_validation_gives_what_evaluation_does(tiny_config, tmp_path):
    result = train(tiny_config(), tmp_path, overrides={"steps": 64, "validation.deals": 40})
    measured = evaluate(tmp_path, deals=40, split="validation", workers=1)
    assert measured.agents[0].win_rate == result.win_rates[0]


def test_several_seeds_are_reported_with_their_spread(tiny_config, tmp_path, run):
    result = train(tiny_config(), tmp_path, overrides={"seeds": [4, 5]}, workers=1)
    assert same(weights(result.runs[5]), weights(run))
    assert result.spread == statistics.stdev(result.win_rates.values())
    assert "standard deviation" in str(result)
    assert len(plot_curves(tmp_path, run).axes[0].lines) == 2
    with pytest.raises(ValueError, match=r"holds several seeds; name one, such as .*seed-4"):
        load_agent(tmp_path)


def test_seeds_trained_apart_are_one_folder_if_they_are_alike(tiny_config, tmp_path):
    for seed, rate in enumerate([1e-3, 1e-3, 2e-3]):
        overrides = {"seed": seed, "learning_rate": rate, "steps": 64, "threads": 1 + seed % 2}
        train(tiny_config(), tmp_path / f"seed-{seed}", overrides=overrides)
        if seed == 1:
            assert read_curves(tmp_path)["seeds"].tolist() == [2, 2]
    for read in read_curves, evaluate:
        with pytest.raises(ValueError, match="have different settings of learning_rate"):
            read(tmp_path)
    shutil.rmtree(tmp_path / "seed-2")
    train(tmp_path / "seed-1", overrides={"steps": 128}, resume=True)
    with pytest.raises(ValueError, match="have different settings of steps"):
        read_curves(tmp_path)


def test_seeds_are_compared_by_the_deals_in_their_files(tiny_config, tmp_path):
    for seed in (0, 1):
        deals = range(120_001 + seed, 120_200)
        overrides = {"seed": seed, "steps": 1, "env.deals": deals}
        train(tiny_config(), tmp_path / f"seed-{seed}", overrides=overrides)
    with pytest.raises(ValueError, match=r"have different settings of env\.deals"):
        read_curves(tmp_path)


def test_a_game_is_chosen_by_its_id(tiny_config, tmp_path):
    options = ["--out", str(tmp_path), "--env", "ScorpionEasy-v0", "--set", "steps=1"]
    assert CliRunner().invoke(main, ["train", str(tiny_config()), *options]).exit_code == 0
    env = yaml.safe_load((tmp_path / "config.yaml").read_text())["env"]
    assert (env["face_down"], env["games"]) == ([1, 1, 1, 1], 8)
    with pytest.raises(ValueError, match=r"started with env\.any_card_fills_gap False, not True"):
        train(tmp_path, env="Wasp-v0", resume=True)


def test_a_run_can_start_from_another(tiny_config, tmp_path, run):
    overrides = {"start_from": run, "steps": 1, "learning_rate": 1e-15}
    train(tiny_config("reinforce"), tmp_path / "next", overrides=overrides)
    assert same(RunFolder(tmp_path / "next").weights().arrays, RunFolder(run).weights().arrays)
    with pytest.raises(
        ValueError, match=r"has a graph of width 6 .* config has a graph of width 12"
    ):
        train(tiny_config(), tmp_path / "wider", overrides={**overrides, "network.width": 12})
    assert not (tmp_path / "wider").exists()


def test_each_stage_of_a_chain_starts_from_the_folder_that_it_names(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    small = {"steps": 1, "validation.deals": 2, "env.games": 4, "network.width": 6}
    small |= {"network.layers": 1, "network.knots": True}
    with pytest.raises(ValueError, match="run `scorpion train network-small` first"):
        train("network", overrides=small)
    for seed in (1, 2):  # The second goes to runs/teacher-2.
        train("teacher", overrides=small | {"seed": seed})
    for stage in ("network-small", "network", "wasp-small", "wasp"):
        last = train(stage, overrides=small).folder
    assert "start_from: runs/teacher\n" in (tmp_path / "runs/network-small/config.yaml").read_text()
    assert load_agent(last).rules.any_card_fills_gap


def test_an_unfinished_run_is_no_start_until_it_is_ended(tiny_config, tmp_path, run):
    config = shutil.copytree(run, start := tmp_path / "start") / "config.yaml"
    config.write_text(config.read_text().replace("steps: 256", "steps: 512"))
    overrides = {"start_from": start, "steps": 1}
    with pytest.raises(ValueError, match=r"is at step 256 of 512; .* --set steps=256"):
        train(tiny_config(), tmp_path / "next", overrides=overrides)
    train(start, overrides={"steps": 256}, resume=True)
    assert train(tiny_config(), tmp_path / "next", overrides=overrides).folder.exists()


@pytest.mark.parametrize(
    ("algorithm", "overrides"),
    [
        ("ppo", {"network.kind": "mlp", "env.observation": "grid", "env.reward": "progress"}),
        ("dqn", {"network.kind": "mlp", "env.observation": "grid"}),
        ("dqn", {"network.kind": "mlp", "env.observation": "compact"}),
        ("ppo", {"env.any_card_fills_gap": True}),
        ("reinforce", {"env.any_card_fills_gap": True, "coach.max_nodes": 0}),
        ("teacher", {"env.deal_only_when_stuck": True}),
    ],
)
def test_a_run_plays_by_its_own_rules_and_observation(
    tiny_config, tmp_path, positions, algorithm, overrides
):
    train(tiny_config(algorithm), tmp_path, overrides={**overrides, "steps": 128})
    agent = load_agent(tmp_path)
    assert agent.observation == overrides.get("env.observation", "cards")
    assert agent.rules.any_card_fills_gap == ("env.any_card_fills_gap" in overrides)
    _, observations, masks = positions(agent.rules, kind=agent.observation)
    assert masks[np.arange(len(masks)), agent.act(observations, masks)].all()


def test_a_run_refuses_other_rules_and_another_observation(run, positions):
    with pytest.raises(ValueError, match=r"was trained under .* and cannot play under"):
        load_agent(run, rules=Rules(any_card_fills_gap=True))
    with pytest.raises(ValueError, match="'cards' observations must have shape"):
        load_agent(run).act(*positions(Rules(), kind="grid")[1:])


def test_a_run_plays_without_torch(run):
    code = (
        "import sys; sys.modules['torch'] = sys.modules['pydantic'] = sys.modules['yaml'] = None\n"
        "import scorpion_agents, scorpion_env as env\n"
        "p = env.Positions.from_deals(range(1, 9))\n"
        "for name in sys.argv[1:]:\n"
        "    print(scorpion_agents.load_agent(name).act(p.observe(), p.masks()).tolist())"
    )
    names, positions = [run, "network"], Positions.from_deals(range(1, 9))
    assert (positions.masks().sum(axis=1) > 1).all()  # A forced move needs no network.
    expected = [load_agent(name).act(positions.observe(), positions.masks()) for name in names]
    printed = subprocess.check_output([sys.executable, "-c", code, *names], text=True)
    assert printed.splitlines() == [str(actions.tolist()) for actions in expected]


def test_a_run_is_never_overwritten(tiny_config, run, tmp_path):
    before = contents(run)
    with pytest.raises(ValueError, match="already holds a run"):
        train(tiny_config(), run)
    with pytest.raises(ValueError, match="was started with seed 5, not 0"):
        train(tiny_config(), run, resume=True)
    with pytest.raises(ValueError, match="already at step 256 of 256, so steps cannot be 10"):
        train(run, overrides={"steps": 10}, resume=True)
    with pytest.raises(ValueError, match="seeds can be added only to a run that began with a list"):
        train(run, overrides={"seeds": [5, 6]}, resume=True)
    assert contents(run) == before
    (tmp_path / "notes.txt").write_text("mine")
    with pytest.raises(ValueError, match="is not an empty folder"):
        train(tiny_config(), tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == ["notes.txt"]


def test_the_command_numbers_its_folders_and_resumes_the_latest(tiny_config, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    command = ["train", str(tiny_config()), "--set", "steps=64"]
    outputs = [CliRunner().invoke(main, command).stdout for _ in range(2)]
    assert "runs/ppo " in outputs[0]
    assert "runs/ppo-2 " in outputs[1]
    CliRunner().invoke(main, [*command, "--set", "steps=128", "--resume"])
    assert [read_curves(f"runs/{name}")["steps"][-1] for name in ("ppo", "ppo-2")] == [64, 128]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--set", "step=1"], "did you mean 'steps'?"),
        (["--set", "device=cuda:99"], "device is cuda:99, but torch finds"),
        (["--set", "validation.deals=2e4"], "validation.deals is too large"),
        (["--set", "start_from=nowhere"], "start_from: nowhere is not a run folder"),
        (["--set", "start_from=runs/teacher"], "run `scorpion train teacher` first"),
        (["--set", "env.deals=[100026]"], "deal 100026, which is a validation deal"),
        (["--env", "Wasp"], "env.id should be 'Scorpion-v0', 'Wasp-v0'"),
        (["--resume"], "there is no run to resume"),
    ],
)
def test_bad_input_stops_the_command_before_any_work(
    tiny_config, tmp_path, monkeypatch, options, message
):
    monkeypatch.chdir(tmp_path)
    result = CliRunner().invoke(main, ["train", str(tiny_config()), *options])
    assert (result.exit_code, result.stdout) == (2, "")
    assert message in result.stderr
    assert list(tmp_path.iterdir()) == []


def test_a_missing_extra_is_named(tiny_config, monkeypatch):
    monkeypatch.setitem(sys.modules, "sb3_contrib", None)
    monkeypatch.delitem(sys.modules, "scorpion_agents._training.algorithms.sb3_ppo", raising=False)
    result = CliRunner().invoke(main, ["train", str(tiny_config())])
    assert result.exit_code == 2
    assert "scorpion-env[train]" in result.stderr


@pytest.mark.parametrize(("available", "expected"), [(True, "cuda"), (False, "cpu")])
def test_auto_takes_a_gpu_where_there_is_one(monkeypatch, available, expected):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: available)
    assert choose_device("auto").type == expected


def test_a_chart_names_a_figure_that_was_not_logged(run):
    with pytest.raises(ValueError, match="no metric 'los' was logged; there are steps"):
        plot_curves(run, figures=("los",))
