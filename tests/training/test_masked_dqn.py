import pytest
import torch

from scorpion_agents._training.algorithms import new_learner, new_network
from scorpion_agents._training.config_file import load_config


@pytest.fixture(params=[0.0, 1.0], ids=["greedy", "exploring"])
def model(tiny_config, request):
    """A model after some play, whose networks like a gap move best, legal or not."""
    settings = {"dqn.final_epsilon": request.param, "dqn.exploration_share": 1e-9, "steps": 1e6}
    config = load_config(tiny_config("dqn"), {**settings, "network.kind": "mlp"})
    learner = new_learner(config, new_network(config), 0)
    arrays = learner.network.arrays()
    arrays["mix_bias"][:], arrays["head"][:, 76] = 1, 1000
    learner.load_weights(arrays)
    for _ in range(3):
        learner.advance()
    return learner.model


def test_every_action_played_is_legal(model):
    buffer = model.replay_buffer
    masks, actions = buffer.observations[: buffer.pos, :, -77:], buffer.actions[: buffer.pos]
    assert torch.tensor(masks).gather(2, torch.tensor(actions)).all()
    assert buffer.dones.any()


def test_the_target_takes_its_maximum_over_legal_actions(model):
    following = model.replay_buffer.sample(300).next_observations
    unmasked, _ = model.q_net_target.q_net(following[:, :-77])
    assert (unmasked.argmax(1) == 76).all()
    best = model.q_net_target(following).argmax(1, keepdim=True)
    assert following[:, -77:].gather(1, best).all()
