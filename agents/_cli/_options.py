"""Options that several commands share."""

import functools
import re
from collections.abc import Callable
from typing import Any

import click

from scorpion_env import Rules
from scorpion_env._core import IDS, InputError

from .._evaluation.deals import ALL_SPLITS
from .._evaluation.games import BATCH
from .._support.imports import import_named
from .._support.numbers import RoundedDealError, read_count, read_deal

Command = Callable[..., Any]
Decorator = Callable[[Command], Command]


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
        type=FaceDown(),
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
