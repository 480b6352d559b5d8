"""Other numbers of face-down cards: the deal, which deals can be won, and the reward."""

import collections
import json

import gymnasium as gym
import numpy as np
import pytest
from click.testing import CliRunner
from env.playing import FACE_DOWN, deals_drawn, make

from scorpion_agents._cli import main
from scorpion_agents._evaluation.winnable import first_winnable, winnable_share
from scorpion_env import Game, Positions, Rules, solve
from scorpion_env._envs import batch as _batch
from scorpion_env._solver import tables

PATTERNS = [(), (1, 1, 1, 1), (0, 6, 0, 0, 0, 0, 2), (6,) * 7]


def winnable(numbers, face_down, rules=None):
    numbers = np.array(numbers)
    return numbers[Positions.from_deals(numbers, rules, face_down).solve() == 1].tolist()


@pytest.mark.parametrize("face_down", PATTERNS)
@pytest.mark.parametrize("number", [37, 120_037, 10**20 - 1])
def test_the_cards_of_a_deal_stay_the_same(number, face_down):
    standard, game = Game.from_deal(number), Game.from_deal(number, face_down=face_down)
    assert (game.columns, game.stock) == (standard.columns, standard.stock)
    assert game.face_down == (*face_down, *[0] * 7)[:7]
    env, envs = make(face_down=face_down), gym.make_vec("Scorpion-v0", 2, face_down=list(face_down))
    env.reset(options={"deal": number})
    envs.reset(options={"deal": number})
    row = Positions.from_deals([number], face_down=np.array(face_down)).game(0)
    assert {str(one) for one in (env.unwrapped.game, envs.game(1), row)} == {str(game)}


@pytest.mark.parametrize(
    ("face_down", "cause"),
    [
        (3, "a count for each column"),
        ("3,3,3", "a count for each column"),
        ({1, 2}, "a count for each column"),
        ([1] * 8, "at most 7 counts, not 8"),
        ([7], "from 0 to 6, not 7"),
        ([-1], "from 0 to 6, not -1"),
        ([1.0], "whole number"),
        ([True], "whole number"),
    ],
)
def test_a_bad_face_down_names_its_cause(face_down, cause):
    for use in (
        lambda: Game.from_deal(1, face_down=face_down),
        lambda: Positions.from_deals([1], face_down=face_down),
        lambda: make(face_down=face_down),
        lambda: gym.make_vec("Scorpion-v0", face_down=face_down),
    ):
        with pytest.raises(ValueError, match=cause):
            use()


def test_the_standard_pattern_however_written_draws_the_same_deals():
    assert deals_drawn(make(face_down=[3, 3, 3, 3, 0, 0, 0]), 5) == deals_drawn(make(), 5)


@pytest.mark.parametrize("env_id", FACE_DOWN)
@pytest.mark.parametrize("stuck", [False, True])
def test_winnable_only_skips_just_the_lost_deals_of_the_whole_split(env_id, stuck):
    def drawn(count, **keywords):
        env = gym.make(env_id, deal_only_when_stuck=stuck, **keywords)
        return [env.reset(seed=None if index else 3)[1]["deal"] for index in range(count)]

    expected = winnable(drawn(300, winnable_only=False), FACE_DOWN[env_id], Rules(False, stuck))
    assert drawn(len(expected)) == expected
    assert 20 < len(expected) < 200


@pytest.mark.parametrize("budget", [3, 60])
def test_the_solvers_first_budget_has_no_effect_on_the_deals(budget, monkeypatch):
    def drawn():
        envs = gym.make_vec("ScorpionII-v0", 20)
        return envs.reset(seed=0)[1]["deal"].tolist(), envs.reset()[1]["deal"].tolist()

    expected = drawn()
    monkeypatch.setattr(_batch, "QUICK_NODES", budget)
    assert drawn() == expected


def test_each_winnable_deal_is_drawn_equally_often(monkeypatch):
    env = gym.make("ScorpionMedium-v0", split="validation")
    few = env.unwrapped._settings.pool._replace(size=30)
    monkeypatch.setitem(vars(env.unwrapped._settings), "pool", few)
    expected = winnable(tables.SPLITS["validation"][:30], (2, 2, 2, 2))
    counts = collections.Counter(deals_drawn(env, 150 * len(expected)))
    assert sorted(counts) == expected
    assert all(110 < count < 190 for count in counts.values())


def test_a_pattern_that_is_never_won_is_refused_and_does_not_hang(monkeypatch):
    monkeypatch.setattr(_batch, "_MOST_DRAWS", 2**13)
    envs = gym.make_vec("Scorpion-v0", 2, face_down=[6] * 7)
    with pytest.raises(ValueError, match=r"none of 8,192 deals .* set winnable_only=False"):
        envs.reset(seed=0)
    with pytest.raises(gym.error.ResetNeeded):
        envs.step([48, 48])


def test_wasp_takes_another_pattern_only_without_the_promise_of_a_win():
    for maker in (gym.make, gym.make_vec):
        with pytest.raises(ValueError, match="cannot decide every deal"):
            maker("Wasp-v0", face_down=(3, 3, 3))
    with pytest.raises(ValueError, match="cannot decide every deal"):
        first_winnable("test", 1, Rules(True), (3, 3, 3))
    for keywords in ({"winnable_only": False}, {"deals": [37]}):
        env = gym.make("Wasp-v0", face_down=(3, 3, 3), **keywords)
        env.reset(seed=0)
        assert env.unwrapped.game.face_down == (3, 3, 3, 0, 0, 0, 0)


def test_the_first_winnable_deals_of_a_split_and_their_share():
    expected = winnable(range(100_001, 120_001), (1, 1, 1, 1))
    for count in (3, 3_000, 10**6):
        found = first_winnable("validation", count, Rules(), (1, 1, 1, 1))
        assert found.tolist() == expected[:count]
    assert winnable_share("validation", Rules(), (1, 1, 1, 1)) == len(expected) / 20_000


@pytest.mark.parametrize("face_down", [(), *FACE_DOWN.values()])
def test_progress_ends_at_one(face_down):
    env = make(face_down=face_down, reward="progress")
    for seed in range(5):
        env.reset(seed=seed)
        game = env.unwrapped.game
        face_up = [cards[down:] for cards, down in zip(game.columns, game.face_down, strict=True)]
        joined = sum(c[at - 1] == c[at] + 4 for c in face_up for at in range(1, len(c)))
        earned = sum(env.step(action)[1] for action in solve(game).actions)
        assert earned + joined / (52 + sum(face_down)) == pytest.approx(1)


def test_a_census_counts_the_pattern_and_keeps_its_shards_apart(tmp_path):
    def census(*options):
        return CliRunner().invoke(main, ["census", "1", "300", "--workers", "1", *options])

    shards = "--shards", str(tmp_path / "shards")
    figures = json.loads(census("--face-down", "3,3,3,0", "--json", *shards).stdout)
    assert figures["face_down"] == [3, 3, 3]
    assert figures["winnable"] == len(winnable(range(1, 301), (3, 3, 3)))
    assert "face down 3,3,3)" in census("--face-down", "3,3,3", *shards).stdout
    for options in (shards, ("--face-down", "1", *shards), ("--face-down", "1", "--check")):
        refused = census(*options)
        assert refused.exit_code == 2 and "face" in refused.stderr
