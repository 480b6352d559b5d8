"""A folder of shards gives its results to the agent that played them, and to no other."""

import functools
import importlib
import json
import os
import shutil
import subprocess
import sys
import threading
import warnings
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner

import scorpion_agents
import scorpion_env
from scorpion_agents import Evaluation, evaluate, load_agent
from scorpion_agents._cli import main
from scorpion_agents._jobs.digest import digest, our_source_hash
from scorpion_env import Game

DATA = Path(__file__).parents[1] / "data"
SETTINGS = {"deals": 20, "split": "validation", "progress": False, "workers": 1, "solver": False}

# Each is typed as in a notebook, and defines `agent`. PLACE is all that differs between two.
CELLS = {
    "array": """
class Player:
    def __init__(self, places): self._places = places
    def act(self, observations, masks): return [m.nonzero()[0][self._places[0]] for m in masks]
agent = Player(np.array([PLACE]))""",
    "default": "def agent(observation, mask, place=PLACE): return mask.nonzero()[0][place]",
    "partial": "agent = functools.partial(lambda at, o, mask: mask.nonzero()[0][at], PLACE)",
    "method": """
@dataclasses.dataclass
class Player:
    places: list = dataclasses.field(default_factory=lambda: [PLACE])
    def choose(self, observation, mask): return mask.nonzero()[0][self.places[0]]
agent = Player().choose""",
    "global": """
WHERE = {"place": PLACE, "words": {"one", "two", "three", frozenset("abc")}}
def helper(mask): return [legal[WHERE["place"]] for legal in mask.nonzero()][0]
def agent(observation, mask): return helper(mask)""",
    "class": """
class Base(abc.ABC):
    @property
    def place(self): return PLACE
class Player(Base):
    __slots__ = ()
    @staticmethod
    def legal(mask): return mask.nonzero()[0]
    def act(self, observations, masks): return [self.legal(mask)[self.place] for mask in masks]
agent = Player()""",
    "cached": """
@functools.cache
def place(): return PLACE
def agent(observation, mask): return mask.nonzero()[0][place()]""",
    "by name": """
class Settings:
    def __reduce__(self): return "settings"
settings = Settings()
settings.place = PLACE
def agent(observation, mask, nonzero=np.flatnonzero): return nonzero(mask)[settings.place]""",
    "compiled": """
place = numba.njit(lambda: PLACE)
def agent(observation, mask): return mask.nonzero()[0][place.py_func()]""",
    "enum": """
Side = enum.IntEnum("Side", {"CHOSEN": PLACE})
Pair = collections.namedtuple("Pair", "side", defaults=[Side.CHOSEN])
def agent(observation, mask): return mask.nonzero()[0][Pair().side]""",
    "subclass": """
class Player(scorpion_agents.Agent):
    def score_actions(self, observations, masks): return masks * np.arange(77) * -(2 * PLACE + 1)
agent = Player()""",
    "cycle": """
class Node: pass
first, second = Node(), Node()
first.others, second.others, second.place = {second, "a", "b"}, {first}, PLACE
def agent(observation, mask): return mask.nonzero()[0][first and second.place]""",
    "tensor": """
import torch
net = torch.nn.Sequential(torch.nn.Linear(1, 1))
net.load_state_dict({"0.weight": torch.ones(1, 1), "0.bias": torch.tensor([PLACE - 1.0])})
@torch.no_grad()
def agent(observation, mask): return mask.nonzero()[0][int(net(torch.ones(1)))]""",
}
IMPORTS = (
    "import abc, collections, dataclasses, enum, functools, numba, numpy as np, scorpion_agents"
)


def typed(cell, place=0):
    scope = {"__name__": "__main__"}
    exec(f"{IMPORTS}\n{CELLS[cell]}".replace("PLACE", str(place)), scope)
    return {"mine": scope["agent"]}


def last_legal(observation, mask):
    return np.flatnonzero(mask)[-1]


@pytest.mark.parametrize("cell", CELLS)
def test_an_agent_that_differs_in_anything_is_refused_and_the_same_one_resumes(cell, tmp_path):
    agent = typed(cell)
    first = evaluate(agent, shards=tmp_path, **SETTINGS)
    assert evaluate(agent, shards=tmp_path, **SETTINGS) == first  # Its seconds are the stored ones.
    assert evaluate(typed(cell), shards=tmp_path, **SETTINGS) == first
    with pytest.raises(ValueError, match="fingerprints is"):
        evaluate(typed(cell, -1), shards=tmp_path, **SETTINGS)


@pytest.mark.slow
def test_a_digest_is_the_same_in_a_new_process():
    script = f"""
import runpy
here = runpy.run_path({__file__!r})
for cell in here["CELLS"]: print(here["digest"](here["typed"](cell)))
for name in "network", "search": print(here["digest"](here["load_agent"](name)))"""
    environment = os.environ | {"PYTHONHASHSEED": "12345"}
    there = subprocess.check_output([sys.executable, "-c", script], env=environment, text=True)
    agents = [*map(typed, CELLS), load_agent("network"), load_agent("search")]
    assert there.split() == [digest(agent) for agent in agents]


