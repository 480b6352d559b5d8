"""The page, in headless Chromium."""

import queue
import re
import threading

import pytest
from click.testing import CliRunner
from play.lines import (
    KING_WITH_A_CHOICE,
    ONLY_THE_STOCK,
    WASP,
    WINNABLE_DEAL,
    card,
    gap_moves,
    line_to,
    replay,
    spoilt_line,
    winning_line,
)
from playwright.sync_api import expect

from scorpion_agents import load_agent
from scorpion_agents._cli import main
from scorpion_agents._play import hints
from scorpion_agents._play.app import MOST_SEARCHES
from scorpion_env import Game, Positions, Rules, solve
from scorpion_env._support.checks import InputError

NINE, TEN = card("9H"), card("TH")  # In deal 37, the one can join the other.


class TestMoving:
    @pytest.mark.slow
    def test_a_whole_game_is_won_by_taps_and_stays_counted(self, new_tab, server):
        tab, game = new_tab(phone=True).open(WINNABLE_DEAL), Game.from_deal(WINNABLE_DEAL)
        while not game.won:
            tab.tap_action(game, solve(game).actions[0])
        expect(tab.page.get_by_role("heading", name="You won!")).to_be_visible()
        tab.expect_words("You won!")
        expect(
            tab.page.get_by_label("Finished runs: clubs, diamonds, hearts, spades")
        ).to_be_attached()
        counted = tab.statistics()
        assert counted[:4] == ["1", "1 (100%)", "1", "1"]
        assert re.fullmatch(r"\d+:\d\d", counted[4])
        tab.page.reload()
        assert tab.statistics() == counted
        server.stop()
        server.start()
        assert new_tab().open().statistics() == counted

    @pytest.mark.parametrize("phone", [False, True], ids=["mouse", "finger"])
    def test_a_drag_moves_a_card_with_its_riders_or_puts_it_back(self, new_tab, phone):
        tab = new_tab(phone=phone).open(37)
        tab.drag(tab.card(NINE), tab.card(card("TD")))
        tab.expect_words("The 9♥ can go only to column 7.")
        tab.expect_position(replay(37, []))
        tab.drag(tab.card(NINE), tab.card(TEN))
        tab.expect_position(replay(37, [NINE]))

    @pytest.mark.slow
    def test_cards_glide_to_their_places(self, new_tab):
        tab = new_tab(motion=True).open(37)
        tab.expect_position(replay(37, []))
        tab.page.evaluate("""() => window.table.addEventListener("drawn", () => {
            window.gliding = document.getAnimations().map((a) => a.effect.target.dataset.card);
        })""")
        tab.tap(tab.card(NINE))
        tab.expect_position(replay(37, [NINE]))
        gliding = set(map(int, tab.page.evaluate("gliding")))
        assert gliding == {NINE, card("8H"), card("5C")}

    @pytest.mark.slow
    def test_the_player_picks_a_kings_gap_while_the_stock_is_to_land(self, tab):
        deal, actions = KING_WITH_A_CHOICE
        game = replay(deal, actions)
        king, columns = next(iter(gap_moves(game).items()))
        tab.open(deal, actions).tap(tab.card(king))
        tab.expect_words("Which column for the K")
        expect(tab.page.locator(".slot.target")).to_have_count(len(columns))
        tab.tap(tab.gap(columns[-1]))
        game.play(49 + 7 * (51 - king) + columns[-1])
        tab.expect_position(game)

    def test_the_keyboard_chooses_moves_deals_undoes_and_hints(self, tab):
        keys, focused = tab.open(37).page.keyboard, tab.page.locator(":focus")
        for key in ["ArrowDown", "ArrowLeft", "ArrowLeft", "ArrowDown"]:
            keys.press(key)
        expect(focused).to_have_accessible_name("9 of hearts, column 6, under 2 cards")
        keys.press("Enter")
        tab.expect_position(replay(37, [NINE]))
        expect(focused).to_have_accessible_name("9 of hearts, column 7, under 2 cards")
        for key in ["u", "7", "d"]:
            keys.press(key)
        tab.expect_position(replay(37, [NINE, 48]))
        keys.press("Control+z")
        keys.press("Control+z")
        tab.expect_moves(0)
        keys.press("h")
        expect(tab.page.locator(".source:focus")).to_be_attached()
        keys.press("Space")
        tab.expect_position(replay(37, winning_line()[:1]))

    @pytest.mark.slow
    def test_the_keyboard_keeps_its_place_after_going_back_and_after_a_win(self, tab):
        actions, last_winnable = spoilt_line()
        keys = tab.open(WINNABLE_DEAL, actions).page.keyboard
        keys.press("h")
        expect(tab.button("Go back")).to_be_focused()
        keys.press("Enter")
        tab.expect_moves(last_winnable)
        expect(tab.page.locator("[data-column] :focus")).to_be_attached()

        tab.open(WINNABLE_DEAL, winning_line(rules=WASP)[:-1], WASP)
        keys.press("h")
        expect(tab.page.locator(".source:focus")).to_be_attached()
        keys.press("Enter")
        expect(tab.page.locator("#ending :focus")).to_have_text("New game")
        keys.press("Enter")
        tab.expect_moves(0)
        expect(tab.page.locator("[data-column] :focus")).to_be_attached()

    @pytest.mark.slow
    def test_undo_goes_back_from_a_win_to_the_deal(self, tab):
        *most, last = winning_line()
        tab.open(WINNABLE_DEAL, most).tap_action(replay(WINNABLE_DEAL, most), last)
        tab.button("Undo").click()
        tab.expect_position(replay(WINNABLE_DEAL, most))
        expect(tab.page.locator("#ending")).to_be_hidden()
        for _ in range(len(most) + 1):
            tab.page.keyboard.press("u")
        tab.expect_words("There is no move to undo.")
        tab.expect_position(replay(WINNABLE_DEAL, []))

    @pytest.mark.parametrize("phone", [False, True], ids=["laptop", "phone"])
    @pytest.mark.slow
    def test_a_column_of_the_whole_deck_fits(self, new_tab, phone):
        def pile_up(route):
            game = route.fetch().json()
            empty = {"face_down": 0, "cards": []}
            pile = {"face_down": 3, "cards": [{"card": card} for card in range(49)]}
            game["position"]["columns"] = [pile] + [empty] * 6
            route.fulfill(json=game)

        tab = new_tab(phone=phone)
        tab.page.route("**/api/games", pile_up)
        tab.open(37)
        table = tab.page.locator("#table").bounding_box()
        first, last = tab.card(0).bounding_box(), tab.card(48).bounding_box()
        assert last["y"] + last["height"] <= table["y"] + table["height"]
        assert last["height"] >= 24
        assert (last["y"] - first["y"]) / 48 >= 7
        page = tab.page.evaluate("[document.body.scrollWidth, document.body.scrollHeight]")
        assert page == list(tab.page.viewport_size.values())


