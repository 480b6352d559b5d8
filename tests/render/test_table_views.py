import itertools
import random

import numpy as np
import pytest

from scorpion_env import Game, Rules, observe, sample_game
from scorpion_env._game.cards import card_name
from scorpion_env._render.sprites import card_face
from scorpion_env._render.table import HEIGHT, WIDTH, ansi_table, draw_table

GOLD = (255, 196, 0)
HEARTS_LEFT = "Stock:\n1: KH QH JH TH 9H 8H\n2: 7H 6H 5H 4H 3H 2H AH\n3:\n4:\n5:\n6:\n7:\n"


def one_column(cards, face_down=0):
    names = [f"<{card_name(c)}>" if i < face_down else card_name(c) for i, c in enumerate(cards)]
    return Game.from_text(f"Stock:\n1: {' '.join(names)}\n2:\n3:\n4:\n5:\n6:\n7:\n")


def marked_columns(picture):
    """The columns with gold in their middle, below the top row."""
    gold = (picture[100:] == GOLD).all(axis=2).any(axis=0)
    return [column for column in range(7) if gold[round((column + 0.55) * WIDTH / 7)]]


def test_each_picture_is_a_new_array_of_one_size():
    for game in Game.from_deal(37), Game.from_text(HEARTS_LEFT), one_column(range(52)):
        first = draw_table(game)
        assert (first.shape, first.dtype) == ((HEIGHT, WIDTH, 3), np.uint8)
        kept = first.copy()
        first[:] = 0
        assert np.array_equal(draw_table(game), kept)


@pytest.mark.parametrize("rules", [Rules(), Rules(any_card_fills_gap=True)])
def test_hidden_cards_change_no_pixel_and_no_letter(rules):
    game, chance = Game.from_deal(37, rules), random.Random(0)
    twin = sample_game(observe(game), rules, 1)
    assert twin.to_text() != game.to_text()
    assert ansi_table(twin) == ansi_table(game)
    while not game.over and game.moves < 40:
        twin = sample_game(observe(game), rules, game.moves)
        action = chance.choice(game.legal_actions())
        pictures = [draw_table(each, mark=action, caption="") for each in (game, twin)]
        assert np.array_equal(*pictures)
        game.play(action)


@pytest.mark.parametrize("strip", [10, 16, 28])
def test_the_top_strip_tells_all_cards_apart_without_colour(strip):
    strips = [np.array(card_face(card, strip).convert("L"))[:strip] < 160 for card in range(52)]
    assert all((a != b).any() for a, b in itertools.combinations(strips, 2))


@pytest.mark.parametrize("face_down", [0, 3, 25, 51])
def test_a_column_of_the_whole_deck_fits(face_down):
    picture = draw_table(one_column(range(52), face_down))
    felt = draw_table(Game.from_text(HEARTS_LEFT))
    assert np.array_equal(picture[-4:], felt[-4:])
    assert not np.array_equal(picture[-80:], felt[-80:])


def test_every_card_of_the_longest_column_shows():
    cards = list(range(52))
    picture = draw_table(one_column(cards), caption="")
    for depth in range(0, 52, 2):
        swapped = [*cards[:depth], cards[depth + 1], cards[depth], *cards[depth + 2 :]]
        changed_rows = (draw_table(one_column(swapped), caption="") != picture).any(axis=(1, 2))
        assert changed_rows.sum() >= 14


def test_the_top_row_shows_the_stock_and_the_lifted_runs():
    def paper(game, left, right):
        return (draw_table(game, caption="")[:90, left:right].min(axis=2) > 220).sum()

    fresh, late = Game.from_deal(37), Game.from_text(HEARTS_LEFT)
    assert paper(fresh, 0, 110) > 0 == paper(late, 0, 110)
    three_runs = paper(late, 420, WIDTH)
    late.play(26)
    assert paper(late, 420, WIDTH) > three_runs > 0 == paper(fresh, 420, WIDTH)


def test_a_mark_outlines_the_cards_and_where_they_go():
    game = Game.from_text(HEARTS_LEFT, Rules(any_card_fills_gap=True))
    assert marked_columns(draw_table(game)) == []
    assert marked_columns(draw_table(game, mark=26)) == [0, 1]
    assert marked_columns(draw_table(game, mark=49 + 7 * (51 - 2) + 5)) == [1, 5]
    dealing = draw_table(Game.from_deal(37), mark=48)
    assert marked_columns(dealing) == []
    assert (dealing[:100] == GOLD).all(axis=2).any()


def test_an_illegal_mark_is_refused_as_it_could_point_at_a_hidden_card():
    with pytest.raises(ValueError, match="not legal"):
        draw_table(Game.from_deal(37), mark=3)


@pytest.mark.parametrize("caption", ["7♥ → 8♥", "a long caption " * 100, "x" * 500])
def test_a_caption_stays_in_the_top_row(caption):
    game = Game.from_deal(37)
    changed = (draw_table(game, caption=caption) != draw_table(game, caption="")).any(axis=2)
    assert changed[:92, 100:432].sum() == changed.sum() > 0


def test_the_text_view():
    assert ansi_table(Game.from_deal(37)) == (
        "Stock: ## ## ##   Lifted: none   0 moves\n"
        " 1   2   3   4   5   6   7\n"
        "##  ##  ##  ##  QH  6S  4H\n"
        "##  ##  ##  ##  QC  AD  4C\n"
        "##  ##  ##  ##  8D  TC  6H\n"
        "4D  5H  4S  2C  JH  JD  5D\n"
        "3D  TS  5S  JC  QS  9H  9D\n"
        "7D  7C  9C  3C  3S  8H  6C\n"
        "TD  6D  2H  JS  8C  5C  TH\n"
    )
    game = Game.from_text(HEARTS_LEFT)
    game.play(26)
    heading, _, gaps = ansi_table(game).splitlines()
    assert heading == "Stock: dealt   Lifted: C D H S   Won in 1 move"
    assert gaps.split() == ["--"] * 7
