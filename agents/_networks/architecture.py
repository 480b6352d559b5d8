"""The shape of a network: which arrays it has, for NumPy to play and for torch to train."""

from dataclasses import dataclass

from gymnasium import spaces

from scorpion_env import Rules
from scorpion_env._core import OBSERVATIONS

from .nodes import CARD_MOVES, FEATURE_COUNT, KNOTS, LINK_COUNT

KINDS: dict[str, tuple[str, ...]] = {
    "graph": ("cards",),
    "slots": ("moves",),
    "graph-slots": ("cards",),
    "mlp": tuple(OBSERVATIONS),
    "custom": tuple(OBSERVATIONS),
}
"""The observations that each kind of network can read."""

LEAST_WIDTH = 6
MAX_WIDTH = 2048
MAX_LAYERS = 64

POOL_COUNT = 4  # sums over the cards before and after a card, in its column and in its chain
POOL_SCALE = 0.25
NORM_EPSILON = 1e-5


@dataclass(frozen=True)
class Architecture:
    """A kind of network at one size, for one observation and one set of rules."""

    kind: str
    width: int
    layers: int
    observation: str
    rules: Rules
    knots: bool = False  # whether a card graph reads the features of knots
    reveal_hidden: bool = False  # which gives the observation `moves` more slots

    @property
    def observation_space(self) -> spaces.Box:
        return OBSERVATIONS[self.observation].space(self.rules, self.reveal_hidden)

    @property
    def actions(self) -> int:
        """The size of the action space."""
        return OBSERVATIONS[self.observation].actions(self.rules, self.reveal_hidden)

    @property
    def features(self) -> int:
        """How many features of each card it reads."""
        return FEATURE_COUNT if self.knots else KNOTS

    @property
    def received(self) -> int:
        """The size of a card's input: its state, its links' messages, its pools and the mean."""
        return self.width + (LINK_COUNT + 1) * self.message + POOL_COUNT * self.pooled

    @property
    def message(self) -> int:
        """The size of a card's message to its neighbours."""
        return self.width // 3

    @property
    def pooled(self) -> int:
        """The size of a card's message to its column and its chain."""
        return self.width // 6

    def shapes(self) -> dict[str, tuple[int, ...]]:
        """Return each array's shape by name. A matrix is (inputs, outputs), stacked by layer."""
        return self._graph_shapes() if self.kind == "graph" else self._mlp_shapes()

    def can_start_from(self, other: "Architecture") -> bool:
        """Return whether the arrays of `other` fit. A card graph can gain layers and knots."""
        if self.kind == other.kind == "graph":
            return (
                self.width == other.width
                and self.layers >= other.layers
                and self.knots >= other.knots
            )
        return self.shapes() == other.shapes()

    def _graph_shapes(self) -> dict[str, tuple[int, ...]]:
        width, layers = self.width, self.layers
        return {
            "embed": (self.features, width),
            "send": (layers, width, self.message + self.pooled),
            "mix": (layers, self.received, 2 * width),
            "mix_bias": (layers, 2 * width),
            "write": (layers, 2 * width, width),
            "table": (2 * width, width),
            "table_bias": (width,),
            "card_head": (width, 2 * CARD_MOVES),  # the policy, then the solver's labels
            "table_head": (width, 3),  # the same two for the stock, then the value
        }

    def _mlp_shapes(self) -> dict[str, tuple[int, ...]]:
        inputs = self.observation_space.high.size
        return {
            "scale": (inputs,),
            "embed": (inputs, self.width),
            "mix": (self.layers - 1, self.width, self.width),
            "mix_bias": (self.layers, self.width),
            "head": (self.width, self.actions + 1),  # the policy, then the value
        }
