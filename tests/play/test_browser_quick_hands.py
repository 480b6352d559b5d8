"""In the browser: a quick player's presses all count, and a doubled one counts once.

The times between presses are those that the page is told, so no test depends on the real clock.
"""

import itertools
import math
import random
import threading

import pytest
from play.lines import (
    WASP,
    WINNABLE_DEAL,
    card,
    gap_moves,
    king_has_a_choice,
    line_to,
    replay,
    spoilt_line,
    winning_line,
)
from playwright.sync_api import expect

from scorpion_agents._play import hints
from scorpion_env import Game, solve
from scorpion_env._game.cards import gap_move

pytestmark = pytest.mark.slow

PHONE = 390, 720
# The 9S lies just under the 10S, and can join it once that has moved.
DEAL, OPENING = 120042, [3, 7, 46, 41, 45, 38, 48, 12, 10, 16, 76, 9, 18, 15]
TEN, NINE = card("TS"), card("9S")
PLACES = """() => Object.fromEntries([...document.querySelectorAll("[data-card]")]
  .map(({ dataset }) => [dataset.card, dataset.place]))"""
by_mouse_and_finger = pytest.mark.parametrize("phone", [False, True], ids=["mouse", "finger"])


@pytest.mark.parametrize(
    ("deal", "opening", "doubled"), [(DEAL, OPENING, False), (WINNABLE_DEAL, [], True)]
)
def test_a_winning_line_tapped_300_ms_apart_plays_each_move_once(new_tab, deal, opening, doubled):
    """The player takes twice as long only for a card that has just appeared where it lies."""
    tab, game = new_tab(phone=True, size=PHONE, motion=True).open(deal), Game.from_deal(deal)
    tab.freeze_glides()
    rng, spots, before = random.Random(deal), [], {}
    rhythm = itertools.cycle([(180, 250), (50, 120)] if doubled else [(300,)])

    def tap(element, shows):
        nonlocal before
        spots.append(spot := tab.middle(element))
        places, name = tab.page.evaluate(PLACES), element.get_attribute("data-card")
        pause, *second = next(rhythm)
        appeared = name is None or places[name] != before.get(name)
        tab.pauses(600 if appeared else pause, *second)
        before = places
        tab.tap_at(*spot)
        shows()
        if doubled:
            angle, astray = rng.uniform(0, math.tau), rng.choice([0, 6, 12, 12])
            tab.tap_at(spot[0] + astray * math.cos(angle), spot[1] + astray * math.sin(angle))

    planned = iter([*opening, TEN, NINE] if opening else [])
    while not game.won:
        action = next(planned, None) or int(solve(game).actions[0])
        moved, column = gap_move(action) if action > 48 else (action, None)
        element = tab.page.locator("#stock") if action == 48 else tab.card(moved)
        if "thin" in element.get_attribute("class"):
            tap(element, expect(tab.page.locator("#veil")).to_be_visible)
        if column is not None and king_has_a_choice(game):
            tap(element, lambda: tab.expect_words("Which column"))
            element = tab.gap(column)
        elif column is not None:  # The gaps are all alike, and the page takes the first.
            action += gap_moves(game)[moved][0] - column
        game.play(action)
        tap(element, lambda: tab.expect_moves(game.moves))
    tab.expect_only(deal, game.actions)
    assert doubled or min(itertools.starmap(math.dist, itertools.pairwise(spots))) < 12


@by_mouse_and_finger
def test_the_card_beneath_takes_a_tap_after_300_ms_but_not_after_250(new_tab, phone):
    tab = new_tab(phone=phone, size=PHONE, motion=True).open(DEAL, OPENING)
    tab.freeze_glides()
    top = tab.card(TEN).bounding_box()
    tab.pauses(1000, 250)
    tab.tap_at(top["x"] + 20, top["y"] + 7)
    tab.expect_moves(len(OPENING) + 1)
    tab.tap_at(top["x"] + 20, top["y"] - 3)
    tab.expect_only(DEAL, [*OPENING, TEN])

    tab.pauses(1000, 300)
    tab.tap_at(*tab.middle(tab.card(TEN)))
    tab.expect_moves(len(OPENING) + 1)
    x, y = tab.middle(tab.card(NINE))
    flying = tab.card(TEN).bounding_box()
    assert 0 < x - flying["x"] < flying["width"] and 0 < y - flying["y"] < flying["height"]
    tab.tap_at(x, y)
    tab.expect_only(DEAL, [*OPENING, TEN, NINE])


