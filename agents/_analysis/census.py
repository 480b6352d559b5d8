"""Counting the winnable deals of a range, in shards."""

import base64
import functools
import sys
import zlib
from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from scorpion_env import Rules
from scorpion_env._core import (
    STANDARD_FACE_DOWN,
    InputError,
    census_verdicts,
    check_deal,
    table_size,
    whole_number,
)

from .._evaluation.deals import game_in_words
from .._jobs import Job, Result, Stopwatch
from .._support.figures import FilePath
from .._support.statistics import Interval, percent_range, wilson_interval
from .._support.text_table import text_table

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
    face_down: tuple[int, ...] = STANDARD_FACE_DOWN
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
        if self.deals > sys.maxsize:
            raise InputError(f"a census has at most {sys.maxsize:,} deals, not {self.deals:,}")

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
        self, workers: int | None, shards: FilePath | None, shard_size: int | None, ray: str | None
    ) -> None:
        """Solve every deal: here on `workers` cores, or on the Ray cluster at `ray`."""
        if shard_size is None:
            shard_size = _SLOW_SHARD_SIZE if self.rules.any_card_fills_gap else _SHARD_SIZE
        size = whole_number("the shard size", shard_size, 1, _LARGEST_SHARD)
        with Job(workers, shards, ray, settings=self._settings(size)) as job:
            # One deal in a million takes seconds. Threads on its shard would all wait for it.
            many = -(-self.deals // size) >= _SHARDS_A_WORKER * job.workers
            in_processes = job.workers > 1 and many and size >= _SLOW_SHARD_SIZE
            threads = 1 if in_processes or ray is not None else job.workers
            keep = self.face_down == STANDARD_FACE_DOWN and self.last <= table_size(self.rules)
            work = functools.partial(
                _count_shard, self.rules, self.face_down, self.max_nodes, threads, keep
            )
            deals = range(self.first, self.last + 1)
            job.each(
                work, deals, size, self._add, label="census", unit="deals", here=not in_processes
            )

    def verdicts(self) -> NDArray[np.int8]:
        """Return each deal's verdict. They are kept only for a range within the shipped table."""
        packed = (self._verdicts[index] for index in sorted(self._verdicts))
        return np.frombuffer(
            b"".join(zlib.decompress(base64.b64decode(p)) for p in packed), np.int8
        )

    def to_dict(self) -> dict[str, Any]:
        """Return the counts, as `scorpion census --json` prints them."""
        return {
            "format": "scorpion-census",
            "version": 1,
            "first": self.first,
            "last": self.last,
            "rules": asdict(self.rules),
            "face_down": list(self.face_down),
            "max_nodes": self.max_nodes,
            "deals": self.deals,
            **self._counts,
            "share": self.winnable / self.deals,
            "interval": list(self.interval),
            "undecided_deals": self.undecided_deals,
            "processor_seconds": self.seconds,
        }

    def __str__(self) -> str:
        rows = [[name, f"{n:,}", f"{n / self.deals:.3%}"] for name, n in self._counts.items()]
        game = game_in_words(self.rules, self.face_down)
        return (
            f"Deals {self.first:,} to {self.last:,} ({game})\n{text_table(rows)}\n"
            f"95% interval of the winnable share: {percent_range(self.interval, 3)}"
        ) + ", whichever way the undecided deals go" * bool(self.undecided)

    @property
    def _counts(self) -> dict[str, int]:
        return {name: getattr(self, name) for name in ("winnable", "unwinnable", "undecided")}

    def _settings(self, shard_size: int) -> dict[str, Any]:
        job = {"job": "census", "first": self.first, "last": self.last, **asdict(self.rules)}
        if self.face_down != STANDARD_FACE_DOWN:
            job["face_down"] = list(self.face_down)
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
    rules: Rules,
    face_down: tuple[int, ...],
    max_nodes: int | None,
    threads: int,
    keep: bool,
    shard: range,
) -> Result:
    with Stopwatch() as watch:
        verdicts = census_verdicts(shard[0], shard[-1], rules, max_nodes, threads, face_down)
    undecided = np.flatnonzero(verdicts < 0)
    result: Result = {
        "winnable": int((verdicts > 0).sum()),
        "unwinnable": int((verdicts == 0).sum()),
        "undecided": len(undecided),
        "undecided_deals": [shard[place] for place in undecided[:_UNDECIDED_LISTED].tolist()],
        "seconds": watch.seconds,
    }
    if keep:
        result["verdicts"] = base64.b64encode(zlib.compress(verdicts.tobytes(), 1)).decode()
    return result
