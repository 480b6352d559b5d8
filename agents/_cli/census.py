"""`scorpion census`."""

from pathlib import Path
from typing import Any

import click
import numpy as np

from scorpion_env import Rules
from scorpion_env._core import (
    STANDARD_FACE_DOWN,
    InputError,
    check_face_down,
    read_table,
    table_size,
)
from scorpion_env._core import write_table as write_verdicts

from .._analysis.census import Census
from .._evaluation.winnable import table_nodes
from .._support.statistics import percent_range
from .._support.text_table import rules_in_words, text_table
from ._options import Count, Deal, face_down_option, job_options, json_option, rules_options
from ._output import prepare_file, print_json


@click.command()
@click.argument("first", type=Deal())
@click.argument("last", type=Deal())
@rules_options
@face_down_option
@click.option(
    "--max-nodes",
    type=Count(),
    help="Leave a deal undecided after this many positions.  [default: as for the shipped table]",
)
@json_option
@click.option("--check", is_flag=True, help="Compare each verdict with the shipped table.")
@click.option(
    "--write-table",
    type=click.Path(path_type=Path),
    metavar="FILE",
    help="Save the verdicts in the format of the shipped tables.",
)
@job_options
def census(
    first: int,
    last: int,
    rules: Rules,
    face_down: tuple[int, ...] | None,
    max_nodes: int | None,
    as_json: bool,
    check: bool,
    write_table: Path | None,
    **job: Any,
) -> None:
    """Solve deals FIRST to LAST, and give the share that can be won."""
    budget = table_nodes(rules) if max_nodes is None else max_nodes
    count = Census(first, last, rules, budget, check_face_down(face_down))
    if (check or write_table) and count.face_down != STANDARD_FACE_DOWN:
        raise InputError("--check and --write-table are for the standard --face-down, 3,3,3,3")
    size = table_size(rules)
    if check and last > size:
        raise InputError(f"the shipped table for these rules ends at deal {size:,}")
    if write_table:
        if (first, last) != (1, size):
            raise InputError(f"a table for these rules holds deals 1 to {size:,}")
        prepare_file(write_table)
    count.run(**job)
    comparison = _compare_with_table(count) if check else None
    try:
        if write_table:
            write_verdicts(write_table, count.verdicts(), rules)
            click.echo(f"Saved the table to {write_table}", err=True)
    finally:  # A full disk must not cost the counts as well.
        if as_json:
            print_json(count.to_dict() | ({"table": comparison} if comparison else {}))
        else:
            click.echo(_in_words(count, comparison))
    if comparison and comparison["contradicted"]:
        deal = comparison["first_contradicted"]
        raise click.ClickException(
            f"the solver contradicts the shipped table, first at deal {deal}"
        )


def _compare_with_table(count: Census) -> dict[str, Any]:
    """Count the verdicts that agree with the table. An undecided one (-1) cannot contradict."""
    found, shipped = count.verdicts(), read_table(count.rules)[count.first - 1 : count.last]
    decided = (found >= 0) & (shipped >= 0)
    wrong = np.flatnonzero(decided & (found != shipped))
    return {
        "confirmed": int((decided & (found == shipped)).sum()),
        "contradicted": len(wrong),
        "first_contradicted": count.first + int(wrong[0]) if len(wrong) else None,
        "undecided_in_table": int((shipped < 0).sum()),
        "undecided_only_now": int(((found < 0) & (shipped >= 0)).sum()),
    }


def _in_words(count: Census, comparison: dict[str, Any] | None) -> str:
    counts = {
        "winnable": count.winnable,
        "unwinnable": count.unwinnable,
        "undecided": count.undecided,
    }
    rows = [[name, f"{deals:,}", f"{deals / count.deals:.3%}"] for name, deals in counts.items()]
    either_way = ", whichever way the undecided deals go" if count.undecided else ""
    counts_down = ",".join(map(str, count.face_down or [0]))
    layout = "" if count.face_down == STANDARD_FACE_DOWN else f", face down {counts_down}"
    lines = [
        f"Deals {count.first:,} to {count.last:,} ({rules_in_words(count.rules)}{layout})",
        text_table(rows),
        f"95% interval of the winnable share: {percent_range(count.interval, 3)}{either_way}",
    ]
    if comparison:
        lines.append(
            "Shipped table: {confirmed:,} confirmed, {contradicted:,} contradicted, "
            "{undecided_in_table:,} undecided in it, {undecided_only_now:,} undecided only "
            "now".format(**comparison)
        )
    return "\n".join(lines)
