"""Listening, on this machine only."""

import contextlib
import errno
import logging
import os
import socket
from collections.abc import Iterator

import waitress
from waitress.server import BaseWSGIServer

from scorpion_env._core import InputError

from .app import MOST_REQUEST_BYTES, MOST_SEARCHES, create_app
from .games import Games
from .hints import Adviser, hint
from .save_file import SaveFile
from .saved import Line, RuleSet
from .view import position_view

HOST = "127.0.0.1"

_HANG_UP_BYTES = 64 * 2**20
"""A body up to this size is taken in, so that its sender gets to read the refusal."""


@contextlib.contextmanager
def open_server(port: int, file: SaveFile, adviser: Adviser) -> Iterator[BaseWSGIServer]:
    """Yield a server that is ready to `run()`. Port 0 is any free one.

    Raises:
        InputError: The port or the save file is in use, or a later release wrote the file.
    """
    with _listen(port) as listener, contextlib.closing(Games(file)) as games:
        app = create_app(games, adviser)
        _load_kernels()
        logging.getLogger("waitress.queue").setLevel(logging.ERROR)  # A page load queues briefly.
        yield waitress.create_server(
            app,
            sockets=[listener],
            threads=2 * MOST_SEARCHES,
            channel_request_lookahead=1,  # Without this, it cannot see that a tab has hung up.
            max_request_body_size=_HANG_UP_BYTES,
            max_request_header_size=MOST_REQUEST_BYTES,
        )


def _listen(port: int) -> socket.socket:
    try:
        return socket.create_server((HOST, port))
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise InputError(
                f"port {port} is in use. If `scorpion play` is already running, open "
                f"http://{HOST}:{port}/; otherwise give another port with --port"
            ) from None
        cause = os.strerror(error.errno) if error.errno else error
        raise InputError(f"cannot listen on port {port}: {cause}") from None


def _load_kernels() -> None:
    """Compile now, where the terminal says so, and not behind the player's first move or hint."""
    line = Line(deal="37", rules=RuleSet())
    line.actions = line.replay().legal_actions()[:1]
    position_view(line)
    hint(Adviser(max_nodes=1_000), line)
