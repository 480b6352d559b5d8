import copy
import pickle
import random

import pytest
from naive import NAMES, NaiveGame
from positions import ALL_RULES, random_ending

from scorpion_env import Game, Rules, solve

DEAL = 48
SPADES = "KS QS JS TS 9S 8S 7S 6S 5S 4S 3S 2S AS"
HEARTS = SPADES.replace("S", "H")


def table(*columns, stock="", rules=None):
    columns = [*columns, *[""] * (7 - len(columns))]
    lines = [f"Stock: {stock}", *(f"{i + 1}: {column}" for i, column in enumerate(columns))]
    return Game.from_text("\n".join(lines), rules)


def join(name):
    return NAMES.index(name)


def to_gap(name, column):
    return 49 + 7 * (51 - NAMES.index(name)) + column - 1


def column(game, number):
    return " ".join(NAMES[card] for card in game.columns[number - 1])


@pytest.mark.parametrize("rules", ALL_RULES, ids=str)
def test_random_games_equal_the_naive_rules(rules):
    rng, wins = random.Random(1), 0
    for index in range(240):
        if index % 3:
            game = random_ending(rng, rules)
        else:
            game = Game.from_deal(rng.randrange(1, 10**6), rules)
        naive = NaiveGame.like(game)
        for _ in range(80):
            moves = naive.moves()
            assert game.legal_actions() == sorted(moves)
            assert (game.columns, game.face_down, game.stock) == naive.position()
            assert (game.won, game.over) == (naive.won, not moves)
            if not moves:
                break
            joins = [action for action in moves if action < DEAL and rng.random() < 0.8]
            action = rng.choice(joins or sorted(moves))
            game.play(action)
            naive = naive.after(moves[action])
        wins += game.won
    assert wins > 10


@pytest.mark.parametrize(
    "number", [1, 31_999, 32_000, 2**32 - 1, 2**32, 2**53, 2**63, 2**64 - 1, 2**64, 10**20 - 1]
)
def test_deals_equal_the_naive_shuffle(number):
    game = Game.from_deal(number)
    assert NaiveGame.like(game).position() == NaiveGame.from_deal(number, Rules()).position()


def test_a_run_with_a_face_down_king_is_not_lifted():
    game = table("<KS> QS JS TS 9S 8S 7S 6S 5S 4S 3S 2S", "AS")
    game.play(join("AS"))
    assert column(game, 1) == SPADES
    assert (game.over, game.won) == (True, False)


def test_a_card_on_its_face_down_parent_never_moves_without_the_house_rule():
    columns = "<9S> 8S 7S 6S 5S 4S 3S 2S", "KS QS JS TS", "AS"
    assert table(*columns).legal_actions() == [join("AS")]
    assert solve(table(*columns)).winnable is False
    assert solve(table(*columns, rules=Rules(any_card_fills_gap=True))).winnable is True


def test_a_card_cannot_join_a_parent_in_its_own_column():
    game = table("KS 6S 5S 4S 3S 2S AS QS JS TS 9S 8S 7S")
    assert game.legal_actions() == []
    with pytest.raises(ValueError, match="game is over"):
        game.play(join("6S"))


def test_the_win_follows_from_the_position_right_after_the_last_lift():
    game = table(SPADES[:-3], "AS")
    game.play(join("AS"))
    assert (game.won, game.over, game.moves, game.legal_actions()) == (True, True, 1, [])
    assert Game.from_text(game.to_text()).won


def test_the_game_is_not_stuck_while_the_stock_remains():
    game = table("KS QS JS TS 9S 8S 7S 6S 5S 4S", stock="AS 2S 3S")
    assert (game.over, game.legal_actions()) == (False, [DEAL])


def test_the_stock_can_lift_a_run_and_head_a_gap():
    game = table(f"<2H> {SPADES[:-3]}", "", "KH QH JH TH 9H 8H 7H 6H 5H 4H", stock="AS AH 3H")
    game.play(DEAL)
    assert (column(game, 1), column(game, 2), game.face_down[0]) == ("2H", "AH", 0)


