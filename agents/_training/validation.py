"""Play the network that is being trained on validation deals, just as it will play once saved."""

import copy

import gymnasium as gym
import numpy as np
import torch
from gymnasium.vector import AutoresetMode
from numpy.typing import NDArray

from scorpion_env._support.checks import InputError

from .._evaluation.deals import choose_deals
from .._players.agent import Masks, Observations
from .._players.trained import TrainedAgent
from .._storage.weights import Weights
from .algorithms.learner import Learner
from .config import Config

_CPU_BATCH = 128  # larger ones fall out of the cache


class _LiveAgent(TrainedAgent):
    def __init__(self, weights: Weights, learner: Learner) -> None:
        super().__init__(weights)
        self._device, self._network = learner.device, copy.deepcopy(learner.network)
        for parameter in self._network.parameters():  # The weights are saved as float16.
            parameter.data = parameter.data.half().float()

    @torch.no_grad()
    def _scores(self, observations: Observations, masks: Masks) -> NDArray[np.floating]:
        rows = torch.tensor(observations, device=self._device)
        batches = [rows] if rows.is_cuda else rows.split(_CPU_BATCH)
        return torch.cat([self._network(batch)[0] for batch in batches]).cpu().numpy()


def validation_deals(config: Config) -> list[int]:
    try:
        return list(choose_deals(config.validation.deals, "validation", config.env.rules).numbers)
    except ValueError as error:
        raise InputError(f"validation.deals is too large: {error}") from None


def validated_weights(learner: Learner) -> Weights:
    """The learner's present weights, with the number of validation deals that they win."""
    config, deals = learner.config, validation_deals(learner.config)
    description = config.architecture, learner.network.arrays(), config.algorithm, learner.steps
    agent = _LiveAgent(Weights(*description, wins=0, deals=0), learner)
    return Weights(*description, wins=_wins(agent, config, deals), deals=len(deals))


def _wins(agent: TrainedAgent, config: Config, deals: list[int]) -> int:
    envs = gym.make_vec(
        "Scorpion-v0", len(deals), autoreset_mode=AutoresetMode.DISABLED, **config.env.keywords
    )
    observations, info = envs.reset(options={"deal": deals})
    playing = np.ones(len(deals), np.bool_)
    while playing.any():
        actions = info["action_mask"].argmax(axis=1)
        actions[playing] = agent.act(observations[playing], info["action_mask"][playing])
        observations, _, terminated, truncated, info = envs.step(actions)
        playing &= ~(terminated | truncated)
    return int(info["is_success"].sum())
