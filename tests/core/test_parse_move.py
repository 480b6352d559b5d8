import json
import random
import re
from pathlib import Path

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
        "I'll play the 9♥.",
        "Okay, let’s move the 9H (with the 5D and 4H riding along) onto the TH.",
        "My move is:\n\n```text\n9H onto TH\n```",
        "5D is tempting, but I should not.\n\n**Move:** 9H onto TH\nThat frees QH.",
        "I won't deal yet. Final answer: 9H",
        "Not 5D. <answer>9H</answer>",
        r"Either 5D or 9H. \boxed{\text{9H onto TH}}",
        '{"why": "5D can wait", "move": "9H"}',
        "\uff19\uff28",
        "9H onto TH (1→2) 🎉",
        "9H (column 1) onto TH (column 2)",
        "Move the 9H over to the TH at the end of column 2",
        "9H, together with the two cards on top of it, onto TH",
        "9H with its riders on top of TH",
        "9H onto TH. That frees QH.",
        "I think the strongest play here is to put the 9♥ on the 10♥.",
        "Looking at the table, I'd move 9H onto TH to uncover the QH. Good luck!",
        "The TH ends column 2, so I'll play 9H onto TH.",
        "9H onto TH is the best move, as it builds the hearts.",
        "Move: 9H onto TH\n\nThis keeps the stock for later and sets up QH onto KH.",
        "Move: 9H onto TH\nThe nine of hearts takes two cards along. It doesn't turn a card yet.",
        "- Move: 9H onto TH",
        "{'move': '9H onto TH'}",
        '```json\n{\n  "move": "9H onto TH",\n  "confidence": 0.9\n}\n```',
        r"$9\heartsuit \rightarrow 10\heartsuit$",
        r"\boxed{9\textcolor{red}{\heartsuit}\;\text{onto}~\mathrm{TH}}",
        r'{"move": "9\u2665 onto 10\u2665"}',
    ],
    FIVE: ["5d", "5D to 6", "five of diamonds", "5D to column 4", "5D on 6D", "5 D"],
    KING: [
        *("KH to column 7", "KH 7", "K♥ to gap 7", "the king to the empty column seven", "KH->7"),
        *("KH onto column 7 (empty)", "KH into an empty column (column 7)", "KH, to column 7"),
    ],
    ACE: ["AD", "ad", "ad to 2d", "the ace", "A♦", "ace of diamonds onto the two"],
    DEAL: ["deal", "Stock", "I'll draw.", "the stock onto columns 1, 2 and 3", "Deal 3 cards"],
}

