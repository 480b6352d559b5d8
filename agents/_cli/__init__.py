"""The `scorpion` command, and the one place where errors become a message and an exit status."""

import contextlib
import io
import os
import re
import sys
import warnings
from collections.abc import Iterator
from typing import Any, NoReturn

import click

from scorpion_env import __version__
from scorpion_env._core import InputError, SetupError

from .._support.imports import MissingExtraError
from .._support.stopping import Terminated
from . import census, commands, positions

_COMMANDS = [
    found
    for module in (census, commands, positions)
    for found in vars(module).values()
    if isinstance(found, click.Command)
]

FAILED = 1
BAD_INPUT = 2
INTERRUPTED = 130  # What a shell reports for SIGINT ...
PIPE_CLOSED = 141  # ... for SIGPIPE ...
TERMINATED = 143  # ... and for SIGTERM.

_WRONG_PATH = (FileExistsError, FileNotFoundError, IsADirectoryError, NotADirectoryError)
# Torch raises no MemoryError, and on the CPU not even a class of its own.
_TORCH_OUT_OF_MEMORY = re.compile(r"DefaultCPUAllocator: |(CUDA|MPS|HIP|XPU).* out of memory")


class _Commands(click.Group):
    """Turns whatever stops a command into a message and an exit status."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        with _plain_errors():
            return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        if isinstance(sys.stdout, io.TextIOWrapper) and sys.stdout.errors == "strict":
            sys.stdout.reconfigure(errors="backslashreplace")  # Users' names may not be ASCII.
        with _plain_errors(), warnings.catch_warnings():
            warnings.showwarning = lambda text, *_, **__: click.echo(f"Warning: {text}", err=True)
            return super().invoke(ctx)


@click.group(
    "scorpion",
    cls=_Commands,
    commands=_COMMANDS,
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(__version__, message="scorpion-env %(version)s")
def main() -> None:
    """Scorpion solitaire as a reinforcement-learning benchmark, with an exact solver."""


@contextlib.contextmanager
def _plain_errors() -> Iterator[None]:
    """End with one message and no traceback on every error that is not a bug.

    Notes added to the exception, such as how to resume, follow the message.
    """
    try:
        yield
        if sys.stdout:
            sys.stdout.flush()
    except KeyboardInterrupt as error:
        status = TERMINATED if isinstance(error, Terminated) else INTERRUPTED
        _stop(str(error) or "Interrupted.", error, status)
    except BrokenPipeError as error:
        _stop("Error: the pipe was closed before all output was written", error, PIPE_CLOSED)
    except click.NoSuchOption as error:
        if not error.option_name[1:].isdigit():
            raise
        _stop("Error: a deal number cannot be negative", error, BAD_INPUT)
    except (InputError, MissingExtraError) as error:
        _stop(f"Error: {error}", error, BAD_INPUT)
    except OSError as error:
        path = f"{error.filename}: " if error.filename else ""
        status = BAD_INPUT if isinstance(error, _WRONG_PATH) else FAILED
        _stop(f"Error: {path}{error.strerror or error}", error, status)
    except MemoryError as error:
        _stop("Error: out of memory", error, FAILED)
    except SetupError as error:
        _stop(f"Error: {error}", error, FAILED)
    except RuntimeError as error:
        if not _TORCH_OUT_OF_MEMORY.search(str(error)):
            raise
        advice = "use a smaller network, or fewer games or rows at once"
        _stop(f"Error: torch is out of memory; {advice}", error, FAILED)


def _stop(message: str, error: BaseException, status: int) -> NoReturn:
    with contextlib.suppress(OSError):
        click.echo("\n".join([message, *getattr(error, "__notes__", ())]), err=True)
    for stream in filter(None, (sys.stdout, sys.stderr)):
        try:
            stream.flush()
        except OSError:  # Or Python would try again as it exits, and complain.
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
    raise click.exceptions.Exit(status)
