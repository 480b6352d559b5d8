import random
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from positions import ALL_RULES, late_position, random_ending

from scorpion_env import Game, Rules, observe, sample_game

WASP = Rules(any_card_fills_gap=True)
TABLE = """\
Stock: 3H 2H AH
1: <KD> QH 9H 5D 4H
2: JH TH
3:
4: <8H> 7H KH 6D
5: QD JD TD 9D 8D 7D AD 6H
6: 5H 4D 3D 2D
7:
"""
NINE = "9H with 2 riders onto TH (column 1 to 2)"
FIVE = "5D with 1 rider onto 6D (column 1 to 4)"
KING = "KH with 1 rider to the gap (column 4 to 7)"
ACE = "AD with 1 rider onto 2D (column 5 to 6)"
DEAL = "deal the stock"

READINGS = {
    NINE: [
        "9H",
        " 9h.\n",
        "9♥ -> 10♥",
        "9♥\ufe0f→10♥\ufe0f",
        "♥9 ♥10",
        "9H-TH",
        "9H TH",
        "9H>10H",
        "nine of hearts onto the ten",
        "Move the Nine of Hearts to the Ten of Hearts, please!",
        "I want to play the 9 of hearts",
        "the red nine",
        "I'll go with 9H onto TH",
        "9 onto 10",
        "9-10",
        "9H to 2",
        "9H on column 2",
        "9H in column 1 onto TH in column 2",
        "Move the 9♥ from the first column to the 2nd column",
        "the 9♥ onto the 10♥ in column 2",
        "column 1 to column 2",
        "col. 1 -> 2",
        "9H with 5D and 4H onto TH",
        "**9H** onto `TH`",
        "  1. 9H onto TH",
        "- 9H onto TH",
        "As it stands, 9H looks best. So 9H onto TH.",
        "5D is tempting, but I should not.\n\n**Move:** 9H onto TH\nThat frees QH.",
        "I won't deal yet. Final answer: 9H",
        "Not 5D. <answer>9H</answer>",
        r"Either 5D or 9H. \boxed{\text{9H onto TH}}",
        '{"why": "5D can wait", "move": "9H"}',
        "\uff19\uff28",
    ],
    FIVE: ["5d", "5D to 6", "five of diamonds", "5D to column 4", "5D on 6D", "5 D"],
    KING: ["KH to column 7", "KH 7", "K♥ to gap 7", "the king to the empty column seven", "KH->7"],
    ACE: ["AD", "ad", "ad to 2d", "the ace", "A♦", "ace of diamonds onto the two", "Ah, the ace."],
    DEAL: ["deal", "Stock", "I'll draw.", "the stock onto columns 1, 2 and 3", "Deal 3 cards"],
}

REFUSALS = [
    ("", "no move was found"),
    ("good game", "no move was found"),
    ("2", "no move was found"),
    ("48", "no move was found"),
    ("hearts", "no move was found"),
    ("column 1", "no move was found"),
    ("KH", r"could mean 'KH with 1 rider to the gap \(column 4 to 3\)' or 'KH .* to 7\)'"),
    ("the five", "could mean '5D .*' or '5H "),
    ("9H or 5D", "could mean"),
    ("9H\n5D", "could mean"),
    ("9H, then deal", "could mean"),
    ("Move: 9H\nMove: 5D", "could mean"),
    ("9H and 5D", "more than one move"),
    ("9H onto TH. That frees QH.", "more than one move"),
    ("nine of spaids", "a card's suit is"),
    ("1-2", "could mean 'AD .*' or '9H "),
    ("9H, TH", "more than one move"),
    ("9H onto TH, 5D onto 6D", "more than one move"),
    ("deal and play 9H", "more than one move"),
    ("KH to column 3 and column 7", "more than one move"),
    ("don't deal", "in doubt"),
    ("anything but not 9H", "in doubt"),
    ("9H? No.", "in doubt"),
    ("put something on the 9H", "name the card that moves"),
    ("TH 9H", "TH cannot go onto that card, only onto JH"),
    ("9H onto the ten of spades", "9H cannot go onto that card, only onto TH"),
    ("KH onto 6H", "KH cannot go onto that card, only to a gap"),
    ("9H to column 5", re.escape(f"does not fit the table, where 9H has '{NINE}'")),
    ("9H from column 2", "does not fit the table"),
    ("the black nine", "no legal move fits"),
    ("9H to the gap", "only a King can fill a gap"),
    ("8H", "8H is not face up"),
    ("7H", "8H is not face up"),
    ("4D", "5D is not the end of its column: it is in column 1, under the 4H"),
    ("3D onto 4D", "4D is in the same column as 3D"),
    ("9H" + " " * 9_999, "at most 10,000 characters"),
    (32, "must be text, not int"),
]