# In each, `{yes}` is the move that is meant, and `{no}` another legal one.
MARKED_REPLIES = [
    "<think>Move: {no}</think>{yes}",
    "<THINKING>I use <thinking> tags. <answer>{no}</answer></THINKING>\n{yes}",
    "<think><reasoning>x</reasoning>\nMove: {no}\n</think> {yes}",
    "Move: {no}? No.\n</think>\n\n{yes}",
    "<answer>{yes}</answer>\n<reasoning>\nMove: {no} is worse.</reasoning>",
    "<scratchpad>{no}</scratchpad><reflection>{no}</reflection>{yes}",
    "[THINK]Move: {no}[/THINK]{yes}",
    "◁think▷Move: {no}◁/think▷{yes}",
    "<seed:think>Move: {no}</seed:think>{yes}",
    "<|begin_of_thought|>{no}<|end_of_thought|><|begin_of_solution|>{yes}<|end_of_solution|>",
    "<|START_THINKING|>{no}<|END_THINKING|><|START_RESPONSE|>{yes}<|END_RESPONSE|>",
    "<|channel|>analysis<|message|>{no}<|end|><|start|>assistant<|channel|>final<|message|>{yes}",
    "analysisMove: {no} looks bad.assistantfinal{yes}",
    "<|channel>thought\nMove: {no}<channel|>{yes}",
    "Move: {yes}<|im_end|>",
    "{yes}<\uff5cend▁of▁sentence\uff5c>",
    "Move: {yes}</s><pad><pad>",
    "Move: {no}\n\nWait, that is wrong.\n\nMove: {yes}",
    "Move: {no}. No, wait. Move: {yes}",
    "{no} loses, so my final answer is: {yes}!",
    "Thought: {no} is weak.\nACTION: {yes}",
    "{no} is weak.\n**Best move:**\n> {yes}",
    "{no} is weak.\n✅ __Move__: `{yes}`",
    "{no}不好。Move\uff1a{yes}。",
    'Move: "{yes}"',
    "Move: {yes} (this frees the QH)",
    "Move: {yes}, because it uncovers a card.",
    "Move: {yes} - to free the QH",
    '{{"reasoning": "{no} is weak", "best_move": "{yes}", "next": "{no}"}}',
    '{{"move": "{yes}", "alternatives": [{{"move": "{no}"}}], "worst": {{"move": "{no}"}}}}',
    '{{"move": "{yes}", "thought": "I had written \\"no\\". Move: {no}"}}',
    "Move: {yes} (the best option)",
    'play(move="{yes}")',
    "Previous move: {no}\nMove: {yes}",
    "{no} is not bad, but to avoid losing I prefer this:\n\nMove: {yes}",
    "{no} is weak.\n### Answer\n\n{yes}\n\nIt is safe.",
    "I answer in <answer></answer> tags, not {no}.\n<answer>\n{yes}\n</answer>",
    "Not {no}.\n<final_answer>Move: {yes}</final_answer>",
    r"Not {no}. Final Answer: The final answer is $\boxed{{\text{{{yes}}}}}$. I hope it is right.",
    "Options:\n- Move: {no}\n  Weak.\n1. Move: {no}\n\nMove: {yes}",
    "Move: {no}\nMove: {yes}\nMove: {no}\n**Final answer:** {yes}",
    "Move: {yes}\n{no} is weak.\nMove: {yes}",
    "{no} is weak.\nIn conclusion: chosen move: {yes} 👍",
]
NO_ANSWERS = [
    "<think>Move: {no}",
    "Move: {no}\n<think>Is that right",
    "<think><reasoning>x</reasoning>\nMove: {no}",
    "<think>Move: {no}</think>",
    "<|channel|>analysis<|message|>Move: {no}",
    "Move: {no}\nOn second thought, no. Move:",
    "Move: {no}\n\nWait, that loses. I prefer another.",
    "Move: {no}\nNext move: {yes}",
    "Move: {no} or {yes}",
    "Move: {no}, then {yes}",
    "Move: {no}?",
    "Move: {no} (illegal)",
    "Move: {no} would lose",
    "Move: {no}, which frees a card, but {yes} is better",
    "Move: not {no}",
    "Move: {no}, best is {yes}",
    "Move:\n- {no}\n- {yes}",
    "Possible move: {no}",
    'End with a line such as "Move: {no}".',
    "Use this form, e.g. Move: {no}",
    "<answer>{no}\n{yes}</answer>",
    r"\boxed{{\neg {no}}}",
    '{{"move": null, "avoid": "{no}"}}',
    "~~{no}~~",
    "❌ {no}",
    "{no}?",
    "{no} frees a card",
    "Avoid {no}.",
    "I would never play {no}.",
    "不要 {no}",
    "{no} wäre ein Fehler.",
    "Let me list the moves:\n- {no}\n-",
    "- {no}\n- {yes}",
    "lorem ipsum {no} dolor",
    "Move: {yes}\nMove: {no}",
    "Final answer: {yes}\nFinal answer: {no}",
    "Plan 1\nMove: {yes}\nPlan 2\nMove: {no}\nI take the first.",
    "Move: {yes}\nHmm, what else?\nMove: {no}\nThe first was right.",
    "Move: {yes}\nI also saw:\n- Move: {no}",
    "I play {yes}.\nNext move: {no}",
    "I play {yes}.\n\nRejected:\nMove: {no}",
    "Move: {no}\n\nI'll go with {yes}.",
    "Move: {no}\nMejor: {yes}",
    "Move: {no}\nTo free a card I need {yes}.",
    "Move: {no}\n\nThat would be a blunder.",
    "Move: {no}\n\nBut that buries a card.",
    "Move: {no}\nI take that back.",
    "Move: {no}, unless it blocks a King",
    "If the stock were gone, I would play {no}.",
    "Moves to avoid\n{no}",
    r"I would not play \boxed{{{no}}}",
    r"\boxed{{{yes}}} or else \boxed{{{no}}}",
    '{{"name": "play", "arguments": {{"move": "{no}"}}}}',
    '{{"move": {{"skip": "{no}"}}}}',
    '{{"move": "{yes}", "move": "{no}"}}',
    '{{"move": ["{no}", "{yes}"]}}',
    "{{'action': '{yes}', 'else': {{'action': '{no}'}}}}",
]

