"""The Inspect task, played by Inspect's mock model."""

import shutil
from pathlib import Path

import pytest

from scorpion_env import Game, Rules, solve, winnable_deals

pytestmark = pytest.mark.ecosystem
EXAMPLE = Path(__file__).parents[2] / "examples" / "inspect_task.py"
DEAL = int(winnable_deals("test")[0])


@pytest.fixture
def run(tmp_path, monkeypatch):
    inspect_ai = pytest.importorskip("inspect_ai", reason="see docs/language-models.md")
    from inspect_ai.model import ModelOutput, ModelUsage, get_model

    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))
    shutil.copy(EXAMPLE, tmp_path)

    def run(replies, message_limit=None, **arguments):
        outputs = [ModelOutput.from_content("mockllm", reply) for reply in replies]
        for output in outputs:  # Or the mock would download a tokenizer, to count for itself.
            output.usage = ModelUsage()
        (log,) = inspect_ai.eval(
            EXAMPLE.name,
            get_model("mockllm/model", custom_outputs=outputs, memoize=False),
            task_args={"deals": 1} | arguments,
            message_limit=message_limit,
            max_samples=1,
            display="none",
        )
        assert log.status == "success", log.error
        return log

    return run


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
    metrics = {name: metric.value for name, metric in log.results.scores[0].metrics.items()}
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
