"""The one place where errors become a message and an exit status."""

import contextlib
import os
import re
import sys
import warnings
from collections.abc import Iterator
from typing import NoReturn

import click

from scorpion_env._core import InputError, SetupError

from .._support.imports import MissingExtraError
from .._support.stopping import Terminated

FAILED = 1
BAD_INPUT = 2
INTERRUPTED = 130  # What a shell reports for SIGINT ...
PIPE_CLOSED = 141  # ... for SIGPIPE ...
TERMINATED = 143  # ... and for SIGTERM.

_WRONG_PATH = (FileExistsError, FileNotFoundError, IsADirectoryError, NotADirectoryError)
# Torch raises no MemoryError, and on the CPU not even a class of its own.
_TORCH_OUT_OF_MEMORY = re.compile(r"DefaultCPUAllocator: |(CUDA|MPS|HIP|XPU).* out of memory")


@contextlib.contextmanager
def plain_errors() -> Iterator[None]:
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


@contextlib.contextmanager
def plain_warnings() -> Iterator[None]:
    """Show each warning as one line, without the place in the code."""
    with warnings.catch_warnings():
        warnings.showwarning = lambda text, *_, **__: click.echo(f"Warning: {text}", err=True)
        yield


def _stop(message: str, error: BaseException, status: int) -> NoReturn:
    with contextlib.suppress(OSError):
        click.echo("\n".join([message, *getattr(error, "__notes__", ())]), err=True)
    for stream in filter(None, (sys.stdout, sys.stderr)):
        try:
            stream.flush()
        except OSError:  # Or Python would try again as it exits, and complain.
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
    raise click.exceptions.Exit(status)
