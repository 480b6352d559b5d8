"""Options that several commands share."""

import functools
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from scorpion_env import Rules
from scorpion_env._core import InputError

from .._support.numbers import RoundedDealError, read_count, read_deal

Command = Callable[..., Any]


class Count(click.ParamType):
    """A whole number as people write it: `1000000`, `1_000_000`, `1,000,000` or `1e6`."""

    name = "number"
    _read = staticmethod(read_count)

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> int:
        number = value if isinstance(value, int) else parse_count(value, self._read)
        if number is None:
            self.fail(f"{value!r:.60} is not a whole number", param, ctx)
        return number


class Deal(Count):
    """A deal's number, also as PySolFC shows it: `#12345`, or 20 digits with dashes."""

    name = "deal"
    _read = staticmethod(read_deal)


class FaceDown(click.ParamType):
    """Counts such as `3,3,3`. Whether a game can have them is for the game to say."""

    name = "counts"

    def convert(
        self, value: Any, param: click.Parameter | None, ctx: click.Context | None
    ) -> tuple[int, ...]:
        if isinstance(value, tuple):
            return value
        items = re.split(r"\s*,\s*|\s+", value.strip("()[] ").removesuffix(","))
        counts = tuple(count for count in map(parse_count, items) if count is not None)
        if len(counts) < len(items):
            self.fail(f"{value!r:.60} is not a list of counts such as 3,3,3", param, ctx)
        return counts


def parse_count(text: str, read: Callable[[str], int] = read_count) -> int | None:
    """Return the whole number that `text` spells, if it spells one."""
    try:
        return read(text)
    except RoundedDealError:
        raise
    except InputError:
        return None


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


def optional_rules_options(command: Command) -> Command:
    """Add the flags of `rules_options`, but pass None for `rules` if no flag is given."""

    @rules_options
    @click.option("--standard-rules", is_flag=True, help="Insist on neither of those options.")
    @functools.wraps(command)
    def with_rules(rules: Rules, standard_rules: bool, **options: Any) -> Any:
        if standard_rules and rules != Rules():
            raise InputError("--standard-rules cannot be given with another flag of the rules")
        return command(rules=rules if standard_rules or rules != Rules() else None, **options)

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
face_down_option = click.option(
    "--face-down",
    type=FaceDown(),
    help="Cards dealt face down in each column, from the left.  [default: 3,3,3,3]",
)