@pytest.mark.slow
class TestMessages:
    def test_why_not_names_the_card_awaited_and_where_it_is(self, tab):
        tab.open(37)
        for name, words in {
            "QH": "The Q♥ cannot move, since the K♥ is not face up on the table.",
            "4D": "5♦ is not the end of its column: it is in column 7, under the 9♦, 6♣ and 10♥",
        }.items():
            tab.tap(tab.card(card(name)))
            tab.expect_words(words)
        expect(tab.page.locator(".target")).to_have_attribute("data-card", str(card("5D")))
        expect(tab.message.get_by_role("img", name="5 of diamonds")).to_be_visible()
        tab.expect_moves(0)

    def test_stuck_is_announced_and_a_hint_leads_back_to_where_it_could_be_won(self, tab):
        (*most, last), last_winnable = spoilt_line()
        tab.open(WINNABLE_DEAL, most).tap_action(replay(WINNABLE_DEAL, most), last)
        expect(tab.page.get_by_role("heading", name="No moves left")).to_be_visible()
        tab.button("Hint").click()
        tab.expect_words("looked at the hidden cards: this game can no longer be won.")
        tab.button("Go back").click()
        tab.expect_position(replay(WINNABLE_DEAL, most[:last_winnable]))
        tab.button("Hint").click()
        tab.expect_words("this keeps the game winnable")
        tab.button("Play it").click()
        tab.expect_moves(last_winnable + 1)

    def test_a_slow_hint_holds_nothing_up_and_an_undecided_one_says_so(self, tab, monkeypatch):
        moved = threading.Event()
        monkeypatch.setattr(
            hints, "solve", lambda game, max_nodes: moved.wait(30) and solve(game, 1)
        )
        tab.open(37).button("Hint").click()
        tab.expect_words("The solver is looking")
        tab.tap_action(replay(37, []), NINE)
        moved.set()
        tab.button("Undo").click()
        tab.button("Hint").click()
        tab.expect_words("could not decide")

    def test_a_cancelled_hint_stops_the_solver(self, tab, monkeypatch):
        events, over = queue.Queue(), threading.Event()

        def solve_until_stopped(game, max_nodes):
            events.put("started")
            try:
                while not over.is_set():
                    solve(game, max_nodes)
            finally:
                events.put("stopped")

        monkeypatch.setattr(hints, "solve", solve_until_stopped)
        tab.open(381, rules=WASP)
        try:
            for _ in range(MOST_SEARCHES + 1):
                tab.page.keyboard.press("h")
                tab.expect_words("The solver is looking")
                assert events.get(timeout=60) == "started"
                tab.page.keyboard.press("Escape")
                assert events.get(timeout=60) == "stopped"
        finally:
            over.set()

    def test_the_stock_is_pointed_out_when_it_is_the_only_move(self, tab):
        deal, (*most, last) = ONLY_THE_STOCK
        tab.open(deal, most)
        expect(tab.page.locator("#stock.due")).to_have_count(0)
        tab.tap_action(replay(deal, most), last)
        tab.expect_words("No card can move: deal the stock.")
        expect(tab.page.locator("#stock.due")).to_be_visible()

    def test_a_tap_on_a_face_down_card_says_what_turns_it_up(self, tab):
        tab.open(37).tap(tab.page.locator("[data-column] .back").first)
        tab.expect_words("That card is face down. It turns up once the cards on it have moved.")

    def test_a_lost_reply_is_not_blamed_on_another_window(self, tab):
        def lose_the_reply(route):
            route.fetch()
            route.abort()

        tab.open(37).page.route("**/play", lose_the_reply, times=1)
        tab.tap(tab.card(NINE))
        tab.expect_words("The server does not answer.")
        tab.tap(tab.card(NINE))
        tab.expect_words("Your last change was made, but the reply to it was lost.")
        tab.expect_position(replay(37, [NINE]))

    def test_a_damaged_save_and_a_stopped_server_are_reported(self, tab, server):
        server.stop()
        (server.folder / "play.json").write_text("{")
        server.start()
        expect(tab.open(37).page.get_by_role("alert")).to_contain_text("set aside")
        server.stop()
        tab.tap(tab.card(NINE))
        tab.expect_words("The server does not answer.")
        server.start()
        tab.tap_action(replay(37, []), NINE)


