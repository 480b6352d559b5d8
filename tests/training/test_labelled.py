import numpy as np
import pytest
import torch

from scorpion_agents import evaluate, train
from scorpion_agents._training.algorithms.labelled_games import LabelledGames
from scorpion_agents._training.algorithms.labelled_loss import labelled_returns
from scorpion_agents._training.algorithms.muon import _orthogonalised
from scorpion_agents._training.config import Config, Labelled
from scorpion_env import observe, sample_game, solve


def random_actions(masks, random):
    return (masks * (1 + random.random(masks.shape))).argmax(1)


def after(game, action):
    game = game.copy()
    game.play(action)
    return game


def test_labels_are_the_solvers_and_a_fatal_move_ends_the_game():
    games = LabelledGames(Config(algorithm="teacher", steps=1, env={"games": 8}), seed=0)
    random, endings = np.random.default_rng(0), set()
    for _ in range(120):
        actions, outcomes = random_actions(games.masks, random), []
        for row, action in enumerate(actions):
            game = games.positions.game(row)
            assert solve(game).winnable
            assert (games.observe()[row] == observe(game)).all()
            for offered in np.flatnonzero(games.masks[row]):
                assert games.keeps[row, offered] == solve(after(game, offered)).winnable
            kept, won = games.keeps[row, action], after(game, action).won
            outcomes.append((kept, won, won or not kept))
        assert games.step(actions).T.tolist() == [list(outcome) for outcome in outcomes]
        endings.update(outcomes)
    assert endings == {(True, False, False), (False, False, True), (True, True, True)}


@pytest.mark.slow
def test_labels_average_over_the_winnable_games_that_look_the_same():
    config = Config(algorithm="teacher", steps=1, env={"games": 3}, coach={"draws": 1000})
    games = LabelledGames(config, seed=0)
    for row, (mask, labels) in enumerate(zip(games.masks, games.labels, strict=True)):
        seen = observe(games.positions.game(row))
        draws = (sample_game(seen, seed=seed) for seed in range(600))
        winnable = [game for game in draws if solve(game).winnable]
        kept = [[solve(after(game, a)).winnable for a in np.flatnonzero(mask)] for game in winnable]
        np.testing.assert_allclose(labels[mask], np.mean(kept, 0), atol=2 / len(winnable) ** 0.5)
    assert ((games.labels > 0.2) & (games.labels < 0.8)).any()


def test_returns_follow_their_definition():
    values = np.array([[0.5], [0.8], [0.4], [0.6]])
    kept = np.array([[True], [False], [True]])
    safe = np.array([[0.9], [0.75], [1.0]])
    ended, won = ~kept, np.zeros_like(kept)
    returns, advantages = labelled_returns(Labelled(gae_lambda=0.5), values, safe, kept, won, ended)
    # The fatal move had a chance of a quarter, so it costs a quarter of the value, not all.
    np.testing.assert_allclose(returns[:, 0], [(0.8 + 0.6) / 2 - 0.5 * 0.1, 0.6, 0.6])
    np.testing.assert_allclose(advantages[:, 0], [0.7 - 0.5, 0, 0.6 - 0.4])


@pytest.mark.parametrize("shape", [(3, 40, 16), (3, 16, 40)])
def test_muon_steps_are_nearly_orthogonal(shape):
    torch.manual_seed(0)
    gradient = torch.randn(shape) * torch.tensor([1e-3, 1, 1e3]).view(3, 1, 1)
    step = _orthogonalised(gradient)
    assert 0.6 < torch.linalg.svdvals(step).min() < torch.linalg.svdvals(step).max() < 1.3
    assert (torch.cosine_similarity(step.flatten(1), gradient.flatten(1)) > 0.9).all()


@pytest.mark.slow
@pytest.mark.parametrize("algorithm", ["teacher", "reinforce"])
def test_a_short_run_learns_more_than_to_deal_last(tiny_config, tmp_path, algorithm):
    overrides = {"steps": 16_384, "learning_rate": 0.02, "env.games": 64, "checkpoint_every": 1e6}
    overrides |= {"validation.every": 1e6, "network": {"width": 12, "layers": 2, "knots": True}}
    train(tiny_config(algorithm), tmp_path, overrides=overrides)
    agents = "stock-last", f"{tmp_path}:weights=final"
    floor, trained = evaluate(*agents, deals=500, split="validation", workers=1).agents[:2]
    assert trained.win_rate > floor.win_rate + 0.05
