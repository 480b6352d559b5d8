"""Numbers as people type them, and the options that name a game."""

import functools
import re
from collections.abc import Callable
from typing import Any

import click

from scorpion_env import Rules
from scorpion_env._core import IDS, InputError

from .._support.numbers import read_count, read_deal

Command = Callable[..., Any]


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
