"""A check for the algorithms that clip a probability ratio, as PPO does."""

import warnings

import torch

from scorpion_env import Positions

from ..._networks.custom import CustomNetwork
from ..._networks.modules import evaluating
from ..interface import Run

_SAMPLE_DEALS = range(120_001, 120_009)


def warn_if_modes_differ(run: Run) -> None:
    """Warn if a user's network gives another policy in training mode than in evaluation mode."""
    network, env = run._network, run._config.env
    if not isinstance(network, CustomNetwork):
        return
    positions = Positions.from_deals(_SAMPLE_DEALS, env.rules)
    seen = positions.observe(env.observation, env.reveal_hidden)
    observations = torch.tensor(seen, device=run.device)
    buffers = [(buffer, buffer.clone()) for buffer in network.buffers()]
    with evaluating(network):
        playing, learning = network(observations)[0], network.train()(observations)[0]
        for buffer, before in buffers:
            buffer.copy_(before)
    if not playing.allclose(learning, rtol=1e-3, atol=1e-5):
        warnings.warn(
            "the network's logits differ between training and evaluation mode, as with dropout or "
            f"batch normalisation, so the probability ratio of {run._config.algorithm} is not 1 "
            "even before an update: approx_kl is inflated, and updates are clipped for no reason",
            stacklevel=2,
        )
