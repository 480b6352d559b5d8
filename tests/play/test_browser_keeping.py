"""In the browser: no game, streak or time is lost."""

import re

import pytest
from play.lines import WINNABLE_DEAL, replay, winning_line
from playwright.sync_api import expect


def restart(server):
    server.stop()
    server.start()


def test_an_untouched_deal_never_hides_a_game_in_progress(tab, new_tab, server):
    actions = winning_line()[:4]
    tab.open(WINNABLE_DEAL, actions)
    restart(server)
    second = new_tab(beside=tab).open()
    second.expect_moves(0)
    second.button("Choose or share a deal").click()
    listed = second.page.get_by_role("button", name="Deal 37 Standard rules · 4 moves")
    listed.click()
    expect(second.page.locator("#deal-error")).to_have_text("That game is open in another tab.")
    tab.page.context.close()
    new_tab().open().expect_position(replay(WINNABLE_DEAL, actions))


@pytest.mark.parametrize(
    ("slip", "way_back"), [("Restart", "Undo restart"), ("New game", "Previous game")]
)
def test_the_way_back_outlasts_clicks_messages_and_the_server(tab, new_tab, server, slip, way_back):
    actions = winning_line()[:20]
    tab.open(WINNABLE_DEAL, actions).button(slip).dblclick()
    tab.expect_moves(0)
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


def test_a_game_that_was_left_is_current_again_once_recovered_and_mends_the_streak(tab, new_tab):
    *most, last = winning_line()
    tab.prepare(WINNABLE_DEAL, [*most, last])
    tab.open(WINNABLE_DEAL, most).button("New game").click()
    tab.expect_moves(0)
    assert tab.statistics()[:3] == ["2", "1 (50%)", "0"]
    tab.button("Previous game").click()
    tab.expect_moves(len(most))
    tab.page.context.close()
    later = new_tab().open()
    later.tap_action(replay(WINNABLE_DEAL, most), last)
    assert later.statistics()[:4] == ["2", "2 (100%)", "2", "2"]


def test_a_link_leaves_a_game_as_new_game_does_and_each_can_be_had_back(tab):
    tab.prepare(WINNABLE_DEAL, winning_line())
    tab.open(8, [48])
    assert tab.statistics()[2] == "1"
    tab.open(9).expect_moves(0)
    expect(tab.button("Previous game")).to_be_visible()
    assert tab.statistics()[2] == "0"
    tab.tap_action(replay(9, []), 48)
    tab.open(10).button("Choose or share a deal").click()
    tab.page.get_by_role("button", name="Deal 8 ").click()
    expect(tab.page).to_have_url(re.compile("deal=8$"))
    tab.expect_position(replay(8, [48]))
    tab.open(9).expect_position(replay(9, [48]))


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
