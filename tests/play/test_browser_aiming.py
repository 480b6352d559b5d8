"""In the browser: each thing can be seen and reached, and only the move that was meant is made."""

import itertools

import pytest
from play.lines import (
    KING_WITH_A_CHOICE,
    LONG_COLUMN,
    LONG_SEQUENCES,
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

pytestmark = pytest.mark.slow

UPRIGHT, ON_ITS_SIDE = (390, 720), (720, 340)
SPREAD = "While a column is spread out, tap the card that should move."
by_mouse_and_finger = pytest.mark.parametrize("phone", [False, True], ids=["mouse", "finger"])


def strips(tab, cards):
    """How much shows of each of a column's cards but the last."""
    tops = [tab.card(each).bounding_box()["y"] for each in cards]
    return {each: b - a for each, (a, b) in zip(cards, itertools.pairwise(tops), strict=False)}


@by_mouse_and_finger
def test_a_drop_counts_for_the_column_under_the_card_or_under_the_pointer(new_tab, phone):
    tab = new_tab(phone=phone, size=UPRIGHT).open(777280)
    three = tab.card(card("3D"))  # Its place is in the next column to the left, 55 px away.
    table, top = tab.page.locator("#table").bounding_box(), three.bounding_box()["y"]
    below, shelf = table["y"] + table["height"] + 20 - top, table["y"] + 5 - top
    stays, back = "The 3♦ stays in its own column.", "The 3♦ went back: drop it on a column."
    for end, words in {
        (-5, 0): stays,
        (-55, below): back,
        (-16, 30): stays,
        (-55, shelf): back,
    }.items():
        tab.drag_by(three, [(0, 40), end])
        tab.expect_words(words)
        expect(tab.page.locator(".dragged, .target")).to_have_count(0)
    tab.expect_only(777280, [])
    for grip, end in (48, (-32, 0)), (3, (-12, 30)), (48, (-90, 30)):  # card, pointer, pointer
        tab.drag_by(three, [(0, 40), end], grip)
        tab.expect_moves(1)
        tab.expect_only(777280, [card("3D")])


def test_a_marked_destination_plays_the_marked_move_even_if_it_has_one_of_its_own(new_tab):
    tab, three, four = new_tab(phone=True).open(747), card("3D"), card("4D")
    assert {three, four} <= set(replay(747, []).legal_actions())
    tab.tap(tab.button("Hint"))
    tab.expect_words("Play the 3♦ onto the 4♦")
    tab.tap(tab.card(four))
    tab.expect_only(747, [three])
    tab.drag(tab.card(three), tab.card(card("5D")))
    tab.expect_words("The 3♦ can go only to column")
    tab.card(four).press("Enter")
    tab.expect_only(747, [three])
    tab.tap(tab.card(four))
    tab.expect_only(747, [four])

    line = winning_line()
    to_gap = next(moves for moves, action in enumerate(line) if action > 48)
    tab.open(WINNABLE_DEAL, line[:to_gap])
    game = replay(WINNABLE_DEAL, line[:to_gap])
    while max(game.actions) <= 48:
        with tab.page.expect_response("**/hint") as hint:
            tab.tap(tab.button("Hint"))
        action = hint.value.json()["move"]["action"]
        tab.tap(tab.page.locator(".target" if action > 48 else ".source"))
        game.play(action)
        tab.expect_position(game)


@by_mouse_and_finger
def test_a_press_that_slides_a_little_is_a_tap(new_tab, phone):
    tab, nine = new_tab(phone=phone, size=UPRIGHT).open(37), card("9H")
    for slide in (8, 0), (0, -12), (-12, 12):
        for element, action in (tab.card(nine), nine), (tab.page.locator("#stock"), 48):
            tab.drag_by(element, [slide])
            tab.expect_moves(1)
            tab.expect_only(37, [action])


def test_a_card_that_is_dropped_on_an_empty_column_is_told_why_it_does_not_fit(tab):
    def wanted(game):
        cards = [
            c for pile, down in zip(game.columns, game.face_down, strict=True) for c in pile[down:]
        ]
        joins = [action for action in game.legal_actions() if action < 48]
        heads = [pile[0] for pile in game.columns[4:] if pile and pile[0] >= 48]
        stuck = [c for c in cards if c < 48 and c not in joins]
        return () in game.columns and joins and heads and (joins[0], stuck[0], heads[0])

    game = replay(*(line := line_to(wanted)))
    tab.open(*line)
    gap, only = tab.gap(game.columns.index(())), "Only a King can fill a gap."
    for each, words in zip(wanted(game), [only, only, "already heads a column."], strict=True):
        tab.tap(tab.page.locator("#table"))
        tab.expect_words("Tap a card to move it")
        tab.drag(tab.card(each), gap)
        tab.expect_words(words)


def test_every_other_gesture_that_plays_no_move_says_why(new_tab):
    tab = new_tab(phone=True, size=UPRIGHT).open(*LONG_COLUMN)
    tab.page.keyboard.press("3")
    tab.expect_words("Choose a card with the arrow keys first.")
    tab.drag_by(tab.page.locator("#stock"), [(0, 40), (0, 80)])
    tab.expect_words("Only a face-up card can be dragged.")
    tab.tap(tab.button("Spread column 4"))
    tab.expect_words(SPREAD)
    tab.drag_by(tab.card(card("7C")), [(-40, 0), (-80, 0)])
    tab.expect_words(SPREAD)
    tab.tap(tab.page.locator("#veil"))
    tab.expect_words("Tap a card to move it")
    tab.watch("Greedy")
    tab.expect_words("Greedy plays")
    tab.tap(tab.page.locator("button.card").first)
    tab.expect_words("You are watching an agent play a copy.")
    tab.button("My game").click()
    tab.expect_only(*LONG_COLUMN)


@pytest.mark.parametrize("deal", [9_999_998, 10**20 - 1])
def test_nothing_is_cut_off_on_a_narrow_phone(new_tab, deal):
    def cut_off():
        boxes = tab.page.locator("#message, header dl, header dd, .tools, .tools > *")
        return boxes.evaluate_all("""(all) => all
          .filter((e) => e.scrollHeight > e.clientHeight + 2 || e.scrollWidth > e.clientWidth)
          .map((e) => e.textContent)""")

    tab = new_tab(phone=True, size=(360, 640)).open(deal, rules=WASP)
    tab.set("Show the timer")
    tab.button("Hint").tap()
    expect(tab.button("Play it")).to_be_in_viewport(ratio=1)
    for width in 360, 320:
        tab.page.set_viewport_size({"width": width, "height": 640})
        assert cut_off() == []
    tab.watch("Greedy")
    tab.expect_words("Greedy plays")
    assert cut_off() == []


def test_a_digit_moves_the_card_in_focus_while_another_waits_for_its_column(tab):
    deal, actions = KING_WITH_A_CHOICE
    other = min(gap_moves(replay(deal, actions, WASP)))
    tab.open(deal, actions, WASP).tap(tab.card(card("KD")))
    tab.expect_words("Which column for the K♦?")
    tab.card(other).focus()
    tab.page.keyboard.press("5")
    tab.expect_position(replay(deal, [*actions, 49 + 7 * (51 - other) + 4], WASP))

    tab.page.keyboard.press("u")
    tab.expect_moves(len(actions))
    tab.tap(tab.card(card("KD")))
    tab.button("2").focus()  # No card has the focus.
    tab.page.keyboard.press("5")
    tab.expect_position(replay(deal, [*actions, 49 + 7 * (51 - card("KD")) + 4], WASP))


def test_a_message_and_its_button_are_in_sight_on_low_screens(tab):
    def expect_in_sight(label):
        for width, height in (1280, 580), (1280, 630), (844, 390), ON_ITS_SIDE, (568, 320):
            tab.page.set_viewport_size({"width": width, "height": height})
            expect(tab.button(label)).to_be_in_viewport(ratio=1)
            button = tab.button(label).bounding_box()
            box = tab.page.locator("#message-box").bounding_box()
            assert button["y"] + button["height"] <= box["y"] + box["height"]
            assert tab.message.evaluate("(words) => words.scrollHeight <= words.clientHeight + 1")

    tab.open(WINNABLE_DEAL, spoilt_line()[0])
    for label in "Go back", "Play it":
        tab.button("Hint").click()
        expect_in_sight(label)
        tab.button(label).click()


def test_a_long_column_squeezes_its_sequences_first(new_tab):
    tab = new_tab(phone=True).open(*LONG_SEQUENCES)
    faces = replay(*LONG_SEQUENCES).columns[0][2:]
    within = {
        b for a, b, c in zip(faces, faces[1:], faces[2:], strict=False) if a - b == 4 == b - c
    }
    assert all(strip >= 20 for each, strip in strips(tab, faces).items() if each not in within)


@pytest.mark.parametrize("size", [UPRIGHT, ON_ITS_SIDE], ids=["upright", "on its side"])
def test_a_tap_on_a_thin_card_spreads_its_column(new_tab, size):
    deal, actions = LONG_COLUMN
    tab, mover = new_tab(phone=True, size=size).open(deal, actions), card("7C")
    tab.page.locator(".thin").first.tap(position={"x": 14, "y": 2})
    expect(tab.button("Spread column 4")).to_have_attribute("aria-expanded", "true")
    faces = replay(deal, actions).columns[3][3:]
    assert all(abs(strip) >= 24 for strip in strips(tab, faces).values())
    for each in faces:
        expect(tab.card(each)).to_be_in_viewport(ratio=0.99)
    tab.page.keyboard.press("Escape")
    tab.expect_words("Tap a card to move it")
    tab.expect_position(replay(deal, actions))
    tab.tap(tab.button("Spread column 4"))
    tab.tap_action(game := replay(deal, actions), mover)
    tab.expect_position(game)


def test_the_figures_of_the_statistics_stand_apart_on_a_phone(new_tab):
    tab = new_tab(phone=True, size=(320, 568))
    tab.prepare(WINNABLE_DEAL, winning_line())
    tab.open().button("Statistics").click()
    expect(tab.page.get_by_role("dialog")).to_be_visible()
    cells = tab.page.locator("#statistics tr:first-child td")
    edges = cells.evaluate_all("""(cells) => cells.map((cell) => {
      const range = new Range();
      range.selectNode(document.createTreeWalker(cell, NodeFilter.SHOW_TEXT).nextNode());
      const { left, right } = range.getClientRects()[0];
      return [left, right];
    })""")
    assert all(after[0] - before[1] >= 16 for before, after in itertools.pairwise(edges[:3]))
    assert edges[-1][1] <= 320
