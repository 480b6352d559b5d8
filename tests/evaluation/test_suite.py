"""One score over the five IDs."""

import csv
import json
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner

from scorpion_agents import Evaluation, Suite, evaluate, evaluate_suite, load_agent
from scorpion_agents._cli import main
from scorpion_agents._evaluation.outcomes import AgentResult, SeedsResult
from scorpion_agents._evaluation.suite import ANCHORS
from scorpion_env._core import IDS, game_of

ROOT = Path(__file__).parents[2]
HERE = {"progress": False, "workers": 1}
FLOORS, TOPS = np.transpose(list(ANCHORS.values()))


@pytest.fixture(scope="module")
def suite():
    return evaluate_suite("greedy", deals=30, split="validation", **HERE)


def made_up(won, deals):
    """Return the suite in which `won` of shape (IDs, seeds, deals) were the outcomes."""
    evaluations = {}
    for env, rows, numbers in zip(IDS, won, deals, strict=True):
        texts = ((row + ord("0")).astype(np.uint8).tobytes().decode() for row in rows)
        seeds = tuple(AgentResult("a", False, text, 0, seed=n) for n, text in enumerate(texts))
        rules, face_down = game_of(env)
        agents = (SeedsResult("a", seeds),)
        evaluations[env] = Evaluation(
            rules, "test", 0, tuple(numbers), 0.1, agents, face_down, 10, "raise"
        )
    return Suite(evaluations)


def test_the_score_is_the_mean_of_the_scaled_win_rates_that_evaluate_gives(suite):
    played = [
        evaluate("greedy", env=env, deals=30, split="validation", solver=False, **HERE)
        for env in IDS
    ]
    assert [suite[env]["greedy"].outcomes for env in IDS] == [e["greedy"].outcomes for e in played]
    scores = (np.array([e["greedy"].win_rate for e in played]) - FLOORS) / (TOPS - FLOORS)
    assert list(suite.scores.values()) == pytest.approx(scores)
    assert suite.interval[0] < suite.score == pytest.approx(scores.mean())
    row = "the suite {:.3f} {:.3f} to {:.3f}".format(suite.score, *suite.interval)
    assert row in " ".join(str(suite).split())


@pytest.mark.slow
def test_stock_last_wins_the_lower_anchors_on_their_deals():
    for env, floor in zip(IDS, FLOORS, strict=True):
        deals = 2_000 if env == "Scorpion-v0" else 1_000
        played = evaluate("stock-last", env=env, deals=deals, solver=False, **HERE)
        assert played["stock-last"].win_rate == floor


def test_the_protocol_gives_the_anchors():
    page = (ROOT / "docs/protocol.md").read_text(encoding="utf-8")
    for env, rates in ANCHORS.items():
        row = next(line for line in page.splitlines() if line.startswith(f"| `{env}`"))
        deals, *wins = (int(cell.split()[0].replace(",", "")) for cell in row.split("|")[2:5])
        assert tuple(count / deals for count in wins) == rates


@pytest.mark.parametrize(
    ("seeds", "spread", "shift"), [(1, 0, 0), (1, 0, 50), (1, 0, 100), (3, 0.04, 50), (5, 0.04, 0)]
)
def test_the_interval_holds_the_true_score_although_the_games_share_deals_and_seeds(
    seeds, spread, shift
):
    """Each ID's 100 deals begin `shift` after the last one's. A hard deal is hard in all."""
    random, rates = np.random.default_rng(0), np.array([0.6, 0.55, 0.85, 0.8, 0.7])
    deals, truth = (
        np.arange(100) + shift * np.arange(5)[:, None],
        (rates - FLOORS) / (TOPS - FLOORS),
    )
    held = 0
    for _ in range(300):
        hardness = random.random(500)[deals][:, None]
        skill = rates[:, None, None] + random.normal(0, spread, (seeds, 1))
        low, high = made_up(hardness < skill, deals + 1).interval
        held += low < truth.mean() < high
    assert 0.92 < held / 300 < (0.98 if seeds == 1 else 1)


