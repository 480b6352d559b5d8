"""The shipped ceiling in results, here from a file of the test's own."""

import json

import pytest

from scorpion_agents import evaluate
from scorpion_env import Rules

HERE = {"progress": False, "workers": 1}


@pytest.fixture
def ship(tmp_path, monkeypatch):
    def shipping(bound):
        entry = {"rules": {}, "face_down": [3, 3, 3, 3], "split": "test", "deals": 2000}
        entry |= {"bound": bound, "interval": [bound - 0.01, bound + 0.01]}
        file = tmp_path / f"{bound}.json"
        file.write_text(
            json.dumps({"format": "scorpion-ceilings", "version": 1, "ceilings": [entry]})
        )
        monkeypatch.setattr("scorpion_agents._evaluation.bracket.CEILINGS_FILE", file)

    return shipping


@pytest.fixture(scope="module")
def result():
    return evaluate("random", "greedy", deals=50, split="validation", **HERE)


def test_table_figures_and_plot_show_the_bracket_from_the_best_honest_agent(ship, result):
    ship(0.8)
    rate, figures, table = result["greedy"].win_rate, result.to_dict(), str(result)
    assert "80.0% (79.0-81.0%), measured on 2,000 winnable test deals" in table
    assert f"between {rate:.1%} (greedy) and 80.0%" in table
    assert f" {80 - 100 * rate:.1f} " in next(row for row in table.split("\n") if "greedy" in row)
    assert figures["ceiling"]["bracket"] == [rate, 0.8]
    _, greedy, solver = figures["agents"]
    low, high = greedy["below_ceiling_interval"]
    assert low < 0.8 - greedy["interval"][1] < greedy["below_ceiling"] == 0.8 - rate < high
    assert solver["below_ceiling"] is None
    bracket, band = result.plot().axes[0].collections
    spans = [shape.get_paths()[0].get_extents().intervalx for shape in (bracket, band)]
    assert [*spans[0], *spans[1]] == pytest.approx([rate, 0.8, 0.79, 0.81])


def test_an_agent_above_the_ceiling_is_pointed_out(ship, result):
    ship(result["greedy"].win_rate - 0.02)
    assert "by no more than chance explains" in str(result)
    ship(0.05)
    assert "greedy is above it by more than chance explains" in str(result)


@pytest.mark.parametrize(
    "other", [{"deals": [37]}, {"rules": Rules(deal_only_when_stuck=True)}, {"face_down": (1,) * 4}]
)
def test_no_ceiling_is_shown_for_another_game_or_for_listed_deals(ship, other):
    ship(0.8)
    result = evaluate("greedy", **{"deals": 1} | other, **HERE)
    assert result.ceiling is result.to_dict()["ceiling"] is None
    assert "eiling" not in str(result)
