"""`scorpion ceiling`."""

from typing import Any

import click

from .._analysis.ceiling import ceiling as find_ceiling
from .._evaluation.deals import ALL_SPLITS
from .._support.numbers import read_number
from ._options import Count, face_down_option, job_options, json_option, rules_options
from ._output import print_json


@click.command()
@click.option(
    "--deals", type=Count(), default=2_000, show_default=True, help="How many winnable deals."
)
@click.option("--split", type=click.Choice(ALL_SPLITS), default="test", show_default=True)
@click.option("--seed", type=Count(), default=0, show_default=True, help="Fixes the samples.")
@click.option(
    "--effort",
    default="1",
    metavar="NUMBER",
    show_default=True,
    help="More takes longer, and tightens the bound.",
)
@rules_options
@face_down_option
@json_option
@job_options
def ceiling(effort: str, as_json: bool, **settings: Any) -> None:
    """Bound the win rate of any player that does not see hidden cards.

    A deal takes about two seconds of one core. There is no bound with --any-card-fills-gap.
    """
    result = find_ceiling(effort=read_number(effort), **settings)
    if as_json:
        print_json(result.to_dict())
    else:
        click.echo(result)
