import numpy as np
import pytest
import torch
from gymnasium.spaces import Discrete

from scorpion_agents import evaluate, load_agent, train
from scorpion_agents._agents.search import shipped_value
from scorpion_agents._storage.run_folder import RunFolder
from scorpion_agents._training.algorithms.wasp_value import WaspValue
from scorpion_env import Positions, Rules
from scorpion_env._search.wasp.explore import best_lines
from scorpion_env._search.wasp.value import log_odds, probability

SHORT = {"steps": 30_000, "validation.deals": 10}


@pytest.fixture(scope="module")
def positions():
    """Positions with a hidden card, from all along the shipped value's games."""
    games, met = Positions.from_deals(range(200_000, 200_030), Rules(True)), []
    for _ in range(40):
        games.play(best_lines(shipped_value(), games._states)[0][:, 0])
        met.append(games[games._states["hidden"] != 0])
    return Positions.concatenate(met[::5])


def test_the_module_that_learns_is_the_value_that_plays(positions):
    module, states = WaspValue(None, Discrete(413)), positions._states
    module.load_state_dict({"weights": torch.tensor(shipped_value())})
    played = [log_odds(shipped_value(), state, state["hidden"], False) for state in states]
    np.testing.assert_allclose(
        module(torch.tensor(positions.observe()))[1].detach(), played, atol=1e-3
    )


@pytest.mark.slow
def test_a_short_run_tells_good_positions_from_bad_and_plays_as_it_validated(tmp_path, positions):
    result = train("wasp-value", tmp_path, overrides=SHORT)
    learned = RunFolder(tmp_path).final_weights().arrays["weights"]
    logs = (best_lines(weights, positions._states)[1] for weights in (learned, shipped_value()))
    ours, shipped = map(probability, logs)
    assert np.corrcoef(ours, shipped)[0, 1] > 0.6
    played = evaluate(load_agent(tmp_path), deals=10, split="validation", solver=False, workers=1)
    assert played.agents[0].win_rate == result.mean > 0


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ({"env.any_card_fills_gap": False}, "wasp-value needs env.any_card_fills_gap true"),
        ({"env.deals": 5}, "takes no other key of env"),
        ({"settings.lambda": 1}, "settings.lambda: Extra inputs"),
        ({"network.kind": "mlp"}, "trains a network of its own"),
    ],
)
def test_settings_that_it_would_ignore_are_refused(tmp_path, overrides, message):
    with pytest.raises(ValueError, match=message):
        train("wasp-value", tmp_path, overrides={"validation.deals": 1} | overrides)
