"""The public torch module, used as its page says."""

import gymnasium as gym
import numpy as np
import pytest
import torch
from sb3_contrib import MaskablePPO

from scorpion_agents import evaluate, load_agent
from scorpion_agents.nn import CardGraph, CardGraphPolicy, action_logits
from scorpion_agents.sb3 import ScorpionVecEnv
from scorpion_env import Rules

WASP = Rules(any_card_fills_gap=True)


def spaces(env_id="Scorpion-v0", **keywords):
    env = gym.make(env_id, **keywords)
    return env.observation_space, env.action_space


@pytest.mark.parametrize("rules", [Rules(), WASP])
def test_the_pretrained_module_scores_as_the_shipped_agent(positions, rules):
    _, observations, masks = positions(rules)
    logits, values = CardGraph.pretrained(rules)(torch.tensor(observations))
    scores = load_agent("network", rules=rules).scores(observations, masks)
    np.testing.assert_allclose(logits.detach()[masks], scores[masks], atol=1e-3)
    assert values.shape == (len(masks),)


@pytest.mark.parametrize(("env_id", "rules"), [("Scorpion-v0", Rules()), ("Wasp-v0", WASP)])
def test_each_action_gets_the_score_of_its_card_and_its_kind(positions, env_id, rules):
    games, observations, _ = positions(rules)
    scores = torch.arange(52 * 3.0).view(1, 52, 3).repeat(len(games), 1, 1)
    stock = torch.full((len(games),), -1.0)
    logits = action_logits(scores, stock, torch.tensor(observations), spaces(env_id)[1])
    for game, row in zip(games, logits.tolist(), strict=True):
        assert row[:49] == [*range(0, 48 * 3, 3), -1]
        for action in range(49, len(row)):
            index, column = divmod(action - 49, 7)
            assert row[action] == 3 * (51 - index) + (2 if game.stock and column < 3 else 1)


def test_a_head_on_the_features_trains_the_layers(positions):
    network = CardGraph(*spaces(), width=10, layers=2)
    features = network.features(torch.tensor(positions(Rules())[1][:5]))
    assert features.shape == (5, 52, 10)
    torch.nn.Linear(10, 1)(features).square().sum().backward()
    assert network.weights["embed"].grad.abs().sum() > 0


def test_a_model_with_the_policy_learns_saves_and_is_evaluated(tmp_path):
    settings = {"n_steps": 16, "n_epochs": 1, "policy_kwargs": {"width": 8, "layers": 1}}
    model = MaskablePPO(CardGraphPolicy, ScorpionVecEnv(8), seed=0, **settings)
    before = model.policy.parameters_to_vector()
    model.learn(256).save(tmp_path / "model")
    model.policy.save(tmp_path / "policy")
    after = model.policy.parameters_to_vector()
    assert (before != after).mean() > 0.5
    assert (CardGraphPolicy.load(tmp_path / "policy").parameters_to_vector() == after).all()
    agents = {"live": model, "loaded": MaskablePPO.load(tmp_path / "model")}
    result = evaluate(agents, deals=20, split="validation", workers=1, progress=False)
    assert result["live"].outcomes == result["loaded"].outcomes


def test_the_pretrained_policy_plays_as_the_shipped_agent(positions):
    model = MaskablePPO(CardGraphPolicy, ScorpionVecEnv(2), policy_kwargs={"pretrained": True})
    _, observations, masks = positions(Rules())
    actions, _ = model.predict(observations, action_masks=masks, deterministic=True)
    assert (actions == load_agent("network").act(observations, masks)).mean() > 0.98


def test_what_is_not_the_cards_observation_is_refused(positions):
    observations = torch.tensor(positions(Rules())[1])
    network = CardGraph(*spaces())
    with pytest.raises(ValueError, match="reads the observation 'cards'"):
        CardGraph(*spaces(observation="grid"))
    with pytest.raises(ValueError, match="not the action space"):
        CardGraph(spaces()[0], gym.spaces.Discrete(5))
    with pytest.raises(ValueError, match=r"shape \(n, 832\)"):
        network(observations[0])
    with pytest.raises(ValueError, match="scaled"):
        network(observations / torch.tensor(spaces()[0].high))
