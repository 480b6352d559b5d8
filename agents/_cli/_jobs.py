"""The options of the commands that work through many deals. The others start without them."""

import functools
from collections.abc import Callable
from typing import Any

import click

from .._evaluation.deals import ALL_SPLITS
from .._evaluation.games import BATCH
from .._support.imports import import_named
from ._options import Command, Count

Decorator = Callable[[Command], Command]


def deals_option(default: int) -> Decorator:
    """Make `--deals`. It passes None if it is not given, and only names the `default`."""
    words = f"How many of the split's first winnable deals.  [default: {default}]"
    return click.option("--deals", type=Count(), help=words)


def given(options: dict[str, Any]) -> dict[str, Any]:
    """Leave out the options that were not given, so that a function's own defaults hold."""
    return {name: value for name, value in options.items() if value is not None}


def _together(*options: Decorator) -> Decorator:
    return lambda command: functools.reduce(lambda inner, add: add(inner), options[::-1], command)


split_options = _together(
    click.option(
        "--split",
        type=click.Choice(ALL_SPLITS),
        help="Tune on validation, and keep test for results to report.  [default: test]",
    ),
    click.option(
        "--seed",
        type=Count(),
        help="Fixes the random numbers, and fresh deals.  [default: 0; for fresh deals a new one]",
    ),
)
play_options = _together(
    split_options,
    click.option(
        "--network",
        metavar="MODULE:NAME",
        callback=lambda context, option, name: None if name is None else import_named(name),
        help="The code that made a run's network, if that is your own.",
    ),
    click.option(
        "--batch", type=Count(), help=f"The games played side by side.  [default: {BATCH}]"
    ),
    click.option(
        "--same-agents",
        is_flag=True,
        help="Resume --shards without replaying games, for an agent that cannot repeat itself.",
    ),
)
job_options = _together(
    click.option("--workers", type=Count(), help="The local cores to use.  [default: all]"),
    click.option("--shards", metavar="DIR", help="Keep finished shards here, to resume from."),
    click.option("--shard-size", type=Count(), help="The deals in a shard."),
    click.option("--ray", metavar="ADDRESS", help="Run the shards on this Ray cluster."),
)
