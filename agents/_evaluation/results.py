"""The result of an evaluation: as figures, as a table for people, and as a file."""

import itertools
import os
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import NDArray

from scorpion_env import Rules
from scorpion_env._support.checks import InputError

from .._storage.documents import read_document, write_document
from .._support.statistics import Interval, paired_interval, percent_range, wilson_interval
from .._support.text_table import counted, rules_in_words, text_table
from .chart import plot_win_rates

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_FORMAT = "scorpion-evaluation"
_VERSION = 1


@dataclass(frozen=True)
class AgentResult:
    """How one agent did.

    Attributes:
        name: The agent's name.
        sees_hidden: Whether it saw the hidden cards, as the solver does.
        outcomes: For each deal in order, "1" if it won and "0" if not.
        seconds_per_game: Processor seconds, the environment's included.
    """

    name: str
    sees_hidden: bool
    outcomes: str
    seconds_per_game: float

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
        """The share of the winnable deals played that it won."""
        return self.wins / len(self.outcomes)

    @property
    def interval(self) -> Interval:
        """The 95% Wilson interval of `win_rate`."""
        return wilson_interval(self.wins, len(self.outcomes))


@dataclass(frozen=True, repr=False)
class Evaluation:
    """Several agents' results on the same winnable deals. Print it for a table.

    `evaluation["greedy"]` is that agent's result, with `wins`, `win_rate`, `interval`, `won` and
    `seconds_per_game`.

    Attributes:
        rules: The rules played.
        split: The split whose first winnable deals were played.
        seed: The agents' seed.
        deals: The numbers of the deals.
        winnable_share: The share of all the split's deals that are proved winnable.
        agents: Each agent's result.
    """

    rules: Rules
    split: str
    seed: int
    deals: tuple[int, ...]
    winnable_share: float
    agents: tuple[AgentResult, ...]

    def __getitem__(self, name: str) -> AgentResult:
        return {agent.name: agent for agent in self.agents}[name]

    def difference(self, first: str, second: str) -> tuple[float, Interval]:
        """The win rate of `first` less that of `second`, and its paired 95% interval."""
        one, other = self[first], self[second]
        return one.win_rate - other.win_rate, paired_interval(one.won, other.won)

    def to_dict(self) -> dict[str, Any]:
        """All the figures, as `scorpion evaluate --json` prints them."""
        return {
            "format": _FORMAT,
            "version": _VERSION,
            "rules": asdict(self.rules),
            "split": self.split,
            "seed": self.seed,
            "deals": len(self.deals),
            "winnable_share": self.winnable_share,
            "agents": [self._agent_figures(agent) for agent in self.agents],
            "differences": [self._pair_figures(*pair) for pair in self._pairs()],
            "deal_numbers": list(self.deals),
        }

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write `to_dict()` as JSON, whole or not at all."""
        write_document(Path(path), _FORMAT, _VERSION, self.to_dict())

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        """Read what `save` or `scorpion evaluate --json` wrote."""
        stored = read_document(Path(path), _FORMAT, _VERSION)
        try:
            deals = tuple(map(int, stored["deal_numbers"]))
            return cls(
                Rules(**stored["rules"]),
                str(stored["split"]),
                int(stored["seed"]),
                deals,
                float(stored["winnable_share"]),
                tuple(_read_agent(agent, len(deals)) for agent in stored["agents"]),
            )
        except KeyError as error:
            raise InputError(f"{path} is damaged: it has no {error}") from None
        except (TypeError, ValueError, OverflowError) as error:
            raise InputError(f"{path} is damaged: {error}") from None

    def plot(self, path: str | os.PathLike[str] | None = None) -> "Figure":
        """Draw the win rates with their intervals, and save the picture if given a `path`."""
        return plot_win_rates(self.agents, self._title(), path)

    def __repr__(self) -> str:
        parts = [self._title(), self._rates_table()]
        if pairs := [pair for pair in self._pairs() if not _is_bound(pair[0])]:
            parts.append(self._differences_table(pairs))
        return "\n\n".join(parts)

    def _title(self) -> str:
        deals = counted(len(self.deals), f"winnable {self.split} deal")
        return f"The first {deals} ({rules_in_words(self.rules)})"

    def _pairs(self) -> list[tuple[AgentResult, AgentResult]]:
        return [(later, earlier) for earlier, later in itertools.combinations(self.agents, 2)]

    def _agent_figures(self, agent: AgentResult) -> dict[str, Any]:
        return {
            "name": agent.name,
            "sees_hidden": agent.sees_hidden,
            "wins": agent.wins,
            "win_rate": agent.win_rate,
            "interval": list(agent.interval),
            "share_of_all_deals": agent.win_rate * self.winnable_share,
            "share_of_all_deals_interval": [end * self.winnable_share for end in agent.interval],
            "seconds_per_game": agent.seconds_per_game,
            "outcomes": agent.outcomes,
        }

    def _pair_figures(self, first: AgentResult, second: AgentResult) -> dict[str, Any]:
        difference, interval = self.difference(first.name, second.name)
        return {
            "first": first.name,
            "second": second.name,
            "difference": difference,
            "interval": list(interval),
            "only_first_won": int((first.won & ~second.won).sum()),
            "only_second_won": int((second.won & ~first.won).sum()),
        }

    def _rates_table(self) -> str:
        rows = [["agent", "wins", "of winnable", "95% interval", "of all deals", "CPU s/game"]]
        rows += [
            [
                agent.name + "*" * agent.sees_hidden,
                f"{agent.wins:,}",
                f"{agent.win_rate:.1%}",
                percent_range(agent.interval),
                f"{agent.win_rate * self.winnable_share:.2%}",
                f"{agent.seconds_per_game:.4f}",
            ]
            for agent in self.agents
        ]
        notes = [text_table(rows)]
        if any(agent.sees_hidden for agent in self.agents):
            bound = "; the solver is the upper bound" if any(map(_is_bound, self.agents)) else ""
            notes.append(f"* sees the hidden cards{bound}")
        return "\n".join(notes)

    def _differences_table(self, pairs: list[tuple[AgentResult, AgentResult]]) -> str:
        rows = [["paired difference", "points", "95% interval"]]
        for first, second in pairs:
            difference, (low, high) = self.difference(first.name, second.name)
            interval = f"{100 * low:+.1f} to {100 * high:+.1f}"
            rows.append([f"{first.name} - {second.name}", f"{100 * difference:+.1f}", interval])
        return text_table(rows)


def _is_bound(agent: AgentResult) -> bool:
    return agent.name == "solver" and agent.sees_hidden


def _read_agent(stored: dict[str, Any], deals: int) -> AgentResult:
    name, outcomes = str(stored["name"]), str(stored["outcomes"])
    if not deals or len(outcomes) != deals or outcomes.strip("01"):
        raise InputError(f"{name} does not have an outcome for each of the {deals} deals")
    seconds = float(stored["seconds_per_game"])
    return AgentResult(name, bool(stored["sees_hidden"]), outcomes, seconds)
