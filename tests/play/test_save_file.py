import errno
import json
import os
import shutil
from pathlib import Path
from unittest.mock import ANY

import pytest
from play.harness import Api
from play.lines import WINNABLE_DEAL, winning_line

from scorpion_agents._play import save_file
from scorpion_agents._play.saved import Line

DATA = Path(__file__).parents[1] / "data"
SAMPLES = SAMPLE, SAMPLE_2, SAMPLE_3, SAMPLE_4 = [
    DATA / f"saved-game-v{version}" / "play.json" for version in (1, 2, 3, 4)
]


def edited_sample(**changes):
    return json.dumps(json.loads(SAMPLE.read_text()) | changes).encode()


def failing(code):
    def fail(*args, **options):
        raise OSError(code, os.strerror(code))

    return fail


@pytest.fixture
def reopen(tmp_path):
    """Stops the server, if there is one, and starts another on the same folder."""
    running = []

    def reopen():
        for api in running:
            api.file.close()
        running.append(Api(tmp_path))
        return running[-1]

    yield reopen
    for api in running:
        api.file.close()


def test_everything_survives_a_restart(reopen):
    api = reopen()
    api.post("settings", show_timer=True)
    game = api.start(37, [48, 34])
    api.turn(game, "clock", seconds=12.5)
    session = api.get("session")
    api = reopen()
    assert api.get("session") == session
    assert api.get(f"games/{game['id']}") == game | {"seconds": 12.5}
    assert api.turn(game, "rewind", moves=0)["position"]["stock"]["cards"] == 3


def test_a_save_of_version_1_opens(tmp_path, reopen):
    shutil.copy(SAMPLE, tmp_path)
    api = reopen()
    session = api.get("session")
    assert session["settings"]["show_timer"]
    assert api.tally() == (1, 1, 1, 214.5)
    game = api.get(f"games/{session['games'][0]['id']}")
    assert (game["warning"], game["seconds"], game["actions"]) == (None, 31, [34, 48])
    assert game["position"]["link"] == "?deal=37&any_card_fills_gap=1"


@pytest.mark.parametrize("sample", SAMPLES, ids=lambda sample: sample.parent.name)
def test_a_save_of_any_version_is_written_back_whole(tmp_path, reopen, sample):
    shutil.copy(sample, tmp_path)
    api = reopen()
    assert api.post("settings")["warning"] is None
    written, read = (json.loads(path.read_text()) for path in (api.file.path, sample))
    assert (written["version"], written["settings"]) == (len(SAMPLES), read["settings"])
    for part in "games", "statistics":
        for new, old in zip(written[part], read[part], strict=True):
            old.pop("streak", None)
            assert new.items() >= old.items()


def test_the_streak_of_a_save_of_version_1_goes_on(tmp_path, reopen):
    tally = {"rules": {}, "played": 9, "won": 7, "streak": 3, "best_streak": 4}
    (tmp_path / "play.json").write_bytes(edited_sample(statistics=[tally]))
    api = reopen()
    session = api.get("session")
    assert session["statistics"][0].items() >= (tally | {"rules": ANY}).items()
    api.post("settings")
    api = reopen()
    assert api.get("session") == session
    api.start(WINNABLE_DEAL, winning_line())
    assert api.tally()[:3] == (10, 8, 4)


def test_a_save_of_version_2_opens_with_its_ways_back(tmp_path, reopen):
    shutil.copy(SAMPLE_2, tmp_path)
    api = reopen()
    assert api.tally() == (3, 1, 0, 214.5)
    game = api.turn(api.get(f"games/{api.get('session')['games'][0]['id']}"), "undo-restart")
    assert (game["warning"], game["seconds"], game["actions"]) == (None, 12, [16])
    game = api.post(f"games/{game['previous']}/resume")
    assert (game["seconds"], game["actions"]) == (31, [34, 48])
    assert api.tally() == (3, 1, 0, 214.5)


@pytest.mark.parametrize("sample", [SAMPLE, SAMPLE_2])
def test_the_game_that_an_old_save_had_on_the_table_is_in_play(tmp_path, reopen, sample):
    content = json.loads(sample.read_text())
    rules, streak = {}, {"streak": 4} if sample is SAMPLE else {}
    content["games"] = [content["games"][-1] | {"rules": rules}]
    content["statistics"] = [{"rules": rules, "played": 5, "won": 4} | streak]
    (tmp_path / "play.json").write_text(json.dumps(content))
    api = reopen()
    assert api.tally()[:3] == (5, 4, 4)
    api.start(WINNABLE_DEAL, winning_line()[:5])
    assert api.tally()[:3] == (6, 4, 0)


