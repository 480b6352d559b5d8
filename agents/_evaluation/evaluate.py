"""`evaluate`: every agent plays the same games, in shards."""

import os
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from scorpion_env import Rules
from scorpion_env._core import InputError, TextOptions, one_of, whole_number

from .. import _jobs
from .._jobs import Job, Result
from .deals import Deals, DealsLike
from .fingerprint import fingerprints
from .games import BATCH, ON_ILLEGAL, play_games, warm_up
from .lineup import Entrant, line_up
from .outcomes import AgentResult, EntryResult, SeedsResult
from .players import SOLVER, AgentLike, Player
from .results import Evaluation

_QUICK = ("random", "stock-last", "greedy", SOLVER)
_FEW_DEALS = 2_000  # The quick players finish these sooner than worker processes would help.


def evaluate(
    *agents: AgentLike,
    deals: DealsLike = 2_000,
    split: str | None = None,
    rules: Rules | None = None,
    face_down: Sequence[int] | None = None,
    seed: int = 0,
    solver: bool = True,
    on_illegal: str = "raise",
    text: Mapping[str, Any] | None = None,
    batch: int = BATCH,
    network: Callable[..., Any] | None = None,
    workers: int | None = None,
    shards: str | os.PathLike[str] | None = None,
    shard_size: int | None = None,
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
            "fresh", deals that `seed` draws from numbers past all of those.
        rules: The rules to play by. By default those of the runs or positions, or the standard.
        face_down: The cards dealt face down in each column. By default as the runs were trained,
            or `(3, 3, 3, 3)`.
        seed: The agents' seed, and that of fresh deals.
        solver: Add the solver, which sees the hidden cards, as the upper bound.
        on_illegal: At a move that cannot be made, "raise" an error, "lose" that game, or "ignore"
            it and ask again, which counts towards the limit on steps.
        text: Keywords of `TextGame`, such as `{"legal_moves": "shuffled"}`, for agents that read.
        batch: The most games in one call of `act`.
        network: The function that made a run's network, if that is your own.
        workers: How many processes play; by default one for each core. With 1, this one does.
        shards: A folder that keeps the finished shards, so that the same call resumes the job.
        shard_size: The games in a shard, a multiple of `batch`.
        ray: The address of a Ray cluster to play on.
        progress: Show a progress bar on standard error.

    Raises:
        ValueError: A setting or agent is bad, an agent chose an illegal action, or `shards` holds
            a job with other settings.
    """
    batch = whole_number("batch", batch, 1)
    on_illegal = one_of("on_illegal", on_illegal, ON_ILLEGAL)
    workers = _jobs.checked_workers(workers)
    entrants, games = line_up(
        agents, deals, split, rules, face_down, seed, solver=solver, network=network
    )
    size = _jobs.shard_size(shard_size, len(games), batch)
    text = _set_text_options(text, on_illegal, entrants)
    settings = {"job": "evaluate", **games.settings(), "shard_size": size}
    settings |= {"batch": batch} if batch != BATCH else {}
    settings |= {"on_illegal": on_illegal} if on_illegal != "raise" else {}
    settings |= {"text": text} if text else {}
    settings["agents"] = [entrant.player.name for entrant in entrants]
    if shards is not None:
        settings["fingerprints"] = fingerprints(entrants, Path(shards))

    results: dict[str, EntryResult] = {}
    with Job(workers, shards, ray, progress, settings) as job:
        for place, entrant in enumerate(entrants):
            work, here = _Play(entrant.player, batch, on_illegal), _is_quick(entrant, games)
            label, name = entrant.player.name, f"agent{place + 1}"
            parts = job.run(work, games, size, label=label, unit="games", name=name, here=here)
            result = _joined(entrant, parts)
            if (setting := entrant.setting) is None:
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


def _set_text_options(
    text: Mapping[str, Any] | None, on_illegal: str, entrants: Sequence[Entrant]
) -> dict[str, Any] | None:
    """Check `text` and give it to the players. Return all options, unless they are the defaults."""
    if not isinstance(text, Mapping | None):
        raise InputError(f"text must be a dictionary of TextGame's keywords, not {text!r:.40}")
    for name in text or ():
        one_of("a key of text", name, tuple(asdict(TextOptions())))
    options = TextOptions(**text or {})
    if options.max_refusals and on_illegal != "ignore":
        raise InputError(f'max_refusals needs on_illegal="ignore", not "{on_illegal}"')
    for entrant in entrants:
        entrant.player.text_options = options
    return None if options == TextOptions() else asdict(options)


@dataclass
class _Play:
    """One player's part of the job. Call it with a shard's games."""

    player: Player
    batch: int
    on_illegal: str
    _warm: bool = False

    def __call__(self, deals: Deals) -> Result:
        if not self._warm:
            warm_up(self.player, deals)
            self._warm = True
        started = time.process_time()
        games = play_games(self.player, deals, self.batch, self.on_illegal)
        return {
            "outcomes": "".join(str(int(game.won)) for game in games),
            "illegal": sum(game.illegal for game in games),
            "seconds": time.process_time() - started,
        }


def _is_quick(entrant: Entrant, games: Deals) -> bool:
    quick = isinstance(entrant.source, str) and entrant.source in _QUICK
    return quick and not games.rules.any_card_fills_gap and len(games) <= _FEW_DEALS


def _joined(entrant: Entrant, shards: list[Result]) -> AgentResult:
    outcomes = "".join(shard["outcomes"] for shard in shards)
    seconds = sum(shard["seconds"] for shard in shards) / len(outcomes)
    illegal = sum(shard.get("illegal", 0) for shard in shards)
    player = entrant.player
    return AgentResult(player.name, player.sees_hidden, outcomes, seconds, illegal, entrant.seed)
