"""The Inspect tasks, played by Inspect's mock model."""

import asyncio
import shutil
from pathlib import Path

import pytest

from scorpion_agents import evaluate, make_puzzles
from scorpion_env import Game, Rules, solve, winnable_deals

pytestmark = pytest.mark.ecosystem
EXAMPLE = Path(__file__).parents[2] / "examples" / "inspect_task.py"
OF_INSPECT = ("message_limit", "time_limit", "working_limit", "epochs", "fail_on_error")
DEAL = int(winnable_deals("test")[0])


@pytest.fixture
def run(tmp_path, monkeypatch):
    inspect_ai = pytest.importorskip("inspect_ai", reason="see docs/language-models.md")
    from inspect_ai.model import ModelOutput, ModelUsage, get_model

    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))

    def run(replies, example=EXAMPLE, **arguments):
        """A reply is text, an output's keywords, an exception to raise, or None to hang."""
        replies = iter(replies)
        options = {name: arguments.pop(name) for name in OF_INSPECT if name in arguments}

        async def answer(*_):
            if isinstance(reply := next(replies), Exception):
                raise reply
            if reply is None:
                await asyncio.sleep(60)
            keywords = {"content": reply} if isinstance(reply, str) else reply
            output = ModelOutput.from_content("mockllm", **keywords)
            output.usage = ModelUsage()  # Or the mock would download a tokenizer, to count.
            return output

        shutil.copy(example, tmp_path)
        (log,) = inspect_ai.eval(
            example.name,
            get_model("mockllm/model", custom_outputs=answer, memoize=False),
            task_args={"deals": 1} | arguments if example == EXAMPLE else arguments,
            **options,
            max_samples=1,
            display="none",
        )
        assert log.status == "success", log.error
        return log

    return run


def metrics_of(log):
    return {name: m.value for score in log.results.scores for name, m in score.metrics.items()}


def in_words(game, actions):
    words = []
    for action in actions:
        words.append(game.describe(action))
        game.play(action)
    return words


def winning_words(game):
    return in_words(game, solve(game).actions)


def loses(game, action):
    game = game.copy()
    game.play(action)
    return not solve(game).winnable


def test_wins_are_scored_and_a_bad_reply_is_explained(run):
    first, second = winnable_deals("test")[:2].tolist()
    line = [f"Let me think.\nMove: {move}" for move in winning_words(Game.from_deal(first))]
    log = run(["Good luck!", *line, *["pass"] * 60], deals=2, max_replies=60)
    won, lost = sorted(log.samples, key=lambda sample: sample.id)
    assert (won.id, lost.id) == (first, second)
    assert won.messages[2].text.startswith("Your reply was not played")
    assert won.messages[-1].text.endswith("You have won.")
    assert won.scores["win"].metadata["refused"] == 1
    assert lost.scores["win"].metadata["cause"] == "unfinished"
    metrics = metrics_of(log)
    assert metrics.pop("cut_short") == 0
    assert metrics["accuracy"] == 0.5 and min(metrics.values()) < 0.1 < 0.9 < max(metrics.values())


@pytest.mark.parametrize("stopped_by", ["max_replies", "message_limit"])
def test_the_fatal_move_is_named(run, stopped_by):
    game, words = Game.from_deal(DEAL), []
    while not (bad := [action for action in game.legal_actions() if loses(game, action)]):
        words += in_words(game, solve(game).actions[:1])
    words += in_words(game, bad[:1])
    limit = {"max_replies": len(words) + 1, "message_limit": 2 * len(words) + 2}[stopped_by]
    score = run([*words, "pass", "pass"], **{stopped_by: limit}).samples[0].scores["win"]
    assert (score.value, score.answer, score.metadata["fatal_move"]) == ("I", words[-1], len(words))
    assert f"Fatal move {len(words)}" in score.explanation and words[-1] in score.explanation


@pytest.mark.parametrize(
    ("env_id", "rules", "face_down"),
    [("Wasp-v0", Rules(any_card_fills_gap=True), None), ("ScorpionEasy-v0", None, (1, 1, 1, 1))],
)
def test_other_games_get_their_own_winnable_deals(run, env_id, rules, face_down):
    games = (Game.from_deal(deal, rules, face_down) for deal in range(100_001, 100_100))
    game = next(game for game in games if solve(game).winnable)
    log = run(winning_words(game), env_id=env_id, split="validation", max_replies=300)
    assert log.samples[0].scores["win"].value == "C"


def test_fresh_deals_are_those_that_evaluate_draws(run):
    (deal,) = evaluate("random", deals=1, split="fresh", seed=4, workers=1, progress=False).deals
    (sample,) = run(winning_words(Game.from_deal(deal)), split="fresh", seed=4).samples
    assert (sample.id, sample.scores["win"].value) == (str(deal), "C")


@pytest.mark.parametrize(
    ("failure", "reason"),
    [
        ({"content": "Error: too long", "stop_reason": "model_length"}, "context is full"),
        ({"content": "", "stop_reason": "unknown", "error": "bad request"}, "bad request"),
        (RuntimeError("the API is down"), "the API is down"),
    ],
    ids=["full context", "returned error", "raised error"],
)
def test_a_game_that_is_cut_short_stops_at_once_and_counts_as_lost(run, failure, reason):
    second = Game.from_deal(int(winnable_deals("test")[1]))
    log = run(["deal", failure, *winning_words(second)], deals=2, fail_on_error=False)
    score = min(log.samples, key=lambda sample: sample.id).scores["win"]
    assert (score.value, score.metadata["moves"], score.metadata["refused"]) == ("I", 1, 0)
    assert reason in score.explanation.splitlines()[0]
    assert (metrics_of(log)["accuracy"], metrics_of(log)["cut_short"]) == (0.5, 0.5)


@pytest.mark.parametrize(
    "limit", [{"time_limit": 2}, {"working_limit": 2}, {"message_limit": 2}, {"message_limit": 3}]
)
def test_each_of_inspects_limits_cuts_a_game_short(run, limit):
    log = run(["deal", None], **limit)
    assert (metrics_of(log)["accuracy"], metrics_of(log)["cut_short"]) == (0, 1)
    assert log.samples[0].scores["win"].explanation.startswith("The game was cut short")


def test_a_game_that_ends_at_a_limit_is_not_cut_short(run):
    words = winning_words(Game.from_deal(DEAL))
    metrics = metrics_of(run(words, message_limit=2 * len(words)))
    assert (metrics["accuracy"], metrics["cut_short"]) == (1, 0)


def test_every_epoch_counts(run):
    full = {"content": "", "stop_reason": "model_length"}
    assert metrics_of(run(["pass", full], max_replies=1, epochs=2))["cut_short"] == 0.5
    example = EXAMPLE.with_name("inspect_puzzles.py")
    log = run(["pass", full], example=example, kind="line", count=1, epochs=2)
    assert metrics_of(log)["unfinished"] == 0.5


@pytest.mark.parametrize("kind", ["move", "line"])
def test_puzzles_are_scored_and_none_vanishes(run, kind):
    rows = make_puzzles(4, kind, "fresh", progress=False)
    replies = [rows[0]["answer"], rows[1]["prompt"], RuntimeError("down"), rows[3]["answer"]]
    example = EXAMPLE.with_name("inspect_puzzles.py")
    log = run(replies, example=example, fail_on_error=False, kind=kind, count=4, split="fresh")
    assert (metrics_of(log)["accuracy"], metrics_of(log)["unfinished"]) == (0.5, 0.25)
