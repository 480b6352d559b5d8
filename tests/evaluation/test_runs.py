"""Run folders as entries: their own rules, their seeds, and a network of the user's."""

import csv
import json
import re

import numpy as np
import pytest
import torch
from click.testing import CliRunner

from scorpion_agents import Evaluation, evaluate, load_agent, train
from scorpion_agents._cli import main
from scorpion_agents._evaluation.lineup import agent_and_deals
from scorpion_agents._support.statistics import paired_interval, seeds_interval
from scorpion_env import Game, Rules

HERE = {"deals": 30, "split": "validation", "progress": False, "workers": 1}
TINY = {
    "algorithm": "ppo",
    "steps": 16,
    "threads": 1,
    "device": "cpu",
    "validation": {"every": 16, "deals": 2},
    "ppo": {"rollout": 4, "batch_size": 16, "epochs": 1},
}


class Linear(torch.nn.Module):
    def __init__(self, observation_space, action_space):
        super().__init__()
        self.layer = torch.nn.Linear(observation_space.shape[0], action_space.n + 1)

    def forward(self, observations):
        outputs = self.layer(observations)
        return outputs[:, 1:], outputs[:, 0]


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    folder, mlp = tmp_path_factory.mktemp("runs"), {"network": {"kind": "mlp", "width": 6}}
    for name, env in {"wasp": {"any_card_fills_gap": True}, "easy": {"face_down": [1] * 4}}.items():
        train(TINY | mlp | {"env": {"games": 4, **env}}, folder / name, progress=False)
    settings = {"network": Linear, "workers": 1, "progress": False}
    train(TINY | {"env": {"games": 4}, "seeds": [0, 1, 5]}, folder / "mine", **settings)
    return folder


def command(*arguments):
    options = "--deals", 10, "--split", "validation", "--workers", 1
    return CliRunner().invoke(main, ["evaluate", *map(str, (*arguments, *options))])


def test_all_play_by_a_runs_own_rules_and_pattern_unless_told_otherwise(runs):
    for wasp in runs / "wasp", load_agent(runs / "wasp"):
        assert evaluate("greedy", wasp, **HERE).rules == Rules(any_card_fills_gap=True)
    assert evaluate(runs / "easy", "network", **HERE).face_down == (1, 1, 1, 1)
    assert evaluate(runs / "easy", face_down=(3, 3, 3), **HERE).face_down == (3, 3, 3)
    assert json.loads(command(runs / "wasp", "--json").stdout)["rules"]["any_card_fills_gap"]
    assert "face down 2,2)" in command(runs / "easy", "--face-down", "2,2").stdout
    assert "cannot play under" in command(runs / "wasp", "--standard-rules").stderr


@pytest.mark.parametrize(
    ("names", "keywords", "message"),
    [
        (["wasp", "easy"], {}, "wasp was trained under rules .* and .*easy under .*apart"),
        (["easy", "mine"], {"network": Linear}, r"face_down \(1, 1, 1, 1\).*choose one with"),
        (["wasp"], {"deals": [Game.from_deal(37)], "split": None}, "cannot play under"),
        (["mine"], {}, "--network module:name"),
    ],
)
def test_runs_that_cannot_play_together_are_refused(runs, names, keywords, message):
    with pytest.raises(ValueError, match=message):
        evaluate(*(runs / name for name in names), **HERE | keywords)


def test_a_folder_of_seeds_is_one_entry(runs, tmp_path):
    result = evaluate({"mine": runs / "mine"}, "greedy", network=Linear, **HERE)
    singles = [runs / "mine" / f"seed-{seed}" for seed in (0, 1, 5)]
    apart = evaluate(*singles, network=Linear, solver=False, **HERE)
    won = np.array([agent.won for agent in apart.agents])
    mine = result["mine"]
    assert [agent.name for agent in result.agents] == ["mine", "greedy", "solver"]
    assert np.array_equal(mine.won, won) and len(np.unique(won, axis=0)) > 1
    assert (mine.win_rate, mine.interval) == (won.mean(), seeds_interval(won))
    assert result.difference("mine", "greedy")[1] == paired_interval(won, result["greedy"].won)
    assert "mine (3 seeds)" in str(result) and "greedy - mine" in str(result)
    for seed, rate in zip((0, 1, 5), won.mean(axis=1), strict=True):
        assert re.search(rf"\n  seed {seed} +[0-9]+ +{rate:.1%} ", str(result))
    assert "roughly normal" in str(result) and "roughly normal" not in str(apart)
    assert [row["seed"] for row in apart.rows()] == [0, 1, 5]
    assert evaluate({"mine": singles}, network=Linear, **HERE)["mine"].interval == mine.interval

    rows = [[row[key] for key in ("agent", "seed", "deals", "wins")] for row in result.rows()]
    assert rows[:3] == [["mine", s, 30, n] for s, n in zip((0, 1, 5), won.sum(1), strict=True)]
    assert rows[4] == ["solver", None, 30, 30]
    result.save(tmp_path / "rows.csv")
    stored = csv.DictReader((tmp_path / "rows.csv").read_text().splitlines())
    as_text = [{k: "" if v is None else str(v) for k, v in row.items()} for row in result.rows()]
    assert list(stored) == as_text
    result.save(tmp_path / "results.json")
    assert Evaluation.load(tmp_path / "results.json") == result


def test_a_job_for_one_agent_asks_for_one_seed(runs):
    with pytest.raises(ValueError, match=r"takes one agent.*such as .*seed-0"):
        agent_and_deals(runs / "mine", 1, None, None, network=Linear)


def test_the_command_takes_a_network_by_name_and_writes_rows(runs, tmp_path):
    out = tmp_path / "rows.csv"
    done = command(
        f"{runs / 'mine'}:weights=final", "--network", f"{__file__}:Linear", "--out", out
    )
    assert "(3 seeds)" in done.stdout, done.output
    assert [row["seed"] for row in csv.DictReader(out.read_text().splitlines())] == [*"015", ""]


def test_the_command_plays_listed_deals():
    done = CliRunner().invoke(
        main, ["evaluate", "greedy", "--deal", "#37", "--deal", "1", "--json"]
    )
    assert json.loads(done.stdout)["deal_numbers"] == [37, 1]
    assert "neither --deals nor --split" in command("greedy", "--deal", 37).stderr
