"""The routes: the page, and the JSON calls that it makes."""

import contextlib
import mimetypes
import threading
from collections.abc import Iterator
from typing import TypeVar

from flask import Flask, request
from werkzeug.exceptions import TooManyRequests, UnsupportedMediaType

from .fields import Checked, Count, Deal, GameId, Line, RuleSet, Seconds
from .games import Games
from .guard import guard
from .hints import Adviser, hint
from .saved import SavedGame, Settings
from .view import Json, position_view, rules_name
from .watch import AgentName, Performers

MOST_THINKERS = 4
"""Hints and agents that may think at once. The server has more threads, so moves never wait."""

Body = TypeVar("Body", bound=Checked)


class _Wish(Checked):
    deal: Deal | None = None
    rules: RuleSet | None = None


class _Start(_Wish):
    replaces: GameId | None = None


class _Turn(Checked):
    revision: Count
    seconds: Seconds = 0.0


class _Play(_Turn):
    action: int


class _Rewind(_Turn):
    moves: Count


class _Question(Line):
    agent: AgentName


def create_app(games: Games, adviser: Adviser) -> Flask:
    """The web application over `games`."""
    # On Windows the registry may call these plain text, and browsers then refuse them.
    for suffix, kind in {
        "js": "text/javascript",
        "css": "text/css",
        "svg": "image/svg+xml",
    }.items():
        mimetypes.add_type(kind, f".{suffix}")
    app = Flask(__name__)
    guard(app)
    app.add_url_rule("/", "page", lambda: app.send_static_file("index.html"))
    app.add_url_rule("/api/link", view_func=_read_link)
    _add_session_routes(app, games)
    _add_game_routes(app, games)
    _add_thinking_routes(app, games, adviser)
    return app


def _body(kind: type[Body]) -> Body:
    if not request.is_json:
        raise UnsupportedMediaType("the body must be JSON, sent as application/json")
    return kind.model_validate_json(request.get_data())


def _read_link() -> Json:
    """The game that the page's address names. Keys that other sites add to links are ignored."""
    given = {key: request.args[key] for key in RuleSet.model_fields if key in request.args}
    rules = RuleSet.model_validate(given, strict=False)
    wish = _Wish(deal=request.args.get("deal"), rules=rules)
    return {"wish": wish.model_dump() if wish.deal or given else None}


def _add_session_routes(app: Flask, games: Games) -> None:
    @app.get("/api/session")
    def session() -> Json:
        saved = games.snapshot()
        return {
            "settings": saved.settings.model_dump(),
            "statistics": [
                tally.model_dump() | {"name": rules_name(tally.rules.to_rules())}
                for tally in saved.statistics
            ],
            "games": [
                game.model_dump(include={"id", "deal", "rules"})
                | {"in_progress": not (game.left or game.replay().won)}
                for game in reversed(saved.games)
            ],
        }

    @app.post("/api/settings")
    def settings() -> Json:
        changed = games.change_settings(_body(Settings))
        return {"settings": changed.model_dump(), "warning": games.file.warning}


def _add_game_routes(app: Flask, games: Games) -> None:
    def view(game: SavedGame) -> Json:
        about = game.model_dump(include={"id", "revision", "seconds", "actions"})
        return about | {"position": position_view(game), "warning": games.file.warning}

    @app.post("/api/games")
    def start() -> Json:
        wish = _body(_Start)
        game, proved = games.start(wish.deal, wish.rules, wish.replaces)
        return view(game) | {"proved_winnable": proved}

    @app.get("/api/games/<game_id>")
    def show(game_id: str) -> Json:
        return view(games.get(game_id))

    @app.post("/api/games/<game_id>/play")
    def play(game_id: str) -> Json:
        turn = _body(_Play)
        return view(games.play(game_id, turn.revision, turn.seconds, turn.action))

    @app.post("/api/games/<game_id>/rewind")
    def rewind(game_id: str) -> Json:
        turn = _body(_Rewind)
        return view(games.rewind(game_id, turn.revision, turn.seconds, turn.moves))

    @app.post("/api/games/<game_id>/restart")
    def restart(game_id: str) -> Json:
        return view(games.restart(game_id, _body(_Turn).revision))

    @app.post("/api/games/<game_id>/clock")
    def clock(game_id: str) -> Json:
        turn = _body(_Turn)
        games.keep_time(game_id, turn.revision, turn.seconds)
        return {}


def _add_thinking_routes(app: Flask, games: Games, adviser: Adviser) -> None:
    performers = Performers(adviser)
    seats = threading.BoundedSemaphore(MOST_THINKERS)

    @contextlib.contextmanager
    def thinking() -> Iterator[None]:
        if not seats.acquire(blocking=False):
            raise TooManyRequests("earlier questions are still being worked out; ask again soon")
        try:
            yield
        finally:
            seats.release()

    @app.post("/api/games/<game_id>/hint")
    def give_hint(game_id: str) -> Json:
        game = games.get(game_id, _body(_Turn).revision)
        with thinking():
            return hint(adviser, game)

    @app.post("/api/watch/position")
    def watch_position() -> Json:
        return position_view(_body(Line))

    @app.post("/api/watch/choice")
    def watch_choice() -> Json:
        question = _body(_Question)
        with thinking():
            return performers.choice(question.agent, question.replay())
