import contextlib
import itertools
import random
import re

import gymnasium as gym
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from positions import ALL_RULES, late_position, random_ending

from scorpion_agents._support.text_files import decode_text
from scorpion_env import Game, Rules, observe
from scorpion_env._game.determinization import game_from_table
from scorpion_env._game.position_text import mask
from scorpion_env.wrappers import TextGame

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
ROWS = [list(row) for row in zip(*(column.split()[1:] for column in COLUMNS), strict=True)]
HEADING = [f"Column {number}" for number in range(1, 8)]
BARE = re.sub("[<>]", "", CLEAN)
MASKED = mask(CLEAN, 37)


def table(rows, between=" ", edge=""):
    return "".join(f"{edge}{between.join(row)}{edge}\n" for row in rows)


def marked_by(sign):
    """The face-down cards have no brackets, and `sign` follows them."""
    return re.sub("[<>]", "", re.sub(r"> (?!<)", sign, CLEAN))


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
    "square brackets": CLEAN.translate(str.maketrans("<>", "[]")),
    "round brackets": re.sub(r"(?m)^(\d):", r"\1)", CLEAN.translate(str.maketrans("<>", "()"))),
    "piles and reserve": re.sub(r"(?m)^\d", r"Pile \g<0>", CLEAN).replace("Stock", "Reserve"),
    "a colon for a label": re.sub(r"(?m)^\d", "", CLEAN),
    "a bar after the face-down cards": marked_by(" | "),
    "a bar and brackets": re.sub(r"> (?!<)", "> | ", CLEAN),
    "bars between all cards": table(map(str.split, CLEAN.splitlines()), " | ", "|"),
    "rows": STOCK + table(ROWS),
    "rows, lined up": table([[cell.center(6) for cell in row] for row in ROWS]) + "\n" + STOCK,
    "rows called rows": STOCK + table([f"Row {n}:", *row] for n, row in enumerate(ROWS, 1)),
    "rows under numbers": table(["1234567", *ROWS], "\t") + STOCK,
    "rows under a heading": table([HEADING, *ROWS, STOCK.split()], ","),
    "numbered rows under a heading": STOCK
    + table([["", *HEADING], *([str(n), *row] for n, row in enumerate(ROWS))], ";"),
    "rows in Markdown": STOCK + table([HEADING, ["---"] * 7, *ROWS], " | ", "|"),
    "masks": MASKED,
    "masks without brackets": re.sub("[<>]", "", MASKED),
    "masks and long labels": re.sub(r"(?m)^\d", r"Column \g<0>", MASKED),
    "masks and no labels": re.sub(r"(?m)^\d: |[<>]", "", MASKED),
    "masks in rows": "Deal 37\n" + STOCK + re.sub("<..>", "??", table(ROWS)),
    "some masks": "Deal 37\n" + CLEAN.replace("KH", "??").replace("QD", "??"),
    "masks under PySolFC's number": MASKED.replace("Deal 37", "Game #37"),
    "masks under a long number": MASKED.replace("37", "00000-00000-00000-00037"),
    "a title that asks": "Winnable ??\nRules of thumb\n" + CLEAN,
}

