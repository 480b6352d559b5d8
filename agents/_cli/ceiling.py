"""`scorpion ceiling`."""

from typing import Any

import click

from .._analysis.ceiling import ceiling as find_ceiling
from .._support.numbers import read_number
from ._jobs import deals_option, given, job_options, split_options
from ._options import game_options
from ._output import json_option, show


@click.command()
@deals_option(2_000)
@click.option(
    "--effort",
    default="1",
    metavar="NUMBER",
    show_default=True,
    help="More takes longer, and tightens the bound.",
)
@game_options
@split_options
@job_options
@json_option
def ceiling(effort: str, as_json: bool, **options: Any) -> None:
    """Bound the win rate of any player that does not see hidden cards.

    A deal takes about two seconds of one core. There is no bound when any card fills a gap.
    """
    result = find_ceiling(effort=read_number(effort), **given(options))
    show(as_json, result.to_dict(), result)