@pytest.mark.slow
class TestSettings:
    def test_any_card_fills_a_gap_from_the_next_game(self, tab):
        def other_card_can_fill_a_gap(game):
            return min(gap_moves(game), default=48) < 48

        tab.open(37).set("Any card can fill an empty column")
        tab.button("Restart").click()
        tab.expect_words("Deal 37 again")
        expect(tab.page.locator("#rules-name")).to_have_text("Standard rules")
        tab.button("New game").click()
        expect(tab.page.locator("#rules-name")).to_have_text("Any card fills gap")

        deal, actions = line_to(other_card_can_fill_a_gap, WASP)
        game = replay(deal, actions, WASP)
        mover, (column, *_) = min(gap_moves(game).items())
        tab.open(deal, actions, WASP).drag(tab.card(mover), tab.gap(column))
        game.play(49 + 7 * (51 - mover) + column)
        tab.expect_position(game)

    def test_deal_only_when_stuck_holds_the_stock_in_a_typed_deal(self, tab):
        tab.open().set("Deal only when stuck")
        tab.choose_deal(" 37 ")
        expect(tab.page).to_have_url(f"{tab.server.url}?deal=37&deal_only_when_stuck=1")
        tab.tap(tab.page.locator("#stock"))
        tab.expect_words("The stock can be dealt only when no other move is left.")
        tab.expect_position(replay(37, [], Rules(deal_only_when_stuck=True)))

    def test_new_game_is_winnable_until_that_is_turned_off(self, tab):
        tab.open().expect_words("This deal can be won.")
        assert solve(Game.from_deal(int(tab.page.locator("#deal-number").inner_text()))).winnable
        tab.set("Only deals that can be won", False)
        tab.button("New game").click()
        expect(tab.message).to_have_text(re.compile("^Tap a card"))

    def test_the_timer_is_hidden_at_first_and_runs_from_the_first_move(self, tab):
        time = tab.page.locator("#time")
        tab.page.clock.install()
        tab.open(37)
        expect(time).to_be_hidden()
        tab.set("Show the timer")
        tab.page.clock.fast_forward("10:00")
        expect(time).to_have_text("0:00")
        tab.tap_action(game := replay(37, []), NINE)
        tab.page.clock.fast_forward("05:00")
        tab.tap_action(game, 48)
        tab.page.reload()
        expect(time).to_be_visible()
        expect(time).to_have_text(re.compile(r"^5:\d\d$"))

    def test_four_colours(self, tab):
        def colours():
            read = "(cards) => cards.map((card) => getComputedStyle(card).color)"
            return set(tab.page.locator("button.card").evaluate_all(read))

        tab.open(37)
        assert len(colours()) == 2
        tab.set("Four colours")
        expect(tab.page.locator("body.four-colours")).to_be_attached()
        assert len(colours()) == 4


