"""The `scorpion` command."""

import importlib
import io
import pkgutil
import sys
from typing import Any

import click

from scorpion_env import __version__

from ._errors import plain_errors, plain_warnings

# Each is the click command of that name in the module of that name, imported when it is asked for.
_COMMANDS = sorted(each.name for each in pkgutil.iter_modules(__path__) if each.name[0] != "_")


class _Commands(click.Group):
    """Finds the commands, and turns whatever stops one into a message and an exit status."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _COMMANDS:
            return None
        return getattr(importlib.import_module(f".{cmd_name}", __name__), cmd_name)

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        with plain_errors():
            return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        if isinstance(sys.stdout, io.TextIOWrapper) and sys.stdout.errors == "strict":
            sys.stdout.reconfigure(errors="backslashreplace")  # Users' names may not be ASCII.
        with plain_errors(), plain_warnings():
            return super().invoke(ctx)


@click.group("scorpion", cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, message="scorpion-env %(version)s")
def main() -> None:
    """Scorpion solitaire as a reinforcement-learning benchmark, with an exact solver."""
