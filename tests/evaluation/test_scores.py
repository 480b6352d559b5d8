"""Scores that rank no action are refused, whatever gives them; and torch modules play."""

import dataclasses

import gymnasium as gym
import numpy as np
import pytest
import torch
from torch import nn

from scorpion_agents import Agent, evaluate, load_agent
from scorpion_agents._agents.trained import TrainedAgent, shipped_weights
from scorpion_agents.nn import CardGraph
from scorpion_env import Positions, Rules

SETTINGS = {"deals": 20, "split": "validation", "progress": False, "workers": 1, "solver": False}


def subclass(**methods):
    return type("Mine", (Agent,), {name: staticmethod(call) for name, call in methods.items()})()


def outcomes(agent, **settings):
    return evaluate(agent, **SETTINGS | settings).agents[0].outcomes


def last_legal(observation, mask):
    return np.flatnonzero(mask)[-1]


@pytest.mark.parametrize(
    ("scores", "message"),
    [
        (lambda masks: np.full(masks.shape, np.nan), "Mine scores a legal action as NaN"),
        (lambda masks: np.where(np.arange(77) == 48, np.nan, masks), "as NaN"),
        (lambda masks: np.full(masks.shape, -np.inf), "every legal action of a game as -inf"),
        (lambda masks: np.zeros((len(masks), 1)), r"shape \(10, 77\), and gave .*\(10, 1\)"),
        (lambda masks: np.zeros(len(masks)), r"gave float64 of shape \(10,\)"),
        (lambda masks: masks[:1], r"shape \(1, 77\)"),
        (lambda masks: masks[None], r"shape \(1, 10, 77\)"),
        (lambda masks: 0.0, r"shape \(\)"),
        (lambda masks: None, r"gave object of shape \(\)"),
        (lambda masks: masks.astype(str), "must give a number"),
    ],
)
def test_scores_that_rank_no_action_are_refused(scores, message):
    agent = subclass(score_actions=lambda observations, masks: scores(masks))
    positions = Positions.from_deals(range(1, 11))
    for call in agent.act, agent.scores:
        with pytest.raises(ValueError, match=message):
            call(positions.observe(), positions.masks())
    with pytest.raises(ValueError, match=message):
        outcomes(agent)


@pytest.mark.parametrize(
    "scores",
    [
        lambda masks: np.where(masks, np.arange(77.0), np.nan),
        lambda masks: np.where(masks.cumsum(1) == masks.sum(1, keepdims=True), np.inf, -np.inf),
        lambda masks: np.arange(77),
    ],
    ids=["NaN where illegal", "infinite", "one order for all games"],
)
def test_scores_that_rank_the_legal_actions_play(scores):
    agent = subclass(score_actions=lambda observations, masks: scores(masks))
    assert outcomes(agent) == outcomes(last_legal)


@pytest.mark.parametrize("change", [lambda a: a + 0.5, lambda a: a * np.nan, lambda a: a[:, None]])
def test_actions_that_are_not_whole_numbers_are_not_rounded(change):
    agent = subclass(choose_actions=lambda observations, masks: change(masks.argmax(1)))
    with pytest.raises(ValueError, match="one whole number for each of the 10 games"):
        outcomes(agent)


@pytest.mark.parametrize("algorithm", ["dqn", "ppo"])
@pytest.mark.parametrize("rules", [Rules(), Rules(any_card_fills_gap=True)])
def test_a_network_of_ours_that_has_diverged_is_refused(algorithm, rules):
    weights = shipped_weights(rules)
    arrays = weights.arrays | {"card_head": weights.arrays["card_head"] * np.nan}
    agent = TrainedAgent(dataclasses.replace(weights, arrays=arrays, algorithm=algorithm))
    with pytest.raises(ValueError, match="as NaN"):
        outcomes(agent, rules=rules)


@pytest.mark.parametrize("value", [np.nan, np.inf])
def test_a_model_that_has_diverged_is_refused(value):
    from stable_baselines3 import DQN

    model = DQN("MlpPolicy", gym.make("Scorpion-v0"), buffer_size=1, seed=0)
    model.q_net.q_net[-1].bias.data[:] = value
    with pytest.raises(ValueError, match="as NaN"):
        outcomes(model)


class LastLegal(nn.Module):
    """Prefers the highest action in evaluation mode, and gives noise in training mode."""

    def __init__(self, kind="cards", actions=77):
        super().__init__()
        size = gym.spaces.flatdim(gym.make("Scorpion-v0", observation=kind).observation_space)
        self.layers = nn.Sequential(nn.Flatten(), nn.Linear(size, actions), nn.Dropout(0.5))
        self.layers[1].weight.data[:] = 0
        self.layers[1].bias.data[:] = torch.arange(actions)

    def forward(self, observations):
        logits = self.layers(observations)
        return logits, logits[:, 0]


@pytest.mark.parametrize("kind", ["cards", "grid", "compact"])
def test_a_module_that_train_accepts_plays_in_evaluation_mode_and_is_left_as_it_was(kind):
    module = LastLegal(kind).requires_grad_(False)
    module.layers[0].eval()
    assert outcomes(module) == outcomes(last_legal)
    assert [part.training for part in module.layers] == [False, True, True]


def test_the_pretrained_module_plays_as_the_shipped_agent():
    assert outcomes(CardGraph.pretrained()) == outcomes(load_agent("network"))


def test_a_module_that_turns_nan_during_a_game_is_refused():
    class Late(LastLegal):
        def forward(self, observations):
            logits, values = super().forward(observations)
            return logits if len(logits) < 4 else logits * torch.nan, values

    with pytest.raises(ValueError, match=r"as NaN.*\nThe agent was Late\."):
        outcomes(Late())


def test_a_module_for_other_rules_is_refused_by_its_shapes():
    with pytest.raises(ValueError, match=r"must return logits of shape \(3, 77\).*\(3, 413\)"):
        outcomes(LastLegal(actions=413))


def test_a_module_that_takes_a_mask_is_a_function():
    class Function(LastLegal):
        def forward(self, observation, mask=None):
            return last_legal(observation, mask)

    assert outcomes(Function()) == outcomes(last_legal)
