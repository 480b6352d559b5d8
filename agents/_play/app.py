"""The routes: the page, and the JSON calls that it makes."""

import mimetypes
import threading
from typing import TypeVar

from flask import Flask, render_template, request
from pydantic import ValidationError
from werkzeug.exceptions import UnsupportedMediaType

from scorpion_env._core import InputError

from .games import Games, Turn
from .guard import MOST_SEARCHES, guard, searching
from .hints import Adviser, hint
from .links import follow_link
from .saved import Checked, Count, Deal, Id, Line, RuleSet, SavedGame, Settings, first_fault
from .view import Json, position_view, session_view
from .watch import AgentName, agent_choice

Body = TypeVar("Body", bound=Checked)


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
    guard(app)
    app.add_url_rule("/", "page", lambda: render_template("index.html"))
    _add_game_routes(app, games)
    _add_search_routes(app, games, adviser)
    return app


def _body(kind: type[Body]) -> Body:
    if not request.is_json:
        raise UnsupportedMediaType("the body must be JSON, sent as application/json")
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
        with searching(slots):
            return hint(adviser, game)

    @app.post("/api/watch/position")
    def watch_position() -> Json:
        return position_view(_body(Line))

    @app.post("/api/watch/choice")
    def watch_choice() -> Json:
        question = _body(_Question)
        with searching(slots):
            return agent_choice(adviser, question.agent, question.replay())