def test_a_save_of_version_3_opens_and_goes_on_counting(tmp_path, reopen):
    shutil.copy(SAMPLE_3, tmp_path)
    api = reopen()
    assert api.tally() == (4, 1, 1, 214.5)
    game = api.get(f"games/{api.get('session')['games'][0]['id']}")
    assert (game["warning"], game["actions"]) == (None, [12, 17, 18, 24])
    api.play(game, [33])
    assert api.tally() == (4, 1, 0, 214.5)


def test_a_save_of_version_4_opens_with_a_chosen_deal_to_go_back_to(tmp_path, reopen):
    shutil.copy(SAMPLE_4, tmp_path)
    api = reopen()
    game = api.get(f"games/{api.get('session')['games'][0]['id']}")
    assert game["came_back"] and game["restarted"]
    assert api.get(f"games/{game['previous']}")["position"]["link"] == "?deal=8"


def test_the_clock_is_saved_every_few_seconds_and_when_the_server_stops(api):
    def saved_after(seconds):
        api.turn(game, "clock", seconds=seconds)
        return json.loads(api.file.path.read_text())["games"][0]["seconds"]

    game = api.start(37, [48])
    assert [saved_after(seconds) for seconds in range(1, 8)] == [0, 0, 0, 0, 5, 5, 5]
    api.games.close()
    assert json.loads(api.file.path.read_text())["games"][0]["seconds"] == 7


def test_a_bug_of_ours_does_not_set_a_sound_save_aside(tmp_path, reopen, monkeypatch):
    shutil.copy(SAMPLE, tmp_path)
    monkeypatch.setattr(Line, "replay", lambda line: int("a bug"))
    with pytest.raises(ValueError, match="a bug"):
        reopen()
    assert (tmp_path / "play.json").read_bytes() == SAMPLE.read_bytes()


@pytest.mark.parametrize(
    "damage",
    [
        lambda: b"",
        lambda: SAMPLE.read_bytes()[:300],
        lambda: b"\xff\xfe\x00garbage",
        lambda: b"[" * 100_000,
        lambda: b'{"format": "something else", "version": 1}',
        lambda: edited_sample(version="1"),
        lambda: edited_sample(statistics=[{"rules": {}, "played": -1}]),
        lambda: edited_sample(games=[{"id": "0" * 16, "deal": "37", "rules": {}, "actions": [0]}]),
        lambda: SAMPLE_2.read_bytes().replace(b" 16\n", b" 0\n"),  # in what a restart put aside
    ],
)
def test_a_damaged_save_is_set_aside_with_a_message(tmp_path, reopen, damage):
    (tmp_path / "play.damaged-1.json").write_text("an earlier one")
    (tmp_path / "play.json").write_bytes(damage())
    api = reopen()
    game = api.start()
    assert "set aside as play.damaged-2.json" in game["warning"]
    assert api.play(game, [48])["warning"] is None
    assert (tmp_path / "play.damaged-1.json").read_text() == "an earlier one"
    assert (tmp_path / "play.damaged-2.json").read_bytes() == damage()
    assert reopen().tally()[0] == 1


def test_a_damaged_save_that_cannot_be_moved_is_not_overwritten(tmp_path, reopen, monkeypatch):
    (tmp_path / "play.json").write_text("{")
    monkeypatch.setattr(Path, "rename", failing(errno.EACCES))
    assert "not being saved" in reopen().start(37, [48])["warning"]
    assert (tmp_path / "play.json").read_text() == "{"


def test_a_save_from_a_later_release_is_refused_and_left_alone(tmp_path, reopen):
    (tmp_path / "play.json").write_bytes(edited_sample(version=5))
    with pytest.raises(ValueError, match=r"format version 5.*upgrade"):
        reopen()
    assert (tmp_path / "play.json").read_bytes() == edited_sample(version=5)


def test_two_servers_cannot_share_a_folder(tmp_path, api):
    with pytest.raises(ValueError, match=r"another `scorpion play`.*--data-dir"):
        Api(tmp_path)


def test_on_a_full_disk_play_goes_on_and_is_saved_once_there_is_room(tmp_path, reopen, monkeypatch):
    api = reopen()
    game = api.start(37)
    before = api.file.path.read_bytes()
    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", failing(errno.ENOSPC))
        game = api.play(game, [48])
    assert os.strerror(errno.ENOSPC) in game["warning"]
    assert api.file.path.read_bytes() == before
    assert not list(tmp_path.glob("*partial*"))
    assert api.play(game, [34])["warning"] is None
    assert reopen().get(f"games/{game['id']}")["actions"] == [48, 34]


def test_a_read_only_folder_is_read_and_left_as_it_is(tmp_path, reopen, monkeypatch):
    shutil.copy(SAMPLE, tmp_path)
    monkeypatch.setattr(save_file.FileLock, "acquire", failing(errno.EROFS))
    api = reopen()
    assert os.strerror(errno.EROFS) in api.start(37, [48])["warning"]
    assert api.tally()[:2] == (2, 1)
    assert api.file.path.read_bytes() == SAMPLE.read_bytes()
