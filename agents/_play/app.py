"""The routes, which refuse other sites, limit the searches, and give each refusal's cause."""

import contextlib
import mimetypes
import re
import threading
from collections.abc import Iterator
from typing import TypeVar

from flask import Flask, Response, jsonify, render_template, request
from pydantic import ValidationError
from werkzeug import exceptions as http

from scorpion_env._core import InputError, interrupted_by

from .games import Games, Turn
from .hints import Adviser, AgentName, agent_choice, hint
from .links import follow_link
from .saved import Checked, Count, Deal, Id, Line, RuleSet, SavedGame, Settings, first_fault
from .view import Json, position_view, session_view

Body = TypeVar("Body", bound=Checked)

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


class _Resume(Checked):
    replaces: Id | None = None


class _Start(_Resume):
    deal: Deal | None = None
    rules: RuleSet | None = None


class _Play(Turn):
    action: int


class _Rewind(Turn):
    moves: Count


class _Question(Line):
    agent: AgentName


def create_app(games: Games, adviser: Adviser) -> Flask:
    """Make the web application that serves `games`."""
    # On Windows the registry may call these plain text, and browsers then refuse them.
    for suffix, kind in (".js", "text/javascript"), (".css", "text/css"), (".svg", "image/svg+xml"):
        mimetypes.add_type(kind, suffix)
    app = Flask(__name__, template_folder="static")
    app.config["MAX_CONTENT_LENGTH"] = MOST_REQUEST_BYTES
    app.before_request(_refuse_strangers)
    app.after_request(_add_headers)
    app.register_error_handler(http.HTTPException, _http_error)
    app.register_error_handler(InputError, lambda error: _http_error(http.BadRequest(str(error))))
    app.add_url_rule("/", "page", lambda: render_template("index.html"))
    _add_game_routes(app, games)
    _add_search_routes(app, games, adviser)
    return app


def _body(kind: type[Body]) -> Body:
    if not request.is_json:
        raise http.UnsupportedMediaType("the body must be JSON, sent as application/json")
    try:
        return kind.model_validate_json(request.get_data())
    except ValidationError as error:
        raise InputError(first_fault(error)) from None


def _add_game_routes(app: Flask, games: Games) -> None:
    def view(game: SavedGame) -> Json:
        told = {"id", "revision", "actions", "seconds", "clock", "came_back"}
        return game.model_dump(include=told) | {
            "position": position_view(game),
            "restarted": bool(game.attempts),
            "previous": games.previous(game),
            "warning": games.file.warning,
        }

    @app.get("/api/link")
    def link() -> Json:
        return follow_link(games.snapshot(), request.args.get("text", ""))

    @app.get("/api/session")
    def session() -> Json:
        return session_view(games.snapshot())

    @app.post("/api/settings")
    def settings() -> Json:
        changed = games.change_settings(_body(Settings))
        return {"settings": changed.model_dump(), "warning": games.file.warning}

    @app.post("/api/games")
    def start() -> Json:
        body = _body(_Start)
        game, proved = games.start(body.deal, body.rules, body.replaces)
        return view(game) | {"proved_winnable": proved}

    @app.get("/api/games/<game_id>")
    def show(game_id: str) -> Json:
        return view(games.get(game_id))

    @app.post("/api/games/<game_id>/resume")
    def resume(game_id: str) -> Json:
        return view(games.resume(game_id, _body(_Resume).replaces))

    @app.post("/api/games/<game_id>/play")
    def play(game_id: str) -> Json:
        turn = _body(_Play)
        return view(games.play(game_id, turn, turn.action))

    @app.post("/api/games/<game_id>/rewind")
    def rewind(game_id: str) -> Json:
        turn = _body(_Rewind)
        return view(games.rewind(game_id, turn, turn.moves))

    @app.post("/api/games/<game_id>/restart")
    def restart(game_id: str) -> Json:
        return view(games.restart(game_id, _body(Turn)))

    @app.post("/api/games/<game_id>/undo-restart")
    def undo_restart(game_id: str) -> Json:
        return view(games.undo_restart(game_id, _body(Turn)))

    @app.post("/api/games/<game_id>/clock")
    def clock(game_id: str) -> Json:
        games.keep_time(game_id, _body(Turn))
        return {}


def _add_search_routes(app: Flask, games: Games, adviser: Adviser) -> None:
    slots = threading.Semaphore(MOST_SEARCHES)

    @app.post("/api/games/<game_id>/hint")
    def give_hint(game_id: str) -> Json:
        game = games.get(game_id, _body(Turn))
        with _searching(slots):
            return hint(adviser, game)

    @app.post("/api/watch/position")
    def watch_position() -> Json:
        return position_view(_body(Line))

    @app.post("/api/watch/choice")
    def watch_choice() -> Json:
        question = _body(_Question)
        with _searching(slots):
            return agent_choice(adviser, question.agent, question.replay())


@contextlib.contextmanager
def _searching(slots: threading.Semaphore) -> Iterator[None]:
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
