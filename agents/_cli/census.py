"""`scorpion census`: counting the winnable deals of a range, in shards."""

import base64
import functools
import sys
import zlib
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import click
import numpy as np

from scorpion_env import Rules
from scorpion_env._core import (
    STANDARD_FACE_DOWN,
    InputError,
    census_verdicts,
    check_deal,
    check_face_down,
    game_of,
    read_table,
    table_size,
    whole_number,
    write_table,
)

from .._evaluation.deals import game_in_words
from .._evaluation.winnable import table_nodes
from .._jobs import Job, Result, Stopwatch
from .._support.statistics import percent_range, wilson_interval
from .._support.text_table import text_table
from .options import FILE, Count, Deal, game_options, job_options, json_option, prepare_file, show

_SHARD_SIZE = 200_000
_SLOW_SHARD_SIZE = 10_000  # when any card fills a gap
_LARGEST_SHARD = 10_000_000
_SHARDS_A_WORKER = 5  # Fewer are done before worker processes have paid for their start.
_UNDECIDED_LISTED = 100
_COUNTS = "winnable", "unwinnable", "undecided"
_COMPARISON = (
    "\nShipped table: {confirmed:,} confirmed, {contradicted:,} contradicted, "
    "{undecided_in_table:,} undecided in it, {undecided_only_now:,} undecided only now"
)


@click.command()
@click.argument("first", type=Deal())
@click.argument("last", type=Deal())
@click.option(
    "--max-nodes",
    type=Count(),
    help="Leave a deal undecided after this many positions.  [default: as for the shipped table]",
)
@click.option("--check", is_flag=True, help="Fail if a verdict contradicts the shipped table.")
@click.option(
    "--write-table",
    "table_file",
    type=FILE,
    metavar="FILE",
    help="Save the verdicts as a table like the shipped one, whose range FIRST and LAST must be.",
)
@game_options
@job_options
@json_option
def census(
    first: int,
    last: int,
    env: str | None,
    rules: Rules | None,
    face_down: tuple[int, ...] | None,
    max_nodes: int | None,
    as_json: bool,
    check: bool,
    table_file: Path | None,
    **job: Any,
) -> None:
    """Solve deals FIRST to LAST, and give the share that can be won."""
    rules, face_down = game_of(env, rules, face_down)
    rules, face_down = rules or Rules(), check_face_down(face_down)
    budget = table_nodes(rules) if max_nodes is None else whole_number("max_nodes", max_nodes, 1)
    count, size = _Census(first, last, rules, face_down, budget), table_size(rules)
    if (check or table_file) and face_down != STANDARD_FACE_DOWN:
        raise InputError("--check and --write-table are for the standard --face-down, 3,3,3,3")
    if check and last > size:
        raise InputError(f"the shipped table for these rules ends at deal {size:,}")
    if table_file:
        if (first, last) != (1, size):
            raise InputError(f"a table for these rules holds deals 1 to {size:,}")
        prepare_file(table_file)

    shards = count.run(**job)
    figures, words = count.report(shards)
    packed = (base64.b64decode(shard["verdicts"]) for shard in shards if "verdicts" in shard)
    verdicts = np.frombuffer(b"".join(map(zlib.decompress, packed)), np.int8)
    if check:
        figures["table"] = _compare(verdicts, read_table(rules)[first - 1 : last], first)
        words += _COMPARISON.format(**figures["table"])
    try:
        if table_file:
            write_table(table_file, verdicts, rules)
            click.echo(f"Saved the table to {table_file}", err=True)
    finally:  # A full disk must not cost the counts as well.
        show(as_json, figures, words)
    if check and (deal := figures["table"]["first_contradicted"]):
        raise click.ClickException(f"the solver contradicts the table, first at deal {deal}")


