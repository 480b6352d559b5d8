import itertools
import pickle
import subprocess
import sys

import numpy as np
import pytest

import scorpion_agents
from scorpion_agents import evaluate, load_agent
from scorpion_agents._agents.adapters import as_agent
from scorpion_agents._evaluation.deals import choose_deals
from scorpion_agents._evaluation.games import play_games
from scorpion_agents._support.imports import require
from scorpion_env import Game, Rules, observe, sample_game, winnable_deals

RULE_SETS = [Rules(*options) for options in itertools.product((False, True), repeat=2)]
AGENTS = ["random", "stock-last", "greedy", "network", "search:effort=0.02"]


def inputs(*games):
    masks = np.zeros((len(games), 413 if games[0].rules.any_card_fills_gap else 77), bool)
    for mask, game in zip(masks, games, strict=True):
        mask[game.legal_actions()] = True
    return np.array([observe(game) for game in games]), masks


def positions(rules, count=4):
    """Early and late positions of random games."""
    random, games = np.random.default_rng(0), []
    for index in range(count):
        game = Game.from_deal(120_001 + index, rules)
        while game.moves < 5 * index and not game.over:
            game.play(random.choice(game.legal_actions()))
        if game.over:
            game.undo()
        games.append(game)
    return games


@pytest.mark.parametrize("rules", RULE_SETS, ids=str)
@pytest.mark.parametrize("name", AGENTS)
def test_an_agent_chooses_a_legal_action_and_scores_the_legal_ones(name, rules):
    games, agent = positions(rules), load_agent(name, 3, rules)
    actions, scores = agent.act(*inputs(*games)), agent.scores(*inputs(*games))
    assert all(a in game.legal_actions() for a, game in zip(actions, games, strict=True))
    assert np.array_equal(np.isfinite(scores), inputs(*games)[1])


def moves_while_alike(name, first, second):
    """What it plays in each game through `evaluate`'s loop, until a card tells them apart."""
    lines = []
    for game in first, second:
        deals = choose_deals(game, None, None)
        lines.append(play_games(as_agent(name, game.rules, seed=3), deals).line(0))
    first, second, alike = first.copy(), second.copy(), 0
    for one, other in zip(*lines, strict=False):
        alike += 1
        first.play(one)
        second.play(other)
        if not np.array_equal(observe(first), observe(second)):
            break
    return lines[0][:alike], lines[1][:alike]


@pytest.mark.parametrize("rules", RULE_SETS[::3], ids=str)
@pytest.mark.parametrize("name", [*AGENTS, "solver"])
def test_play_depends_on_the_hidden_cards_for_the_solver_alone(name, rules):
    differs = []
    for deal in winnable_deals("train", rules)[: 4 if name == "solver" else 2]:
        game = Game.from_deal(deal, rules)
        other = sample_game(observe(game), rules, seed=1)
        assert other.to_text() != game.to_text()
        one, another = moves_while_alike(name, game, other)
        differs.append(one != another)
    assert any(differs) == (name == "solver")


@pytest.mark.parametrize("name", AGENTS)
def test_a_pickled_agent_plays_the_same(name):
    agent, given = load_agent(name, seed=5), inputs(*positions(Rules()))
    agent.act(*given)
    assert pickle.loads(pickle.dumps(agent)).act(*given).tolist() == agent.act(*given).tolist()


@pytest.mark.parametrize("name", AGENTS)
def test_a_finished_game_and_an_empty_batch_get_an_answer(name):
    game = Game.from_deal(120_001)
    while not game.over:
        game.play(game.legal_actions()[0])
    observations, masks = inputs(game)
    masks[0, 48] = True
    assert load_agent(name).act(observations, masks).tolist() == [48]
    assert load_agent(name).act(observations[:0], masks[:0]).shape == (0,)


def test_random_is_uniform_over_the_legal_actions_and_follows_its_seed():
    observations, masks = (np.repeat(a, 3000, axis=0) for a in inputs(Game.from_deal(37)))
    actions = load_agent("random", seed=0).act(observations, masks)
    played, counts = np.unique(actions, return_counts=True)
    assert played.tolist() == Game.from_deal(37).legal_actions()
    assert counts / 3000 == pytest.approx(1 / len(played), abs=0.03)
    assert (load_agent("random", seed=1).act(observations, masks) != actions).any()


def test_stock_last_is_uniform_over_the_other_actions_and_deals_only_when_it_must():
    observations, masks = (np.repeat(a, 3000, axis=0) for a in inputs(Game.from_deal(37)))
    agent = load_agent("stock-last")
    played, counts = np.unique(agent.act(observations, masks), return_counts=True)
    assert [*played.tolist(), 48] == Game.from_deal(37).legal_actions()
    assert counts / 3000 == pytest.approx(1 / len(played), abs=0.03)
    assert agent.scores(observations, masks)[0, 48] == 0
    masks[:, played] = False
    assert set(agent.act(observations, masks).tolist()) == {48}


