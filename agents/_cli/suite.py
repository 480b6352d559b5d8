"""`scorpion suite`."""

from typing import Any

import click

from scorpion_env._core import IDS

from .._evaluation.suite import Suite, evaluate_suite
from ._jobs import deals_option, given, job_options, play_options
from ._output import prints_and_saves


@click.command()
@click.argument("agent", required=False)
@click.option(
    "--on",
    "others",
    type=(click.Choice(IDS), str),
    metavar="ID AGENT",
    multiple=True,
    help="Let another agent play this ID; repeat it for more.",
)
@deals_option(1_000)
@play_options
@job_options
@prints_and_saves
def suite(agent: str | None, others: tuple[tuple[str, str], ...], **options: Any) -> Suite:
    """Give an agent one normalised score over the five IDs.

    On each ID, stock-last scores 0 and search scores 1. AGENT is as for evaluate, and plays every
    ID for which --on names no other.
    """
    if len(dict(others)) < len(others):
        raise click.UsageError("--on names the same ID twice")
    return evaluate_suite(
        dict.fromkeys(IDS if agent else (), agent) | dict(others), **given(options)
    )
