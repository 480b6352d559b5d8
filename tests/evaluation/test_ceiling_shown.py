"""The shipped ceiling in results, here from a file of the test's own."""

import json

import pytest

from scorpion_agents import evaluate
from scorpion_agents._evaluation.bracket import shipped_ceiling
from scorpion_env import Rules

HERE = {"progress": False, "workers": 1}


@pytest.fixture
def ship(tmp_path, monkeypatch):
    def shipping(bound, wins=0):
        entry = {"rules": {}, "face_down": [3, 3, 3, 3], "split": "test", "deals": 2000}
        entry |= {"bound": bound, "interval": [bound - 0.01, bound + 0.01]}
        entry["shipped_agent"] = {"name": "search", "wins": wins, "deals": 100}
        file = tmp_path / f"{bound}-{wins}.json"
        file.write_text(
            json.dumps({"format": "scorpion-ceilings", "version": 2, "ceilings": [entry]})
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
    least = result["greedy"].interval[0]
    assert f"between {least:.1%} and 81.0%" in table and "of greedy and of the ceiling" in table
    assert f" {80 - 100 * rate:.1f} " in next(row for row in table.split("\n") if "greedy" in row)
    assert figures["ceiling"]["bracket"] == [least, 0.81]
    _, greedy, solver = figures["agents"]
    low, high = greedy["below_ceiling_interval"]
    assert low < 0.8 - greedy["interval"][1] < greedy["below_ceiling"] == 0.8 - rate < high
    assert solver["below_ceiling"] is None
    bracket, band = result.plot().axes[0].collections
    spans = [shape.get_paths()[0].get_extents().intervalx for shape in (bracket, band)]
    assert [*spans[0], *spans[1]] == pytest.approx([least, 0.81, 0.79, 0.81])


def test_the_brackets_lower_end_counts_the_shipped_agent_unless_one_here_is_better(ship, result):
    ship(0.8, wins=75)
    assert result.to_dict()["ceiling"]["bracket"] == pytest.approx([0.65696, 0.81], abs=1e-5)
    assert "between 65.7% and 81.0%" in str(result) and "of the shipped search and" in str(result)
    ship(0.8, wins=10)
    assert result.to_dict()["ceiling"]["bracket_agent"] == "greedy"


@pytest.mark.parametrize("face_down", [(3, 3, 3, 3), (1, 1, 1, 1), (2, 2, 2, 2), (3, 3, 3)])
def test_every_shipped_ceiling_has_a_result_of_search_below_it(face_down):
    ceiling = shipped_ceiling(Rules(), face_down)
    low, high, agent = ceiling.bracket([])
    assert agent.startswith("the shipped search") and 0.7 < low < ceiling.bound < high


def test_an_agent_above_the_ceiling_is_pointed_out(ship, result):
    ship(result["greedy"].win_rate - 0.02)
    assert "by no more than chance explains" in str(result)
    ship(0.05)
    assert "greedy is above the ceiling by more than chance explains" in str(result)
    assert result.to_dict()["ceiling"]["bracket_agent"] != "greedy"


@pytest.mark.parametrize(
    "other", [{"deals": [37]}, {"rules": Rules(deal_only_when_stuck=True)}, {"face_down": (1,) * 4}]
)
def test_no_ceiling_is_shown_for_another_game_or_for_listed_deals(ship, other):
    ship(0.8)
    result = evaluate("greedy", **{"deals": 1} | other, **HERE)
    assert result.ceiling is result.to_dict()["ceiling"] is None
    assert "eiling" not in str(result)
