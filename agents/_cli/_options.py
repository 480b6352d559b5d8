"""Numbers as people type them, and the options that name a game."""

import functools
import re
from collections.abc import Callable
from typing import Any

import click

from scorpion_env import Rules
from scorpion_env._core import IDS, InputError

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
