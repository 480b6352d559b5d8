"""A folder of shards gives its results to the agent that played them, and to no other."""

import functools
import json
import os
import shutil
import threading
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner

import scorpion_env
from scorpion_agents import Evaluation, evaluate, load_agent
from scorpion_agents._cli import main
from scorpion_agents._jobs.folder import our_source_hash
from scorpion_env import Game, Positions, winnable_deals

DATA = Path(__file__).parents[1] / "data"
SETTINGS = {"deals": 20, "split": "validation", "progress": False, "workers": 1, "solver": False}
ANOTHER = r"plays deal \d+ otherwise than the agent whose results are in .*same_agents=True"


def last_legal(observation, mask):
    return np.flatnonzero(mask)[-1]


def contents(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir()}


def test_an_agent_is_known_by_its_play_whatever_it_holds_or_reads(tmp_path, monkeypatch):
    def mine(observation, mask, lock=threading.Lock()):  # noqa: B008
        return np.flatnonzero(mask)[int(os.environ["PLACE"])]

    run = functools.partial(evaluate, shards=tmp_path, **SETTINGS)
    monkeypatch.setenv("PLACE", "-1")
    first = run("random", mine)
    assert run("random", {"mine": last_legal}) == first  # Its seconds are the stored ones.
    (tmp_path / "agent1-000001.json").unlink()
    before = contents(tmp_path)
    monkeypatch.setenv("PLACE", "0")
    with pytest.raises(ValueError, match=f"mine {ANOTHER}"):
        run("random", mine)
    assert contents(tmp_path) == before


def test_one_other_move_in_a_late_game_is_noticed_though_the_same_games_are_won(tmp_path):
    deal = winnable_deals("validation")[164]
    opening = Positions.from_deals([deal]).observe()[0]

    def nearly(observation, mask):
        return mask.argmax() if np.array_equal(observation, opening) else last_legal(None, mask)

    settings = SETTINGS | {"deals": 200, "shard_size": 30}
    first = evaluate({"it": last_legal}, shards=tmp_path, **settings)
    assert evaluate({"it": nearly}, **settings)["it"].outcomes == first["it"].outcomes
    with pytest.raises(ValueError, match=f"it plays deal {deal} otherwise"):
        evaluate({"it": nearly}, shards=tmp_path, **settings)


def test_an_agent_that_cannot_repeat_itself_resumes_on_the_users_word(tmp_path):
    random = np.random.default_rng(0)

    def fickle(observation, mask):
        return random.choice(np.flatnonzero(mask))

    first = evaluate(fickle, shards=tmp_path, **SETTINGS)["fickle"]
    (tmp_path / "agent1-000001.json").unlink()
    with pytest.raises(ValueError, match=ANOTHER):
        evaluate(fickle, shards=tmp_path, **SETTINGS)
    resumed = evaluate(fickle, shards=tmp_path, same_agents=True, **SETTINGS)["fickle"]
    assert resumed.outcomes[:10] == first.outcomes[:10] and len(resumed.outcomes) == 20


def test_other_weights_under_the_same_name_are_refused(tmp_path):
    first = evaluate({"it": load_agent("moves/seed-0")}, shards=tmp_path, **SETTINGS)
    assert evaluate({"it": load_agent("moves/seed-0")}, shards=tmp_path, **SETTINGS) == first
    with pytest.raises(ValueError, match=ANOTHER):
        evaluate({"it": "moves/seed-1"}, shards=tmp_path, **SETTINGS)


def test_fresh_deals_resume_with_the_seed_that_was_drawn_for_them(tmp_path):
    run = functools.partial(evaluate, "random", shards=tmp_path, **SETTINGS | {"split": "fresh"})
    assert run() == run()


def test_an_edit_to_our_own_source_changes_its_hash(tmp_path, monkeypatch):
    monkeypatch.setattr(scorpion_env, "__file__", str(tmp_path / "__init__.py"))
    (tmp_path / "rules.py").write_text("EDITED = False")
    before = our_source_hash.__wrapped__()
    (tmp_path / "rules.py").write_text("EDITED = True")
    assert our_source_hash.__wrapped__() != before


