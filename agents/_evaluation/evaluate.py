"""Win rates: every agent plays the same winnable deals, in shards."""

import contextlib
import os
import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any

from scorpion_env import Rules
from scorpion_env._game.rules import check_rules
from scorpion_env._support.checks import InputError, whole_number

from .._jobs import (
    Result,
    Runner,
    ShardFolder,
    checked_workers,
    in_processes,
    ray_cluster,
    run_here,
    run_shards,
)
from .._support.progress import progress_bar
from .fingerprint import fingerprint
from .games import BATCH, SOLVER, AgentLike, Player, as_player, first_winnable, winnable_share
from .results import AgentResult, Evaluation

_USUAL_SHARDS = 200
_QUICK = ("random", "greedy", SOLVER)
_FEW_DEALS = 2_000  # The quick players finish these sooner than worker processes would help.


def evaluate(
    *agents: AgentLike,
    deals: int = 2_000,
    split: str = "test",
    rules: Rules | None = None,
    seed: int = 0,
    solver: bool = True,
    workers: int | None = None,
    shards: str | os.PathLike[str] | None = None,
    shard_size: int | None = None,
    ray: str | None = None,
    progress: bool = True,
) -> Evaluation:
    """Play the first winnable deals of a split with each agent, through the environment.

    Which games are won does not depend on `workers`, `shard_size` or `ray`.

    Args:
        *agents: Each is a name or run folder as for `load_agent`, a function of one observation
            and mask that returns an action, an object with `act(observations, masks)`, or a
            Stable-Baselines3 model; or a dictionary of those by the names to show.
        deals: How many deals each plays.
        split: "test" for figures to report, "validation" for tuning, or "train".
        rules: The rules to play by; by default the standard ones.
        seed: The agents' seed.
        solver: Add the solver, which sees the hidden cards, as the upper bound.
        workers: How many processes play; by default one for each core. With 1, this one does.
        shards: A folder that keeps the finished shards, so that the same call resumes the job.
        shard_size: The deals in a shard, a multiple of 10.
        ray: The address of a Ray cluster to play on.
        progress: Show a progress bar on standard error.

    Raises:
        ValueError: A setting or agent is bad, an agent chose an illegal action, or `shards` holds
            a job with other settings.
    """
    rules, seed = check_rules(rules), whole_number("seed", seed, 0)
    workers = checked_workers(workers)
    numbers = first_winnable(deals, split, rules)
    size = _shard_size(shard_size, len(numbers))
    entries = _entries(agents, solver, rules, seed)
    with ray_cluster(ray) if ray is not None else contextlib.nullcontext() as cluster:
        folder = None
        if shards is not None:
            settings = _settings(entries, split, rules, seed, len(numbers), size)
            folder = ShardFolder(shards, settings)
        results = []
        for place, (source, player) in enumerate(entries, start=1):
            runner = cluster or _local_runner(source, rules, len(numbers), workers)
            job = _Games(player, numbers, size)
            results.append(job.run(runner, folder, f"agent{place}", progress))
    share = winnable_share(split, rules)
    return Evaluation(rules, split, seed, tuple(numbers), share, tuple(results))


@dataclass
class _Games:
    """One player's part of the job. Call it with a shard's index to play that shard."""

    player: Player
    deals: list[int]
    shard_size: int
    _warm: bool = False

    def __call__(self, index: int) -> Result:
        if not self._warm:
            self.player.warm_up()
            self._warm = True
        started = time.process_time()
        games = self.player.play(self.deals[index * self.shard_size :][: self.shard_size])
        outcomes = "".join(str(int(game.won)) for game in games)
        return {"outcomes": outcomes, "seconds": time.process_time() - started}

    def run(
        self, runner: Runner, folder: ShardFolder | None, name: str, progress: bool
    ) -> AgentResult:
        shards: dict[int, Result] = {}
        with progress_bar(self.player.name, len(self.deals), "games", progress) as bar:

            def collect(index: int, result: Result) -> None:
                shards[index] = result
                bar.update(len(result["outcomes"]))

            run_shards(self, -(-len(self.deals) // self.shard_size), collect, runner, folder, name)
        outcomes = "".join(shards[index]["outcomes"] for index in sorted(shards))
        seconds = sum(shard["seconds"] for shard in shards.values()) / len(self.deals)
        return AgentResult(self.player.name, self.player.sees_hidden, outcomes, seconds)


def _shard_size(wanted: int | None, deals: int) -> int:
    if wanted is None:
        return BATCH * -(-deals // (BATCH * _USUAL_SHARDS))
    size = whole_number("the shard size", wanted, 1)
    if size % BATCH:
        raise InputError(f"the shard size must be a multiple of {BATCH}, not {size}")
    return size


def _entries(
    agents: Sequence[AgentLike], solver: bool, rules: Rules, seed: int
) -> list[tuple[AgentLike, Player]]:
    """Each agent as it was given, and its player, under a name of its own."""
    named = list(_flatten(agents))
    if not named:
        raise InputError("name at least one agent to evaluate")
    if solver and not any(isinstance(source, str) and source == SOLVER for _, source in named):
        named.append((None, SOLVER))
    entries: list[tuple[AgentLike, Player]] = []
    for label, source in named:
        player = as_player(source, rules, seed)
        name = player.name = label or player.name
        copies = 1
        while any(other.name == player.name for _, other in entries):
            copies += 1
            player.name = f"{name} ({copies})"
        entries.append((source, player))
    return entries


def _flatten(agents: Sequence[AgentLike]) -> Iterator[tuple[str | None, AgentLike]]:
    for agent in agents:
        if isinstance(agent, Mapping):
            yield from ((str(label), source) for label, source in agent.items())
        elif isinstance(agent, list | tuple):
            yield from _flatten(agent)
        else:
            yield None, agent


def _settings(
    entries: list[tuple[AgentLike, Player]],
    split: str,
    rules: Rules,
    seed: int,
    deals: int,
    shard_size: int,
) -> dict[str, Any]:
    return {
        "job": "evaluate",
        **asdict(rules),
        "split": split,
        "deals": deals,
        "seed": seed,
        "shard_size": shard_size,
        "agents": [player.name for _, player in entries],
        "fingerprints": [fingerprint(source) for source, _ in entries],
    }


def _local_runner(source: AgentLike, rules: Rules, deals: int, workers: int) -> Runner:
    quick = isinstance(source, str) and source in _QUICK and not rules.any_card_fills_gap
    return run_here if quick and deals <= _FEW_DEALS else in_processes(workers)
