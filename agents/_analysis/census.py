"""Counting the winnable deals of a range, in shards."""

import base64
import contextlib
import functools
import time
import zlib
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from scorpion_env import Rules
from scorpion_env._game.deals import check_deal
from scorpion_env._solver import LOST, UNDECIDED, WON
from scorpion_env._solver.census import census_verdicts
from scorpion_env._solver.tables import table_size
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
from .._support.statistics import Interval, wilson_interval

_SHARD_SIZE = 200_000
_SLOW_SHARD_SIZE = 10_000  # when any card fills a gap
_LARGEST_SHARD = 10_000_000
_SHARDS_A_WORKER = 5  # Fewer are done before worker processes have paid for their start.
_UNDECIDED_LISTED = 100


@dataclass
class Census:
    """The verdicts on deals `first` to `last`, counted as the shards come in."""

    first: int
    last: int
    rules: Rules
    max_nodes: int | None
    winnable: int = 0
    unwinnable: int = 0
    undecided: int = 0
    undecided_deals: list[int] = field(default_factory=list)  # the first few
    seconds: float = 0.0
    _verdicts: dict[int, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        check_deal(self.first)
        check_deal(self.last)
        if self.max_nodes is not None:
            whole_number("max_nodes", self.max_nodes, 1)
        if self.last < self.first:
            raise InputError(f"the last deal, {self.last:,}, is before the first, {self.first:,}")

    @property
    def deals(self) -> int:
        return self.last - self.first + 1

    @property
    def interval(self) -> Interval:
        """The 95% interval of the winnable share, whichever way the undecided deals go."""
        low, _ = wilson_interval(self.winnable, self.deals)
        _, high = wilson_interval(self.winnable + self.undecided, self.deals)
        return low, high

    def run(
        self, workers: int | None, shards: Path | None, shard_size: int | None, ray: str | None
    ) -> None:
        """Solve every deal: here on `workers` cores, or on the Ray cluster at `ray`."""
        threads = checked_workers(workers) if ray is None else 1
        if shard_size is None:
            shard_size = _SLOW_SHARD_SIZE if self.rules.any_card_fills_gap else _SHARD_SIZE
        size = whole_number("the shard size", shard_size, 1, _LARGEST_SHARD)
        deals = range(self.first, self.last + 1)
        shard_count = -(-self.deals // size)
        runner: Runner = run_here
        if threads > 1 and shard_count >= _SHARDS_A_WORKER * threads and size >= _SLOW_SHARD_SIZE:
            # One deal in a million takes seconds. Threads on its shard would all wait for it.
            runner, threads = in_processes(threads), 1
        work = functools.partial(_count_shard, deals, size, self.rules, self.max_nodes, threads)
        with contextlib.ExitStack() as stack:
            if ray is not None:
                runner = stack.enter_context(ray_cluster(ray))
            folder = None if shards is None else ShardFolder(shards, self._settings(size))
            bar = stack.enter_context(progress_bar("census", self.deals, "deals", shown=True))

            def collect(index: int, result: Result) -> None:
                self._add(index, result)
                bar.update(result["winnable"] + result["unwinnable"] + result["undecided"])

            run_shards(work, shard_count, collect, runner, folder)

    def verdicts(self) -> NDArray[np.int8]:
        """Each deal's verdict. They are kept only for a range that the shipped table covers."""
        packed = (self._verdicts[index] for index in sorted(self._verdicts))
        return np.frombuffer(
            b"".join(zlib.decompress(base64.b64decode(p)) for p in packed), np.int8
        )

    def to_dict(self) -> dict[str, Any]:
        """The figures, as `scorpion census --json` prints them."""
        return {
            "format": "scorpion-census",
            "version": 1,
            "first": self.first,
            "last": self.last,
            "rules": asdict(self.rules),
            "max_nodes": self.max_nodes,
            "deals": self.deals,
            "winnable": self.winnable,
            "unwinnable": self.unwinnable,
            "undecided": self.undecided,
            "share": self.winnable / self.deals,
            "interval": list(self.interval),
            "undecided_deals": self.undecided_deals,
            "processor_seconds": self.seconds,
        }

    def _settings(self, shard_size: int) -> dict[str, Any]:
        job = {"job": "census", "first": self.first, "last": self.last, **asdict(self.rules)}
        return job | {"max_nodes": self.max_nodes, "shard_size": shard_size}

    def _add(self, index: int, result: Result) -> None:
        self.winnable += result["winnable"]
        self.unwinnable += result["unwinnable"]
        self.undecided += result["undecided"]
        self.seconds += result["seconds"]
        listed = sorted(self.undecided_deals + result["undecided_deals"])
        self.undecided_deals = listed[:_UNDECIDED_LISTED]
        if "verdicts" in result:
            self._verdicts[index] = result["verdicts"]


def _count_shard(
    deals: range, size: int, rules: Rules, max_nodes: int | None, threads: int, index: int
) -> Result:
    shard = deals[index * size :][:size]
    census_verdicts(1, 1, rules, 1, threads)  # Loading compiled code is no part of the cost.
    started = time.process_time()
    verdicts = census_verdicts(shard[0], shard[-1], rules, max_nodes, threads)
    undecided = np.flatnonzero(verdicts == UNDECIDED)
    result: Result = {
        "winnable": int((verdicts == WON).sum()),
        "unwinnable": int((verdicts == LOST).sum()),
        "undecided": len(undecided),
        "undecided_deals": [shard[place] for place in undecided[:_UNDECIDED_LISTED].tolist()],
        "seconds": time.process_time() - started,
    }
    if deals[-1] <= table_size(rules):
        result["verdicts"] = base64.b64encode(zlib.compress(verdicts.tobytes(), 1)).decode()
    return result
