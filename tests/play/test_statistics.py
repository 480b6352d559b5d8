import random

import pytest
from play.lines import WASP, WINNABLE_DEAL, winning_line

from scorpion_agents._play import games
from scorpion_agents._play.games import Games, Turn
from scorpion_agents._play.save_file import SaveFile
from scorpion_agents._play.view import session_view
from scorpion_env import Game, Rules, solve


def win(api, seconds, **body):
    return api.play(api.start(WINNABLE_DEAL, **body), winning_line(), seconds=seconds)


def test_a_game_counts_from_its_first_move_and_only_once(api):
    game = api.start()
    assert api.tally() == (0, 0, 0, None)
    game = api.play(api.turn(api.play(game, [48]), "restart"), winning_line(), seconds=90)
    assert api.tally() == (1, 1, 1, 90)
    *most, last = winning_line()
    game = api.play(api.turn(game, "rewind", moves=len(most)), [last])
    api.play(api.turn(game, "restart"), winning_line(), seconds=5)
    assert api.tally() == (1, 1, 1, 90)


def give_up(api):
    """Make the five moves in another game that give up the one in play."""
    return api.start(WINNABLE_DEAL, winning_line()[:5])


def test_the_streak_ends_at_the_fifth_move_in_a_row_in_other_games(api):
    win(api, 60)
    started, line = api.start(actions=[48]), winning_line()
    other = api.start(WINNABLE_DEAL, line[:4], replaces=started["id"])
    api.play(started, [34])
    other = api.play(other, line[4:7])
    api.start(8, [48])
    assert api.tally() == (4, 1, 1, 60)
    other = api.play(other, line[7:8])
    assert api.tally() == (4, 1, 0, 60)
    api.play(other, line[8:], seconds=30)
    assert api.tally() == (4, 2, 1, 30)


def test_a_slip_into_another_game_never_ends_the_streak(api):
    first, *rest = winning_line()
    game = api.start(WINNABLE_DEAL, [first])
    api.start(8, [48], replaces=game["id"])
    api.play(game, rest)
    win(api, 60)
    assert api.tally()[:3] == (3, 2, 2)


def test_a_game_that_is_taken_up_and_given_up_again_ends_the_streak_again(api):
    game = api.start(actions=[48])
    win(api, 60)
    assert api.tally()[2] == 1
    api.play(game, [34])
    assert api.tally()[2] == 1
    give_up(api)
    assert api.tally()[2] == 0


def test_a_game_that_is_undone_to_its_deal_keeps_its_way_back(api):
    game = api.turn(api.start(actions=[48]), "rewind", moves=0)
    assert api.start(8, replaces=game["id"])["previous"] == game["id"]


def test_an_untouched_deal_is_a_way_back_only_if_it_was_chosen(api):
    chosen = api.start(8)
    random_deal = api.post("games", replaces=chosen["id"])
    assert api.post("games", replaces=random_deal["id"])["previous"] == chosen["id"]


def test_a_time_that_a_restart_has_overtaken_is_dropped(api):
    game = api.start(actions=[48])
    restarted = api.turn(game, "restart")
    api.turn(game, "clock", seconds=40)
    assert api.get(f"games/{game['id']}") == restarted


@pytest.mark.parametrize("seed", range(3))
def test_only_moves_decide_the_statistics(tmp_path, monkeypatch, seed):
    """Two players make the same moves, and one of them also opens, resumes and drops games."""
    monkeypatch.setattr(games, "MOST_GAMES", 20)
    rng, line, streaks = random.Random(seed), winning_line(), set()
    _, restless = players = [Games(SaveFile(tmp_path / name)) for name in "ab"]
    for player in players:
        player.file.close()  # They play from memory, which is quicker.
    ids = [[player.start("37", None, None)[0].id for player in players] for _ in range(3)]
    for _ in range(12):
        place, moves = rng.randrange(len(ids)), rng.choice([1, 3, 6, 50])
        for player, game_id in zip(players, ids[place], strict=True):
            game = player.get(game_id)
            for action in line[len(game.actions) :][:moves]:
                game = player.play(game_id, Turn(revision=game.revision), action)
        if game.won:
            ids[place] = [player.start("37", None, None)[0].id for player in players]
        shown = None
        for _ in range(4):
            shown = restless.start(str(rng.randrange(1, 9)), None, shown)[0].id
        for _, game_id in rng.sample(ids, len(ids)):
            shown = restless.resume(game_id, shown).id
        mine, theirs = (session_view(player.snapshot())["statistics"] for player in players)
        assert mine == theirs
        streaks.add(mine[0]["streak"])
    assert len(streaks) > 1


