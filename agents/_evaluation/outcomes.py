"""How one entry of an evaluation did: a single agent, or the seeds of one setting."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from .._support.statistics import Interval, seeds_interval, wilson_interval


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
