"""The card graph as a policy for users' own MaskablePPO."""

from typing import Any

import gymnasium as gym

from scorpion_env._core import InputError, flag

from .._networks.policy import NetworkPolicy
from ._card_graph import CardGraph

_SHAPE = "width", "layers", "knots"


class CardGraphPolicy(NetworkPolicy):
    """Give it to sb3-contrib's `MaskablePPO` in place of `"MlpPolicy"`.

    Its `policy_kwargs` are `width`, `layers` and `knots`, as for `CardGraph`, or else
    `pretrained=True` to start from the shipped weights; and the library's for the optimiser.
    """

    __module__ = "scorpion_agents.nn"

    def __init__(
        self,
        observation_space: gym.Space,
        action_space: gym.Space,
        *arguments: Any,
        pretrained: bool = False,
        **keywords: Any,
    ) -> None:
        shape: Any = {key: keywords.pop(key) for key in _SHAPE if key in keywords}
        if flag("pretrained", pretrained) and shape:
            raise InputError(f"the shipped weights have a shape of their own: drop {min(shape)}")
        if keywords.get("net_arch") is not None:
            raise InputError("a card graph has no net_arch; give its width and layers")
        network = CardGraph(observation_space, action_space, **shape)
        if pretrained:
            network = CardGraph.pretrained(network.architecture.rules)
        super().__init__(observation_space, action_space, *arguments, network=network, **keywords)
        self._keywords = {"net_arch": None, "pretrained": pretrained, **shape}

    def _get_constructor_parameters(self) -> dict[str, Any]:
        return super()._get_constructor_parameters() | self._keywords
