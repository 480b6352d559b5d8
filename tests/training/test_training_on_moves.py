"""Every algorithm trains on the observation `moves`, and its run plays by slots."""

import numpy as np
import pytest

from scorpion_agents import load_agent, train
from scorpion_env import Positions

MOVES = {"env.observation": "moves", "network.kind": "mlp"}
WASP, REVEALED = {"env.any_card_fills_gap": True}, {"env.reveal_hidden": True}


@pytest.mark.parametrize(
    ("algorithm", "more", "slots"),
    [
        ("native-ppo", {}, 14),
        ("ppo", {"network.kind": "slots"}, 14),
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
