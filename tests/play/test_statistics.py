from play.lines import WASP, WINNABLE_DEAL, winning_line

from scorpion_agents._play import games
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


def test_the_streak_ends_when_a_started_game_is_left(api):
    won = win(api, 80, replaces=win(api, 60)["id"])
    untouched = api.start(replaces=won["id"])
    started = api.start(actions=[48], replaces=untouched["id"])
    assert api.tally() == (3, 2, 2, 60)
    api.start(replaces=started["id"])
    assert api.tally() == (3, 2, 0, 60)
    win(api, 30)
    api.start(replaces=started["id"])
    assert api.tally() == (4, 3, 1, 30)
    assert api.get("session")["statistics"][0]["best_streak"] == 2


def test_each_rule_set_has_its_own_statistics(api):
    win(api, 60)
    api.start(replaces=api.start(actions=[48], rules=WASP)["id"])
    assert [api.tally(n)[:3] for n in range(4)] == [(1, 1, 1), (1, 0, 0), (0, 0, 0), (0, 0, 0)]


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


def test_the_streak_is_mended_by_coming_back_at_once_or_by_winning_after_all(api):
    first, *rest = winning_line()
    game = api.start(WINNABLE_DEAL, [first], replaces=win(api, 60)["id"])
    other = api.start(replaces=game["id"])
    assert api.tally()[:3] == (2, 1, 0)
    api.post(f"games/{game['id']}/resume", replaces=other["id"])
    assert api.tally()[:3] == (2, 1, 1)
    other = win(api, 60, replaces=game["id"])
    api.post(f"games/{game['id']}/resume", replaces=other["id"])
    assert api.tally()[:3] == (3, 2, 1)
    api.play(game, rest)
    assert api.tally()[:3] == (3, 3, 3)


def test_a_streak_stays_ended_when_the_game_that_ended_it_makes_room(api, monkeypatch):
    monkeypatch.setattr(games, "MOST_GAMES", 2)
    left = api.start(actions=[48], replaces=win(api, 60)["id"])
    api.start(replaces=left["id"])
    api.start()
    assert left["id"] not in [game["id"] for game in api.get("session")["games"]]
    assert api.tally()[:3] == (2, 1, 0)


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
