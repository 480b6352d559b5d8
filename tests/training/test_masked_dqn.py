import numpy as np
import pytest
import torch

from scorpion_agents import train
from scorpion_agents._training.algorithms.sb3_dqn import make_model
from scorpion_agents._training.config_file import load_config
from scorpion_agents._training.interface import Run
from scorpion_agents._training.kept import Kept
from scorpion_agents._training.setup import new_network
from scorpion_env import Positions


@pytest.fixture(params=[0.0, 1.0], ids=["greedy", "exploring"])
def model(tiny_config, request):
    """A model after some play, whose networks like a gap move best, legal or not."""
    settings = {"dqn.final_epsilon": request.param, "dqn.exploration_share": 1e-9, "steps": 1e6}
    config = load_config(
        tiny_config("dqn"), {**settings, "network.kind": "mlp", "learning_rate": 1e-9}
    )
    network = new_network(config)
    arrays = network.arrays()
    arrays["mix_bias"][:], arrays["head"][:, 76] = 1, 1000
    network.load_arrays(arrays)
    return make_model(Run(config, network, Kept(None, "cpu"), steps=lambda: 1)).learn(384)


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


class Watched(torch.nn.Linear):
    def __init__(self, observation_space, action_space):
        super().__init__(observation_space.shape[0], action_space.n + 1)

    def forward(self, observations):
        outputs = self.disturb(super().forward(observations))
        return outputs[:, 1:], outputs[:, 0]


def test_only_the_pass_that_learns_is_in_training_mode(tiny_config, tmp_path):
    passes = set()

    class Recording(Watched):
        def disturb(self, outputs):
            passes.add((self.training, torch.is_grad_enabled()))
            return outputs

    train(tiny_config("dqn"), tmp_path, network=Recording)
    assert passes == {(True, True), (False, False)}


def test_a_network_that_turns_nan_in_evaluation_mode_is_an_error(tiny_config, tmp_path):
    class Spoiling(Watched):
        has_learned = False

        def disturb(self, outputs):
            self.has_learned |= self.training
            return outputs * torch.nan if self.has_learned and not self.training else outputs

    with pytest.raises(ValueError, match="NaN in evaluation mode"):
        train(tiny_config("dqn"), tmp_path, overrides={"validation.every": 1e3}, network=Spoiling)
