"""`Evaluation`: the results of several agents, as metrics, as rows and as a file."""

import abc
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Self

from scorpion_env import Rules
from scorpion_env._core import STANDARD_FACE_DOWN, InputError, check_face_down

from .._storage.documents import read_document, write_document
from .._support.figures import FilePath, finish
from .._support.statistics import Interval
from .._support.text_files import write_csv
from . import report
from .bracket import ShippedCeiling, best_honest, shipped_ceiling
from .deals import title
from .outcomes import AgentResult, EntryResult, SeedsResult

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_IN_VERSION_1 = {"face_down": STANDARD_FACE_DOWN, "batch": 10, "on_illegal": "raise"}


class Results(abc.ABC):
    """Results that are saved as a JSON document or as the rows of a spreadsheet."""

    _FORMAT: ClassVar[tuple[str, int]]  # its name and version

    @abc.abstractmethod
    def rows(self) -> list[dict[str, Any]]: ...

    @abc.abstractmethod
    def to_dict(self) -> dict[str, Any]: ...

    @classmethod
    @abc.abstractmethod
    def _from_dict(cls, stored: dict[str, Any]) -> Self: ...

    def save(self, path: FilePath) -> None:
        """Write `to_dict()` as JSON, or `rows()` to a name in `.csv`; whole or not at all."""
        if Path(path).suffix.lower() == ".csv":
            write_csv(path, self.rows())
        else:
            write_document(Path(path), *self._FORMAT, self.to_dict())

    @classmethod
    def load(cls, path: FilePath) -> Self:
        """Read the JSON that `save` or the option `--json` wrote."""
        stored = read_document(Path(path), *cls._FORMAT)
        try:
            return cls._from_dict(stored)
        except KeyError as error:
            raise InputError(f"{path} is damaged: it has no {error}") from None
        except (TypeError, ValueError, OverflowError) as error:
            raise InputError(f"{path} is damaged: {error}") from None


