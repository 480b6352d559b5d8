import json
import random
import re
import runpy
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner
from hypothesis import given, settings
from hypothesis import strategies as st

from scorpion_agents import make_puzzles, move_values, score_reply
from scorpion_agents._cli import main
from scorpion_agents._puzzles import lists, make
from scorpion_agents._puzzles.make import candidates, walk
from scorpion_agents._puzzles.rows import Puzzle, as_row
from scorpion_env import Game, Positions, observe, sample_game, solve

ROOT = Path(__file__).parents[2]
STORED = list(map(json.loads, (ROOT / "tests/data/puzzles-v1.jsonl").read_text().splitlines()))


@pytest.fixture(scope="module")
def moves():
    return make_puzzles(40, "move", "validation", threads=2)


@pytest.fixture(scope="module")
def lines():
    return make_puzzles(30, "line", "validation", threads=2)


def game_of(row):
    return Game.from_text(row["position"])


def listed(row):
    return re.findall(r"(?m)^- (.*)", row["prompt"].partition("Legal moves:")[2])


def in_words(game, choose):
    """Play to the end, and return the moves in words."""
    words = []
    while not game.over:
        action = choose(game)
        words.append(game.describe(action))
        game.play(action)
    return words


def test_an_answer_scores_1_and_an_echo_0(moves, lines):
    for row in json.loads(json.dumps([*moves, *lines, *STORED])):
        assert score_reply(row["answer"], row) == 1
        assert score_reply(f"<think>Move: deal</think>\nI see.\n{row['answer']}\nEnjoy!", row) == 1
        question = row["prompt"].splitlines()[-1]
        taken_back = f"{row['answer']}\n\nWait, that fails."
        for reply in row["prompt"], question, f"<think>{row['answer']}", taken_back, "":
            assert score_reply(reply, row) == 0


def test_a_prompt_shows_a_form_that_is_read_with_a_move_to_a_gap(moves, lines):
    game = Game.from_text("1: AH KH\n2: QH JH TH 9H 8H 7H 6H 5H 4H 3H 2H\n3:\n4:\n5:\n6:\n7:")
    for row in moves[0], lines[0]:
        *_, example = re.findall(r'"(.*?)"', row["prompt"])
        assert game.parse_move(example.split(", ")[-1].replace("KS", "KH")) == 49 + 7 + 2


@pytest.mark.parametrize("row", STORED)
def test_a_chat_is_read_in_any_container_and_only_the_assistant_counts(row):
    asked, said = ({"role": role, "content": row["answer"]} for role in ("user", "assistant"))
    parts = [{"type": "reasoning", "text": "Move: deal"}, {"type": "text", "text": row["answer"]}]
    from_parquet = np.array([asked, said | {"content": np.array(parts)}])
    for reply in said, [asked, said], (said,), said | {"content": parts}, from_parquet:
        assert score_reply(reply, row | {"sound": np.array(row["sound"])}) == 1
    for content in "No idea.", None, []:
        assert score_reply([said | {"content": content}, asked], row) == 0
    wrong = [asked], asked, [], None, 7, b"deal", [row["answer"]], parts, said | {"content": 7}
    for reply in wrong:
        with pytest.raises(ValueError, match=r"a reply is text or|no message whose|holds text or"):
            score_reply(reply, row)


def test_a_guess_is_right_a_third_of_the_time_at_most(moves):
    for row in moves:
        assert 0 < np.mean([score_reply(move, row) for move in listed(row)]) <= 1 / 3


def test_the_filter_makes_each_move_of_a_list_as_likely_to_be_the_answer(moves):
    for row in moves[:10]:
        game, level = game_of(row), row["difficulty"]
        odds = np.exp(np.tensordot(lists.features(game), lists.WEIGHTS[level - 1]))
        kept = [lists.share_kept(Puzzle(0, level, game, [], [a], [])) for a in row["actions"]]
        assert max(kept) <= 1 and odds * kept == pytest.approx(odds[0] * kept[0])


