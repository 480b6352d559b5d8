import pickle

import numpy as np
import pytest
from positions import ALL_RULES

from scorpion_agents import load_agent, move_values
from scorpion_env import Game, Positions, Rules, observe, winnable_deals
from scorpion_env._search.lines import actions_of, list_lines
from scorpion_env._search.race import Race
from scorpion_env._search.sampling import sample_winnable, seeded_generator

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


def test_a_race_ranks_lines_as_solving_every_sample_would():
    states = Game.from_deal(100_009)._states
    samples = sample_winnable(states, seeded_generator(1), 12, 10**6, BUDGET)[0]
    lines = list_lines(states, 40)[0]

    def kept(line):
        positions = Positions._from_states(samples, Rules())
        for action in actions_of(line):
            positions.play([action] * len(samples))
        return (positions.solve() == 1).tolist()

    race = Race(samples, lines, BUDGET)
    ranked = [(entry.kept.tolist(), entry.line.tolist()) for entry in iter(race.next, None)]
    expected = sorted(((kept(line), line.tolist()) for line in lines), key=lambda p: -sum(p[0]))
    assert ranked == [pair for pair in expected if any(pair[0])]
    assert sum(ranked[0][0]) > sum(ranked[-1][0])


@pytest.mark.parametrize("rules", ALL_RULES, ids=str)
def test_a_seed_fixes_its_play_whatever_it_played_before(rules):
    games = [Game.from_deal(deal, rules) for deal in winnable_deals("validation", rules)[:6]]
    agent = load_agent("search", seed=3, rules=rules, effort=0.05)
    results = [play_out(agent, game) for game in games]
    fresh = pickle.loads(pickle.dumps(agent))
    assert [play_out(fresh, game) for game in reversed(games)] == results[::-1]
    assert sum(won for won, _ in results) >= 2


def test_its_scores_are_the_move_values():
    game = Game.from_deal(100_009)
    scores = load_agent("search", seed=4).scores(*view(game))[0][game.legal_actions()]
    values = move_values(Positions.from_games([game]), 100, seed=4)[0][game.legal_actions()]
    assert scores == pytest.approx(values, abs=0.05)
    assert np.ptp(values) > 0.1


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
