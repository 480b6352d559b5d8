"""Agents that read the observation `moves`, whose masks and actions are of slots."""

import gymnasium as gym
import numpy as np
import pytest

from scorpion_agents import Agent, analyse, evaluate, load_agent
from scorpion_agents._agents.adapters import as_agent
from scorpion_env import Positions, Rules

QUIET = {"split": "validation", "workers": 1, "progress": False}


def first_slot(observation, mask):
    assert (observation.shape, mask.shape) == ((159,), (14,))
    return 0


first_slot.observation = "moves"


def first_listed(observation, mask):
    """The same choice in ordinary actions: the lowest join, else the lowest King, else the deal."""
    joins, to_gaps = np.flatnonzero(mask[:48]), 49 + np.flatnonzero(mask[49:])
    return int([*joins, *sorted(to_gaps, key=lambda a: ((a - 49) % 7, -a)), 48][0])


class FewestKnots(Agent):
    observation = "moves"

    def score_actions(self, observations, masks):
        slots = observations[:, 5:].reshape(len(masks), -1, 11)
        return slots[..., 0] - 9 * slots[..., 2] - 2 * slots[..., 10] + slots[..., 6]


def test_a_slot_wins_the_games_that_its_action_wins():
    results = evaluate(first_slot, first_listed, deals=60, solver=False, **QUIET)
    assert results["first_slot"].won.tolist() == results["first_listed"].won.tolist()
    assert 0 < results["first_slot"].wins < 60


@pytest.mark.parametrize("wasp", [False, True])
@pytest.mark.parametrize("reveal", [False, True])
def test_an_agent_gets_the_slots_of_its_rules(wasp, reveal):
    agent = FewestKnots(Rules(any_card_fills_gap=wasp))
    agent.reveal_hidden = reveal
    results = evaluate(agent, deals=20, rules=agent.rules, solver=False, **QUIET)
    assert results["FewestKnots"].wins > 0
    positions = Positions.from_deals([37], agent.rules)
    with pytest.raises(ValueError, match="masks must have shape"):
        agent.act(positions.observe("moves", reveal), positions.masks())


@pytest.mark.parametrize("rules", [Rules(), Rules(any_card_fills_gap=True)], ids=str)
@pytest.mark.parametrize("reveal", [False, True])
def test_it_also_plays_from_the_whole_table_in_ordinary_actions(rules, reveal):
    agent, other = FewestKnots(rules), load_agent("greedy", rules=rules)
    agent.reveal_hidden = reveal
    positions, shared = Positions.from_deals(range(200_001, 200_081), rules), 0
    for _ in range(50):
        positions = positions[~positions.over]
        slots, masks, rows = (
            positions.slot_actions(reveal),
            positions.masks(),
            range(len(positions)),
        )
        own = positions.observe("moves", reveal), slots >= 0
        for kind in "cards", "grid", "compact":
            seen = positions.observe(kind, reveal)
            assert np.array_equal(agent.act(seen, masks), slots[rows, agent.act(*own)])
        scores = agent.scores(seen, masks)
        assert np.array_equal(np.isfinite(scores), masks)
        assert np.array_equal(
            np.take_along_axis(scores, slots, 1)[own[1]], agent.scores(*own)[own[1]]
        )
        for row, action in zip(*masks.nonzero(), strict=True):
            if action not in slots[row]:  # A gap that is like a listed one to its left.
                like = max(a for a in slots[row] if action - (action - 49) % 7 <= a < action)
                assert scores[row, action] == scores[row, like]
                assert agent.act(seen[[row]], [np.arange(masks.shape[1]) == action]) == [action]
                shared += 1
                break
        positions.play(other.act(positions.observe(), masks))
    assert shared


def test_the_whole_table_of_a_finished_game_gets_an_answer_and_a_wrong_one_an_error():
    positions, agent = Positions.from_deals([120_001]), FewestKnots()
    with pytest.raises(ValueError, match=r"shape \(n, 832\), not \(832,\); for one game"):
        agent.act(positions.observe()[0], positions.masks())
    agent.reveal_hidden = True
    with pytest.raises(ValueError, match="made with reveal_hidden"):
        agent.act(positions.observe(), positions.masks())
    while not positions.over[0]:
        positions.play(positions.masks().argmax(axis=1))
    assert FewestKnots().act(positions.observe(), [np.arange(77) == 48]).tolist() == [48]


def test_an_empty_slot_is_an_illegal_action():
    def last_slot(observation, mask):
        return 13

    last_slot.observation = "moves"
    with pytest.raises(ValueError, match=r"chose action 13 at move 1 .* mask does not allow it"):
        evaluate(last_slot, deals=1, solver=False, **QUIET)


@pytest.mark.slow
def test_a_review_has_the_ordinary_actions():
    by_slot, by_action = (analyse(agent, deals=3, **QUIET) for agent in (first_slot, first_listed))
    assert str(by_slot).replace("first_slot", "first_listed").split() == str(by_action).split()


def test_a_model_is_known_by_its_spaces():
    from sb3_contrib import MaskablePPO
    from stable_baselines3.common.vec_env import VecNormalize

    from scorpion_agents.sb3 import ScorpionVecEnv

    def trained(env):
        return MaskablePPO("MlpPolicy", env, n_steps=16, batch_size=16, n_epochs=1).learn(16)

    for keywords in ({}, {"reveal_hidden": True}):
        model = trained(gym.make("Scorpion-v0", observation="moves", **keywords))
        result = evaluate(model, deals=5, solver=False, **QUIET)["MaskablePPO"]
        assert result.sees_hidden == bool(keywords)
    with pytest.raises(ValueError, match="pass the rules that it was trained under"):
        evaluate(model, deals=1, rules=Rules(any_card_fills_gap=True), **QUIET)
    with pytest.raises(ValueError, match="normalised or scaled"):
        evaluate(trained(VecNormalize(ScorpionVecEnv(1, observation="moves"))), deals=1, **QUIET)


@pytest.mark.parametrize("algorithm", ["PPO", "DQN"])
def test_a_model_without_masks_plays_as_it_does_in_the_environment(algorithm):
    import stable_baselines3

    env = gym.make("Scorpion-v0", observation="moves")
    small = {"buffer_size": 1} if algorithm == "DQN" else {}
    model = getattr(stable_baselines3, algorithm)("MlpPolicy", env, seed=0, **small)
    agent, (seen, info), empty, ended = as_agent(model), env.reset(seed=0), 0, False
    while not ended:
        slot, mask = int(model.predict(seen, deterministic=True)[0]), info["action_mask"]
        assert agent.act(seen[None], mask[None]).tolist() == [slot * mask[slot]]
        seen, _, ended, _, info = env.step(slot)
        empty += info["illegal_action"]
    assert empty
