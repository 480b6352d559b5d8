"""Long thoughts, of the solver or an agent: only a few at once, and none that nobody waits for."""

import contextlib
import threading
from collections.abc import Iterator

from flask import request
from werkzeug.exceptions import ClientDisconnected, TooManyRequests

from scorpion_env._core import interrupted_by

MOST_THINKERS = 4
"""Hints and agents that may think at once. The server has more threads, so moves never wait."""

_STOPPING_SECONDS = 0.5  # A search that has been cancelled gives up its seat within this time.


class Thinkers:
    def __init__(self) -> None:
        self._seats = threading.BoundedSemaphore(MOST_THINKERS)

    @contextlib.contextmanager
    def seat(self) -> Iterator[None]:
        """Think for this request. The solver stops if the page hangs up, which is how it cancels.

        Raises:
            TooManyRequests: All seats are taken.
        """
        hung_up = request.environ.get("waitress.client_disconnected", lambda: False)

        def check() -> None:
            if hung_up():
                raise ClientDisconnected

        if not self._seats.acquire(timeout=_STOPPING_SECONDS):
            raise TooManyRequests("earlier questions are still being worked out; ask again soon")
        try:
            with interrupted_by(check):
                yield
        finally:
            self._seats.release()
