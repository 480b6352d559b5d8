import contextlib
import copy
import hashlib
import json
import pickle
import random
import re
from pathlib import Path

import gymnasium as gym
import pytest
from env.playing import ALL_RULES, ONE_MOVE_FROM_A_WIN, ONE_MOVE_FROM_STUCK, assert_same, make
from gymnasium.utils.env_checker import check_env

from scorpion_env import observe, sample_game
from scorpion_env.wrappers import TextGame

IDS = sorted(name for name, spec in gym.registry.items() if "scorpion_env" in str(spec.entry_point))
FROZEN = json.loads((Path(__file__).parents[1] / "data" / "text-v0.json").read_text())
DEAL_37 = """\
Stock: ?? ?? ??
1: <??> <??> <??> 4D 3D 7D TD
2: <??> <??> <??> 5H TS 7C 6D
3: <??> <??> <??> 4S 5S 9C 2H
4: <??> <??> <??> 2C JC 3C JS
5: QH QC 8D JH QS 3S 8C
6: 6S AD TC JD 9H 8H 5C
7: 4H 4C 6H 5D 9D 6C TH
Lifted: none

Legal moves:
- 4C with 5 riders onto 5C (column 7 to 6)
- 5D with 3 riders onto 6D (column 7 to 2)
- 7C with 1 rider onto 8C (column 2 to 5)
- 9D with 2 riders onto TD (column 7 to 1)
- 9H with 2 riders onto TH (column 6 to 7)
- TS with 2 riders onto JS (column 2 to 4)
- deal the stock"""


def listed(text):
    return re.findall(r"(?m)^- (.*)", text.partition("Legal moves:")[2])


def reply(text, rng):
    """Mostly a listed move, and now and then one that cannot be read or played."""
    moves = listed(text)
    return rng.choice(moves if moves and rng.random() < 0.9 else ["pass", "AS", "KD to the gap"])


def episode(env, seed, steps=40):
    rng, results = random.Random(seed), [env.reset(seed=seed)]
    while len(results) <= steps and not any(results[-1][2:4]):
        results.append(env.step(reply(results[-1][0], rng)))
    return results


def digest(env_id, seed):
    results = episode(TextGame(gym.make(env_id)), seed)
    shown = json.dumps([result[:-1] for result in results])
    return {"steps": len(results) - 1, "digest": hashlib.sha256(shown.encode()).hexdigest()[:16]}


def test_the_rules_come_once_then_the_table_and_the_moves():
    env = TextGame(make())
    for _ in range(2):
        text, _ = env.reset(options={"deal": 37})
        assert text.startswith("You are playing Scorpion") and text.endswith(f"\n\n{DEAL_37}")
        text, _, _, _, info = env.step("nine of hearts onto the ten")
        assert text.startswith("Stock: ??") and "\n6: 6S AD TC JD\n" in text
        assert (info["moves"], info["illegal_action"]) == (1, False)


@pytest.mark.parametrize("rules", ALL_RULES)
def test_the_rules_given_are_those_in_force(rules):
    text, _ = TextGame(make(rules)).reset(seed=0)
    assert ("Only a face-up King may" in text) != rules.any_card_fills_gap
    assert ("only when no card can move" in text) == rules.deal_only_when_stuck


@pytest.mark.parametrize(
    ("answer", "reason"),
    [("hm ☃", "no move was found"), ("4D", "5D is not the end"), ("x" * 10_001, "a move has at")],
    ids=["unread", "illegal", "too long"],
)
def test_a_bad_reply_follows_on_illegal_and_is_explained(answer, reason):
    for on_illegal in "ignore", "terminate":
        env = TextGame(make(on_illegal=on_illegal))
        env.reset(options={"deal": 37})
        text, reward, terminated, _, info = env.step(answer)
        assert text.startswith(f"Your reply was not played: {reason}")
        assert text in env.observation_space
        assert (reward, info["illegal_action"], info["moves"]) == (0, True, 0)
        assert terminated == (on_illegal == "terminate") == text.endswith("you have lost.")
        assert "not played" not in env.step("9H")[0]
    env = TextGame(make(on_illegal="raise"))
    env.reset(options={"deal": 37})
    with pytest.raises(ValueError, match=f"the reply cannot be played: {reason}"):
        env.step(answer)
    assert env.step("9H")[-1]["moves"] == 1


def test_an_echo_of_any_text_is_refused():
    env = TextGame(make(), repeat_rules=True)
    text, _ = env.reset(options={"deal": 37})  # The rules' example, 9H onto TH, is legal here.
    for _ in range(2):
        text, *_, info = env.step(text)
        assert (info["action"], info["moves"]) == (-1, 0)


