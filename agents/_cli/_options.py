"""Options that several commands share."""

import functools
import re
from collections.abc import Callable
from fractions import Fraction
from pathlib import Path
from typing import Any

import click

from scorpion_env import Rules

Command = Callable[..., Any]

# A full stop is a decimal point only before an exponent: alone, "1.000" could mean a thousand.
_NUMBER = re.compile(
    r"[-+]?([0-9]{1,40}|[0-9]{1,3}([,_][0-9]{3}){1,12}|[0-9]{1,20}(\.[0-9]{1,20})?[eE]\+?[0-9]{1,2})"
)


class Count(click.ParamType):
    """A whole number as people write it: `1000000`, `1_000_000`, `1,000,000` or `1e6`."""

    name = "number"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> int:
        number = value if isinstance(value, int) else parse_count(value)
        if number is None:
            self.fail(f"{value!r:.60} is not a whole number", param, ctx)
        return number


def parse_count(text: str) -> int | None:
    """The whole number that `text` spells, if it spells one."""
    if not _NUMBER.fullmatch(text := text.strip()):
        return None
    number = Fraction(re.sub("[,_]", "", text))
    return int(number) if number.denominator == 1 else None


def rules_options(command: Command) -> Command:
    """Add a flag for each option of the rules, and pass the command `rules`."""

    @click.option(
        "--any-card-fills-gap", is_flag=True, help="Any card may fill an empty column (Wasp)."
    )
    @click.option(
        "--deal-only-when-stuck", is_flag=True, help="Deal the stock only when no move is left."
    )
    @functools.wraps(command)
    def with_rules(any_card_fills_gap: bool, deal_only_when_stuck: bool, **options: Any) -> Any:
        return command(rules=Rules(any_card_fills_gap, deal_only_when_stuck), **options)

    return with_rules


def job_options(command: Command) -> Command:
    """Add the options of a job in shards: `workers`, `shards`, `shard_size` and `ray`."""
    for option in (
        click.option("--ray", metavar="ADDRESS", help="Run the shards on this Ray cluster."),
        click.option("--shard-size", type=Count(), help="Deals in a shard."),
        click.option(
            "--shards",
            type=click.Path(path_type=Path),
            metavar="DIR",
            help="Keep finished shards here, and resume from them.",
        ),
        click.option("--workers", type=Count(), help="Local cores to use.  [default: all]"),
    ):
        command = option(command)
    return command


json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON, for programs.")
