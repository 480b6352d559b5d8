"""Keep other sites out, limit the searches, and turn every refusal into JSON with its cause."""

import contextlib
import re
import threading
from collections.abc import Iterator

from flask import Flask, Response, jsonify, request
from werkzeug import exceptions as http

from scorpion_env._core import InputError, interrupted_by

MOST_REQUEST_BYTES = 64 * 1024
MOST_SEARCHES = 4
"""The server has more threads than this, so a move never waits for a search."""

_STOPPING_SECONDS = 0.5  # A search that has been cancelled frees its slot within this time.
_LOOPBACK_HOST = re.compile(r"(127\.0\.0\.1|localhost|\[::1\])(:[0-9]{1,5})?", re.IGNORECASE)
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'self'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
    ),
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


def guard(app: Flask) -> None:
    """Add the checks, the headers and the error replies to `app`."""
    app.config["MAX_CONTENT_LENGTH"] = MOST_REQUEST_BYTES
    app.before_request(_refuse_strangers)
    app.after_request(_add_headers)
    app.register_error_handler(http.HTTPException, _http_error)
    app.register_error_handler(InputError, lambda error: _http_error(http.BadRequest(str(error))))


@contextlib.contextmanager
def searching(slots: threading.Semaphore) -> Iterator[None]:
    """Hold one of `slots` for this request, and stop the solver if the page hangs up."""
    disconnected = request.environ.get("waitress.client_disconnected", lambda: False)

    def check() -> None:
        if disconnected():
            raise http.ClientDisconnected

    if not slots.acquire(timeout=_STOPPING_SECONDS):
        raise http.TooManyRequests("earlier questions are still being worked out; ask again soon")
    try:
        with interrupted_by(check):
            yield
    finally:
        slots.release()


def _refuse_strangers() -> None:
    """Refuse a request from another site, which shows in its `Host` or its `Origin`."""
    host = request.headers.get("Host", "")
    if not _LOOPBACK_HOST.fullmatch(host):
        raise http.Forbidden("the Host of a request must be 127.0.0.1 or localhost")
    if request.headers.get("Origin") not in (None, f"http://{host}"):
        raise http.Forbidden("the Origin of a request must be this server's own page")
    site = request.headers.get("Sec-Fetch-Site", "none")
    if request.path.startswith("/api/") and site not in ("none", "same-origin"):
        raise http.Forbidden("another site may link to the page, but not call the server")


def _add_headers(response: Response) -> Response:
    response.headers.update(_HEADERS)
    response.headers.setdefault("Cache-Control", "no-store")
    return response


def _http_error(error: http.HTTPException) -> tuple[Response, int]:
    cause = error.description or error.name
    if isinstance(error, http.RequestEntityTooLarge):
        cause = f"a request has at most {MOST_REQUEST_BYTES:,} bytes"
    elif isinstance(error, http.InternalServerError):  # Flask has logged the traceback.
        cause = "this is a bug in the server, whose terminal has the details"
    return jsonify(error=f"{cause[0].upper()}{cause[1:].rstrip('.')}."), error.code or 500