@pytest.mark.parametrize(
    "source",
    [
        "from my_places import place\ndef agent(o, m): return m.nonzero()[0][place()]",
        "import my_places\ndef agent(o, m): return m.nonzero()[0][my_places.place()]",
        "def agent(o, m):\n import my_places\n return m.nonzero()[0][my_places.place()]",
    ],
)
def test_a_change_in_a_module_that_the_agent_imports_is_noticed(source, tmp_path, monkeypatch):
    def imported(place):
        (tmp_path / "my_places.py").write_text(f"PLACE = {place}\ndef place(): return PLACE")
        for name in "my_places", "my_agent":
            sys.modules.pop(name, None)
        importlib.invalidate_caches()
        return importlib.import_module("my_agent").agent

    (tmp_path / "my_agent.py").write_text(source)
    monkeypatch.syspath_prepend(tmp_path)
    run = functools.partial(evaluate, shards=tmp_path / "shards", **SETTINGS)
    assert run(imported(0)) == run(imported(0))
    with pytest.raises(ValueError, match="fingerprints is"):
        run(imported(-1))


@pytest.mark.parametrize("file", ["scorpion_agents/_agents/search.py", "scorpion_env/envs.py"])
def test_an_edit_to_our_own_source_changes_its_hash(file, tmp_path, monkeypatch):
    for package in scorpion_agents, scorpion_env:
        copy = tmp_path / package.__name__
        shutil.copytree(package.__path__[0], copy, ignore=shutil.ignore_patterns("__pycache__"))
        monkeypatch.setattr(package.__spec__, "submodule_search_locations", [str(copy)])
    before = our_source_hash.__wrapped__()
    with (tmp_path / file).open("a") as source:
        source.write("EDITED = True")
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
    for module in "_jobs.folder", "_evaluation.fingerprint":
        monkeypatch.setattr(f"scorpion_agents.{module}.__version__", "99.0")
    later = run()
    assert later.exit_code == 0 and ("Warning" in later.stderr) == ("greedy" not in command)


def test_an_agent_that_cannot_be_read_plays_but_does_not_resume(tmp_path):
    def locking(observation, mask, lock=threading.Lock()):  # noqa: B008
        return mask.argmax()

    with pytest.warns(UserWarning, match="cannot be resumed later.*lock"):
        evaluate(locking, shards=tmp_path, **SETTINGS)
    with pytest.raises(ValueError, match="locking cannot be told from another agent"):
        evaluate(locking, shards=tmp_path, **SETTINGS)


def test_a_shipped_agent_is_told_by_its_weights_and_options(tmp_path):
    network = load_agent("network")
    first = evaluate({"it": "network"}, shards=tmp_path, **SETTINGS)
    assert evaluate({"it": network}, shards=tmp_path, **SETTINGS) == first
    name, array = next(iter(network._weights.arrays.items()))
    network._weights.arrays[name] = array + 1
    with pytest.raises(ValueError, match="fingerprints is"):
        evaluate({"it": network}, shards=tmp_path, **SETTINGS)
    assert digest(load_agent("search:effort=2")) != digest(load_agent("search"))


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


def test_a_folder_of_version_1_opens_and_warns_of_each_agent_that_it_cannot_vouch_for(tmp_path):
    folder = shutil.copytree(DATA / "shards-v1-agents", tmp_path / "shards")
    agents = {"run": DATA / "run-v1", "network": "network", "mine": last_legal}
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        evaluation = evaluate(agents, shards=folder, **SETTINGS)
    assert [str(w.message).split("results for ")[1].split()[0] for w in caught] == [*agents][1:]
    for place, agent in enumerate(evaluation.agents, start=1):
        shards = map(json.loads, map(Path.read_text, sorted(folder.glob(f"agent{place}-*"))))
        assert agent.outcomes == "".join(shard["result"]["outcomes"] for shard in shards)
    with pytest.raises(ValueError, match="fingerprints is"), pytest.warns(UserWarning):
        evaluate(agents | typed("default"), shards=folder, **SETTINGS)
    (folder / "agent2-000001.json").unlink()
    with pytest.raises(ValueError, match="unfinished job"), pytest.warns(UserWarning):
        evaluate(agents, shards=folder, **SETTINGS)


@pytest.mark.filterwarnings("ignore:.*made by another release")
def test_stored_shards_of_version_2_open(tmp_path, monkeypatch):
    monkeypatch.setattr("scorpion_agents._evaluation.fingerprint.__version__", "99.0")
    folder = shutil.copytree(DATA / "shards-v2", tmp_path / "shards")
    agents = {"seeds": ["random", last_legal], "first": lambda observation, mask: 0}, "greedy"
    settings = SETTINGS | {"split": "fresh", "face_down": (2, 2), "batch": 5, "shard_size": 10}
    evaluation = evaluate(*agents, seed=7, on_illegal="lose", shards=folder, **settings)
    assert evaluation == Evaluation.load(DATA / "results-v2" / "results.json")
    assert evaluation["first"].illegal == 20
