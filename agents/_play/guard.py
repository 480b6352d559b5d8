"""Keep other sites out, and turn every refusal into JSON that names its cause."""

import re

from flask import Flask, Response, jsonify, request
from werkzeug.exceptions import (
    BadRequest,
    Forbidden,
    HTTPException,
    InternalServerError,
    RequestEntityTooLarge,
)

from scorpion_env._core import InputError

MOST_REQUEST_BYTES = 64 * 1024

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
    app.register_error_handler(HTTPException, _http_error)
    app.register_error_handler(InputError, lambda error: _http_error(BadRequest(str(error))))


def _refuse_strangers() -> None:
    """Refuse a request from another site, which shows in its `Host` or its `Origin`."""
    host = request.headers.get("Host", "")
    if not _LOOPBACK_HOST.fullmatch(host):
        raise Forbidden("the Host of a request must be 127.0.0.1 or localhost")
    if request.headers.get("Origin") not in (None, f"http://{host}"):
        raise Forbidden("the Origin of a request must be this server's own page")
    site = request.headers.get("Sec-Fetch-Site", "none")
    if request.path.startswith("/api/") and site not in ("none", "same-origin"):
        raise Forbidden("another site may link to the page, but not call the server")


def _add_headers(response: Response) -> Response:
    response.headers.update(_HEADERS)
    response.headers.setdefault("Cache-Control", "no-store")
    return response


def _http_error(error: HTTPException) -> tuple[Response, int]:
    cause = error.description or error.name
    if isinstance(error, RequestEntityTooLarge):
        cause = f"a request has at most {MOST_REQUEST_BYTES:,} bytes"
    elif isinstance(error, InternalServerError):  # Flask has logged the traceback.
        cause = "this is a bug in the server, whose terminal has the details"
    return jsonify(error=f"{cause[0].upper()}{cause[1:].rstrip('.')}."), error.code or 500