def test_each_rule_set_has_its_own_statistics(api):
    win(api, 60)
    api.start(actions=[48])
    api.start(WINNABLE_DEAL, winning_line(rules=WASP)[:9], WASP)
    assert [api.tally(n)[:3] for n in range(4)] == [(2, 1, 1), (1, 0, 0), (0, 0, 0), (0, 0, 0)]


def test_a_game_left_in_one_window_can_be_finished_in_another(api):
    first, *rest = winning_line()
    game = api.start(WINNABLE_DEAL, [first])
    api.start(replaces=game["id"])
    assert api.play(game, rest)["position"]["won"]
    assert api.tally()[:2] == (1, 1)


def test_a_setting_changes_alone_and_rules_apply_from_the_next_game(api):
    game = api.post("games")
    api.post("settings", deal_only_when_stuck=True)
    settings = api.post("settings", show_timer=True)["settings"]
    assert settings["deal_only_when_stuck"] and settings["show_timer"]
    assert not api.turn(game, "restart")["position"]["rules"]["deal_only_when_stuck"]
    assert api.post("games")["position"]["rules"]["deal_only_when_stuck"]


def test_new_games_are_winnable_unless_that_is_turned_off(api):
    def winnable(games):
        positions = (api.post("games")["position"] for _ in range(games))
        return all(
            solve(Game.from_deal(int(p["deal"]), Rules(**p["rules"]))).winnable for p in positions
        )

    api.post("settings", deal_only_when_stuck=True)
    assert winnable(12)
    api.post("settings", winnable_only=False)
    assert not winnable(30)


def test_games_that_were_left_make_room_first(api, monkeypatch):
    monkeypatch.setattr(games, "MOST_GAMES", 3)
    kept, other = api.start(actions=[48]), api.start()
    for _ in range(4):
        other = api.start(replaces=other["id"])
    saved = api.get("session")["games"]
    assert len(saved) == 3
    assert [game["id"] for game in saved if game["in_progress"]] == [other["id"], kept["id"]]


def test_games_that_were_won_make_room_before_one_that_was_left(api, monkeypatch):
    monkeypatch.setattr(games, "MOST_GAMES", 3)
    left = api.start(actions=[48])
    api.start(replaces=left["id"])
    for _ in range(3):
        win(api, 60)
    assert api.get(f"games/{left['id']}")["actions"] == [48]


@pytest.mark.parametrize("made", [1, 20])
def test_going_back_to_a_game_that_was_given_up_gives_up_no_other(api, made):
    line = winning_line()
    win(api, 60)
    game = api.start(WINNABLE_DEAL, line[:made])
    give_up(api)
    assert api.tally()[2] == 0
    api.play(game, line[made:])
    assert api.tally()[2] == 2
    give_up(api)
    assert api.tally()[2] == 0


def test_the_streak_is_mended_by_winning_the_game_after_all(api):
    first, *rest = winning_line()
    win(api, 60)
    game = api.start(WINNABLE_DEAL, [first])
    win(api, 60)
    assert api.tally()[:3] == (3, 2, 1)
    api.play(game, rest)
    assert api.tally()[:3] == (3, 3, 3)
    assert api.get("session")["statistics"][0]["best_streak"] == 3


def test_a_streak_stays_ended_when_the_game_that_ended_it_makes_room(api, monkeypatch):
    monkeypatch.setattr(games, "MOST_GAMES", 2)
    left = api.start(actions=[48], replaces=win(api, 60)["id"])
    give_up(api)
    api.start()
    assert left["id"] not in [game["id"] for game in api.get("session")["games"]]
    assert api.tally()[:3] == (3, 1, 0)


def test_no_restart_or_undoing_of_one_loses_moves(api, monkeypatch):
    monkeypatch.setattr(games, "MOST_ATTEMPTS", 2)
    game = api.start(37)
    for actions in winning_line()[:20], [34], [48]:
        game = api.turn(api.play(game, actions), "restart", seconds=len(actions))
    game, rounds = api.play(game, [34, 48]), []
    for _ in range(3):
        game = api.turn(game, "undo-restart")
        rounds.append((game["actions"], game["seconds"]))
    assert rounds == [([48], 1), (winning_line()[:20], 20), ([34, 48], 0)]