@pytest.mark.slow
def test_a_model_fitted_to_the_lists_is_no_better_than_chance():
    guess = runpy.run_path(str(ROOT / "examples/puzzle_baselines.py"))["guess_from_lists"]

    def gains(rows, examples):
        levels, replies = np.array([row["difficulty"] for row in rows]), guess(rows, examples)
        chance = [len(row["sound"]) / len(row["actions"]) for row in rows]
        gain = np.array(list(map(score_reply, replies, rows))) - chance
        return [gain[levels == level].mean() for level in (1, 2, 3)]

    rng = np.random.default_rng(0)
    found = candidates(walk(np.arange(10**6, 10**6 + 20_000), rng, None), rng)
    unfiltered = [as_row(puzzle, "move", "train") for puzzle in found]
    assert gains(unfiltered[::2], unfiltered[1::2])[0] > 0.08  # So the model can find a leak.
    rows = make_puzzles(500, "move", "test")
    assert np.mean([row["sound"][0] < 48 for row in rows]) > 0.2  # joins
    assert max(gains(rows, make_puzzles(500, "move", "train"))) <= 0.08


def test_naming_every_move_gains_nothing(moves):
    for row in moves[:10]:
        for between in "\n", ", ", " or ", " ", "\nMove: ":
            assert score_reply(f"Move: {between.join(listed(row))}", row) == 0


def test_the_sound_moves_are_the_best_on_another_sample_of_layouts(moves):
    positions = Positions.from_games(map(game_of, moves))
    for row, values in zip(moves, move_values(positions, 100, seed=7), strict=True):
        others = [action for action in row["actions"] if action not in row["sound"]]
        assert values[row["sound"]].min() > values[others].max() + 0.1


def test_neither_the_prompt_nor_the_values_depend_on_a_hidden_card(moves):
    redrawn = 0
    for seed, row in enumerate(moves[:10]):
        twin = sample_game(observe(game_of(row)), seed=seed)
        redrawn += twin.to_text() != row["position"]
        assert as_row(Puzzle(0, 1, twin, [], [], []), "move", "test")["prompt"] == row["prompt"]
        assert move_values(twin)[0, row["actions"]] == pytest.approx(row["values"], abs=1e-4)
    assert redrawn > 5


def test_any_winning_line_scores_1_and_no_other(lines):
    rng, others = random.Random(0), 0
    for row in lines:
        assert row["position"].replace(":\n", ": empty\n") in row["prompt"]
        actions = iter(solve(game_of(row)).actions)
        words = in_words(game_of(row), lambda game, actions=actions: next(actions))
        numbered = "\n".join(f"{n}. {move}" for n, move in enumerate(words, 1))
        for reply in (
            f"Answer: {', then '.join(words)}.",
            f"I see it.\nMoves:\n{numbered}\n\nThat wins.",
            json.dumps({"answer": words}),
            json.dumps({"plan": "KS onto AH", "moves": words}),
            f"Answer: {', '.join(words)}. That lifts all four suits, from King to Ace.",
            "Here is the line:\n\n" + numbered.replace("\n", "\n\n"),
            f"Solution:\nKS onto AH fails.\n\nAnswer: {', '.join(words)}",
            "\n".join(words),
        ):
            assert score_reply(reply, row) == 1
        assert score_reply(", ".join(words[:-1]), row) == 0
        assert score_reply(", ".join(["KS onto AH", *words]), row) == 0
        assert score_reply(f"Answer: KS onto AH\nAnswer: {', '.join(words)}", row) == 0
        game = game_of(row)
        words = in_words(game, lambda game: rng.choice(game.legal_actions()))
        assert score_reply(", ".join(words), row) == game.won
        others += game.won
        lowest = in_words(game_of(row), lambda game: game.legal_actions()[0])
        assert score_reply(", ".join(lowest), row) == 0
    assert others < 0.45 * len(lines)


def test_difficulty_counts_the_moves_to_a_turned_card_or_to_the_win(moves, lines):
    for row in moves:
        game, turned = game_of(row), []
        frontier = Positions.from_games([game]).repeat(len(row["sound"]))
        frontier.play(row["sound"])
        for _ in range(3):
            games = map(frontier.game, range(len(frontier)))
            turned.append(any(each.face_down != game.face_down for each in games))
            frontier, _, actions = frontier.children()
            frontier = frontier[actions != 48]
        assert row["difficulty"] == (1 if turned[0] else 2 if any(turned) else 3)
    assert {row["difficulty"] for row in moves} == {1, 2, 3}
    for row in lines:
        length, bounds = row["answer"].count(",") + 1, (0, 2, 8, 16, 28, 99)
        assert bounds[row["difficulty"] - 1] < length <= bounds[row["difficulty"]]
    assert len({row["difficulty"] for row in lines}) >= 3
    assert min(row["difficulty"] for row in lines) > 1
    for kind in "move", "line":
        assert {row["difficulty"] for row in make_puzzles(3, kind, difficulty=1)} == {1}


