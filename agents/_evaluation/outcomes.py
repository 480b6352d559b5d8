"""How one agent or the seeds of one setting did, and how that compares with the ceiling."""

import functools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from scorpion_env import Rules
from scorpion_env._core import shipped

from .._storage.documents import read_document
from .._support.statistics import Interval, seeds_interval, wilson_interval

CEILINGS_FILE = Path(__file__).parents[1] / "data" / "ceilings.json"


@dataclass(frozen=True)
class AgentResult:
    """How one agent did.

    Attributes:
        name: The agent's name.
        sees_hidden: Whether it saw the hidden cards, as the solver does.
        outcomes: For each deal in order, "1" if it won and "0" if not.
        seconds_per_game: Processor seconds, the game's own included.
        illegal: How many of its answers could not be played.
        seed: The seed of its training, if it is a run or one of several seeds.
    """

    name: str
    sees_hidden: bool
    outcomes: str
    seconds_per_game: float
    illegal: int = 0
    seed: int | None = None

    @property
    def won(self) -> NDArray[np.bool_]:
        """Whether it won each deal."""
        return np.array(list(self.outcomes)) == "1"

    @property
    def wins(self) -> int:
        """How many deals it won."""
        return self.outcomes.count("1")

    @property
    def win_rate(self) -> float:
        """The share of the deals played that it won."""
        return self.wins / len(self.outcomes)

    @property
    def interval(self) -> Interval:
        """The 95% Wilson interval of `win_rate`."""
        return wilson_interval(self.wins, len(self.outcomes))

    @property
    def seeds(self) -> tuple["AgentResult", ...]:
        """A tuple of this one result, to match the `seeds` of several."""
        return (self,)


@dataclass(frozen=True)
class SeedsResult:
    """How the seeds of one setting did on the same deals.

    Attributes:
        name: The setting's name.
        seeds: Each seed's own result.
    """

    name: str
    seeds: tuple[AgentResult, ...]

    @property
    def sees_hidden(self) -> bool:
        """Whether any seed saw the hidden cards."""
        return any(seed.sees_hidden for seed in self.seeds)

    @property
    def won(self) -> NDArray[np.bool_]:
        """Whether each seed won each deal, of shape `(seeds, deals)`."""
        return np.array([seed.won for seed in self.seeds])

    @property
    def wins(self) -> int:
        """How many games the seeds won together."""
        return sum(seed.wins for seed in self.seeds)

    @property
    def illegal(self) -> int:
        """How many of their answers could not be played."""
        return sum(seed.illegal for seed in self.seeds)

    @property
    def win_rate(self) -> float:
        """The mean of the seeds' win rates."""
        return self.wins / sum(len(seed.outcomes) for seed in self.seeds)

    @property
    def interval(self) -> Interval:
        """The 95% interval of `win_rate`, over both seeds and deals."""
        return seeds_interval(self.won)

    @property
    def seconds_per_game(self) -> float:
        """The mean of the seeds' processor seconds."""
        return sum(seed.seconds_per_game for seed in self.seeds) / len(self.seeds)


EntryResult = AgentResult | SeedsResult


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
