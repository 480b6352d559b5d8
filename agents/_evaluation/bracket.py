"""The shipped ceilings, and the bracket in which the best possible win rate lies."""

import functools
import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from scorpion_env import Rules
from scorpion_env._core import shipped

from .._storage.documents import read_document
from .._support.statistics import Interval, wilson_interval
from .outcomes import EntryResult

CEILINGS_FILE = Path(__file__).parents[1] / "data" / "ceilings.json"


class ShippedCeiling(NamedTuple):
    """A bound on the share of winnable deals that can be won without seeing hidden cards.

    Attributes:
        bound: Its estimate.
        interval: The 95% interval of that.
        split: The split on whose first winnable deals it was measured.
        deals: How many those were.
        shipped_agent: The `name`, `wins` and `deals` of the strongest shipped agent on that split.
    """

    bound: float
    interval: Interval
    split: str
    deals: int
    shipped_agent: dict[str, Any]

    def distance(self, agent: EntryResult) -> tuple[float, Interval]:
        """Return how far `agent` is below it. The interval takes the two as independent."""
        gap, (low, high) = self.bound - agent.win_rate, agent.interval
        down = math.hypot(self.bound - self.interval[0], high - agent.win_rate)
        up = math.hypot(self.interval[1] - self.bound, agent.win_rate - low)
        return gap, (gap - down, gap + up)

    def is_exceeded_by(self, agent: EntryResult) -> bool:
        """Return whether `agent` is above it by more than chance explains."""
        return self.distance(agent)[1][1] < 0

    def bracket(self, agents: Sequence[EntryResult]) -> tuple[float, float, str]:
        """Return the range of the best possible play, and the agent that reaches its lower end.

        The shipped agent counts too. One that exceeds the ceiling may know the deals, and does not.
        """
        ours = self.shipped_agent
        honest = [a for a in agents if not (a.sees_hidden or self.is_exceeded_by(a))]
        lows = [(agent.interval[0], agent.name) for agent in honest]
        lows.append(
            (wilson_interval(ours["wins"], ours["deals"])[0], f"the shipped {ours['name']}")
        )
        low, name = max(lows, key=lambda pair: pair[0])
        return low, self.interval[1], name


def shipped_ceiling(rules: Rules, face_down: tuple[int, ...] | None) -> ShippedCeiling | None:
    """Return the ceiling of the winnable deals of that game, if the package has it."""
    for entry in _ceilings(CEILINGS_FILE):
        if (Rules(**entry["rules"]), tuple(entry["face_down"])) == (rules, face_down):
            ceiling = ShippedCeiling(*(entry[name] for name in ShippedCeiling._fields))
            return ceiling._replace(interval=tuple(entry["interval"]))
    return None


def best_honest(agents: Sequence[EntryResult]) -> EntryResult | None:
    """Return the agent that wins most without seeing the hidden cards."""
    honest = (agent for agent in agents if not agent.sees_hidden)
    return max(honest, key=lambda agent: agent.win_rate, default=None)


@functools.cache
def _ceilings(path: Path) -> list[dict[str, Any]]:
    return read_document(shipped(path), "scorpion-ceilings", 2)["ceilings"]