def test_moving_off_a_run_lifts_it_and_the_one_beneath():
    game = table(f"{HEARTS} {SPADES} AC", "KC QC JC TC 9C 8C 7C 6C 5C 4C 3C 2C")
    game.play(join("AC"))
    assert game.won


def test_a_gap_takes_only_a_king_that_heads_no_column():
    columns = "AS KS QS JS TS 9S 8S 7S 6S 5S 4S 3S", HEARTS[:-3] + " 2S AH"
    assert table(*columns).legal_actions() == [
        join("2S"),
        *(to_gap("KS", number) for number in range(3, 8)),
    ]
    anything = table(*columns, rules=Rules(any_card_fills_gap=True)).legal_actions()
    assert to_gap("QH", 3) in anything
    assert to_gap("AS", 3) not in anything


def test_the_stock_can_be_made_to_wait():
    assert DEAL in Game.from_deal(37).legal_actions()
    game = Game.from_deal(37, Rules(deal_only_when_stuck=True))
    with pytest.raises(ValueError, match="only when no other move"):
        game.play(DEAL)


def test_undo_takes_back_turned_cards_and_lifts():
    game, texts = Game.from_deal(37), []
    for action in solve(game).actions:
        texts.append(game.to_text())
        game.play(action)
    while texts:
        game.undo()
        assert (game.to_text(), game.moves) == (texts.pop(), len(texts))
    with pytest.raises(ValueError, match="no move to undo"):
        game.undo()


@pytest.mark.parametrize(
    "clone", [Game.copy, copy.copy, copy.deepcopy, lambda game: pickle.loads(pickle.dumps(game))]
)
def test_a_copy_is_independent(clone):
    game = Game.from_deal(37)
    game.play(DEAL)
    text, other = game.to_text(), clone(game)
    other.undo()
    assert other.to_text() == Game.from_deal(37).to_text()
    assert (game.to_text(), game.moves) == (text, 1)


@pytest.mark.parametrize(
    ("action", "cause"),
    [
        (join("AS"), "AS is not face up"),
        (join("3D"), "4D is in the same column"),
        (join("4D"), "5D is not the end"),
        (join("JD"), "QD is not face up"),
        (to_gap("QH", 1), "column 1 is not empty"),
        (-1, "from 0 to 412"),
        (1.0, "whole number"),
        (True, "whole number"),
    ],
)
def test_an_illegal_move_names_its_cause_and_changes_nothing(action, cause):
    game = Game.from_deal(37)
    with pytest.raises(ValueError, match=cause):
        game.play(action)
    assert (game.to_text(), game.moves) == (Game.from_deal(37).to_text(), 0)


@pytest.mark.parametrize("number", [0, -1, 10**20, 37.0, "37", None, True, 2**20_000], ids=type)
def test_a_bad_deal_number_is_refused(number):
    with pytest.raises(ValueError, match="deal number"):
        Game.from_deal(number)


def test_bad_rules_are_refused():
    with pytest.raises(ValueError, match="any_card_fills_gap must be True or False"):
        Rules(any_card_fills_gap="false")
    with pytest.raises(ValueError, match="rules must be"):
        Game.from_deal(1, {"any_card_fills_gap": True})


def test_moves_in_words_give_no_hidden_card_away():
    game = Game.from_deal(37)
    assert game.describe(join("5D")) == "5D with 3 riders onto 6D (column 7 to 2)"
    assert game.describe(DEAL) == "deal the stock"
    assert game.describe(join("AS")) == "AS onto 2S"
    assert game.describe(to_gap("KS", 5)) == "KS to the gap in column 5"


def test_a_notebook_gets_a_picture():
    assert Game.from_deal(37)._repr_png_().startswith(b"\x89PNG")
