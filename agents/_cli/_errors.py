"""The one place where errors become a message and an exit status."""

import contextlib
import os
import sys
from collections.abc import Iterator
from typing import NoReturn

import click

from .._support.extras import MissingExtraError

FAILED = 1
BAD_INPUT = 2
INTERRUPTED = 130  # What a shell reports for SIGINT ...
PIPE_CLOSED = 141  # ... and for SIGPIPE.

_WRONG_PATH = (FileExistsError, FileNotFoundError, IsADirectoryError, NotADirectoryError)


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
        _stop(str(error) or "Interrupted.", error, INTERRUPTED)
    except BrokenPipeError as error:
        _stop("Error: the pipe was closed before all output was written", error, PIPE_CLOSED)
    except click.NoSuchOption as error:
        if not error.option_name[1:].isdigit():
            raise
        _stop("Error: a deal number cannot be negative", error, BAD_INPUT)
    except (ValueError, MissingExtraError) as error:
        _stop(f"Error: {error}", error, BAD_INPUT)
    except OSError as error:
        path = f"{error.filename}: " if error.filename else ""
        status = BAD_INPUT if isinstance(error, _WRONG_PATH) else FAILED
        _stop(f"Error: {path}{error.strerror or error}", error, status)
    except MemoryError as error:
        _stop("Error: out of memory", error, FAILED)


def _stop(message: str, error: BaseException, status: int) -> NoReturn:
    with contextlib.suppress(OSError):
        click.echo("\n".join([message, *getattr(error, "__notes__", ())]), err=True)
    for stream in filter(None, (sys.stdout, sys.stderr)):
        try:
            stream.flush()
        except OSError:  # Or Python would try again as it exits, and complain.
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
    raise click.exceptions.Exit(status)
