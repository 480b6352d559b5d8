"""`evaluate`: every agent plays the same games, in shards that only that agent can resume."""

import functools
import os
import warnings
import zlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from scorpion_env import Rules, __version__
from scorpion_env._core import InputError, TextOptions, flag, one_of, whole_number

from .. import _jobs
from .._agents.adapters import AgentLike
from .._agents.agent import Agent
from .._agents.solver import SolverAgent
from .._jobs import Job, Result, ShardFolder, Stopwatch
from .deals import Deals, DealsLike, choose_seed
from .games import BATCH, ON_ILLEGAL, WIDE, play_games, takes_any_batch
from .lineup import Entry, line_up
from .outcomes import AgentResult, EntryResult, SeedsResult
from .results import Evaluation

_FEW_DEALS = 5_000  # A quick agent finishes these sooner than worker processes would help.
_REPLAYED = 50  # games of each agent, on resuming
_DIGITS = 4  # of a game's checksum


def evaluate(
    *agents: AgentLike,
    deals: DealsLike = 2_000,
    split: str | None = None,
    env: str | None = None,
    rules: Rules | None = None,
    face_down: Sequence[int] | None = None,
    seed: int | None = None,
    solver: bool = True,
    on_illegal: str = "raise",
    text: Mapping[str, Any] | None = None,
    batch: int = BATCH,
    network: Callable[..., Any] | None = None,
    workers: int | None = None,
    shards: str | os.PathLike[str] | None = None,
    shard_size: int | None = None,
    same_agents: bool = False,
    ray: str | None = None,
    progress: bool = True,
) -> Evaluation:
    """Play the same games with each agent, and count the wins.

    Which games are won does not depend on `workers`, `shard_size` or `ray`.

    Args:
        *agents: Each is a name or run folder as for `load_agent`, a folder of seeds, a function of
            one observation and mask that returns an action, an object with
            `act(observations, masks)`, a torch module as for `train`, or a Stable-Baselines3
            model; or a dictionary of those by the names to show, in which a list is the seeds of
            one setting.
        deals: How many of the split's first winnable deals each plays; or deal numbers, `Game`s or
            `Positions`, winnable or not.
        split: "test", the default, for results to report; "validation" for tuning; "train"; or
            "fresh", deals that `seed` draws from numbers past all of those. Listed games take none.
        env: The ID of the game, such as "Wasp-v0", in place of `rules` and `face_down`.
        rules: The rules to play by. By default those of the runs or positions, or the standard.
        face_down: The cards dealt face down in each column. By default as the runs were trained,
            or `(3, 3, 3, 3)`.
        seed: The agents' seed, and that of fresh deals. It is 0 by default, but for fresh deals
            one is drawn, which the results show.
        solver: Add the solver, which sees the hidden cards, as the upper bound.
        on_illegal: At a move that cannot be made, "raise" an error, "lose" that game, or "ignore"
            it and ask again, which counts towards the limit on steps.
        text: Keywords of `TextGame`, such as `{"legal_moves": "shuffled"}`, for agents that read.
        batch: The most games in one call of your agent's `act`.
        network: The function that made a run's network, if that is your own.
        workers: How many processes play; by default one for each core. With 1, this one does.
        shards: A folder that keeps the finished shards, so that the same call resumes the job.
        shard_size: The games in a shard, a multiple of `batch`.
        same_agents: Resume `shards` without replaying stored games, on your word that the agents
            are those that began it. That is for one that cannot repeat itself.
        ray: The address of a Ray cluster to play on.
        progress: Show a progress bar on standard error.

    Raises:
        ValueError: A setting or agent is bad, an agent chose an illegal action, or `shards` holds
            a job with other settings or agents.
    """
    batch = whole_number("batch", batch, 1)
    on_illegal = one_of("on_illegal", on_illegal, ON_ILLEGAL)
    workers, same_agents = _jobs.checked_workers(workers), flag("same_agents", same_agents)
    options, seed = _text_options(text, on_illegal), choose_seed(seed, split, shards)
    entries, players, games = line_up(
        agents, deals, split, rules, face_down, seed, env=env, solver=solver, network=network
    )
    size = _jobs.shard_size(shard_size, len(games), batch)
    text = None if options == TextOptions() else asdict(options)
    settings = {"job": "evaluate", **games.settings(), "shard_size": size}
    settings |= {"batch": batch} if batch != BATCH else {}
    settings |= {"on_illegal": on_illegal} if on_illegal != "raise" else {}
    settings |= {"text": text} if text else {}
    settings["agents"] = [entry.name for entry in entries]
    play = functools.partial(_play, batch=batch, on_illegal=on_illegal, text=options)
    parts = {
        f"agent{place}": (entry, agent, functools.partial(play, agent, name=entry.name))
        for place, (entry, agent) in enumerate(zip(entries, players, strict=True), start=1)
    }

    results: dict[str, EntryResult] = {}
    with Job(workers, shards, ray, progress, settings) as job:
        if job.folder and not same_agents:
            for part, (entry, _, work) in parts.items():
                if game := _first_difference(work, games, job.folder, part, size, batch):
                    _refuse_another_agent(entry, game, job.folder)
        for part, (entry, agent, work) in parts.items():
            solves_wasp = isinstance(agent, SolverAgent) and agent.rules.any_card_fills_gap
            quick = takes_any_batch(agent) and not solves_wasp
            wide = quick and shards is None and shard_size is None
            step = max(size, batch * (WIDE // batch)) if wide else size
            here = quick and len(games) <= _FEW_DEALS
            done = job.run(work, games, step, label=entry.name, unit="games", name=part, here=here)
            result = _joined(entry, agent, done)
            if (setting := entry.setting) is None:
                results[result.name] = result
            else:
                earlier = results[setting].seeds if setting in results else ()
                results[setting] = SeedsResult(setting, (*earlier, result))
    return Evaluation(
        games.rules,
        games.split,
        games.seed,
        games.numbers or (None,) * len(games),
        games.winnable_share,
        tuple(results.values()),
        games.face_down,
        batch,
        on_illegal,
        text,
    )


def _text_options(text: Mapping[str, Any] | None, on_illegal: str) -> TextOptions:
    if not isinstance(text, Mapping | None):
        raise InputError(f"text must be a dictionary of TextGame's keywords, not {text!r:.40}")
    for name in text or ():
        one_of("a key of text", name, tuple(asdict(TextOptions())))
    options = TextOptions(**text or {})
    if options.max_refusals and on_illegal != "ignore":
        raise InputError(f'max_refusals needs on_illegal="ignore", not "{on_illegal}"')
    return options


def _play(agent: Agent, deals: Deals, **options: Any) -> Result:
    """Play a shard. It keeps each game's outcome, and a checksum of its moves."""
    with Stopwatch() as watch:
        played = play_games(agent, deals, **options)
    return {
        "outcomes": "".join(map(str, played.won.astype(int).tolist())),
        "moves": "".join(f"{zlib.crc32(line):08x}"[:_DIGITS] for line in played.actions),
        "illegal": int(played.illegal.sum()),
        "seconds": watch.seconds,
    }


def _refuse_another_agent(entry: Entry, game: str, folder: ShardFolder) -> None:
    """Refuse an agent that played `game` otherwise, unless a release has changed what it names."""
    is_shipped = isinstance(entry.source, str) and not Path(entry.source.split(":")[0]).exists()
    if folder.release == __version__ or not is_shipped:
        raise InputError(
            f"{entry.name} plays {game} otherwise than the agent whose results are in "
            f"{folder.path}, so choose another folder; if it is the same agent, but cannot repeat "
            "itself, pass same_agents=True or --same-agents"
        )
    warnings.warn(
        f"{folder.path} has the results of {entry.name} as scorpion-env {folder.release} shipped "
        "it; for those of today's, choose another folder",
        stacklevel=3,
    )


def _joined(entry: Entry, agent: Agent, shards: list[Result]) -> AgentResult:
    outcomes = "".join(shard["outcomes"] for shard in shards)
    seconds = sum(shard["seconds"] for shard in shards) / len(outcomes)
    illegal = sum(shard.get("illegal", 0) for shard in shards)
    return AgentResult(entry.name, agent.reveal_hidden, outcomes, seconds, illegal, entry.seed)


def _first_difference(
    play: Callable[[Deals], Result],
    games: Deals,
    folder: ShardFolder,
    part: str,
    size: int,
    batch: int,
) -> str | None:
    """Replay some stored games, and return the name of the first that goes otherwise, if any does.

    They are whole batches, spread evenly over the shards of `size` games that `part` has finished.
    """
    starts = [
        start
        for index in sorted(folder.indices(part))
        for start in range(index * size, min((index + 1) * size, len(games)), batch)
    ]
    count = min(-(-_REPLAYED // batch), len(starts))
    for start in (starts[place * len(starts) // count] for place in range(count)):
        some, (index, first) = games[start : start + batch], divmod(start, size)
        stored, replayed = folder.read(part, index), play(some)
        # A shard of a job before version 3 has no checksums, and is judged by its outcomes.
        key, width = ("moves", _DIGITS) if "moves" in stored else ("outcomes", 1)
        for place, character in enumerate(replayed[key]):
            if stored[key][first * width + place] != character:
                return some.name(place // width)
    return None
