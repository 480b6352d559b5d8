"""The shipped ceilings, and the bracket that one makes with the best honest agent."""

import functools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from scorpion_env import Rules
from scorpion_env._core import FaceDown, check_face_down, shipped

from .._storage.documents import read_document
from .._support.statistics import Interval
from .outcomes import EntryResult

CEILINGS_FILE = Path(__file__).parents[1] / "data" / "ceilings.json"


@dataclass(frozen=True)
class ShippedCeiling:
    """A bound on the share of winnable deals that can be won without seeing hidden cards.

    Attributes:
        bound: Its estimate.
        interval: The 95% interval of that.
        split: The split on whose first winnable deals it was measured.
        deals: How many those were.
    """

    bound: float
    interval: Interval
    split: str
    deals: int

    def distance(self, agent: EntryResult) -> tuple[float, Interval]:
        """How far `agent` is below it, with an interval that takes the two as independent."""
        gap, (low, high) = self.bound - agent.win_rate, agent.interval
        down = math.hypot(self.bound - self.interval[0], high - agent.win_rate)
        up = math.hypot(self.interval[1] - self.bound, agent.win_rate - low)
        return gap, (gap - down, gap + up)


def shipped_ceiling(rules: Rules, face_down: FaceDown | None) -> ShippedCeiling | None:
    """The ceiling of the winnable deals of that game, if the package has it."""
    return _ceilings(CEILINGS_FILE).get((rules, face_down))


def best_honest(agents: Sequence[EntryResult]) -> EntryResult | None:
    """The agent that wins most without seeing the hidden cards."""
    honest = (agent for agent in agents if not agent.sees_hidden)
    return max(honest, key=lambda agent: agent.win_rate, default=None)


@functools.cache
def _ceilings(path: Path) -> dict[tuple[Rules, FaceDown | None], ShippedCeiling]:
    shipped(path.parent)
    stored = read_document(path, "scorpion-ceilings", 1)["ceilings"] if path.exists() else []
    return {
        (Rules(**entry["rules"]), check_face_down(entry["face_down"])): ShippedCeiling(
            entry["bound"], tuple(entry["interval"]), entry["split"], entry["deals"]
        )
        for entry in stored
    }
