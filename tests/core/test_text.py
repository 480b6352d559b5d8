import random
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from positions import late_position, random_ending

from scorpion_env import Game, Rules
from scorpion_env._game.text import decode_text

CLEAN = """\
Stock: 8S QD AC
1: <AS> <KH> <7S> 4D 3D 7D TD
2: <2D> <KC> <9S> 5H TS 7C 6D
3: <AH> <KD> <7H> 4S 5S 9C 2H
4: <2S> <KS> <3H> 2C JC 3C JS
5: QH QC 8D JH QS 3S 8C
6: 6S AD TC JD 9H 8H 5C
7: 4H 4C 6H 5D 9D 6C TH
"""
STOCK, *COLUMNS = CLEAN.splitlines(keepends=True)
UNLABELLED = re.sub(r"(?m)^\d: ", "", CLEAN)


def with_symbols(symbols):
    return re.sub(r"(?<=[2-9TJQKA])[CDHS]\b", lambda m: symbols["CDHS".index(m[0])], CLEAN)


SPELLINGS = {
    "lower case": CLEAN.lower(),
    "upper case": CLEAN.upper(),
    "tens": re.sub("T(?=[CDHS])", "10", CLEAN),
    "symbols": with_symbols("♣♦♥♠"),
    "outlined symbols": with_symbols("♧♢♡♤"),
    "emoji": with_symbols([symbol + "\ufe0f" for symbol in "♣♦♥♠"]),
    "commas": CLEAN.replace(" ", ", "),
    "tabs": CLEAN.replace(" ", "\t"),
    "no-break spaces": CLEAN.replace(" ", "\xa0"),
    "spreadsheet": CLEAN.replace(": ", ";").replace(" ", ";").replace("\n", ";;\n"),
    "quoted cells": re.sub(r"\S+", r'"\g<0>"', CLEAN),
    "byte-order mark": "\ufeff" + CLEAN,
    "Windows": CLEAN.replace("\n", "\r\n"),
    "old Mac": CLEAN.replace("\n", "\r"),
    "blank lines and spaces": "\n\n" + CLEAN.replace("\n", "  \n\n  "),
    "title": "Deal 37, as played\n=====\n" + CLEAN,
    "title with a card": "Can AS be freed?\n" + UNLABELLED,
    "title like a label": "Stock still to come\n1. Scorpion\n37\n" + CLEAN,
    "comments": "# mine\n" + CLEAN.replace("TD\n", "TD # an end\n"),
    "stock last": "".join(COLUMNS) + STOCK,
    "talon": CLEAN.replace("Stock", "Talon"),
    "no labels": UNLABELLED,
    "no labels, stock last": re.sub(r"(?m)^\d: ", "", "".join(COLUMNS)) + STOCK,
    "long labels": re.sub(r"(?m)^\d", r"Column \g<0>", CLEAN),
    "any order": "".join(reversed(CLEAN.splitlines(keepends=True))),
    "grouped brackets": CLEAN.replace("> <", " ").replace("8S QD AC", "<8S QD AC>"),
    "no final newline": CLEAN.strip(),
}

FAULTS = [
    (CLEAN.replace("6D", "4D"), "line 3: 4D is already on line 2; 6D is missing"),
    (CLEAN.replace(" 6D", ""), "^6D is missing$"),
    (CLEAN.replace("6D", "6X"), "line 3: '6X' is not a card"),
    ("A title\n\n" + UNLABELLED.replace("8S", "1S"), "line 3: '1S' is not a card"),
    (UNLABELLED.replace(STOCK, "").replace("4D", "4X") + STOCK, "line 1: '4X' is not a card"),
    (CLEAN.replace("8S QD", "8S"), "line 1: the stock has 3 cards or none, not 2; QD is missing"),
    ("".join(COLUMNS), "AC, 8S, QD are missing, and there is no 'Stock:' line"),
    (CLEAN + STOCK, "line 9: the stock is already on line 1"),
    (CLEAN.replace("7:", "6:"), "line 8: column 6 is already on line 7"),
    (CLEAN.replace("7:", "8:"), "line 8: columns are numbered from 1 to 7"),
    (CLEAN.replace("\n7:", ""), "found 6 of 7 columns"),
    (UNLABELLED.replace(" 6C", "\n6C"), "line 9: there are only 7 columns"),
    (CLEAN.replace("3D", "<3D>"), "line 2: 3D is face down on a face-up card"),
    (CLEAN.replace("<7S>", "<7S"), "line 2: a '<' has no partner"),
    (
        CLEAN.replace("> 4D 3D 7D TD", " 4D 3D 7D TD>"),
        "TD ends column 1, so it cannot be face down",
    ),
    ("1: KS QS JS TS 9S 8S 7S 6S 5S 4S 3S 2S AS\n2:\n3:\n4:\n5:\n6:\n7:", "finished run from KS"),
    ("", "no position found"),
    (CLEAN + " " * 70_000, "at most 65,536 characters"),
    (CLEAN.encode(), "must be text, not bytes"),
]


def test_deal_37_is_written_as_the_interface_shows():
    assert Game.from_deal(37).to_text() == CLEAN


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_other_spellings_give_the_same_game(spelling):
    assert Game.from_text(SPELLINGS[spelling]).to_text() == CLEAN


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_files_are_read_in_the_usual_encodings(encoding):
    assert (
        Game.from_text(decode_text(("Donne n° 37\n" + CLEAN).encode(encoding))).to_text() == CLEAN
    )


@pytest.mark.parametrize(("text", "message"), FAULTS, ids=[message for _, message in FAULTS])
def test_a_fault_is_named(text, message):
    with pytest.raises(ValueError, match=message):
        Game.from_text(text)


def test_positions_read_back_with_the_same_moves():
    rng, rules = random.Random(2), Rules(any_card_fills_gap=True)
    for _ in range(100):
        for game in (random_ending(rng, rules), late_position(rng, rules, 40)):
            again = Game.from_text(game.to_text(), rules)
            assert (again.to_text(), again.legal_actions()) == (
                game.to_text(),
                game.legal_actions(),
            )


PIECES = st.sampled_from([*"<>:\n\r #-,?0178", "??", "Deal 5\n", "Stock:", "KS", "10h", "4:", ""])
EDITS = st.tuples(st.integers(0, len(CLEAN)), st.integers(0, 30), PIECES | st.text(max_size=3))


@settings(max_examples=600, derandomize=True, database=None, deadline=None)
@given(st.just(CLEAN) | st.just(UNLABELLED) | st.text(), st.lists(EDITS, max_size=4))
def test_any_text_gives_a_game_that_reads_back_or_a_value_error(text, edits):
    for start, length, piece in edits:
        text = text[:start] + piece + text[start + length :]
    try:
        game = Game.from_text(text)
    except ValueError as error:
        assert len(str(error)) > 10
    else:
        assert Game.from_text(game.to_text()).to_text() == game.to_text()
