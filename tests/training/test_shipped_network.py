import pickle

import numpy as np
import pytest

from scorpion_agents import evaluate, load_agent
from scorpion_agents._agents.trained import TrainedAgent, shipped_weights
from scorpion_agents._networks.forward import forward
from scorpion_agents._training.config_file import find_config, load_config
from scorpion_agents._training.setup import first_weights
from scorpion_env import Game, Rules, observe, sample_game, winnable_deals

WASP = Rules(any_card_fills_gap=True)
RULE_SETS = [Rules(gap, stuck) for gap in (False, True) for stuck in (False, True)]


@pytest.mark.parametrize(("name", "rules"), [("network", Rules()), ("wasp", WASP)])
def test_the_weights_are_of_the_shipped_config(name, rules):
    config, weights = load_config(find_config(name)), shipped_weights(rules)
    assert (weights.architecture, weights.algorithm) == (config.architecture, config.algorithm)
    assert weights.deals == config.validation.deals


@pytest.mark.parametrize("rules", RULE_SETS)
def test_its_choice_does_not_depend_on_the_hidden_cards(positions, rules):
    _, observations, masks = positions(rules, deals=[120_001, 120_002])
    shuffled = [observe(sample_game(seen, rules, seed=1)) for seen in observations]
    agent = load_agent("network", seed=3, rules=rules)
    twin = pickle.loads(pickle.dumps(agent))
    actions = agent.act(observations, masks)
    assert masks[np.arange(len(masks)), actions].all()
    assert (twin.act(shuffled, masks) == actions).all()


def test_it_wins_more_than_greedy():
    result = evaluate("network", "greedy", deals=150, split="validation", workers=1)
    assert result["network"].win_rate > result["greedy"].win_rate + 0.05


def test_its_value_of_a_new_game_is_near_its_win_rate():
    deals, weights = winnable_deals("validation")[:200].tolist(), shipped_weights(Rules())
    observations = np.array([observe(Game.from_deal(deal)) for deal in deals])
    chances = 1 / (1 + np.exp(-forward(weights.architecture, weights.arrays, observations)[1]))
    assert chances.mean() == pytest.approx(weights.wins / weights.deals, abs=0.1)


def test_where_positions_repeat_it_draws_its_moves_by_their_chances(positions):
    agent = load_agent("network", rules=WASP)
    _, observations, masks = positions(WASP, deals=[120_001])
    scores = agent.scores(observations, masks)
    chances = np.exp(scores - scores.max(1, keepdims=True))
    chances /= chances.sum(1, keepdims=True)
    rows = [chances.max(1).argmin()] * 400
    drawn = np.bincount(agent.act(observations[rows], masks[rows]), minlength=413)
    np.testing.assert_allclose(drawn / 400, chances[rows[0]], atol=0.08)


@pytest.mark.parametrize(
    ("rules", "outcomes"),
    [
        (Rules(), "011011110111100101101110111100110111111110000111100100011110"),
        (WASP, "111100010101011100101011101101101010001110101011000111001010"),
    ],
)
def test_the_weights_of_the_first_release_win_the_games_that_they_won(rules, outcomes):
    agent = TrainedAgent(shipped_weights(rules, small=True))
    result = evaluate({"small": agent}, deals=60, split="validation", rules=rules, workers=1)
    assert result["small"].outcomes == outcomes


@pytest.mark.parametrize("wasp", [False, True])
@pytest.mark.parametrize("shape", [{"layers": 4}, {"layers": 6, "knots": True}])
def test_a_config_starts_from_the_shipped_network_of_its_own_shape(wasp, shape):
    settings = {"algorithm": "reinforce", "steps": 1, "start_from": "network"}
    settings |= {"network": {"width": 36, **shape}, "env": {"any_card_fills_gap": wasp}}
    config = load_config(settings)
    assert first_weights(config).architecture == config.architecture
