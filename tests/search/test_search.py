import itertools
import json
import pickle
import random
from pathlib import Path

import numpy as np
import pytest
from guessing import brute_force_wins, every_draw
from positions import ALL_RULES, random_ending

from scorpion_agents import load_agent
from scorpion_agents._agents.search.draws import all_draws, sample_draws
from scorpion_agents._agents.search.expectimax import Expectimax
from scorpion_agents._agents.search.lines import END, list_lines
from scorpion_agents._agents.search.race import Race
from scorpion_env import Game, Rules, observe, solve
from scorpion_env._solver.tables import winnable_deals

BUDGET = 10_000


def view(game):
    mask = np.zeros(413 if game.rules.any_card_fills_gap else 77, bool)
    mask[game.legal_actions()] = True
    return observe(game)[None], mask[None]


def play_out(agent, game):
    game, actions = game.copy(), []
    while not game.over and game.moves < 300:
        actions.append(int(agent.act(*view(game))[0]))
        game.play(actions[-1])
    return game.won, actions


def small_endings(rules, count):
    rng = random.Random(7)
    games = (random_ending(rng, rules, pieces=8, hidden=4) for _ in range(count))
    return [game for game in games if sum(game.face_down) + len(game.stock) >= 2]


@pytest.mark.parametrize("rules", ALL_RULES[:2], ids=str)
def test_expectimax_equals_brute_force(rules):
    compared = below_the_solver = 0
    for game in small_endings(rules, 250):
        draws = all_draws(game._states, BUDGET)[0]
        assert len(draws) == sum(solve(draw).winnable for draw in every_draw(game))
        if len(draws):
            wins = Expectimax(10**9, 50_000, BUDGET).best_line(draws)[1]
            if wins < len(draws) or compared < 10:
                assert wins == brute_force_wins(every_draw(game)), game.to_text()
                compared += 1
                below_the_solver += wins < len(draws)
    assert below_the_solver >= 1


def test_the_agent_plays_small_endings_as_well_as_can_be():
    agent, hard = load_agent("search"), 0
    for game in small_endings(Rules(), 250):
        draws = all_draws(game._states, BUDGET)[0]
        best = Expectimax(10**9, 50_000, BUDGET).best_line(draws)[1] if len(draws) else 0
        if best < len(draws):
            assert sum(play_out(agent, draw)[0] for draw in every_draw(game)) == best
            hard += 1
    assert hard >= 3


def test_a_race_ranks_lines_as_solving_every_draw_would():
    states = Game.from_deal(100_009)._states
    draws = sample_draws(states, 1, 12, 10**6, BUDGET)[0]
    lines = list_lines(states, 40)[0]

    def kept(line):
        games = [Game._from_states(draws[i : i + 1].copy(), Rules()) for i in range(len(draws))]
        for game, action in itertools.product(games, line[line != END]):
            game.play(action)
        return sum(solve(game).winnable for game in games)

    race = Race(draws, lines, BUDGET)
    ranked = [(len(entry.kept), entry.line.tolist()) for entry in iter(race.next, None)]
    expected = sorted(((kept(line), line.tolist()) for line in lines), key=lambda pair: -pair[0])
    assert ranked == [pair for pair in expected if pair[0]]
    assert ranked[0][0] > ranked[-1][0]


@pytest.mark.parametrize("rules", ALL_RULES, ids=str)
def test_a_seed_fixes_its_play_whatever_it_played_before(rules):
    games = [Game.from_deal(deal, rules) for deal in winnable_deals("validation", rules)[:6]]
    agent = load_agent("search", seed=3, rules=rules, effort=0.05)
    results = [play_out(agent, game) for game in games]
    fresh = pickle.loads(pickle.dumps(agent))
    assert [play_out(fresh, game) for game in reversed(games)] == results[::-1]
    assert sum(won for won, _ in results) >= 2


def test_it_plays_the_games_that_the_first_release_played():
    for stored in json.loads((Path(__file__).parents[1] / "data/search-games-v0.json").read_text()):
        rules = Rules(deal_only_when_stuck=stored["deal_only_when_stuck"])
        agent = load_agent("search", stored["seed"], rules, effort=stored["effort"])
        assert play_out(agent, Game.from_deal(stored["deal"], rules))[1] == stored["actions"]


@pytest.mark.parametrize("deal", [1, 37])
def test_it_plays_the_action_that_it_scores_highest(deal):
    agent, game = load_agent("search", effort=0.05), Game.from_deal(deal)
    while not game.over:
        scores, action = agent.scores(*view(game))[0], agent.act(*view(game))[0]
        assert scores.argmax() == action
        assert all(0 <= score <= 1 for score in scores[game.legal_actions()])
        game.play(action)


@pytest.mark.parametrize("effort", [0, -1, 1e9, float("nan"), "much", True])
def test_a_bad_effort_is_refused(effort):
    with pytest.raises(ValueError, match="effort must be a number"):
        load_agent("search", effort=effort)
