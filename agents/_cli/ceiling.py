"""`scorpion ceiling`."""

from typing import Any

import click

from .._analysis.ceiling import ceiling as find_ceiling
from .._support.numbers import read_number
from ._jobs import deals_option, given, job_options, split_options
from ._options import Typed, game_options
from ._output import json_option, show


@click.command()
@deals_option(2_000)
@click.option(
    "--effort",
    type=Typed("number", read_number),
    help="More takes longer, and tightens the bound.  [default: 1]",
)
@game_options
@split_options
@job_options
@json_option
def ceiling(as_json: bool, **options: Any) -> None:
    """Bound the win rate of any player that does not see hidden cards.

    A deal takes about two seconds of one core. There is no bound when any card fills a gap.
    """
    result = find_ceiling(**given(options))
    show(as_json, result.to_dict(), result)
