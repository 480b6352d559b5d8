"""The card graph for users: made from spaces, and with its input checked."""

from typing import Self

import gymnasium as gym
import torch
from torch import Tensor

from scorpion_env import Rules
from scorpion_env._core import (
    CARDS,
    OBSERVATIONS,
    InputError,
    check_rules,
    flag,
    whole_number,
)

from .._networks.architecture import LEAST_WIDTH, MAX_LAYERS, MAX_WIDTH, Architecture
from .._networks.modules import TORCH, Network
from .._networks.nodes import CARD_MOVES, action_slots
from .._networks.torch_ops import stock_left
from .._storage.baselines import shipped_weights

_CARDS = OBSERVATIONS["cards"]


class CardGraph(Network):
    """A graph neural network in which cards pass messages, with weights that all cards share.

    `forward(observations)` takes `(n, 832)` and gives logits `(n, actions)`, not masked, and values
    `(n,)`. `features(observations)` gives `(n, 52, width)`, for heads of your own.

    Args:
        observation_space: The environment's, for `observation="cards"`, unscaled.
        action_space: The environment's.
        width: The size of each card's state.
        layers: The rounds of message passing.
        knots: Also read which parents a join would bury their children under.
    """

    __module__ = "scorpion_agents.nn"

    def __init__(
        self,
        observation_space: gym.Space,
        action_space: gym.Space,
        width: int = 24,
        layers: int = 3,
        knots: bool = True,
    ) -> None:
        if observation_space != _observation_space():
            space = repr(observation_space)
            raise InputError(
                f"a card graph reads the observation 'cards' as it is, not {space:.80}"
            )
        width = whole_number("width", width, LEAST_WIDTH, MAX_WIDTH)
        layers = whole_number("layers", layers, 1, MAX_LAYERS)
        rules = _rules_of(action_space)
        super().__init__(Architecture("graph", width, layers, "cards", rules, flag("knots", knots)))

    def features(self, observations: Tensor) -> Tensor:
        """Return each card's last state, `(n, 52, width)`."""
        weights = dict(self.weights.items())
        return TORCH.card_states(self.architecture, weights, observations)[1].contiguous()

    @classmethod
    def pretrained(cls, rules: Rules | None = None) -> Self:
        """Load the agent `network`. Its value is the probability that it wins."""
        weights = shipped_weights(check_rules(rules))
        shape = weights.architecture
        actions = gym.spaces.Discrete(_CARDS.actions(shape.rules))
        network = cls(_observation_space(), actions, shape.width, shape.layers, shape.knots)
        network.load_arrays(weights.arrays)
        return network


def action_logits(
    card_scores: Tensor, stock_scores: Tensor, observations: Tensor, action_space: gym.Space
) -> Tensor:
    """Return logits `(n, actions)`, not masked, from a network's scores for each card's moves.

    Args:
        card_scores: `(n, 52, 3)`: for joining its parent, for a gap that the stock will not land
            on, and for a gap that it will land on. To a player the gaps of each kind are alike.
        stock_scores: `(n,)`, for dealing the stock.
        observations: `(n, 832)`, which say whether the stock is left.
        action_space: The environment's.
    """
    left, rows = stock_left(observations), observations.shape[0]
    shapes = card_scores.shape, stock_scores.shape
    if not torch.jit.is_tracing() and shapes != ((rows, CARDS, CARD_MOVES), (rows,)):
        raise InputError(
            f"the scores must have the shapes ({rows}, {CARDS}, {CARD_MOVES}) and ({rows},), "
            f"not {tuple(card_scores.shape)} and {tuple(stock_scores.shape)}"
        )
    slots = action_slots(_CARDS.actions(_rules_of(action_space)))
    slots_of_rows = torch.tensor(slots, device=card_scores.device)[left]
    return torch.cat([card_scores.flatten(1), stock_scores[:, None]], 1).gather(1, slots_of_rows)


def _observation_space() -> gym.Space:
    return _CARDS.space(Rules())


def _rules_of(action_space: gym.Space) -> Rules:
    for rules in Rules(), Rules(any_card_fills_gap=True):
        if action_space == gym.spaces.Discrete(_CARDS.actions(rules)):
            return rules
    raise InputError(f"{action_space} is not the action space of a single Scorpion game")
