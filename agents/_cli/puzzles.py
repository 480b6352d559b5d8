"""`scorpion puzzles`."""

import json
from pathlib import Path
from typing import Any

import click

from scorpion_env._core import write_atomically

from .._evaluation.deals import ALL_SPLITS
from .._puzzles.make import make_puzzles
from .._puzzles.rows import KINDS
from .._support.text_table import counted
from ._options import Count
from ._output import prepare_file


@click.command()
@click.option(
    "--out",
    type=click.Path(path_type=Path),
    required=True,
    metavar="FILE.jsonl",
    help="The file to write, with a puzzle on each line.",
)
@click.option("--count", type=Count(), default=1_000, show_default=True, help="How many.")
@click.option(
    "--kind",
    type=click.Choice(KINDS),
    default="move",
    show_default=True,
    help="The best move as a player sees the table, or a winning line with every card shown.",
)
@click.option("--split", type=click.Choice(ALL_SPLITS), default="train", show_default=True)
@click.option("--seed", type=Count(), default=0, show_default=True, help="Fixes the puzzles.")
@click.option(
    "--difficulty", type=Count(), help="1 to 3 for a move, and 1 to 5 for a line.  [default: a mix]"
)
@click.option("--threads", type=Count(), help="Cores to use.  [default: all]")
def puzzles(out: Path, **settings: Any) -> None:
    """Write puzzles with exact scores, for training language models."""
    prepare_file(out)
    rows = make_puzzles(**settings)
    write_atomically(out, "".join(f"{json.dumps(row)}\n" for row in rows))
    click.echo(f"Wrote {counted(len(rows), 'puzzle')} to {out}")
