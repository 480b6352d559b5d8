"""Turning the agents that a user names into players, and choosing games that all can play."""

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from scorpion_env import Positions, Rules
from scorpion_env._core import InputError, whole_number

from .._agents.agent import Agent
from .._agents.load import is_built_in, load_agent, run_seed, seed_runs
from .._agents.trained import TrainedAgent
from .deals import Deals, DealsLike, choose_deals, read_deals, rules_for
from .players import SOLVER, AgentLike, Player, as_player

_Setting = TypeVar("_Setting")


@dataclass(frozen=True)
class Entrant:
    """A player, with the agent as it was given, and the seed of its training if that is known."""

    source: AgentLike
    player: Player
    seed: int | None


@dataclass(frozen=True)
class Entry:
    """One row of the results: a single agent, or the seeds of one setting."""

    name: str
    entrants: tuple[Entrant, ...]
    of_seeds: bool


@dataclass(frozen=True)
class _Named:
    label: str | None
    sources: dict[int | None, AgentLike]  # by the seed of each one's training
    of_seeds: bool


def line_up(
    agents: Sequence[AgentLike],
    deals: DealsLike,
    split: str | None,
    rules: Rules | None,
    face_down: Sequence[int] | None,
    seed: int,
    default_split: str = "test",
    *,
    solver: bool = False,
    network: Any = None,
) -> tuple[list[Entry], Deals]:
    """Return an entry for each agent, under a unique name, and the games.

    Where the user did not say, the rules and the layout are those that the runs were trained on.
    """
    seed, starts = whole_number("seed", seed, 0), read_deals(deals)
    rules = rules_for(starts, rules)
    named = list(_flatten(agents))
    if not named:
        raise InputError("name at least one agent to evaluate")
    sources = [source for item in named for source in item.sources.values()]
    if solver and not any(isinstance(source, str) and source == SOLVER for source in sources):
        named.append(_Named(None, {None: SOLVER}, False))
    runs = {_name(s): load_agent(s, seed, rules, network=network) for s in sources if _is_run(s)}
    trained = [*runs.items()]
    trained += [
        (_name(s), s) for s in sources if isinstance(s, TrainedAgent) and s.face_down is not None
    ]
    if rules is None:
        rules = _agreed("rules", [(name, agent.rules) for name, agent in trained]) or Rules()
    if face_down is None and not isinstance(starts, Positions):
        face_down = _agreed("face_down", [(name, agent.face_down) for name, agent in trained])

    entries: list[Entry] = []
    for item in named:
        entrants = []
        for trained_by, source in item.sources.items():
            player = as_player(runs[_name(source)] if _is_run(source) else source, rules, seed)
            player.name = _name(source) if _is_run(source) else player.name
            entrants.append(Entrant(source, player, trained_by))
        name = _unused(item.label or player.name, [entry.name for entry in entries])
        for entrant in entrants:
            entrant.player.name = f"{name}, seed {entrant.seed}" if item.of_seeds else name
        entries.append(Entry(name, tuple(entrants), item.of_seeds))
    return entries, choose_deals(starts, split, rules, face_down, seed, default_split)


def player_and_deals(
    agent: AgentLike,
    deals: DealsLike,
    split: str | None,
    rules: Rules | None,
    face_down: Sequence[int] | None = None,
    seed: int = 0,
    default_split: str = "test",
    network: Any = None,
) -> tuple[Player, Deals]:
    """As `line_up`, for a job that takes one agent. The rules of any `Agent` hold by default."""
    if rules is None and isinstance(agent, Agent):
        rules = agent.rules
    entries, games = line_up(
        [agent], deals, split, rules, face_down, seed, default_split, network=network
    )
    first, *others = (entrant for entry in entries for entrant in entry.entrants)
    if others:
        raise InputError(
            f"this takes one agent, not several agents or seeds; name one, such as "
            f"{_name(first.source)}"
        )
    return first.player, games


def _flatten(agents: Sequence[AgentLike]) -> Iterator[_Named]:
    for agent in agents:
        if isinstance(agent, Mapping):
            yield from (_with_seeds(str(label), source) for label, source in agent.items())
        elif isinstance(agent, list | tuple):
            yield from _flatten(agent)
        else:
            yield _with_seeds(None, agent)


def _with_seeds(label: str | None, source: AgentLike) -> _Named:
    if isinstance(source, list | tuple):
        if not source:
            raise InputError(f"the list of seeds for {label!r} is empty")
        seeds = [run_seed(agent) if _is_run(agent) else None for agent in source]
        known = None not in seeds and len(set(seeds)) == len(seeds)
        numbers = seeds if known else range(len(source))
        return _Named(label, dict(zip(numbers, source, strict=True)), True)
    if not _is_run(source):
        return _Named(label, {None: source}, False)
    if runs := seed_runs(source):
        return _Named(label or _name(source), dict(runs.items()), True)
    return _Named(label, {run_seed(source): source}, False)


def _is_run(source: AgentLike) -> bool:
    return isinstance(source, str | os.PathLike) and source != SOLVER and not is_built_in(source)


def _name(source: AgentLike) -> str:
    return os.fspath(source) if isinstance(source, str | os.PathLike) else type(source).__name__


def _agreed(keyword: str, settings: list[tuple[str, _Setting]]) -> _Setting | None:
    for name, setting in settings:
        if setting != settings[0][1]:
            remedy = "evaluate them apart" if keyword == "rules" else f"choose one with {keyword}"
            raise InputError(
                f"{settings[0][0]} was trained under {keyword} {settings[0][1]}, and {name} under "
                f"{setting}; {remedy}"
            )
    return settings[0][1] if settings else None


def _unused(name: str, taken: list[str]) -> str:
    names = [name, *(f"{name} ({copy})" for copy in range(2, len(taken) + 2))]
    return next(name for name in names if name not in taken)
