"""`evaluate` shows an agent that reads the same texts as `TextGame`, under the same options."""

import gymnasium as gym
import pytest

from scorpion_agents import Evaluation, evaluate
from scorpion_env import Game, solve
from scorpion_env.wrappers import TextGame

ALONE = {"deals": [37], "solver": False, "workers": 1, "progress": False}
OPTIONS = {"legal_moves": "shuffled", "repeat_rules": True, "refusal_penalty": 0.1}


def winning_replies():
    game = Game.from_deal(37)
    for action in solve(game).actions:
        yield game.describe(action)
        game.play(action)


def reader(replies, texts):
    """An agent that gives these replies in turn, and keeps what it reads."""
    replies = iter(replies)

    def agent(text, mask):
        texts.append(text)
        return next(replies)

    agent.observation = "text"
    return agent


@pytest.mark.parametrize(
    ("options", "wins", "refused"),
    [({}, 1, 3), (OPTIONS | {"max_refusals": 4}, 1, 3), ({"max_refusals": 2}, 0, 2)],
)
def test_refused_replies_can_be_ignored_as_in_the_environment(options, wins, refused, tmp_path):
    first, *rest = winning_replies()
    replies, texts = [None, first, "4D onto 5D", "hm", *rest], []
    evaluation = evaluate(reader(replies, texts), on_illegal="ignore", text=options, **ALONE)
    assert (evaluation["agent"].wins, evaluation["agent"].illegal) == (wins, refused)

    env = TextGame(gym.make("Scorpion-v0"), **options)
    expected, ended = [env.reset(options={"deal": 37})[0]], False
    while not ended:
        text, _, ended, _, _ = env.step(replies.pop(0) or "")
        expected.append(text)
    assert texts == expected[:-1]

    evaluation.save(tmp_path / "result.json")
    assert options.items() <= (Evaluation.load(tmp_path / "result.json").text or {}).items()


def test_none_is_a_refused_reply():
    assert evaluate(reader([None], []), on_illegal="lose", **ALONE)["agent"].illegal == 1
    with pytest.raises(ValueError, match="at move 1 of deal 37, and that cannot be played"):
        evaluate(reader([None], []), **ALONE)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("shuffled", "must be a dictionary"),
        ({"shuffle": True}, "a key of text must be one of 'legal_moves'"),
        ({"max_refusals": 3}, 'needs on_illegal="ignore"'),
    ],
)
def test_bad_options_are_named(text, message):
    with pytest.raises(ValueError, match=message):
        evaluate(reader([], []), text=text, **ALONE)
