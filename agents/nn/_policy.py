"""The card graph as a policy for users' own MaskablePPO."""

from typing import Any

from torch import nn

from scorpion_env._core import InputError, flag

from .._networks.policy import NetworkPolicy
from ._card_graph import CardGraph


class CardGraphPolicy(NetworkPolicy):
    """Give it to sb3-contrib's `MaskablePPO` in place of `"MlpPolicy"`.

    Its `policy_kwargs` are `width`, `layers` and `knots`, as for `CardGraph`, or else
    `pretrained=True` to start from the shipped weights; and the library's for the optimiser.
    """

    __module__ = "scorpion_agents.nn"

    def __init__(self, *arguments: Any, pretrained: bool = False, **keywords: Any) -> None:
        shape = {key: keywords.pop(key) for key in ("width", "layers", "knots") if key in keywords}
        if flag("pretrained", pretrained) and shape:
            raise InputError(f"the shipped weights have a shape of their own: drop {min(shape)}")
        if keywords.get("net_arch") is not None:
            raise InputError("a card graph has no net_arch; give its width and layers")
        self._shape: dict[Any, Any] = shape
        self._pretrained = pretrained
        super().__init__(*arguments, **keywords)

    def make_network(self) -> nn.Module:
        network = CardGraph(self.observation_space, self.action_space, **self._shape)
        return CardGraph.pretrained(network.architecture.rules) if self._pretrained else network

    def _get_constructor_parameters(self) -> dict[str, Any]:
        own = {"net_arch": None, "pretrained": self._pretrained}
        return super()._get_constructor_parameters() | own | self._shape