@dataclass(frozen=True)
class _Census:
    """The deals to solve, from `first` to `last`, and the solver's budget for each."""

    first: int
    last: int
    rules: Rules
    face_down: tuple[int, ...]
    max_nodes: int | None

    def __post_init__(self) -> None:
        deals = check_deal(self.last) - check_deal(self.first) + 1
        if deals < 1:
            raise InputError(f"the last deal, {self.last:,}, is before the first, {self.first:,}")
        if deals > sys.maxsize:
            raise InputError(f"a census has at most {sys.maxsize:,} deals, not {deals:,}")

    def run(
        self, workers: int | None, shards: str | None, shard_size: int | None, ray: str | None
    ) -> list[Result]:
        """Solve every deal: here on `workers` cores, or on the Ray cluster at `ray`."""
        if shard_size is None:
            shard_size = _SLOW_SHARD_SIZE if self.rules.any_card_fills_gap else _SHARD_SIZE
        size = whole_number("the shard size", shard_size, 1, _LARGEST_SHARD)
        settings = {"job": "census", "first": self.first, "last": self.last, **asdict(self.rules)}
        if self.face_down != STANDARD_FACE_DOWN:
            settings["face_down"] = list(self.face_down)
        settings |= {"max_nodes": self.max_nodes, "shard_size": size}
        deals = range(self.first, self.last + 1)
        with Job(workers, shards, ray, settings=settings) as job:
            # One deal in a million takes seconds. Threads on its shard would all wait for it.
            many = -(-len(deals) // size) >= _SHARDS_A_WORKER * job.workers
            in_processes = job.workers > 1 and many and size >= _SLOW_SHARD_SIZE
            threads = 1 if in_processes or ray is not None else job.workers
            work = functools.partial(self._solve, threads)
            return job.run(work, deals, size, label="census", unit="deals", here=not in_processes)

    def report(self, shards: list[Result]) -> tuple[dict[str, Any], str]:
        """Add up the shards, for programs and for people."""
        counts = {name: sum(shard[name] for shard in shards) for name in _COUNTS}
        deals, won = sum(counts.values()), counts["winnable"]
        low, _ = wilson_interval(won, deals)
        _, high = wilson_interval(won + counts["undecided"], deals)
        undecided = [deal for shard in shards for deal in shard["undecided_deals"]]
        figures = {
            "format": "scorpion-census",
            "version": 1,
            **asdict(self),
            "deals": deals,
            **counts,
            "share": won / deals,
            "interval": [low, high],
            "undecided_deals": undecided[:_UNDECIDED_LISTED],
            "processor_seconds": sum(shard["seconds"] for shard in shards),
        }
        rows = [[name, f"{n:,}", f"{n / deals:.3%}"] for name, n in counts.items()]
        game = game_in_words(self.rules, self.face_down)
        return figures, (
            f"Deals {self.first:,} to {self.last:,} ({game})\n{text_table(rows)}\n"
            f"95% interval of the winnable share: {percent_range((low, high), 3)}"
        ) + ", whichever way the undecided deals go" * bool(undecided)

    def _solve(self, threads: int, shard: range) -> Result:
        """Count a shard. It keeps its verdicts only in a census within the shipped table."""
        with Stopwatch() as watch:
            verdicts = census_verdicts(
                shard[0], shard[-1], self.rules, self.max_nodes, threads, self.face_down
            )
        undecided = np.flatnonzero(verdicts < 0)
        result: Result = {
            "winnable": int((verdicts > 0).sum()),
            "unwinnable": int((verdicts == 0).sum()),
            "undecided": len(undecided),
            "undecided_deals": [shard[place] for place in undecided[:_UNDECIDED_LISTED].tolist()],
            "seconds": watch.seconds,
        }
        if self.face_down == STANDARD_FACE_DOWN and self.last <= table_size(self.rules):
            result["verdicts"] = base64.b64encode(zlib.compress(verdicts.tobytes(), 1)).decode()
        return result


def _compare(found: np.ndarray, shipped: np.ndarray, first: int) -> dict[str, Any]:
    """Count the verdicts that agree with the table. An undecided one (-1) cannot contradict."""
    decided = (found >= 0) & (shipped >= 0)
    wrong = np.flatnonzero(decided & (found != shipped))
    return {
        "confirmed": int((decided & (found == shipped)).sum()),
        "contradicted": len(wrong),
        "first_contradicted": first + int(wrong[0]) if len(wrong) else None,
        "undecided_in_table": int((shipped < 0).sum()),
        "undecided_only_now": int(((found < 0) & (shipped >= 0)).sum()),
    }
