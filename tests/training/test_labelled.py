import gymnasium as gym
import numpy as np
import pytest
import torch

from scorpion_agents._training.algorithms.labelled import LabelledGames, labelled_returns
from scorpion_agents._training.algorithms.native_ppo import Rollout
from scorpion_agents._training.config import Config
from scorpion_env import observe, sample_game, solve


def labelled_games(count, observation="cards", **coach):
    envs = gym.make_vec("Scorpion-v0", count, observation=observation, autoreset_mode="SameStep")
    envs.reset(seed=0)
    np.random.seed(0)
    settings = {"env": {"observation": observation}, "network": {"kind": "mlp"}, "coach": coach}
    return envs, LabelledGames(envs, Config(algorithm="teacher", steps=1, **settings))


def after(game, action):
    game = game.copy()
    game.play(int(action))
    return game


@pytest.mark.parametrize("observation", ["cards", "moves"])
def test_labels_are_the_solvers_and_a_fatal_move_ends_the_game(observation):
    (envs, games), random, endings = labelled_games(8, observation), np.random.default_rng(0), set()
    for _ in range(120):
        before, masks = envs.positions(), games.action_masks()
        actions = (masks * (1 + random.random(masks.shape))).argmax(1)
        seen, rewards, ended, _, _ = games.step(actions)
        (labels,), (kept,) = games.take_labels("cpu")
        assert np.array_equal(seen, envs.positions().observe(observation))
        assert not labels[~masks].any()
        for row, action in enumerate(actions):
            game = before.game(row)
            played = before.slot_actions()[row] if observation == "moves" else range(77)
            assert solve(game).winnable
            for offered in np.flatnonzero(masks[row]):
                assert labels[row, offered] == solve(after(game, played[offered])).winnable
            won = after(game, played[action]).won
            outcome = bool(kept[row]), rewards[row], ended[row]
            assert outcome == (labels[row, action], won, won or not kept[row])
            endings.add(outcome)
    assert endings == {(True, False, False), (False, False, True), (True, True, True)}


@pytest.mark.slow
def test_labels_average_over_the_winnable_games_that_look_the_same():
    envs, games = labelled_games(3, draws=1000)
    before, masks = envs.positions(), envs.action_masks()
    games.step(masks.argmax(1))
    labels = games.take_labels("cpu")[0][0].numpy()
    for row, mask in enumerate(masks):
        draws = (sample_game(observe(before.game(row)), seed=seed) for seed in range(600))
        winnable = [game for game in draws if solve(game).winnable]
        kept = [[solve(after(game, a)).winnable for a in np.flatnonzero(mask)] for game in winnable]
        slack = 2 / len(winnable) ** 0.5
        np.testing.assert_allclose(labels[row, mask], np.mean(kept, 0), atol=slack)
    assert ((labels > 0.2) & (labels < 0.8)).any()


def test_returns_follow_their_definition():
    values, kept = torch.tensor([[0.5], [0.8], [0.4], [0.6]]), torch.tensor([[1.0], [0], [1]])
    safe = torch.tensor([0.9, 0.75, 1.0]).view(3, 1, 1)
    rollout = Rollout(None, None, None, safe.log(), 0 * kept, kept == 0, values)
    returns, advantages = labelled_returns(rollout, torch.ones(3, 1, 1), kept, 1, 0.5)
    # The fatal move had a chance of a quarter, so it costs a quarter of the value, not all.
    np.testing.assert_allclose(returns[:, 0], [(0.8 + 0.6) / 2 - 0.5 * 0.1, 0.6, 0.6], atol=1e-6)
    np.testing.assert_allclose(advantages[:, 0], [0.7 - 0.5, 0, 0.6 - 0.4], atol=1e-6)
