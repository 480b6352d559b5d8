"""Every algorithm trains on the observation `moves`, and its run plays by slots."""

import numpy as np
import pytest

from scorpion_agents import load_agent, train
from scorpion_agents._training.algorithms.labelled_games import LabelledGames
from scorpion_agents._training.config import Config
from scorpion_env import Positions

MOVES = {"env.observation": "moves", "network.kind": "mlp"}
WASP, REVEALED = {"env.any_card_fills_gap": True}, {"env.reveal_hidden": True}


@pytest.mark.parametrize(
    ("algorithm", "more", "slots"),
    [
        ("ppo", {}, 14),
        ("ppo", WASP | REVEALED, 193),
        ("dqn", WASP, 97),
        ("teacher", REVEALED, 20),
        ("reinforce", {}, 14),
    ],
)
def test_a_run_is_trained_stored_and_played(tiny_config, tmp_path, algorithm, more, slots):
    train(tiny_config(algorithm), tmp_path / "run", overrides=MOVES | more, progress=False)
    agent = load_agent(tmp_path / "run")
    positions = Positions.from_deals([37, 38], agent.rules)
    masks = positions.slot_actions(agent.reveal_hidden) >= 0
    scores = agent.scores(positions.observe("moves", agent.reveal_hidden), masks)
    assert scores.shape == (2, slots)
    assert np.array_equal(np.isfinite(scores), masks)


def test_the_solver_labels_each_slot_as_it_labels_its_action():
    settings = {"env": {"observation": "moves", "games": 32}, "network": {"kind": "mlp"}}
    games, losing = LabelledGames(Config(algorithm="teacher", steps=1, **settings), seed=0), 0
    for _ in range(20):
        actions = games.positions.slot_actions()
        verdicts = np.take_along_axis(games.positions.solve_actions(5000), actions, axis=1)
        assert np.array_equal(games.keeps, (verdicts != 0) & (actions >= 0))
        losing += (games.masks & ~games.keeps).sum()
        assert games.step(games.keeps.argmax(axis=1))[0].all()
    assert losing
