import json
import random
import re

import numpy as np
import pytest
from click.testing import CliRunner
from positions import late_position

from scorpion_agents import move_values
from scorpion_agents._cli import main
from scorpion_env import Game, Positions, Rules, solve, winnable_deals

EVEN_GUESSES = """1: ?? 2C 5C AS
2: 9C 8C AC
3: TS 9S 8S 7S
4: ?? 4C 3C
5: KC QC JC
6: 6S 5S 4S 3S 2S
7: ?? KS QS JS
"""


@pytest.mark.parametrize("face_down", [None, (1, 1, 1, 1), (0, 6, 0, 2, 0, 0, 5)], ids=str)
@pytest.mark.parametrize("rules", [Rules(), Rules(deal_only_when_stuck=True)], ids=str)
def test_values_depend_only_on_what_is_seen_and_on_the_seed(rules, face_down):
    positions = Positions.from_deals(range(200_001, 200_006), rules, face_down)
    for _ in range(4):
        positions.play(np.where(positions.over, -1, positions.masks().argmax(axis=1)))
    values = move_values(positions, draws=10)
    valued = ~np.isnan(values).all(axis=1)  # Sampling gives up on some of the deals that are lost.
    assert np.array_equal(np.isnan(values[valued]), ~positions.masks()[valued])
    assert valued[positions.solve() == 1].all()
    assert np.nanmin(values) >= 0 and 0 < np.nanmax(values) <= 1
    others = move_values(positions.redraw(1)[::-1], draws=10, threads=1)[::-1]
    assert np.array_equal(values, others, equal_nan=True)


def test_a_seed_changes_the_samples_and_a_game_is_one_row():
    game = Game.from_deal(winnable_deals("validation")[0])
    first, second = (move_values(game, 50, seed) for seed in (0, 2**62))
    assert first.shape == (1, 77)
    assert 0 < np.nanmax(abs(first - second)) < 0.4


def test_estimates_are_close_to_what_all_layouts_give():
    rng, compared = random.Random(0), 0
    while compared < 3:
        game = late_position(rng, Rules(), 22)
        if sum(game.face_down) + len(game.stock) == 6 and solve(game).winnable:
            counted = move_values(game, draws=360)
            sampled = np.mean([move_values(game, 100, seed) for seed in range(8)], axis=0)
            assert np.nanmax(abs(sampled - counted)) < 0.06
            compared += bool(((counted > 0) & (counted < 1)).any())


def test_where_nothing_can_be_won_legal_moves_are_worth_nothing():
    game = Game.from_deal(1)
    while not game.over:
        before, _ = game.copy(), game.play(game.legal_actions()[-1])
    values = move_values(Positions.from_games([before, game]), draws=5)
    assert set(values[0, before.legal_actions()]) == {0}
    assert np.isnan(values[1]).all()
    assert move_values(Positions.from_games([])).shape == (0, 77)


def test_a_position_that_is_not_proved_lost_has_no_values_in_place_of_zeros(monkeypatch):
    monkeypatch.setattr("scorpion_env._search.values.patience_for", lambda _: 0)
    assert np.isnan(move_values(Game.from_deal(37))).all()
    monkeypatch.setattr("scorpion_env._search.values._EXACT_POSITIONS", 2)
    game = Game.from_text(EVEN_GUESSES.replace("??", "<{}>").format("7C", "6C", "TC"))
    assert np.isnan(move_values(game)).all()


def test_where_sampling_finds_nothing_among_few_layouts_all_are_solved(monkeypatch):
    rng, verdicts = random.Random(0), set()
    while len(verdicts) < 2:
        game = late_position(rng, Rules(), 22)
        if sum(game.face_down) + len(game.stock) == 6 and not game.over:
            counted = move_values(game, draws=360)
            with monkeypatch.context() as patch:
                patch.setattr("scorpion_env._search.values.patience_for", lambda _: 0)
                assert np.array_equal(move_values(game), counted, equal_nan=True)
            verdicts.add(counted[0, game.legal_actions()].max() > 0)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((Game.from_deal(1, Rules(any_card_fills_gap=True)),), "any card fills a gap.*too many"),
        ((37,), "positions must be Positions or a Game"),
        ((Game.from_deal(1), 0), "draws must be from 1"),
        ((Game.from_deal(1), 10, -1), "seed must be"),
    ],
)
def test_bad_arguments_are_named(arguments, message):
    with pytest.raises(ValueError, match=message):
        move_values(*arguments)


def advise(table, *options):
    return CliRunner().invoke(main, ["advise", "-", *options], input=table)


@pytest.mark.parametrize("title", ["", "Game 1234\n"])
def test_advice_works_out_the_hidden_cards_and_the_lifted_suits(title):
    advice = json.loads(advise(title + EVEN_GUESSES, "--json").stdout)
    assert (advice["exact"], advice["winnable"], advice["layouts"]) == (True, 1, 6)
    assert {move["action"]: move["value"] for move in advice["moves"]} == dict.fromkeys(
        [3, 4, 23, 39], 4 / 6
    )
    assert advice["line"]["actions"][0] == advice["moves"][0]["action"]
    words = advise(title + EVEN_GUESSES).stdout
    assert words.count("66.7%") == 4 and advice["line"]["moves"][-1] in words


def test_advice_on_a_deal_is_that_on_its_table_and_gives_no_hidden_card_away():
    game = Game.from_deal(37)
    dealt = CliRunner().invoke(main, ["advise", "37", "--json", "--draws=30"]).stdout
    advice = json.loads(dealt)
    assert json.loads(advise(advice["position"], "--json", "--draws=30").stdout) == advice | {
        "deal": None
    }
    assert not any(card in dealt for card in re.findall("<(..)>", game.to_text()))
    values = move_values(game, 30)[0]
    assert all(values[move["action"]] == move["value"] for move in advice["moves"])
    low, high = advice["winnable_interval"]
    assert low < (Positions.from_games([game]).repeat(3_000).redraw(5).solve() == 1).mean() < high
    for action in advice["line"]["actions"]:
        assert game.face_down == (3, 3, 3, 3, 0, 0, 0) and game.stock
        game.play(action)
    assert sum(game.face_down) + len(game.stock) < 15


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("9C 8C", "9C", r"a card is missing.*\(6C, 7C, 8C, TC\)"),
        ("9C 8C", "9C 5C", "line 2: 5C is already on line 1"),
        ("2: 9C", "2: ?? 9C", r"too many.*\(6C, 7C, TC\)"),
        ("9C 8C", "9C 8C 4H", "a card is missing.*5H"),
        ("4: ?? 4C 3C", "4: ??", "column 4 ends in"),
        ("1:", "Rules: any card fills gap\n1:", "too many to list"),
    ],
)
def test_a_wrong_table_is_refused_by_its_cause(old, new, message):
    result = advise(EVEN_GUESSES.replace(old, new))
    assert result.exit_code == 2
    assert re.search(message, result.stderr)


def test_solve_points_to_advise():
    result = CliRunner().invoke(main, ["solve", "-"], input=EVEN_GUESSES)
    assert result.exit_code == 2
    assert "scorpion advise" in result.stderr