@pytest.mark.parametrize(
    ("text", "move"), [(text, move) for move, texts in READINGS.items() for text in texts]
)
def test_a_move_is_read_as_people_and_models_write_it(text, move):
    game = Game.from_text(TABLE)
    assert game.describe(game.parse_move(text)) == move
    assert game.moves == 0


@pytest.mark.parametrize(("text", "message"), REFUSALS, ids=lambda value: str(value)[:30])
def test_a_refusal_says_why(text, message):
    with pytest.raises(ValueError, match=message):
        Game.from_text(TABLE).parse_move(text)


def test_the_rules_decide_what_a_short_move_means():
    with pytest.raises(ValueError, match=r"could mean '9H .* onto TH .*' or '9H .* to the gap"):
        Game.from_text(TABLE, WASP).parse_move("9H")
    assert Game.from_text(TABLE, WASP).parse_move("9H onto TH") == 34
    with pytest.raises(ValueError, match="could mean"):  # the 7D, or the gap in column 7
        Game.from_text(TABLE.replace("7D AD 6H", "AD 6H 7D"), WASP).parse_move("6D to 7")
    with pytest.raises(ValueError, match="only when no other move is left"):
        Game.from_text(TABLE, Rules(deal_only_when_stuck=True)).parse_move("deal")
    with pytest.raises(ValueError, match="the game is over"):
        Game.from_text("1:\n2:\n3:\n4:\n5:\n6:\n7:").parse_move("deal")


def outcome(game, text):
    try:
        return game.parse_move(text)
    except ValueError as error:
        return str(error)


@pytest.mark.parametrize("rules", ALL_RULES)
def test_a_described_move_parses_back_to_itself_or_is_illegal(rules):
    rng = random.Random(5)
    for _ in range(15):
        for game in random_ending(rng, rules, 6), late_position(rng, rules, rng.randrange(30)):
            legal = game.legal_actions()
            for action in legal:
                assert game.parse_move(game.describe(action)) == action
            for action in set(rng.sample(range(413 if rules.any_card_fills_gap else 77), 40)):
                read = outcome(game, game.describe(action))
                assert read == action if action in legal else isinstance(read, str)


@pytest.mark.parametrize("rules", [Rules(), WASP])
def test_no_answer_depends_on_a_hidden_card(rules):
    rng = random.Random(6)
    forms = ["{}", "{} to the gap", "{} in column 1", "{} to column 2", "{} onto the nine"]
    for seed in range(4):
        game = late_position(rng, rules, 5 * seed)
        twin = sample_game(observe(game), rules, seed)
        assert twin.to_text() != game.to_text()
        for text in (f.format(r + s) for f in forms for r in "A23456789TJQK" for s in "CDHS"):
            assert outcome(game, text) == outcome(twin, text)


WORDS = re.findall(r"\w+|\W", " ".join(text for texts in READINGS.values() for text in texts))
GAMES = [Game.from_text(TABLE, rules) for rules in ALL_RULES]


@settings(max_examples=800, derandomize=True, database=None, deadline=None)
@given(
    st.sampled_from(GAMES),
    st.lists(st.sampled_from(WORDS) | st.text(max_size=4), max_size=9),
    st.sampled_from(["", " "]),
    st.sampled_from([1, 1, 1, 1, 300]),
)
def test_any_text_gives_a_legal_action_or_a_short_plain_reason(game, words, between, times):
    read = outcome(game, between.join(words * times))
    assert read in game.legal_actions() or (read.isascii() and 10 < len(read) < 400)