NO_MOVES = [
    *("", "good game", "2", "two", "48", "hearts", "column 1", "Ah.", "As", "a diamond", "1 9H"),
    *("9H or 5D", "9H and 5D", "nine of spaids", "deal and play 9H"),
    *("KH to column 3 and column 7", "put something on the 9H", "9H onto", "9H <- TH"),
    *("Stock: ?? ?? ??", "Good deal", "Let's deal with the 9H", "It's a draw", "Ah, the ace."),
    *("Okay, so the 9H", "Now the stock"),
    *("move it to the 9H", "9H onto the foundation"),
]
REFUSALS = [
    *((text, "no move was found") for text in NO_MOVES),
    ("KH", r"could mean 'KH with 1 rider to the gap \(column 4 to 3\)' or 'KH .* to 7\)'"),
    ("Move: 9H\nMove: 5D", "names more than one move: end with one line such as"),
    ("Move: 9H\nNo, wait.", "in doubt or taken back"),
    ("the five", "could mean '5D .*' or '5H "),
    ("1-2", "could mean 'AD .*' or '9H "),
    ("TH 9H", "TH cannot go onto that card, only onto JH"),
    ("9H onto the ten of spades", "9H cannot go onto that card, only onto TH"),
    ("KH onto 6H", "KH cannot go onto that card, only to a gap"),
    ("9H to column 5", re.escape(f"does not fit the table, where 9H has '{NINE}'")),
    ("9H from column 2", "does not fit the table"),
    ("the jack", "no legal move fits"),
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


def test_the_labelled_replies_are_never_misread_and_seldom_refused():
    """The replies are model-written and model-labelled, and the grammar was built with them."""
    lines = (Path(__file__).parents[1] / "data/replies.jsonl").read_text(encoding="utf-8")
    refused = []
    for case in map(json.loads, lines.splitlines()):
        game = Game.from_deal(case["deal"])
        for action in case["after"]:
            game.play(action)
        read = outcome(game, case["reply"])
        assert isinstance(read, str) or read == case["meant"], case
        if case["meant"] is not None and not case["may_refuse"]:
            refused.append(isinstance(read, str))
    assert sum(refused) < 0.03 * len(refused)


PAIRS = [(NINE, DEAL), (DEAL, "9H onto TH"), (KING, "5D")]


@pytest.mark.parametrize("reply", MARKED_REPLIES)
def test_the_one_marked_answer_outside_the_thinking_counts(reply):
    game = Game.from_text(TABLE)
    for yes, no in PAIRS:
        assert game.describe(game.parse_move(reply.format(yes=yes, no=no))) == yes


@pytest.mark.parametrize("reply", NO_ANSWERS)
def test_a_move_that_is_only_mentioned_is_not_played(reply):
    for yes, no in PAIRS:
        with pytest.raises(ValueError):
            Game.from_text(TABLE).parse_move(reply.format(yes=yes, no=no))


def test_a_final_answer_is_read_whatever_came_before():
    game = Game.from_text(TABLE)
    for reply in (*MARKED_REPLIES, *NO_ANSWERS[5:]):
        text = reply.format(yes=FIVE, no=DEAL)
        if "final answer" not in text.lower():
            assert game.describe(game.parse_move(f"{text}\nFinal answer: KH to column 7")) == KING


@pytest.mark.slow
@pytest.mark.parametrize(
    "piece",
    [
        " ",
        "\n",
        "_ ",
        ". ",
        "<think>",
        "</think>",
        "<answer>",
        "\\boxed{",
        "Move: 5D. ",
        '"a": [',
        '"move": ',
        "Move\n",
        "<|",
        "\u0301\u0316",
        "with king hearts ",
        "( ",
        "9H ",
        "the ",
        '{"a":',
    ],
)
def test_a_reply_of_a_million_characters_is_read(piece):
    """Any pattern that is not linear makes this run for hours."""
    game, filler = Game.from_text(TABLE), piece * (1_000_000 // len(piece))
    assert game.parse_move(f"{filler}]</think>\nMove: 9H") == 34
    for reply in f"Move: 9H {filler[:9_900]}x", f"Move: 9H\n{filler}", f"{filler}\nMove: 9H":
        outcome(game, reply)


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


SAMPLES = [*(text for texts in READINGS.values() for text in texts), *MARKED_REPLIES]
WORDS = sorted(set(re.findall(r"<[^<>]*>|\w+|\W", " ".join(SAMPLES))))
GAMES = [Game.from_text(TABLE, rules) for rules in ALL_RULES]


@settings(max_examples=400, derandomize=True, database=None, deadline=None)
@given(
    st.sampled_from(GAMES),
    st.lists(st.sampled_from(WORDS) | st.text(max_size=4), max_size=9),
    st.sampled_from(["", " "]),
    st.sampled_from([1, 1, 1, 1, 300]),
)
def test_any_text_gives_a_legal_action_or_a_short_plain_reason(game, words, between, times):
    read = outcome(game, between.join(words * times))
    assert read in game.legal_actions() or (read.isascii() and 10 < len(read) < 400)