def test_a_few_games_that_are_all_won_leave_a_wide_interval():
    suite = made_up(np.ones((5, 1, 3), bool), [[1, 2, 3]] * 5)
    assert suite.interval[0] < suite.score - 0.5 and suite.interval[1] == pytest.approx(suite.score)


def test_each_id_can_have_its_own_agent_or_seeds():
    agents = dict.fromkeys(IDS, "greedy") | {"Wasp-v0": ["greedy", "random"]}
    suite = evaluate_suite(agents, deals=10, **HERE)
    assert [len(suite[env].agents[0].seeds) for env in IDS] == [1, 2, 1, 1, 1]
    assert [row["env"] for row in suite.rows()].count("Wasp-v0") == 2
    assert "seed 1" in str(suite) and len(suite.plot().axes[0].patches) == 6


def test_fresh_deals_draw_one_seed_which_their_shards_keep(tmp_path):
    first, again = (
        evaluate_suite("random", 2, split="fresh", shards=tmp_path, **HERE) for _ in "12"
    )
    (seed,) = {first[env].seed for env in IDS}
    assert first == again and f"(seed {seed})" in str(first) and seed != 0


def never(observation, mask):
    raise AssertionError("a game was played")


@pytest.mark.parametrize(
    ("agent", "options", "cause"),
    [
        ({"Wasp-v0": never}, {}, "an agent for each of Scorpion-v0, .* got one for Wasp-v0"),
        ({"mine": never}, {}, "got one for mine"),
        (dict.fromkeys(IDS, never) | {"ScorpionII-v0": "gredy"}, {}, "did you mean 'greedy'"),
        (dict.fromkeys(IDS, never) | {"Wasp-v0": {"a": never}}, {}, "not a dictionary"),
        (load_agent("greedy"), {}, "(?s)was made for .*The game was Wasp-v0"),
        (never, {"deals": [37]}, "deals must be"),
        (never, {"env": "Wasp-v0"}, "leave env out"),
    ],
)
def test_a_bad_suite_is_refused_before_any_game(agent, options, cause):
    with pytest.raises(ValueError, match=cause):
        evaluate_suite(agent, **options, **HERE)


def test_a_suite_is_saved_and_loaded(suite, tmp_path):
    suite.save(tmp_path / "suite.json")
    assert Suite.load(tmp_path / "suite.json") == suite
    suite.save(tmp_path / "suite.csv")
    rows = csv.DictReader((tmp_path / "suite.csv").read_text().splitlines())
    assert {row["env"]: float(row["score"]) for row in rows} == suite.scores


def test_a_stored_suite_keeps_its_score():
    path = ROOT / "tests/data/suite-v1/suite.json"
    stored, suite = json.loads(path.read_text()), Suite.load(path)
    assert [suite.score, *suite.interval] == pytest.approx([stored["score"], *stored["interval"]])
    assert stored["anchors"] == suite.to_dict()["anchors"]


def test_the_command_prints_saves_and_draws(suite, tmp_path):
    def run(*arguments):
        return CliRunner().invoke(main, ["suite", *map(str, arguments)], catch_exceptions=False)

    out, plot = tmp_path / "suite.json", tmp_path / "suite.svg"
    games = "--deals", 30, "--split", "validation", "--workers", 1
    assert run("greedy", *games, "--out", out, "--plot", plot).stdout == f"{suite}\n"
    assert Suite.load(out).scores == suite.scores and "<svg" in plot.read_text()
    mixed = json.loads(run("greedy", "--on", "Wasp-v0", "stock-last", *games, "--json").stdout)
    assert mixed["scores"] == suite.scores | {"Wasp-v0": 0}
    assert "an agent for each" in run("--on", "Wasp-v0", "greedy").stderr
    assert "twice" in run("greedy", *["--on", "Wasp-v0", "random"] * 2).stderr
