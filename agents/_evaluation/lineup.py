"""Naming the agents that a user passes, and choosing games that all of them can play."""

import os
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from scorpion_env import Positions, Rules
from scorpion_env._core import InputError, game_of

from .._agents.adapters import AgentLike, as_agent, name_of
from .._agents.agent import Agent
from .._agents.load import is_built_in, run_seed, seed_runs
from .._agents.solver import SOLVER
from .deals import Deals, DealsLike, choose_deals, choose_seed, read_deals, rules_for


class Entry(NamedTuple):
    """A row of the results.

    Attributes:
        name: A name that no other row has.
        source: The agent as the user gave it.
        seed: The seed of its training, if that is known.
        setting: If it is one of several seeds, the name that they share.
    """

    name: str
    source: AgentLike
    seed: int | None
    setting: str | None


def line_up(
    agents: Sequence[AgentLike],
    deals: DealsLike,
    split: str | None,
    rules: Rules | None,
    face_down: Sequence[int] | None,
    seed: int | None,
    default_split: str = "test",
    *,
    env: str | None = None,
    solver: bool = False,
    network: Any = None,
) -> tuple[list[Entry], list[Agent], Deals]:
    """Return an entry for each agent and seed, the `Agent` that plays for each, and the games.

    Where the user did not say, the rules and the face-down pattern are those of the runs' training.
    """
    seed, starts = choose_seed(seed, split), read_deals(deals)
    rules, named = game_of(env, rules, face_down)
    rules, entries = rules_for(starts, rules), _entries(agents)
    if not entries:
        raise InputError("name at least one agent to evaluate")
    if solver and not any(isinstance(e.source, str) and e.source == SOLVER for e in entries):
        entries = _entries([*agents, SOLVER])

    def load(source: AgentLike) -> Agent:
        return as_agent(source, rules, seed, face_down=named, network=network)

    sources = [load(e.source) if _is_run(e.source) else e.source for e in entries]
    trained = [
        (name_of(entry.source), source)
        for entry, source in zip(entries, sources, strict=True)
        if isinstance(source, Agent) and source.face_down is not None
    ]
    rules = rules or _agreed("rules", trained) or Rules()
    if named is None and not isinstance(starts, Positions):
        face_down = _agreed("face_down", trained)
    games = choose_deals(starts, split, rules, face_down, seed, default_split, env=env)
    return entries, [load(source) for source in sources], games


def agent_and_deals(
    agent: AgentLike,
    deals: DealsLike,
    split: str | None,
    rules: Rules | None,
    face_down: Sequence[int] | None = None,
    seed: int | None = None,
    default_split: str = "test",
    network: Any = None,
    *,
    env: str | None = None,
) -> tuple[str, Agent, Deals]:
    """Do `line_up` for a job that takes one agent, and return its name first.

    An `Agent`'s own rules hold by default.
    """
    deals = read_deals(deals)
    if rules is None and env is None and isinstance(agent, Agent):
        rules = rules_for(deals, None) or agent.rules
    (first, *others), agents, games = line_up(
        [agent], deals, split, rules, face_down, seed, default_split, env=env, network=network
    )
    if others:
        raise InputError(
            f"this takes one agent, not several agents or seeds; name one, such as "
            f"{name_of(first.source)}"
        )
    return first.name, agents[0], games


def _entries(agents: Sequence[AgentLike]) -> list[Entry]:
    entries: list[Entry] = []
    for label, source in _labelled(agents):
        seeds = _seeds(label, source)
        label = label or name_of(source[-1] if isinstance(source, list | tuple) else source)
        taken = [entry.setting or entry.name for entry in entries]
        names = [label, *(f"{label} ({copy})" for copy in range(2, len(taken) + 2))]
        name = next(name for name in names if name not in taken)
        entries += [Entry(f"{name}, seed {n}", run, n, name) for n, run in seeds.items()]
        if not seeds:
            entries.append(Entry(name, source, run_seed(source) if _is_run(source) else None, None))
    return entries


def _labelled(agents: Sequence[AgentLike]) -> Iterator[tuple[str | None, AgentLike]]:
    for agent in agents:
        if isinstance(agent, Mapping):
            yield from ((str(label), source) for label, source in agent.items())
        elif isinstance(agent, list | tuple):
            yield from _labelled(agent)
        else:
            yield None, agent


def _seeds(label: str | None, source: AgentLike) -> Mapping[Any, AgentLike]:
    """Return the agents in a list or a folder of seeds, by their seeds; for any other, none."""
    if not isinstance(source, list | tuple):
        return seed_runs(source) if _is_run(source) else {}
    if not source:
        raise InputError(f"the list of seeds for {label!r} is empty")
    seeds = [run_seed(agent) if _is_run(agent) else None for agent in source]
    known = None not in seeds and len(set(seeds)) == len(seeds)
    return dict(zip(seeds if known else range(len(source)), source, strict=True))


def _is_run(source: AgentLike) -> bool:
    return isinstance(source, str | os.PathLike) and source != SOLVER and not is_built_in(source)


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
