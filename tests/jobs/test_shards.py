import errno
import json
import shutil
from pathlib import Path

import pytest
from click.testing import CliRunner

from scorpion_agents import Evaluation, evaluate
from scorpion_agents._cli import main
from scorpion_agents._jobs import Job
from scorpion_env import Rules

DATA = Path(__file__).parents[1] / "data"
SETTINGS = {"deals": 20, "split": "validation", "progress": False, "workers": 1}


def run(path, work, count=4):
    with Job(1, path, progress=False, settings={"job": "squares"}) as job:
        results = job.run(lambda items: work(items[0]), range(count), 1, label="", unit="")
    return [result["square"] for result in results]


def square(index):
    return {"square": index**2}


def contents(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir()}


@pytest.mark.parametrize("stop", [KeyboardInterrupt(), OSError(errno.ENOSPC, "No space")])
def test_a_stopped_job_resumes_with_nothing_lost_or_done_twice(stop, tmp_path):
    done = []

    def work(index):
        done.append(index)
        if len(done) == 3:
            raise stop
        return square(index)

    with pytest.raises(type(stop), match="run the same again to resume"):
        run(tmp_path, work)
    (tmp_path / ".shard-000002.1234abcd.partial.json").write_text('{"format": "sco')
    assert run(tmp_path, work) == run(tmp_path, work) == [0, 1, 4, 9]
    assert done == [0, 1, 2, 2, 3]


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda text: text[:40], "damaged or is not JSON.*delete it"),
        (lambda text: text.replace('"square": 4', '"square": 5'), "damaged or belongs to another"),
        (lambda text: text.replace('"version": 1', '"version": 2'), "upgrade"),
    ],
)
def test_a_damaged_shard_is_named_and_can_be_run_again(damage, message, tmp_path):
    run(tmp_path, square)
    file = tmp_path / "shard-000002.json"
    file.write_text(damage(file.read_text()))
    with pytest.raises(ValueError, match=f"shard-000002.json .*{message}"):
        run(tmp_path, square)
    file.unlink()
    assert run(tmp_path, square) == [0, 1, 4, 9]


def test_a_copied_shard_is_not_counted_twice(tmp_path):
    run(tmp_path, square)
    shutil.copy(tmp_path / "shard-000003.json", tmp_path / "shard-000003 (copy).json")
    assert run(tmp_path, square) == [0, 1, 4, 9]
    shutil.copy(tmp_path / "shard-000003.json", tmp_path / "shard-000001.json")
    with pytest.raises(ValueError, match="belongs to another job"):
        run(tmp_path, square)


def test_a_folder_with_other_files_is_left_alone(tmp_path):
    (tmp_path / "thesis.txt").write_text("mine")
    with pytest.raises(ValueError, match=r"not empty and has no job\.json"):
        run(tmp_path, square)
    with pytest.raises(ValueError, match="is a file"):
        run(tmp_path / "thesis.txt", square)
    assert contents(tmp_path) == {"thesis.txt": b"mine"}


def test_another_release_reads_a_finished_job_but_does_not_continue_one(tmp_path, monkeypatch):
    run(tmp_path, square)
    monkeypatch.setattr("scorpion_agents._jobs.folder.__version__", "99.0")
    assert run(tmp_path, square) == [0, 1, 4, 9]
    (tmp_path / "shard-000000.json").unlink()
    with pytest.raises(ValueError, match="unfinished job of"):
        run(tmp_path, square)


def test_a_resumed_evaluation_equals_one_without_shards(tmp_path):
    evaluate("random", shards=tmp_path, **SETTINGS)
    (tmp_path / "agent1-000000.json").unlink()
    kept = contents(tmp_path)
    resumed = evaluate("random", shards=tmp_path, **SETTINGS)
    assert resumed["random"].outcomes == evaluate("random", **SETTINGS)["random"].outcomes
    assert kept.items() < contents(tmp_path).items()


@pytest.mark.parametrize(
    ("agent", "change", "message"),
    [
        ("random", {"seed": 1}, "seed is 0 there and 1 here"),
        ("random", {"deals": 30}, "deals is 20 there and 30 here"),
        ("random", {"split": "train"}, "split is"),
        ("random", {"shard_size": 20}, "shard_size is"),
        ("random", {"rules": Rules(deal_only_when_stuck=True)}, "deal_only_when_stuck is"),
        ("greedy", {}, "agents is"),
    ],
)
def test_a_folder_made_with_other_settings_is_refused(agent, change, message, tmp_path):
    evaluate("random", shards=tmp_path, **SETTINGS)
    before = contents(tmp_path)
    with pytest.raises(ValueError, match=f"other settings: {message}"):
        evaluate(agent, shards=tmp_path, **SETTINGS | change)
    assert contents(tmp_path) == before


@pytest.mark.filterwarnings("ignore:.*census was made by scorpion-env")
def test_stored_shards_of_version_1_open(tmp_path):
    folder = shutil.copytree(DATA / "shards-v1", tmp_path / "shards")
    evaluation = evaluate("random", "greedy", shards=folder / "evaluate", **SETTINGS)
    assert evaluation == Evaluation.load(DATA / "results-v1" / "results.json")

    command = "census 1 1000 --max-nodes 1e6 --workers 1 --shard-size 500 --check --json --shards"
    census = json.loads(CliRunner().invoke(main, [*command.split(), str(folder / "census")]).stdout)
    stored = [json.loads(file.read_text()) for file in sorted(folder.glob("census/shard-*"))]
    assert census["processor_seconds"] == sum(shard["result"]["seconds"] for shard in stored)
    assert (census["winnable"], census["table"]["confirmed"], census["undecided"]) == (113, 1000, 0)


def test_a_model_whose_weights_have_changed_is_refused(tmp_path):
    from stable_baselines3 import PPO

    model = PPO("MlpPolicy", "Scorpion-v0", seed=0)
    first = evaluate(model, shards=tmp_path, **SETTINGS)
    assert evaluate(model, shards=tmp_path, **SETTINGS) == first
    model.policy.action_net.bias.data[48] += 1
    with pytest.raises(ValueError, match="otherwise than the agent"):
        evaluate(model, shards=tmp_path, **SETTINGS)
