"""In the browser: no game, streak or time is lost."""

import random
import re

import pytest
from play.lines import WASP, WINNABLE_DEAL, card, replay, winning_line
from playwright.sync_api import expect

from scorpion_env import solve

pytestmark = pytest.mark.slow


def restart(server):
    server.stop()
    server.start()


def test_an_untouched_deal_never_hides_a_game_in_progress(tab, new_tab, server):
    actions = winning_line()[:4]
    tab.open(WINNABLE_DEAL, actions)
    restart(server)
    second = new_tab(beside=tab).open()
    second.expect_moves(0)
    second.expect_words("Your game of deal 37 is open in another tab.")
    tab.page.context.close()
    new_tab().open().expect_position(replay(WINNABLE_DEAL, actions))


def test_a_game_that_is_open_in_another_tab_is_offered_and_can_be_played_on(tab, new_tab):
    tab.open(37, [48])
    second = new_tab(beside=tab).open()
    second.button("Open it here").click()
    second.expect_position(game := replay(37, [48]))
    second.tap_action(game, card("9H"))
    tab.page.keyboard.press("u")
    tab.expect_words("The table has caught up.")
    tab.expect_position(game)
    new_tab(beside=tab).open(37).expect_position(game)


def test_the_deal_field_leads_to_the_unfinished_game_of_a_number_or_a_copied_link(tab):
    tab.open(37, [48], WASP).button("Choose or share a deal").click()
    link = tab.page.locator("#link").input_value()
    tab.page.keyboard.press("Escape")
    for text in link, "37":
        tab.button("New game").click()
        tab.expect_moves(0)
        tab.choose_deal(text)
        tab.expect_position(replay(37, [48]))
    assert [game["deal"] for game in tab.session()["games"]].count("37") == 1
    tab.button("Use my settings").click()
    expect(tab.page).to_have_url(f"{tab.server.url}?deal=37")
    tab.expect_moves(0)
    tab.choose_deal(f"{tab.server.url}?utm_source=mail")
    expect(tab.page.locator("#deal-error")).to_have_text("That link names no deal.")


@pytest.mark.parametrize(
    ("slip", "way_back"), [("Restart", "Undo restart"), ("New game", "Previous game")]
)
def test_the_way_back_outlasts_clicks_messages_and_the_server(tab, new_tab, server, slip, way_back):
    actions = winning_line()[:20]
    tab.open(WINNABLE_DEAL, actions)
    tab.double_tap(tab.button(slip), between=lambda: tab.expect_moves(0))
    with tab.page.expect_response(re.compile("/(games|restart)$")):
        tab.button(slip).click()
    tab.page.keyboard.press("u")
    tab.expect_words("There is no move to undo.")
    tab.page.keyboard.press("d")
    tab.expect_moves(1)
    expect(tab.button(way_back)).to_be_visible()
    tab.page.context.close()
    restart(server)
    later = new_tab().open()
    later.double_tap(later.button(way_back), between=lambda: later.expect_moves(20))
    later.page.keyboard.press("u")
    later.expect_position(replay(WINNABLE_DEAL, actions[:-1]))


def test_new_game_by_mistake_and_a_move_in_it_cost_no_streak(tab, new_tab):
    *most, last = winning_line()
    tab.prepare(WINNABLE_DEAL, [*most, last])
    tab.open(WINNABLE_DEAL, most).button("New game").click()
    tab.expect_moves(0)
    tab.page.keyboard.press("d")
    tab.expect_moves(1)
    tab.button("Previous game").click()
    tab.expect_moves(len(most))
    assert tab.statistics()[:3] == ["3", "1 (33%)", "1"]
    tab.page.context.close()
    later = new_tab().open()
    later.tap_action(replay(WINNABLE_DEAL, most), last)
    assert later.statistics()[:4] == ["3", "2 (67%)", "2", "2"]


def test_winning_the_game_that_was_given_up_mends_the_streak(tab):
    line = winning_line()
    for actions in line, line, line[:-7]:
        tab.prepare(WINNABLE_DEAL, actions)
    tab.open(WINNABLE_DEAL).open(747, winning_line(747)[:5])
    assert tab.statistics()[2] == "0"
    tab.button("Previous game").click()
    game = replay(WINNABLE_DEAL, line[:-7])
    tab.expect_moves(game.moves)
    while not game.won:
        tab.tap_action(game, solve(game).actions[0])
    assert tab.statistics()[:4] == ["4", "3 (75%)", "3", "3"]


