"""What the commands share: numbers as people type them, their options, and their output."""

import functools
import json
import os
import re
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from scorpion_env import Rules
from scorpion_env._core import IDS, InputError

from .._evaluation.deals import ALL_SPLITS
from .._evaluation.games import BATCH
from .._support.figures import check_plot_path
from .._support.imports import import_named
from .._support.numbers import read_count, read_deal

Command = Callable[..., Any]
Decorator = Callable[[Command], Command]

FILE = click.Path(path_type=Path)
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON, for programs.")


class Typed(click.ParamType):
    """A value that `read` makes of what was typed."""

    def __init__(self, name: str, read: Callable[[str], Any]) -> None:
        self.name, self._read = name, read

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        try:
            return self._read(value) if isinstance(value, str) else value
        except InputError as error:
            self.fail(f"{value!r:.60}: {error}", param, ctx)


Count = functools.partial(Typed, "number", read_count)
Deal = functools.partial(Typed, "deal", read_deal)


def _read_counts(text: str) -> tuple[int, ...]:
    """Read counts such as `3,3,3`. Whether a game can have them is for the game to say."""
    return tuple(map(read_count, re.split(r"\s*,\s*|\s+", text.strip("()[] ").removesuffix(","))))


def game_options(command: Command) -> Command:
    """Add the options that name the game. Pass `env`, `rules` and `face_down`; None if unsaid."""

    @click.option("--env", type=click.Choice(IDS), metavar="ID", help=f"One of {', '.join(IDS)}.")
    @click.option("--any-card-fills-gap", is_flag=True, help="Any card may fill an empty column.")
    @click.option(
        "--deal-only-when-stuck", is_flag=True, help="The stock waits until no move is left."
    )
    @click.option("--standard-rules", is_flag=True, help="Insist on neither of those two rules.")
    @click.option(
        "--face-down",
        type=Typed("counts", _read_counts),
        help="The cards dealt face down in each column, from the left.  [default: 3,3,3,3]",
    )
    @functools.wraps(command)
    def with_rules(
        any_card_fills_gap: bool, deal_only_when_stuck: bool, standard_rules: bool, **options: Any
    ) -> Any:
        rules = Rules(any_card_fills_gap, deal_only_when_stuck)
        if standard_rules and rules != Rules():
            raise InputError("--standard-rules cannot be given with another flag of the rules")
        return command(rules=rules if standard_rules or rules != Rules() else None, **options)

    return with_rules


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


def show(as_json: bool, figures: dict[str, Any], words: object) -> None:
    """Print a result, for programs or for people."""
    click.echo(json.dumps(figures, indent=2) if as_json else words)


def prints_and_saves(command: Command) -> Command:
    """Print the results that `command` returns, and add the options that save and draw them."""

    @json_option
    @click.option("--out", type=FILE, metavar="FILE", help="Also save the results, as JSON or CSV.")
    @click.option(
        "--plot", type=FILE, metavar="FILE", help="Also save a chart: PNG, SVG, PDF or JPG."
    )
    @functools.wraps(command)
    def with_output(as_json: bool, out: Path | None, plot: Path | None, **options: Any) -> None:
        if plot:
            check_plot_path(plot)
        for path in filter(None, (out, plot)):
            prepare_file(path)
        results = command(**options)
        try:
            for file, write, what in (out, results.save, "results"), (plot, results.plot, "plot"):
                if file:
                    write(file)
                    click.echo(f"Saved the {what} to {file}", err=True)
        finally:  # A full disk must not cost the results as well.
            show(as_json, results.to_dict(), results)

    return with_output


def prepare_file(path: Path) -> None:
    """Make the folder for `path`, and fail now, not after a long job, if it cannot be written."""
    if path.is_dir():
        raise InputError(f"{path} is a folder; give a file's name")
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        tempfile.TemporaryFile(dir=path.parent).close()
    except OSError as error:
        raise OSError(error.errno, error.strerror, os.fspath(path)) from error
