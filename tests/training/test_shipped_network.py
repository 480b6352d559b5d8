import dataclasses

import numpy as np
import pytest

from scorpion_agents import evaluate, load_agent
from scorpion_agents._agents.trained import TrainedAgent
from scorpion_agents._networks.forward import forward
from scorpion_agents._storage.baselines import shipped_weights
from scorpion_agents._training.config_file import find_config, load_config
from scorpion_agents._training.setup import first_weights
from scorpion_env import Game, Positions, Rules, observe, winnable_deals

WASP = Rules(any_card_fills_gap=True)


@pytest.mark.parametrize(("name", "rules"), [("network", Rules()), ("wasp", WASP)])
def test_the_weights_are_of_the_shipped_config(name, rules):
    config, weights = load_config(find_config(name)), shipped_weights(rules)
    assert (weights.architecture, weights.algorithm) == (config.architecture, config.algorithm)
    assert weights.deals == config.validation.deals


def test_it_wins_more_than_greedy():
    result = evaluate("network", "greedy", deals=150, split="validation", workers=1)
    assert result["network"].win_rate > result["greedy"].win_rate + 0.05


def test_its_value_of_a_new_game_is_near_its_win_rate():
    deals, weights = winnable_deals("validation")[:200].tolist(), shipped_weights(Rules())
    observations = np.array([observe(Game.from_deal(deal)) for deal in deals])
    chances = forward(weights.architecture, weights.arrays, observations)[1]
    assert chances.mean() == pytest.approx(weights.wins / weights.deals, abs=0.1)


@pytest.mark.parametrize(
    ("stock", "offered"), [("AC 2C 3C", {1, 4}), ("", {1})], ids=["stock left", "stock dealt"]
)
def test_where_positions_repeat_it_samples_among_the_gaps_that_training_offers(stock, offered):
    game = Game.from_text(
        f"""Stock: {stock}
        1: 4C 9C KC 6C JC 8C {"" if stock else "AC 2C 3C"}
        2:
        3:
        4: 7C QC 5C TC
        5:
        6:
        7:""",
        WASP,
    )
    agent, positions = load_agent("network", rules=WASP), Positions.from_games([game]).repeat(600)
    observations, masks = positions.observe(), positions.masks()
    column = (np.arange(413) - 49) % 7
    trained_on = (np.arange(413) < 49) | np.isin(column, list(offered))
    policy = np.exp(agent.scores(observations[:1], masks[:1])[0].astype(float)) * trained_on
    drawn = np.bincount(agent.act(observations, masks), minlength=413)
    assert drawn[49:].sum() > 50 and not drawn[~trained_on].any()
    np.testing.assert_allclose(drawn / 600, policy / policy.sum(), atol=0.06)


@pytest.mark.parametrize(
    ("rules", "outcomes"),
    [
        (Rules(), "011011110111100101101110111100110111111110000111100100011110"),
        (WASP, "111100010101011100101011101101101010001110101011000111001010"),
    ],
)
def test_the_weights_of_the_first_release_win_the_games_that_they_won(rules, outcomes):
    weights = shipped_weights(rules, small=True)
    if rules == WASP:  # That release sampled among all gaps, as a network trained by PPO does.
        weights = dataclasses.replace(weights, arrays=weights.arrays | {".labelled": 0})
    settings = {"deals": 60, "split": "validation", "rules": rules, "workers": 1, "solver": False}
    result = evaluate({"small": TrainedAgent(weights)}, **settings)
    assert result["small"].outcomes == outcomes


@pytest.mark.parametrize("wasp", [False, True])
@pytest.mark.parametrize("shape", [{"layers": 4}, {"layers": 6, "knots": True}])
def test_a_config_starts_from_the_shipped_network_of_its_own_shape(wasp, shape):
    settings = {"algorithm": "reinforce", "steps": 1, "start_from": "network"}
    settings |= {"network": {"width": 36, **shape}, "env": {"any_card_fills_gap": wasp}}
    config = load_config(settings)
    assert first_weights(config).architecture == config.architecture