FAULTS = [
    (CLEAN.replace("6D", "4D"), "line 3: 4D is already on line 2; 6D is missing"),
    (CLEAN.replace(" 6D", ""), "^6D is missing$"),
    (CLEAN.replace("6D", "6X"), "line 3: '6X' is not a card"),
    ("A title\n\n" + UNLABELLED.replace("8S", "1S"), "line 3: '1S' is not a card"),
    (UNLABELLED.replace(STOCK, "").replace("4D", "4X") + STOCK, "line 1: '4X' is not a card"),
    (CLEAN.replace("8S QD", "8S"), "^QD is missing"),
    (CLEAN.replace(" AC\n", "\n").replace("TH", "TH AC"), "the stock has 3 cards or none, not 2"),
    ("".join(COLUMNS), "AC, 8S, QD are missing, and there is no 'Stock:' line"),
    (CLEAN + STOCK, "line 9: the stock is already on line 1"),
    (CLEAN.replace("7:", "6:"), "line 8: column 6 is already on line 7"),
    (CLEAN.replace("7:", "8:"), "line 8: there are only 7 columns, numbered from 1"),
    (CLEAN.replace("\n7:", ""), "found 6 of 7 columns"),
    (UNLABELLED.replace(" 6C", "\n6C"), "line 9: there are only 7 columns"),
    (CLEAN.replace("3D", "<3D>"), "line 2: 3D is face down on a face-up card"),
    (CLEAN.replace("<7S>", "<7S"), "line 2: a '<' has no partner"),
    (
        CLEAN.replace("> 4D 3D 7D TD", " 4D 3D 7D TD>"),
        "TD ends column 1, so it cannot be face down",
    ),
    ("1: KS QS JS TS 9S 8S 7S 6S 5S 4S 3S 2S AS\n2:\n3:\n4:\n5:\n6:\n7:", "finished run from KS"),
    (STOCK + re.sub("[<>]", "", table(ROWS)), "line 2: these lines could be the table's rows or"),
    (re.sub(r"(?m)^\d: ", "", Game.from_deal(37, None, (3, 3, 3)).to_text()), "could be the"),
    (STOCK + table(ROWS).replace(" TH", "\nTH"), "line 8: the table is typed row by row"),
    (
        STOCK + table([HEADING, *ROWS[:6], "-" * 7, ROWS[6]]),
        "line 10: column 1 has an empty cell in it",
    ),
    (table([HEADING]) + UNLABELLED, "line 3: these lines could be the table's rows or"),
    (table([HEADING[::-1], *ROWS]) + STOCK, "line 1: a heading names the columns from 1 to 7"),
    (marked_by("; "), "line 2: the punctuation may or may not mark face-down cards"),
    (marked_by("\t"), "line 2: the punctuation may"),
    (re.sub("<(..)>", lambda card: card[1].lower(), CLEAN), "line 2: the lower case may"),
    (BARE.replace("3D ", "3D | "), "line 2: the bar may"),
    (CLEAN.replace("4D ", "4D | "), "line 2: the bar may"),
    (MASKED.replace("37", "38"), "is this really deal 38"),
    (MASKED.replace("3D", "??"), r"line 3: \?\? is face down on a face-up card"),
    (MASKED.replace("Stock:", "Stock: ??"), "line 2: no card was dealt where"),
    (CLEAN + "Lifted: hearts", "line 9: HEARTS is a lifted suit, but its cards are in play"),
    ("Foundations: H-K\n" + CLEAN, "line 1: H-K is a lifted suit, but its cards are in play"),
    (CLEAN + "Rules: Spider", "line 9: the rules are 'standard', or"),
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


def test_a_late_table_reads_the_same_by_rows():
    rng = random.Random(3)
    for _ in range(40):
        game = late_position(rng, Rules(), rng.randrange(25))
        stock, *lines = game.to_text().splitlines(keepends=True)
        for between, empty in (",", ""), ("\t", ""), (" ", "-"):
            rows = itertools.zip_longest(*(line.split()[1:] for line in lines), fillvalue=empty)
            text = stock + table([HEADING, *rows], between)
            assert Game.from_text(text).to_text() == game.to_text()


def numbered_rows(game):
    stock, *lines = game.to_text().splitlines(keepends=True)
    rows = itertools.zip_longest(*(line.split(":")[1].split() for line in lines), fillvalue="-")
    return stock + table([f"{number}:", *row] for number, row in enumerate(rows, start=1))


@pytest.mark.parametrize("face_down", [(3, 3, 3, 3), (2, 2, 2, 2), (1, 1, 1, 1)])
def test_numbered_rows_are_not_taken_for_columns(face_down):
    text = numbered_rows(Game.from_deal(37, None, face_down))
    for typed in text, re.sub(r"(?<=\d):", ".", text), mask(text, 37):
        with pytest.raises(ValueError, match="could be the table's rows or its columns"):
            Game.from_text(typed)
    headed = text.replace("\n", f"\n{table([HEADING])}", 1)
    assert Game.from_text(headed).to_text() == Game.from_deal(37, None, face_down).to_text()


def test_numbered_rows_with_empty_cells_are_not_taken_for_columns():
    columns = ["<2H> KH QH JH", "TH 9H", "", "8H 7H", "6H", "5H 4H 3H", "AH"]
    game = Game.from_text("".join(f"{n}: {cards}\n" for n, cards in enumerate(columns, start=1)))
    with pytest.raises(ValueError, match="could be the table's rows or its columns"):
        Game.from_text(numbered_rows(game) + "5:\n6:\n7:")


@pytest.mark.parametrize("face_down", [(4, 4, 4), (4,), (4, 4), (1, 4, 2)])
def test_columns_that_look_like_rows_read_back(face_down):
    game = Game.from_deal(37, None, face_down)
    settings = {"face_down": face_down, "reveal_hidden": True, "winnable_only": False}
    shown = TextGame(gym.make("Scorpion-v0", **settings))
    for text in game.to_text(), shown.reset(options={"deal": 37})[0]:
        again = Game.from_text(text)
        assert (again.columns, again.face_down) == (game.columns, game.face_down)


@pytest.mark.parametrize("rules", ALL_RULES)
def test_a_text_for_a_language_model_is_read_with_its_rules(rules):
    env, rng = TextGame(gym.make("Scorpion-v0", **vars(rules)), repeat_rules=True), random.Random(0)
    text, game = env.reset(seed=0)[0], env.unwrapped.game
    while not game.over and game.moves < 40:
        table_alone = re.search(r"Stock:(?s:.*)Lifted: .*", text)[0]
        for read in game_from_table(text, None), game_from_table(table_alone, rules):
            assert read.rules == rules and (observe(read) == observe(game)).all()
        text = env.step(rng.choice([*map(game.describe, game.legal_actions()), "2H"]))[0]


def test_without_labels_a_position_is_read_rightly_or_refused():
    rng, read = random.Random(4), 0
    for _ in range(100):
        game = Game.from_deal(rng.randrange(1, 999), None, rng.choice([None, (1,) * 4, (3,) * 3]))
        while not game.over and rng.random() < 0.9:
            game.play(rng.choice(game.legal_actions()))
        stock, *lines = game.to_text().splitlines(keepends=True)
        columns = [line.split()[1:] for line in lines]
        rows = list(itertools.zip_longest(*columns, fillvalue=""))
        lined_up = [[cell.ljust(4) for cell in row] for row in rows]
        for text in table(columns), table(rows, ","), table(lined_up):
            with contextlib.suppress(ValueError):
                assert Game.from_text(stock + text).to_text() == game.to_text()
                read += 1
    assert read > 180


@pytest.mark.parametrize(
    ("text", "columns"),
    [
        ("Foundations: C-K D-K S-K\n{}\n\n{}\n\n\n\n\n", (1, 3)),
        ("Foundations: C-K D-K S-K H-0\n\n{}\n{}", (2, 3)),
        ("Foundations: C-K D-K S-K\nTalon:\n{}\n{}\n" + "\n" * 9, (1, 2)),
        ("Stock: none\n\n\n{}\n\n\n\n{}\n", (3, 7)),
        ("{}\n(empty)\n-\n{}\n:\n:\n:", (1, 4)),
    ],
)
def test_gaps_are_read_from_blank_lines(text, columns):
    game = Game.from_text(text.format("<2H> KH QH JH TH 9H 8H 7H", "6H 5H 4H 3H AH"))
    assert tuple(number for number, cards in enumerate(game.columns, 1) if cards) == columns


def test_blank_lines_that_leave_the_gaps_in_doubt_are_refused():
    with pytest.raises(ValueError, match="found 2 of 7 columns"):
        Game.from_text("Foundations: C-K\nTalon: 3H 2H AH\n\nKH QH JH TH 9H\n\n8H 7H 6H 5H 4H\n")


@pytest.mark.parametrize("face_down", [(), (1, 1, 1, 1), (4, 4, 4), (6, 5, 4, 0, 2, 1, 6)])
def test_masks_stand_for_the_cards_of_any_face_down_pattern(face_down):
    game, rng = Game.from_deal(10**19 + 7, None, face_down), random.Random(0)
    while not game.over:
        assert Game.from_text(mask(game.to_text(), 10**19 + 7)).to_text() == game.to_text()
        game.play(rng.choice(game.legal_actions()))


@pytest.mark.parametrize("rules", ALL_RULES)
def test_a_position_carries_its_rules_and_refuses_others(rules):
    text = mask(CLEAN, 37, rules)
    assert Game.from_text(text).rules == Game.from_text(text, rules).rules == rules
    for other in set(ALL_RULES) - {rules}:
        with pytest.raises(ValueError, match="line 10: the position has its own rules"):
            Game.from_text(text, other)


@pytest.mark.parametrize("line", ["Rules: Wasp", "rules,any_card_fills_gap,,", '"Rules:" "wasp"'])
def test_rules_can_be_typed(line):
    assert Game.from_text(f"{line}\n{CLEAN}").rules == Rules(any_card_fills_gap=True)


PIECES = st.sampled_from([*"<>[:|\n\r #-,?0178", "??", "Deal 5\n", "Stock:", "KS", "10h", "4:", ""])
EDITS = st.tuples(st.integers(0, len(CLEAN)), st.integers(0, 30), PIECES | st.text(max_size=3))


@settings(max_examples=600, derandomize=True, database=None, deadline=None)
@given(
    st.sampled_from([CLEAN, UNLABELLED, MASKED, STOCK + table(ROWS, ",")]) | st.text(),
    st.lists(EDITS, max_size=4),
)
def test_any_text_gives_a_game_that_reads_back_or_a_value_error(text, edits):
    for start, length, piece in edits:
        text = text[:start] + piece + text[start + length :]
    try:
        game = Game.from_text(text)
    except ValueError as error:
        assert len(str(error)) > 10
    else:
        assert Game.from_text(game.to_text()).to_text() == game.to_text()