@pytest.mark.slow
class TestKeepingAndSharing:
    def test_a_second_tab_gets_a_game_of_its_own(self, tab, new_tab):
        tab.open(37).tap_action(game := replay(37, []), NINE)
        second = new_tab(beside=tab).open()
        deal = int(second.page.locator("#deal-number").inner_text())
        second.tap_action(other := replay(deal, []), 48)
        for each, position in (tab, game), (second, other):
            each.page.reload()
            each.expect_position(position)
        assert tab.statistics()[0] == "2"

    def test_two_browsers_on_one_game_keep_in_step_and_count_it_once(self, tab, new_tab):
        *most, last = winning_line()
        tabs = tab.open(WINNABLE_DEAL, most), new_tab().open(WINNABLE_DEAL)
        for each in tabs:
            each.tap_action(replay(WINNABLE_DEAL, most), last)
        tabs[1].expect_words("moved on in another window")
        assert tab.statistics()[:2] == ["1", "1 (100%)"]

    def test_the_link_and_the_position_can_be_copied(self, tab):
        def copy(what):
            tab.button(f"Copy {what}").click()
            expect(tab.page.locator("#copied")).to_have_text(f"Copied the {what}.")
            return tab.page.evaluate("navigator.clipboard.readText()")

        tab.page.context.grant_permissions(["clipboard-read", "clipboard-write"])
        tab.open(37, [NINE], WASP).button("Choose or share a deal").click()
        assert copy("link") == f"{tab.server.url}?deal=37&any_card_fills_gap=1"
        _, *arguments = tab.page.locator("#solve-command").inner_text().replace("FILE", "-").split()
        solved = CliRunner().invoke(main, arguments, input=copy("position"))
        assert arguments == ["solve", "-"]  # The rules are in the text.
        assert "The position (any card fills gap) can be won" in solved.stdout

    def test_the_deal_field_takes_a_title_and_a_copied_position(self, tab):
        tab.open(37, [NINE], WASP).button("Choose or share a deal").click()
        text = tab.page.locator("#position").input_value()
        tab.page.keyboard.press("Escape")
        tab.choose_deal("Deal 8")
        expect(tab.page).to_have_url(f"{tab.server.url}?deal=8")
        tab.choose_deal(text)
        tab.expect_words("Your game is as you left it.")
        tab.tap_action(game := replay(37, [NINE], WASP), 48)
        tab.choose_deal(text)
        tab.expect_words("This is the deal of that position, whose text does not hold its moves.")
        tab.expect_position(game)

    def test_a_bad_link_is_explained_in_plain_words(self, tab):
        tab.open("37&any_card_fills_gap=maybe")
        tab.expect_words("names no game. The rule any_card_fills_gap is 1 or 0, not 'maybe'.")

    def test_text_from_a_link_or_a_form_stays_text(self, tab):
        markup = "<img src=x id=made>"
        tab.open(markup).expect_words(f"not '{markup}'")
        tab.button("Choose or share a deal").click()
        tab.page.get_by_label("Deal number").fill(markup)
        tab.button("Play this deal").click()
        expect(tab.page.locator("#deal-error")).to_contain_text(markup)
        expect(tab.page.locator("#made")).to_have_count(0)


