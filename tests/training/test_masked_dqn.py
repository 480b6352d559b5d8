import numpy as np
import pytest
import torch

from scorpion_agents._training.algorithms import new_learner, new_network
from scorpion_agents._training.config_file import load_config
from scorpion_env import Positions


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
    masks = Positions.from_observations(np.concatenate(buffer.observations[: buffer.pos])).masks()
    assert masks[np.arange(len(masks)), buffer.actions[: buffer.pos].ravel()].all()
    assert buffer.dones.any()


def test_the_buffer_holds_compact_observations(model):
    for stored in (model.replay_buffer.observations, model.replay_buffer.next_observations):
        assert stored[0, 0].nbytes <= 64


def test_the_target_takes_its_maximum_over_legal_actions(model):
    following = model.replay_buffer.sample(300).next_observations
    positions = Positions.from_observations(following.numpy())
    unmasked, _ = model.q_net_target.q_net(torch.tensor(positions.observe()))
    assert (unmasked.argmax(1) == 76).all()
    best = model.q_net_target(following).argmax(1).numpy()
    assert (positions.masks()[np.arange(300), best] | positions.over).all()