def test_the_legal_moves_can_be_shuffled_or_left_out():
    plain, shuffled, omitted = (
        TextGame(make(), legal_moves=choice) for choice in ("listed", "shuffled", "omitted")
    )
    places = []
    for deal in range(1, 201):
        text, other, bare = (e.reset(options={"deal": deal})[0] for e in (plain, shuffled, omitted))
        assert sorted(listed(text)) == sorted(listed(other))
        assert bare == other.partition("\n\nLegal moves:")[0] and "KS to column 3" in bare
        if (moves := len(listed(other))) > 1:
            places.append(listed(other).index("deal the stock") / (moves - 1))
        if deal < 20:
            game = plain.unwrapped.game
            twin = sample_game(observe(game), game.rules, deal)
            assert shuffled.reset(options={"layout": twin.to_text()})[0] == other
    assert 0.4 < sum(places) / len(places) < 0.6


def test_the_rules_can_come_in_every_turn():
    env = TextGame(make(), repeat_rules=True)
    rules = env.reset(options={"deal": 37})[0].removesuffix(DEAL_37)
    assert len(rules) > 500 and all(env.step(move)[0].startswith(rules) for move in ("9H", "hm"))


def test_refused_replies_have_the_penalty_and_the_limit_that_the_rules_state():
    env = TextGame(make(), refusal_penalty=0.25, max_refusals=2, repeat_rules=True)
    for _ in range(2):
        text, _ = env.reset(options={"deal": 37})
        assert "cannot be played costs 0.25." in text and "reaches 2. It is now 0." in text
        steps = [env.step(reply) for reply in ("hm", "9H", "4D")]
        outcomes = [(reward, ended, info["action"]) for _, reward, ended, _, info in steps]
        assert outcomes == [(-0.25, False, -1), (0, False, 34), (-0.25, True, -1)]
        assert "It is now 1." in steps[1][0] and steps[2][0].endswith("you have lost.")
        with pytest.raises(gym.error.ResetNeeded):
            env.step("deal")
    twin = gym.make(
        gym.envs.registration.EnvSpec.from_json(
            TextGame(
                gym.make("Scorpion-v0"), refusal_penalty=0.25, max_refusals=2, repeat_rules=True
            ).spec.to_json()
        )
    )
    assert twin.reset(options={"deal": 37})[0] == text


@pytest.mark.parametrize(
    "option",
    [
        {"legal_moves": False},
        {"repeat_rules": "no"},
        {"refusal_penalty": -0.1},
        {"refusal_penalty": float("nan")},
        {"max_refusals": 0},
    ],
)
def test_a_bad_option_is_named(option):
    with pytest.raises(ValueError, match=next(iter(option))):
        TextGame(make(), **option)


def test_unread_replies_use_up_the_step_limit():
    env = TextGame(gym.make("Scorpion-v0", max_episode_steps=3))
    env.reset(seed=0)
    assert [env.step("")[3] for _ in range(3)] == [False, False, True]


@pytest.mark.parametrize(
    ("layout", "reward", "ending"),
    [
        (ONE_MOVE_FROM_A_WIN, 1, "Lifted: clubs, diamonds, hearts, spades\n\nYou have won."),
        (ONE_MOVE_FROM_STUCK, 0, "7: empty\nLifted: diamonds, hearts, spades\n\nNo move is left"),
    ],
)
def test_the_last_text_tells_the_outcome(layout, reward, ending):
    env = TextGame(make())
    env.reset(options={"layout": layout})
    text, *outcome, _ = env.step("AC")
    assert ending in text and outcome == [reward, True, False]


def test_the_longest_list_of_moves_fits_the_space():
    env = TextGame(gym.make("Wasp-v0"))
    cards = " ".join(rank + suit for rank in "A23456789TJQK" for suit in "CDHS")
    text, _ = env.reset(options={"layout": f"1: {cards}\n2:\n3:\n4:\n5:\n6:\n7:"})
    assert len(listed(text)) == 51 * 6 and text in env.observation_space


def test_reveal_hidden_names_the_hidden_cards():
    env = TextGame(make(reveal_hidden=True))
    assert env.reset(options={"deal": 37})[0].count(env.unwrapped.game.to_text()) == 1