@pytest.mark.slow
class TestWatching:
    def test_an_agent_steps_through_a_copy_and_shows_its_preferences(self, tab):
        tab.open(37, [48]).watch("Greedy")
        tab.expect_words("Greedy plays")
        tab.expect_position(start := replay(37, []))
        expect(tab.page.locator(".badge")).to_have_count(len(start.legal_actions()))
        chosen = int(tab.page.locator(".source").get_attribute("data-card"))
        tab.tap(tab.card(NINE))
        tab.button("Step").click()
        tab.expect_position(replay(37, [chosen]))
        tab.button("Back").click()
        tab.expect_position(start)
        tab.button("My game").click()
        tab.expect_position(replay(37, [48]))

    def test_the_solver_plays_on_from_here_pauses_and_wins_without_credit(self, tab):
        actions = winning_line()[:-4]
        tab.page.clock.install()
        tab.open(WINNABLE_DEAL, actions).watch("Solver", from_here=True)
        tab.expect_words("It sees the hidden cards")
        tab.page.clock.pause_at(tab.page.evaluate("Date.now() / 1000 + 60"))
        tab.button("Play").click()
        tab.expect_moves(len(actions) + 1)
        tab.expect_words("Solver plays")
        tab.button("Pause").click()
        tab.page.clock.run_for(10_000)
        tab.expect_moves(len(actions) + 1)
        tab.page.clock.resume()
        tab.page.get_by_label("Speed").select_option("Fast")
        tab.button("Play").click()
        expect(tab.page.get_by_role("heading", name="Solver won")).to_be_visible()
        assert tab.statistics()[:2] == ["1", "0 (0%)"]

    def test_an_agent_gets_no_credit_or_blame_for_a_game_that_was_over(self, tab):
        for actions, end in (winning_line(), "won"), (spoilt_line()[0], "stuck"):
            tab.open(WINNABLE_DEAL, actions[:-1])
            tab.tap_action(replay(WINNABLE_DEAL, actions[:-1]), actions[-1])
            tab.watch("Greedy", from_here=True)
            tab.expect_words(f"Your game is already {end}. Greedy has no move to make.")

    def test_step_and_play_go_on_once_the_server_is_back_and_cards_keep_their_suits(
        self, tab, server
    ):
        tab.open(37).watch("Greedy")
        tab.expect_words("Greedy plays")
        server.stop()
        tab.button("Play").click()
        tab.expect_words("The server does not answer.")
        tab.page.route("**/static/**", lambda route: route.abort())  # It must need no more files.
        server.start()
        tab.button("Step").click()
        tab.expect_moves(1)
        tab.expect_words("Greedy plays")

        tab.page.route("**/watch/choice", lambda route: route.abort(), times=1)
        tab.button("Play").click()
        tab.expect_words("The server does not answer.")
        tab.expect_moves(2)
        tab.button("Play").click()
        expect(tab.page.locator("#moves")).not_to_have_text("2")
        expect(tab.button("Pause")).to_be_visible()
        tab.button("My game").click()
        tab.tap_action(replay(37, []), 48)
        shapes = tab.page.locator("svg:visible:not(.picture) use")
        assert min(shapes.evaluate_all("(all) => all.map((use) => use.getBBox().width)")) > 0

    def test_an_agent_that_goes_round_in_circles_is_stopped(self, tab):
        rules = Rules(any_card_fills_gap=True, deal_only_when_stuck=True)
        game, greedy, met = Game.from_deal(18, rules), load_agent("greedy", rules=rules), []
        while game.to_text() not in met:
            met.append(game.to_text())
            position = Positions.from_games([game])
            game.play(greedy.act(position.observe("cards"), position.masks())[0])
        circle = game.moves - met.index(game.to_text())
        tab.open(18, game.actions, rules).watch("Greedy", from_here=True)
        tab.expect_words("Greedy plays")  # The player's own visit does not count.
        tab.page.get_by_label("Speed").select_option("Fast")
        tab.button("Play").click()
        tab.expect_words("The position repeats: Greedy is going round in circles.")
        tab.expect_moves(game.moves + 2 * circle)
        expect(tab.button("Play")).to_be_enabled()

    def test_an_agent_that_cannot_play_these_rules_says_why(self, tab, monkeypatch):
        def refuse(name, seed, rules):
            raise InputError("its weights are for other rules")

        monkeypatch.setattr(hints, "load_agent", refuse)
        tab.open(37, rules=WASP).watch("Network")
        tab.expect_words("Network cannot play this game: its weights are for other rules.")
        tab.page.keyboard.press("Escape")
        tab.tap_action(replay(37, [], WASP), NINE)
