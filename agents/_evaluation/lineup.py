"""Turning the agents that a user names into players, and choosing games that all can play."""

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from scorpion_env import Positions, Rules
from scorpion_env._core import InputError, whole_number

from .._agents.agent import Agent
from .._agents.load import is_built_in, load_agent, run_seed, seed_runs
from .._agents.trained import TrainedAgent
from .deals import Deals, DealsLike, choose_deals, read_deals, rules_for
from .players import SOLVER, AgentLike, Player, as_player


@dataclass(frozen=True)
class Entrant:
    """One player of an evaluation.

    Attributes:
        source: The agent as the user gave it.
        player: What plays for it.
        seed: The seed of its training, if that is known.
        setting: If it is one of several seeds, the name that they share.
    """

    source: AgentLike
    player: Player
    seed: int | None
    setting: str | None


class _Group(NamedTuple):
    label: str | None
    sources: dict[int | None, AgentLike]  # by the seed of each one's training
    of_seeds: bool = False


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
) -> tuple[list[Entrant], Deals]:
    """Return a player for each agent and seed, under a unique name, and the games.

    Where the user did not say, the rules and the layout are those that the runs were trained on.
    """
    seed, starts = whole_number("seed", seed, 0), read_deals(deals)
    rules = rules_for(starts, rules)
    groups = list(_groups(agents))
    sources = [source for group in groups for source in group.sources.values()]
    if not sources:
        raise InputError("name at least one agent to evaluate")
    if solver and not any(isinstance(source, str) and source == SOLVER for source in sources):
        groups.append(_Group(None, {None: SOLVER}))
    runs = {_name(s): load_agent(s, seed, rules, network=network) for s in sources if _is_run(s)}
    loaded = (s for s in sources if isinstance(s, TrainedAgent) and s.face_down is not None)
    trained = [*runs.items(), *((_name(agent), agent) for agent in loaded)]
    rules = rules or _agreed("rules", trained) or Rules()
    if face_down is None and not isinstance(starts, Positions):
        face_down = _agreed("face_down", trained)

    entrants, names = [], list[str]()
    for label, members, of_seeds in groups:
        players = [
            as_player(runs[_name(s)] if _is_run(s) else s, rules, seed) for s in members.values()
        ]
        names.append(name := _unused(label or players[-1].name, names))
        for (trained_by, source), player in zip(members.items(), players, strict=True):
            player.name = f"{name}, seed {trained_by}" if of_seeds else name
            entrants.append(Entrant(source, player, trained_by, name if of_seeds else None))
    return entrants, choose_deals(starts, split, rules, face_down, seed, default_split)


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
    """Do `line_up` for a job that takes one agent. An `Agent`'s own rules hold by default."""
    if rules is None and isinstance(agent, Agent):
        rules = agent.rules
    (first, *others), games = line_up(
        [agent], deals, split, rules, face_down, seed, default_split, network=network
    )
    if others:
        raise InputError(
            f"this takes one agent, not several agents or seeds; name one, such as "
            f"{_name(first.source)}"
        )
    return first.player, games


def _groups(agents: Sequence[AgentLike]) -> Iterator[_Group]:
    for agent in agents:
        if isinstance(agent, Mapping):
            yield from (_group(str(label), source) for label, source in agent.items())
        elif isinstance(agent, list | tuple):
            yield from _groups(agent)
        else:
            yield _group(None, agent)


def _group(label: str | None, source: AgentLike) -> _Group:
    """Make one row of the results from a list or folder of seeds, a run or another agent."""
    if isinstance(source, list | tuple):
        if not source:
            raise InputError(f"the list of seeds for {label!r} is empty")
        seeds = [run_seed(agent) if _is_run(agent) else None for agent in source]
        known = None not in seeds and len(set(seeds)) == len(seeds)
        numbers = seeds if known else range(len(source))
        return _Group(label, dict(zip(numbers, source, strict=True)), of_seeds=True)
    if not _is_run(source):
        return _Group(label, {None: source})
    if runs := seed_runs(source):
        return _Group(label or _name(source), dict(runs.items()), of_seeds=True)
    return _Group(label or _name(source), {run_seed(source): source})


def _is_run(source: AgentLike) -> bool:
    return isinstance(source, str | os.PathLike) and source != SOLVER and not is_built_in(source)


def _name(source: AgentLike) -> str:
    return os.fspath(source) if isinstance(source, str | os.PathLike) else type(source).__name__


def _agreed(keyword: str, agents: Sequence[tuple[str, Agent]]) -> Any:
    """Return the `rules` or `face_down` that all these agents were trained under, if any."""
    settings = [(name, getattr(agent, keyword)) for name, agent in agents]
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
