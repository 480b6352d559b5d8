"""A limit on the searches that run at once, for hints and for agents that are watched."""

import contextlib
import threading
from collections.abc import Iterator

from flask import request
from werkzeug.exceptions import ClientDisconnected, TooManyRequests

from scorpion_env._core import interrupted_by

MOST_SEARCHES = 4
"""The server has more threads than this, so a move never waits for a search."""

_STOPPING_SECONDS = 0.5  # A search that has been cancelled frees its slot within this time.


class SearchSlots:
    def __init__(self) -> None:
        self._slots = threading.BoundedSemaphore(MOST_SEARCHES)

    @contextlib.contextmanager
    def take(self) -> Iterator[None]:
        """Hold a slot for this request, and stop the solver if the page closes the connection.

        Raises:
            TooManyRequests: All slots are taken.
        """
        disconnected = request.environ.get("waitress.client_disconnected", lambda: False)

        def check() -> None:
            if disconnected():
                raise ClientDisconnected

        if not self._slots.acquire(timeout=_STOPPING_SECONDS):
            raise TooManyRequests("earlier questions are still being worked out; ask again soon")
        try:
            with interrupted_by(check):
                yield
        finally:
            self._slots.release()