@pytest.mark.parametrize(
    "command",
    ["evaluate greedy --deals 2", "census 1 10", "ceiling --deals 1 --effort 0.001 --face-down 1"],
)
def test_shards_are_refused_once_our_own_source_has_changed(command, tmp_path, monkeypatch):
    def run():
        return CliRunner().invoke(main, [*command.split(), "--workers", "1", "--shards", tmp_path])

    assert run().exit_code == run().exit_code == 0
    monkeypatch.setattr("scorpion_agents._jobs.folder.our_source_hash", lambda: "edited")
    refused = run()
    assert refused.exit_code == 2 and "made with other source code" in refused.stderr
    for module in "_jobs.folder", "_jobs.job":
        monkeypatch.setattr(f"scorpion_agents.{module}.__version__", "99.0")
    later = run()
    assert later.exit_code == 0 and ("Warning" in later.stderr) == ("greedy" not in command)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"deals": [37, 39]}, "games is"),
        ({"deals": [Game.from_deal(37), Game.from_deal(38)]}, "games is"),
        ({"face_down": (3, 3, 3)}, "face_down is"),
        ({"batch": 5, "shard_size": 10}, "batch is"),
        ({"on_illegal": "lose"}, "on_illegal is"),
    ],
)
def test_other_games_or_another_way_to_play_them_are_refused(change, message, tmp_path):
    settings = SETTINGS | {"deals": [37, 38], "split": None, "shards": tmp_path}
    assert evaluate("random", **settings) == evaluate("random", **settings)
    with pytest.raises(ValueError, match=f"other settings: {message}"):
        evaluate("random", **settings | change)


def test_a_folder_of_version_1_opens_and_says_which_shipped_agent_has_changed(tmp_path):
    folder = shutil.copytree(DATA / "shards-v1-agents", tmp_path / "shards")
    agents = {"run": DATA / "run-v1", "network": "network", "mine": last_legal}
    run = functools.partial(evaluate, shards=folder, **SETTINGS)
    with pytest.warns(UserWarning, match="results of network as scorpion-env 0.1.0") as caught:
        evaluation = run(agents)
    assert len(caught) == 1
    for place, agent in enumerate(evaluation.agents, start=1):
        shards = map(json.loads, map(Path.read_text, sorted(folder.glob(f"agent{place}-*"))))
        assert agent.outcomes == "".join(shard["result"]["outcomes"] for shard in shards)
    with pytest.raises(ValueError, match=f"mine {ANOTHER}"), pytest.warns(UserWarning):
        run(agents | {"mine": lambda observation, mask: mask.argmax()})
    (folder / "agent2-000001.json").unlink()
    with pytest.raises(ValueError, match="unfinished job"):
        run(agents, same_agents=True)


def test_stored_shards_of_version_3_open(tmp_path):
    folder = shutil.copytree(DATA / "shards-v3", tmp_path / "shards")
    job = json.loads((folder / "job.json").read_text())
    (folder / "job.json").write_text(json.dumps(job | {"source": our_source_hash()}))
    stored = evaluate("random", last_legal, shards=folder, **SETTINGS)
    assert stored["random"].outcomes == evaluate("random", **SETTINGS)["random"].outcomes


def test_stored_shards_of_version_2_open(tmp_path):
    folder = shutil.copytree(DATA / "shards-v2", tmp_path / "shards")
    agents = {"seeds": ["random", last_legal], "first": lambda observation, mask: 0}, "greedy"
    settings = SETTINGS | {"split": "fresh", "face_down": (2, 2), "batch": 5, "shard_size": 10}
    evaluation = evaluate(*agents, seed=7, on_illegal="lose", shards=folder, **settings)
    assert evaluation == Evaluation.load(DATA / "results-v2" / "results.json")
    assert evaluation["first"].illegal == 20