@by_mouse_and_finger
def test_a_slow_or_sloppy_double_tap_leaves_the_card_that_it_turned_up(new_tab, phone):
    opening, king = winning_line()[:8], card("KC")
    tab = new_tab(phone=phone, size=PHONE if phone else None, motion=True).open(37, opening)
    tab.freeze_glides()
    for pause, astray, more in (350, 0, []), (150, 22, []), (550, 22, []), (650, 0, [king]):
        tab.double_tap(tab.card(NINE), lambda: tab.expect_moves(9), pause, astray)
        tab.expect_only(37, [*opening, NINE, *more])


def test_a_mouse_click_that_the_browser_counts_as_the_second_plays_nothing(tab):
    tab.open(DEAL, OPENING)
    tab.tap(tab.card(TEN))
    tab.expect_moves(len(OPENING) + 1)
    tab.page.mouse.down(click_count=2)
    tab.page.mouse.up(click_count=2)
    tab.expect_only(DEAL, [*OPENING, TEN])
    tab.button("Undo").click(click_count=3)
    tab.expect_moves(len(OPENING) - 3)


@by_mouse_and_finger
def test_a_double_tap_repeats_only_buttons_that_are_made_for_it(new_tab, phone):
    tab = new_tab(phone=phone, size=PHONE).open(8, [card("5C"), 48])
    tab.double_tap(tab.button("Undo"), between=lambda: tab.expect_moves(1))
    tab.expect_moves(0)
    dialog = tab.page.get_by_role("dialog")
    tab.double_tap(tab.button("Statistics"), expect(dialog).to_be_visible, pause=500)
    assert dialog.is_visible()
    tab.tap_at(3, 3)
    expect(dialog).to_be_hidden()


def winning_move():
    return WINNABLE_DEAL, winning_line(), None


def move_that_gets_stuck():
    return WINNABLE_DEAL, spoilt_line()[0], None


def join_that_could_go_on_to_a_gap():
    def joins(game):
        return gap_moves(game) and [action for action in game.legal_actions() if action < 48]

    deal, actions = line_to(joins, WASP)
    return deal, [*actions, joins(replay(deal, actions, WASP))[0]], WASP


@pytest.mark.parametrize(
    "line", [winning_move, move_that_gets_stuck, join_that_could_go_on_to_a_gap]
)
def test_a_key_that_is_pressed_twice_or_held_plays_one_move(tab, line):
    deal, actions, rules = line()
    last = actions[-1]
    keys = tab.open(deal, actions[:-1], rules).page.keyboard
    for key, held in ("Enter", False), ("Space", False), ("Enter", True):
        (tab.page.locator("#stock") if last == 48 else tab.card(last)).focus()
        tab.pauses(1000, 1000 if held else 550)
        (keys.down if held else keys.press)(key)
        tab.expect_moves(len(actions))
        keys.press(key)
        tab.expect_only(deal, actions, rules)


def test_enter_plays_nothing_until_the_hint_has_come(tab, monkeypatch):
    pressed = threading.Event()
    monkeypatch.setattr(hints, "solve", lambda game, max_nodes: pressed.wait(60) and solve(game))
    keys = tab.open(WINNABLE_DEAL).page.keyboard
    tab.card(card("9H")).focus()
    keys.press("h")
    keys.press("Escape")
    expect(tab.card(card("9H"))).to_be_focused()
    keys.press("h")
    keys.press("Enter")
    pressed.set()
    expect(tab.page.locator(".source:focus")).to_be_attached()
    keys.press("Enter")
    tab.expect_position(replay(WINNABLE_DEAL, winning_line()[:1]))