def test_the_way_back_undoes_the_latest_jump_and_offers_the_other(tab):
    way_back = tab.page.locator("#way-back")
    tab.open(37, [48]).button("Restart").click()
    expect(way_back).to_have_text("Undo restart")
    for deal in "8", "37":
        tab.choose_deal(deal)
        expect(tab.page).to_have_url(re.compile(f"deal={deal}$"))
    expect(way_back).to_have_text("Previous game")
    way_back.click()  # No move was made in deal 8.
    expect(tab.page).to_have_url(re.compile("deal=8$"))
    way_back.click()
    tab.button("Undo restart").click()
    tab.expect_position(replay(37, [48]))
    tab.button("Choose or share a deal").click()
    expect(tab.button("Deal 8 Standard rules · at the start")).to_be_visible()


def test_a_stale_tab_does_not_carry_its_time_into_another_attempt(tab, new_tab):
    *most, last = winning_line()
    statuses = set()
    tab.page.on("response", lambda response: statuses.add((response.url[-6:], response.status)))
    tab.page.clock.install()
    tab.open(WINNABLE_DEAL, most[:3]).page.clock.fast_forward("40:00")
    other = new_tab().open(WINNABLE_DEAL)
    other.button("Restart").click()
    other.expect_moves(0)
    other.page.close()
    tab.play_on(most)
    with tab.page.expect_response("**/clock"):
        tab.page.clock.fast_forward(2000)
    tab.page.keyboard.press("u")
    tab.expect_words("The table has caught up.")
    tab.page.clock.fast_forward("15:00")
    tab.tap_action(replay(WINNABLE_DEAL, most), last)
    assert re.fullmatch(r"1[56]:\d\d", tab.statistics()[4])
    assert {status for path, status in statuses if path == "/clock"} == {200}


def test_a_link_leaves_a_game_as_new_game_does_and_each_can_be_had_back(tab):
    tab.open(8, [48]).open(9).expect_moves(0)
    expect(tab.button("Previous game")).to_be_visible()
    tab.tap_action(replay(9, []), 48)
    tab.open(10).button("Choose or share a deal").click()
    tab.page.get_by_role("button", name="Deal 8 Standard rules · 1 move").click()
    expect(tab.page).to_have_url(re.compile("deal=8$"))
    tab.expect_position(replay(8, [48]))
    tab.open(9).expect_position(replay(9, [48]))


def test_opening_reloading_and_going_back_never_change_the_statistics(tab, new_tab, server):
    def opens(act):
        with tab.page.expect_response(re.compile("/(games|resume)$")):
            act()
        expect(tab.page.locator("#table .card").first).to_be_attached()

    def go_back():
        opens(lambda: tab.page.goto(f"{server.url}?deal={rng.randrange(10, 13)}"))
        opens(tab.page.go_back)

    def previous_game():
        opens(lambda: tab.choose_deal("8"))
        opens(tab.button("New game").click)
        opens(tab.button("Previous game").click)

    rng = random.Random(0)
    tab.prepare(WINNABLE_DEAL, winning_line())
    tab.prepare(8, [48])  # in play, and left in a tab that has been closed
    before = tab.open(9, [48]).session()["statistics"]
    assert (before[0]["played"], before[0]["streak"]) == (3, 1)
    steps = [
        lambda: opens(tab.page.reload),
        lambda: opens(lambda: tab.page.goto(tab.page.url)),
        lambda: opens(lambda: tab.page.goto(server.url)),
        lambda: opens(lambda: tab.choose_deal(rng.choice(["8", "9", "37"]))),
        lambda: new_tab(beside=tab).open(rng.choice([None, 8, 9, 37])).page.close(),
        lambda: restart(server),
        go_back,
        previous_game,
    ]
    for step in rng.sample(steps, len(steps)):
        step()
        assert tab.session()["statistics"] == before


def test_time_spent_thinking_is_kept_when_the_server_stops(tab, new_tab, server):
    def told(response):
        return response.url.endswith("/clock") and response.request.post_data_json["seconds"] >= 55

    tab.page.clock.install()
    tab.open(37).set("Show the timer")
    tab.page.clock.pause_at(tab.page.evaluate("Date.now() / 1000 + 600"))
    tab.tap_action(game := replay(37, []), 34)
    tab.page.clock.fast_forward(15_000)
    tab.tap_action(game, 48)
    with tab.page.expect_response(told):
        tab.page.clock.fast_forward(40_000)
        tab.page.clock.resume()
    server.stop()
    tab.page.context.close()
    server.start()
    later = new_tab()
    with later.page.expect_response("**/resume") as resumed:
        later.open()
    assert resumed.value.json()["seconds"] >= 55
    expect(later.page.locator("#time")).to_have_text(re.compile(r"^(0:5[5-9]|1:\d\d)$"))