def test_a_seed_gives_the_same_rows_on_any_number_of_threads(moves, lines):
    assert make_puzzles(5, "move", "validation", threads=1) == moves[:5]
    assert make_puzzles(12, "line", "validation", threads=1) == lines[:12]
    assert make_puzzles(5, "line", "validation", seed=1) != lines[:5]
    assert len({row["position"] for row in moves + lines}) == len(moves + lines)


@pytest.mark.parametrize(
    ("split", "first", "last"),
    [
        ("test", 1, 100_000),
        ("validation", 100_001, 120_000),
        ("train", 120_001, 2**53 - 1),
        ("fresh", 2**53, 2**63 - 1),
    ],
)
def test_a_puzzle_comes_from_a_deal_of_its_split(split, first, last):
    for row in make_puzzles(5, "line", split, difficulty=5):
        assert row["split"] == split and first <= row["deal"] <= last
        game, dealt = game_of(row), Game.from_deal(row["deal"])
        for column, down, at_first in zip(game.columns, game.face_down, dealt.columns, strict=True):
            assert column[:down] == at_first[:down]


def test_no_position_is_in_two_splits():
    splits = [make_puzzles(150, "line", split, difficulty=1) for split in ("train", "test")]
    train, test = ({tuple(sorted(game_of(row).columns)) for row in rows} for rows in splits)
    assert len(train) == len(test) == 150 and not train & test


def test_a_split_that_has_no_more_puzzles_repeats_them(monkeypatch):
    monkeypatch.setattr(make, "_deal_blocks", lambda split, rng: iter([np.array([37])] * 50))
    monkeypatch.setattr(
        make, "line_puzzles", lambda *_: [Puzzle(37, 5, Game.from_deal(37), [], [], [])]
    )
    monkeypatch.setattr(make, "_MOST_BARREN_BLOCKS", 3)
    assert len(make_puzzles(3, "line")) == 3


PIECES = re.findall(r"\w+|\W", " ".join(row["answer"] for row in STORED) + r"<think>\boxed{}")


@settings(max_examples=200, derandomize=True, database=None, deadline=None)
@given(st.sampled_from(STORED), st.lists(st.sampled_from(PIECES) | st.text(max_size=3)))
def test_no_reply_raises(row, pieces):
    assert score_reply("".join(pieces), row) in (0, 1)
    assert score_reply(row["answer"] + "".join(pieces), row) in (0, 1)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: make_puzzles(1, "moves"), "kind must be one of 'move', 'line'"),
        (lambda: make_puzzles(1, split="dev"), "split must be one of"),
        (lambda: make_puzzles(1, difficulty=4), 'difficulty of "move" puzzles must be from 1 to 3'),
        (lambda: make_puzzles(-1), "count must be at least 0"),
        (lambda: score_reply("", STORED[0] | {"sound": "[76]"}), "a list of numbers"),
        (lambda: score_reply("", STORED[0] | {"sound": ["76"]}), "a list of numbers"),
        (lambda: score_reply("", STORED[0] | {"version": "1"}), "version must be a number"),
        (lambda: score_reply(STORED[0], "Move: deal"), "row must be a row of make_puzzles"),
        (
            lambda: score_reply("", STORED[0] | {"version": 2}),
            "has version 2; this release reads 1",
        ),
    ],
)
def test_bad_arguments_are_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_the_command_writes_the_rows(lines, tmp_path):
    out = tmp_path / "new" / "puzzles.jsonl"
    arguments = "puzzles --kind line --split validation --count 3 --out"
    assert CliRunner().invoke(main, [*arguments.split(), str(out)]).exit_code == 0
    assert list(map(json.loads, out.read_text().splitlines())) == lines[:3]


@pytest.mark.slow
def test_puzzles_need_no_torch():
    program = (
        "import sys, scorpion_agents as s; s.make_puzzles(1); sys.exit('torch' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", program], check=True)


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["move", "line"])
def test_the_example_of_baselines_ranks_search_above_random(kind):
    command = [sys.executable, "-X", "utf8", ROOT / "examples/puzzle_baselines.py", kind]
    table = subprocess.check_output([*command, "--count", "12"], encoding="utf-8")
    scores = dict(re.findall(r"(?m)^\| ([\w -]+) \| ([\d.]+)", table))
    assert float(scores["search"]) > float(scores["random"]) + 0.2