def test_a_game_begun_by_autoreset_gets_the_rules():
    env = TextGame(gym.wrappers.Autoreset(make()))
    env.reset(seed=0, options={"layout": ONE_MOVE_FROM_A_WIN})
    env.step("AC")
    text = env.step("")[0]
    assert text.startswith("You are playing") and "not played" not in text


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_batch_in_processes_passes_texts_on_or_is_refused():
    keywords = {"wrappers": [TextGame], "vector_kwargs": {"shared_memory": False}}
    with contextlib.closing(gym.make_vec("Scorpion-v0", 1, "async", **keywords)) as envs:
        assert envs.reset(options={"deal": 37})[0][0].endswith(DEAL_37)
    with pytest.raises(ValueError, match="shared_memory"):
        gym.make_vec("Scorpion-v0", 1, "async", wrappers=[TextGame])


def test_misuse_is_named():
    with pytest.raises(ValueError, match="wraps a single Scorpion environment"):
        TextGame(gym.make_vec("Scorpion-v0", 2))
    with pytest.raises(ValueError, match="inside any wrapper that changes the actions"):
        TextGame(TextGame(make()))
    with pytest.raises(gym.error.ResetNeeded):
        TextGame(make()).step("deal")
    with pytest.raises(ValueError, match="a move in words, not int"):
        TextGame(make()).step(48)


@pytest.mark.parametrize("env_id", IDS)
class TestEveryId:
    @pytest.mark.filterwarnings("ignore:.*is different from the unwrapped version")
    def test_gymnasium_accepts_it(self, env_id):
        check_env(TextGame(gym.make(env_id)), skip_render_check=True)

    def test_words_play_the_same_game_as_actions(self, env_id):
        words, plain = (gym.make(env_id, reward="progress") for _ in range(2))
        words = TextGame(words)
        rng, (text, info) = random.Random(0), words.reset(seed=1)
        assert_same(info, plain.reset(seed=1)[1])
        while listed(text) and info["moves"] < 60:
            moves = zip(listed(text), info["action_mask"].nonzero()[0], strict=True)
            move, action = rng.choice(list(moves))
            text, *outcome, info = words.step(move)
            assert info.pop("action") == action
            assert_same((*outcome, info), plain.step(action)[1:])
            assert text in words.observation_space

    def test_a_seed_gives_the_same_texts_as_at_release(self, env_id):
        assert [digest(env_id, seed) for seed in range(3)] == FROZEN[env_id]

    def test_a_copy_a_pickle_and_a_spec_play_on_alike(self, env_id):
        env = TextGame(gym.make(env_id))
        spec = gym.envs.registration.EnvSpec.from_json(env.spec.to_json())
        assert spec.additional_wrappers[-1].entry_point == "scorpion_env.wrappers:TextGame"
        assert_same(episode(gym.make(spec), 2, 3), episode(env, 2, 3))
        twins = copy.deepcopy(env), pickle.loads(pickle.dumps(env))
        expected = env.step("deal"), env.reset()
        for twin in twins:
            assert_same((twin.step("deal"), twin.reset()), expected)

    def test_a_batch_plays_as_single_games_do(self, env_id):
        envs = gym.make_vec(env_id, 2, "sync", wrappers=[TextGame])
        singles, rng = [TextGame(gym.make(env_id)) for _ in range(2)], random.Random(0)
        texts, _ = envs.reset(seed=5)
        expected = [env.reset(seed=5 + row)[0] for row, env in enumerate(singles)]
        ended = [False, False]
        for _ in range(70):
            assert list(texts) == expected
            replies = [reply(text, rng) for text in texts]
            expected = [
                (env.reset() if end else env.step(answer))[0]
                for env, end, answer in zip(singles, ended, replies, strict=True)
            ]
            texts, _, terminated, truncated, _ = envs.step(replies)
            ended = terminated | truncated

    def test_no_text_depends_on_a_hidden_card(self, env_id):
        env, other, rng = TextGame(gym.make(env_id)), TextGame(gym.make(env_id)), random.Random(0)
        text, info = env.reset(seed=3)
        game = env.unwrapped.game
        while not game.over and info["moves"] < 20:
            twin = sample_game(observe(game), game.rules, info["moves"])
            assert other.reset(options={"layout": twin.to_text()})[0].endswith(text)
            piles = zip(game.columns, game.face_down, strict=True)
            for card in [*game.stock, *(card for pile, down in piles for card in pile[:down])]:
                name = "A23456789TJQK"[card // 4] + "CDHS"[card % 4]
                assert env.step(name)[0] == other.step(name)[0]
            text, *_, info = env.step(rng.choice(listed(text)))
