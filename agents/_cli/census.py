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
    game_of,
    read_table,
    table_size,
)
from scorpion_env._core import write_table as write_verdicts

from .._analysis.census import Census
from .._evaluation.winnable import table_nodes
from ._jobs import job_options
from ._options import Count, Deal, game_options
from ._output import FILE, json_option, prepare_file, show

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
    write_table: Path | None,
    **job: Any,
) -> None:
    """Solve deals FIRST to LAST, and give the share that can be won."""
    rules, face_down = game_of(env, rules, face_down)
    rules = rules or Rules()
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
    table = _compare_with_table(count) if check else {}
    try:
        if write_table:
            write_verdicts(write_table, count.verdicts(), rules)
            click.echo(f"Saved the table to {write_table}", err=True)
    finally:  # A full disk must not cost the counts as well.
        figures = count.to_dict() | ({"table": table} if check else {})
        show(as_json, figures, f"{count}{_COMPARISON.format(**table) if check else ''}")
    if deal := table.get("first_contradicted"):
        raise click.ClickException(f"the solver contradicts the table, first at deal {deal}")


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