@dataclass(frozen=True, repr=False)
class Evaluation(Results):
    """Several agents' results on the same games. Print it for a table.

    `evaluation["greedy"]` is that agent's result, with `wins`, `win_rate`, `interval`, `won`,
    `illegal` and `seconds_per_game`. That of a folder of seeds has each one's own in `seeds`.

    Attributes:
        rules: The rules played.
        split: The split whose winnable deals were played; None if the games were listed.
        seed: The agents' seed, and that of fresh deals.
        deals: The number of each deal; None for each game that started from a position.
        winnable_share: The share of all the split's deals that are proved winnable.
        agents: Each agent's result.
        face_down: The deals' face-down pattern; None for positions.
        batch: The most games in one call of an agent.
        on_illegal: What an illegal move did.
        text: The options of the text that agents read; None for the defaults.
    """

    _FORMAT = "scorpion-evaluation", 2

    rules: Rules
    split: str | None
    seed: int
    deals: tuple[int | None, ...]
    winnable_share: float | None
    agents: tuple[EntryResult, ...]
    face_down: tuple[int, ...] | None
    batch: int
    on_illegal: str
    text: dict[str, Any] | None = field(default=None, hash=False)

    def __getitem__(self, name: str) -> EntryResult:
        return {agent.name: agent for agent in self.agents}[name]

    @property
    def ceiling(self) -> ShippedCeiling | None:
        """The shipped ceiling of this game, with `bound` and `interval`, where there is one.

        It bounds the mean over winnable deals, and so says nothing of games that were listed.
        """
        return shipped_ceiling(self.rules, self.face_down) if self.split else None

    def difference(self, first: str, second: str) -> tuple[float, Interval]:
        """Return the win rate of `first` less that of `second`, and its paired 95% interval."""
        return report.difference(self[first], self[second])

    def rows(self) -> list[dict[str, Any]]:
        """Return a dictionary for each agent and seed, as for `pandas.DataFrame`."""
        return [
            {
                "agent": agent.name,
                "seed": result.seed,
                "split": self.split,
                "deals": len(self.deals),
                "wins": result.wins,
                "win_rate": result.win_rate,
                "low": result.interval[0],
                "high": result.interval[1],
                "illegal": result.illegal,
                "sees_hidden": result.sees_hidden,
                "seconds_per_game": result.seconds_per_game,
            }
            for agent in self.agents
            for result in agent.seeds
        ]

    def to_dict(self) -> dict[str, Any]:
        """Return all settings and metrics, as `scorpion evaluate --json` prints them."""
        return {
            "format": self._FORMAT[0],
            "version": self._FORMAT[1],
            "rules": asdict(self.rules),
            "face_down": None if self.face_down is None else list(self.face_down),
            "split": self.split,
            "seed": self.seed,
            "deals": len(self.deals),
            "batch": self.batch,
            "on_illegal": self.on_illegal,
            **({"text": self.text} if self.text else {}),
            "winnable_share": self.winnable_share,
            "ceiling": self._ceiling_metrics(),
            "agents": [self._agent_metrics(agent) for agent in self.agents],
            "differences": [_pair_metrics(*pair) for pair in report.pairs(self.agents)],
            "deal_numbers": list(self.deals),
        }

    def plot(self, path: FilePath | None = None) -> "Figure":
        """Draw the win rates with their intervals, and save the picture if given a `path`."""
        games = "Winnable deals" if self.split else "Games"
        return finish(report.rates_chart(self.agents, self.ceiling, self._title(), games), path)

    @classmethod
    def _from_dict(cls, stored: dict[str, Any]) -> Self:
        if stored["version"] == 1:
            stored = stored | _IN_VERSION_1
        deals = tuple(_maybe(int, number) for number in stored["deal_numbers"])
        return cls(
            Rules(**stored["rules"]),
            _maybe(str, stored["split"]),
            int(stored["seed"]),
            deals,
            _maybe(float, stored["winnable_share"]),
            tuple(_read_entry(agent, len(deals)) for agent in stored["agents"]),
            _maybe(check_face_down, stored["face_down"]),
            int(stored["batch"]),
            str(stored["on_illegal"]),
            _maybe(dict, stored.get("text")),
        )

    def __repr__(self) -> str:
        parts = [
            self._title(),
            report.rates_table(self.agents, self.winnable_share, self.ceiling),
            report.bracket_note(self.agents, self.ceiling) if self.ceiling else "",
            report.differences_table(self.agents),
        ]
        return "\n\n".join(filter(None, parts))

    def _title(self) -> str:
        words = title(len(self.deals), self.split, self.seed, self.rules, self.face_down)
        return words[0].upper() + words[1:]

    def _ceiling_metrics(self) -> dict[str, Any] | None:
        if not (ceiling := self.ceiling):
            return None
        best, (*bracket, reached_by) = best_honest(self.agents), ceiling.bracket(self.agents)
        return ceiling._asdict() | {
            "shipped_agent": dict(ceiling.shipped_agent),
            "interval": list(ceiling.interval),
            "best_agent": best and best.name,
            "bracket": bracket,
            "bracket_agent": reached_by,
        }

    def _agent_metrics(self, agent: EntryResult) -> dict[str, Any]:
        share, interval = self.winnable_share, agent.interval
        below = self.ceiling.distance(agent) if self.ceiling and not agent.sees_hidden else None
        metrics = {
            "name": agent.name,
            "sees_hidden": agent.sees_hidden,
            "wins": agent.wins,
            "illegal": agent.illegal,
            "win_rate": agent.win_rate,
            "interval": list(interval),
            "below_ceiling": below and below[0],
            "below_ceiling_interval": below and list(below[1]),
            "share_of_all_deals": share and agent.win_rate * share,
            "share_of_all_deals_interval": share and [end * share for end in interval],
            "seconds_per_game": agent.seconds_per_game,
        }
        if isinstance(agent, SeedsResult):
            return metrics | {"seeds": [self._agent_metrics(seed) for seed in agent.seeds]}
        return metrics | {"seed": agent.seed, "outcomes": agent.outcomes}


def _pair_metrics(first: EntryResult, second: EntryResult) -> dict[str, Any]:
    difference, interval = report.difference(first, second)
    single = isinstance(first, AgentResult) and isinstance(second, AgentResult)
    return {
        "first": first.name,
        "second": second.name,
        "difference": difference,
        "interval": list(interval),
        "only_first_won": int((first.won & ~second.won).sum()) if single else None,
        "only_second_won": int((second.won & ~first.won).sum()) if single else None,
    }


def _maybe(read: Any, value: object) -> Any:
    return None if value is None else read(value)


def _read_entry(stored: dict[str, Any], deals: int) -> Any:
    name = str(stored["name"])
    if seeds := stored.get("seeds"):
        return SeedsResult(name, tuple(_read_entry(seed, deals) for seed in seeds))
    outcomes = str(stored["outcomes"])
    if not deals or len(outcomes) != deals or outcomes.strip("01"):
        raise InputError(f"{name} does not have an outcome for each of the {deals} deals")
    seconds, illegal = float(stored["seconds_per_game"]), int(stored.get("illegal", 0))
    seed = _maybe(int, stored.get("seed"))
    return AgentResult(name, bool(stored["sees_hidden"]), outcomes, seconds, illegal, seed)
