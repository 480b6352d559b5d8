"""Requests that the server must refuse, with the cause, changing nothing."""

import json

import pytest

from scorpion_agents._play import games, saved

LINE = {"deal": "37", "rules": {}}


@pytest.mark.parametrize(
    ("path", "body", "status", "cause"),
    [
        ("{game}/play", {"revision": 1, "action": 0}, 400, "Action 0 is illegal"),
        ("{game}/play", {"revision": 1, "action": 412}, 400, "illegal"),
        ("{game}/play", {"revision": 1, "action": -1}, 400, "must be from 0"),
        ("{game}/play", {"revision": 1, "action": 2**70}, 400, "must be from 0"),
        ("{game}/play", {"revision": 1, "action": True}, 400, "valid integer"),
        ("{game}/play", {"revision": 1, "action": "34"}, 400, "valid integer"),
        ("{game}/play", {"revision": 1}, 400, "Action: Field required"),
        ("{game}/play", {"revision": 0, "action": 34}, 409, "another window"),
        ("{game}/play", {"revision": 1, "action": 34, "seconds": -1}, 400, "Seconds"),
        ("{game}/clock", '{"revision": 1, "seconds": NaN}', 400, "Seconds"),
        ("{game}/rewind", {"revision": 1, "moves": 1, "seconds": 9}, 400, "no move to undo"),
        ("{game}/rewind", {"revision": 1, "moves": -1}, 400, "Moves"),
        ("{game}/restart", {"revision": 7}, 409, "another window"),
        ("{game}/undo-restart", {"revision": 1}, 400, "no restart to undo"),
        ("games/0123/resume", {}, 404, "no such game"),
        ("{game}/hint", {"revision": 0}, 409, "another window"),
        ("games/0123/play", {"revision": 1, "action": 34}, 404, "no such game"),
        ("games", {"deal": "0"}, 400, "deal number must be from 1"),
        ("games", {"deal": "1" + "0" * 20}, 400, "deal number must be from 1"),
        ("games", {"deal": "9" * 5000}, 400, "whole number"),
        ("games", {"deal": "1,5"}, 400, "whole number"),
        ("games", {"rules": {"wasp": True}}, 400, "Rules.wasp"),
        ("games", "[]", 400, "object"),
        ("games", "", 400, "Invalid JSON"),
        ("games", b'{"deal": "\xff"}', 400, "Invalid JSON"),
        pytest.param("games", "[" * 30_000 + "]" * 30_000, 400, "recursion limit", id="nested"),
        pytest.param("games", " " * 70_000 + "{}", 413, "at most 65,536 bytes", id="oversized"),
        ("settings", {"show_timer": True, "winnable_only": "no"}, 400, "Winnable_only"),
        ("watch/position", LINE | {"actions": [48, 48]}, 400, "has been dealt"),
        ("watch/position", LINE | {"actions": [1] * 10_001}, 400, "at most 10000"),
        ("watch/choice", LINE | {"agent": "runs/mine"}, 400, "'network', 'search'"),
        ("session", {}, 405, "not allowed"),
        ("nothing", {}, 404, "not found"),
    ],
)
def test_a_bad_request_gets_its_cause_and_changes_nothing(api, path, body, status, cause):
    game = f"games/{api.start(37, [48])['id']}"
    before = api.get(game), api.get("session"), api.file.path.read_bytes()
    data = json.dumps(body) if isinstance(body, dict) else body
    url = f"/api/{path.format(game=game)}"
    response = api.client.post(url, data=data, content_type="application/json")
    assert response.status_code == status
    assert cause in response.json["error"]
    assert len(response.json["error"]) < 200
    assert (api.get(game), api.get("session"), api.file.path.read_bytes()) == before


@pytest.mark.parametrize(
    ("header", "value"),
    [
        ("Host", "example.com"),
        ("Host", "localhost.example.com"),
        ("Host", "127.0.0.1.example.com:8752"),
        ("Origin", "http://example.com"),
        ("Origin", "http://localhost:1234"),
        ("Origin", "null"),
        ("Sec-Fetch-Site", "cross-site"),
    ],
)
def test_a_foreign_site_is_refused(api, header, value):
    assert api.client.get("/api/session", headers={header: value}).status_code == 403
    assert api.client.post("/api/games", json={}, headers={header: value}).status_code == 403
    assert api.get("session")["games"] == []


def test_another_site_may_link_to_the_page_but_not_frame_it(api):
    with api.client.get("/?deal=37", headers={"Sec-Fetch-Site": "cross-site"}) as response:
        assert response.status_code == 200
        assert "frame-ancestors 'none'" in response.headers["Content-Security-Policy"]


def test_a_form_post_is_refused(api):
    response = api.client.post("/api/games", data="{}", content_type="text/plain")
    assert response.status_code == 415
    assert "application/json" in response.json["error"]


def test_only_the_files_of_the_page_are_served(api):
    assert api.client.get("/static/../app.py").status_code == 404
    assert api.client.get("/static/%2e%2e/app.py").status_code == 404


def test_a_game_stops_at_the_length_that_a_save_can_hold(api, monkeypatch):
    monkeypatch.setattr(games, "MOST_MOVES", 1)
    game = api.start(37, [48])
    response = api.client.post(f"/api/games/{game['id']}/play", json={"revision": 1, "action": 34})
    assert response.status_code == 400
    assert "at most 1 moves" in response.json["error"]


@pytest.mark.parametrize(("module", "name"), [(saved.Saved, "count_move"), (saved, "read_deal")])
def test_a_bug_of_ours_shows_as_a_bug(api, monkeypatch, caplog, module, name):
    def bug(*args):
        raise ValueError("operands could not be broadcast")

    game = f"/api/games/{api.start(37)['id']}"
    monkeypatch.setattr(module, name, bug)
    if module is saved.Saved:
        response = api.client.post(f"{game}/play", json={"revision": 0, "action": 48})
    else:
        response = api.client.post("/api/games", json={"deal": "37"})
    assert (response.status_code, api.client.get(game).json["actions"]) == (500, [])
    assert "a bug in the server" in response.json["error"]
    assert "could not be broadcast" in caplog.text