def test_greedy_turns_a_card_up_first_and_keeps_the_stock_for_last():
    game = Game.from_text(
        """Stock: AC 2C 3C
        1: KC QC JC
        2: KH QH JH TH 9H 8H 7H 6H
        3: 4H 3H 2H AH
        4: <9C> 5H
        5: 8C 7C
        6: 4C 6C 5C TC
        7:"""
    )
    scores = load_agent("greedy").scores(*inputs(game))[0]
    ranked = [game.describe(action) for action in sorted(game.legal_actions(), key=scores.item)]
    assert len(ranked) == 5
    assert (ranked[0], ranked[-1]) == ("deal the stock", "5H onto 6H (column 4 to 2)")


def test_greedy_does_not_bury_a_card_under_its_own_child():
    game = Game.from_text(
        """Stock:
        1: KC 5H QC
        2: KH JC 4H
        3: 3H QH 9C
        4: 2H 8C 7H
        5: AH JH 9H 8H AC
        6: TH 2C TC 6H 4C 7C
        7: 6C 3C 5C"""
    )
    scores = load_agent("greedy").scores(*inputs(game))[0]
    jack_of_clubs, eight_of_clubs = 40, 28
    assert scores[jack_of_clubs] < scores[eight_of_clubs]  # The jack takes 4H to 5H's column.


@pytest.mark.parametrize("stuck_rule", [False, True])
def test_greedy_repeats_a_position_only_where_it_has_no_other_move(stuck_rule):
    rules = Rules(any_card_fills_gap=True, deal_only_when_stuck=stuck_rule)
    agent = load_agent("greedy", rules=rules)
    for deal in range(120_001, 120_061):
        game, seen = Game.from_deal(deal, rules), set()
        while not game.over and game.to_text() not in seen:
            seen.add(game.to_text())
            game.play(agent.act(*inputs(game))[0])
        assert game.over or (stuck_rule and game.stock and 48 not in game.legal_actions())


def test_greedy_wins_at_least_38_in_100_winnable_deals():
    result = evaluate("greedy", deals=600, split="validation", solver=False, progress=False)
    assert result["greedy"].win_rate >= 0.38


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda o, m: (o[0], m), r"shape \(n, 832\), not \(832,\); for one game"),
        (lambda o, m: (o, m[:, :50]), r"masks must have shape \(n, 77\)"),
        (lambda o, m: (o[:1], m), "1 observations but 4 masks"),
        (lambda o, m: (o * np.nan, m), "outside the observation space"),
        (lambda o, m: (o * 255, m), "outside the observation space"),
        (lambda o, m: (o, m * 0), "mask 0 allows no action"),
        (lambda o, m: (o, m * 2), "other than 0 and 1"),
        (lambda o, m: (o.astype(str), m), "must be numbers"),
    ],
)
def test_bad_arrays_are_refused(change, message):
    with pytest.raises(ValueError, match=message):
        load_agent("greedy").act(*change(*inputs(*positions(Rules()))))


@pytest.mark.parametrize(
    ("name", "keywords", "message"),
    [
        ("gready", {}, "nor a run folder; did you mean 'greedy'"),
        ("", {}, "nor a run folder"),
        (3, {}, "text or a path"),
        ("greedy:effort=2", {}, "greedy has no option 'effort'; it has none"),
        ("search", {"efort": 2}, "no option 'efort'; it has effort"),
        ("search:effort", {}, "KEY=VALUE"),
        ("search:effort=1,effort=2", {}, "given twice"),
        ("search:effort=lots", {}, "effort"),
        ("random", {"seed": -1}, "seed must be at least 0"),
        ("random", {"rules": "wasp"}, "rules must be"),
    ],
)
def test_a_bad_name_or_option_is_named(name, keywords, message):
    with pytest.raises(ValueError, match=message):
        load_agent(name, **keywords)


def test_an_option_in_the_name_is_the_keyword():
    given = inputs(Game.from_deal(120_001))
    named = load_agent("search:effort=0.05").scores(*given)
    assert np.array_equal(named, load_agent("search", effort=0.05).scores(*given))
    with pytest.raises(ValueError, match=r"effort must be .* not -2\.5"):
        load_agent("search:effort=-2.5")


def test_a_missing_extra_says_how_to_install_it():
    with pytest.raises(ImportError, match=r"pip install 'scorpion-env\[train\]'"):
        require("a_package_that_is_absent", "train")


def test_public_names_and_command_line_load_without_any_extra():
    script = (
        "import sys; from scorpion_agents import *; from scorpion_agents._cli import main;"
        "main(['--help'], standalone_mode=False);"
        "print({'torch', 'matplotlib', 'ray', 'flask', 'pydantic'} & set(sys.modules))"
    )
    output = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert output.stdout.endswith("set()\n"), output.stdout + output.stderr
    assert set(scorpion_agents.__all__) <= set(dir(scorpion_agents))
