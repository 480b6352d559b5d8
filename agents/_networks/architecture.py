"""The shape of a network: which arrays it has, for NumPy to play and for torch to train."""

from dataclasses import dataclass

from gymnasium import spaces

from scorpion_env import Rules
from scorpion_env._core import OBSERVATIONS

from .nodes import CARD_MOVES, FEATURE_COUNT, KNOTS, LINK_COUNT

CUSTOM = "custom"  # the kind of a user's own network, which has no width or layers
KINDS: dict[str, tuple[str, ...]] = {
    "graph": ("cards",),
    "slots": ("moves",),
    "graph-slots": ("cards",),
    "mlp": tuple(OBSERVATIONS),
    CUSTOM: tuple(OBSERVATIONS),
}
"""The observations that each kind of network can read."""

LEAST_WIDTH = 6
MAX_WIDTH = 2048
MAX_LAYERS = 64

POOL_COUNT = 4  # sums over the cards before and after a card, in its column and in its chain
POOL_SCALE = 0.25
NORM_EPSILON = 1e-5

TABLE_FEATURES, SLOT_FEATURES = 5, 11  # of the observation `moves`

Shapes = dict[str, tuple[int, ...]]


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
    def has_graph(self) -> bool:
        return self.kind in ("graph", "graph-slots")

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

    def shapes(self) -> Shapes:
        """Return each array's shape by name. A matrix is (inputs, outputs), stacked by layer."""
        if self.kind == "graph-slots":
            return self._graph_shapes() | _slot_shapes(32, 1)
        if self.kind == "slots":
            return _slot_shapes(self.width, self.layers)
        return self._graph_shapes() if self.kind == "graph" else self._mlp_shapes()

    def can_start_from(self, other: "Architecture") -> bool:
        """Return whether the arrays of `other` fit. A card graph can gain layers and knots."""
        if self.kind != other.kind or self.observation != other.observation:
            return False
        if self.has_graph:
            grows = self.layers >= other.layers and self.knots >= other.knots
            return self.width == other.width and grows
        return self.kind == CUSTOM or self.shapes() == other.shapes()

    def __str__(self) -> str:
        reads = f"the observation {self.observation}" + " with reveal_hidden" * self.reveal_hidden
        if self.kind == CUSTOM:
            return f"a network of your own over {reads}"
        size = f"width {self.width} and {self.layers} layers" + " with knots" * self.knots
        wasp = self.kind == "mlp" and self.rules.any_card_fills_gap
        return f"a {self.kind} of {size} over {reads}" + " for any_card_fills_gap" * wasp

    def _graph_shapes(self) -> Shapes:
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

    def _mlp_shapes(self) -> Shapes:
        inputs = self.observation_space.high.size
        return {
            "scale": (inputs,),
            "embed": (inputs, self.width),
            "mix": (self.layers - 1, self.width, self.width),
            "mix_bias": (self.layers, self.width),
            "head": (self.width, self.actions + 1),  # the policy, then the value
        }


def _slot_shapes(width: int, layers: int) -> Shapes:
    summary = width + TABLE_FEATURES
    return {
        "slot_embed": (SLOT_FEATURES + TABLE_FEATURES, width),
        "slot_embed_bias": (width,),
        "slot_own": (layers, width, width),
        "slot_others": (layers, summary, width),
        "slot_bias": (layers, width),
        "slot_head": (width, 1),
        "slot_value": (summary, width),
        "slot_value_bias": (width,),
        "slot_value_head": (width, 1),
    }
