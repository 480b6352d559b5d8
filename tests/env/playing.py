"""What the environment tests share: positions written out, and random legal play."""

import itertools

import gymnasium as gym
import numpy as np

from scorpion_env import Game, Rules, solve

FACE_DOWN = {
    "ScorpionEasy-v0": (1, 1, 1, 1),
    "ScorpionMedium-v0": (2, 2, 2, 2),
    "ScorpionII-v0": (3, 3, 3),
}
IDS = ["Scorpion-v0", "Wasp-v0", *FACE_DOWN]
KINDS = ["cards", "grid", "compact"]
ALL_RULES = [Rules(*options) for options in itertools.product([False, True], repeat=2)]
DEAL = 48
ACE_OF_CLUBS = 0
ILLEGAL_IN_DEAL_37 = 0

ONE_MOVE_FROM_A_WIN = "Stock:\n1: KC QC JC TC 9C 8C 7C 6C 5C 4C 3C 2C\n2: AC\n3:\n4:\n5:\n6:\n7:\n"
ONE_MOVE_FROM_STUCK = "Stock:\n1: KC JC QC TC 9C 8C 7C 6C 5C 4C 3C 2C\n2: AC\n3:\n4:\n5:\n6:\n7:\n"
STUCK = "Stock:\n1: KC JC QC TC 9C 8C 7C 6C 5C 4C 3C 2C AC\n2:\n3:\n4:\n5:\n6:\n7:\n"


def make(rules=None, **keywords):
    return gym.make("Scorpion-v0", **vars(rules or Rules()), **keywords)


def random_legal(masks, random):
    """A legal action for a mask, or for each row of masks."""
    return ((1 + random.random(masks.shape)) * masks).argmax(axis=-1)


def play_out(env, info, random):
    """Yield the results of random legal steps, to the end of the episode."""
    while True:
        result = env.step(random_legal(info["action_mask"], random))
        yield result
        *_, terminated, truncated, info = result
        if terminated or truncated:
            return


def deals_drawn(env, count, seed=0):
    env.reset(seed=seed)
    return [env.reset()[1]["deal"] for _ in range(count)]


def winning_line(deal, rules=None):
    solution = solve(Game.from_deal(deal, rules))
    assert solution.winnable
    return solution.actions


def assert_same(actual, expected, where="result"):
    """Equal in structure, types, dtypes and values."""
    assert type(actual) is type(expected), where
    if isinstance(expected, dict):
        assert actual.keys() == expected.keys(), where
        for key in expected:
            assert_same(actual[key], expected[key], f"{where}[{key!r}]")
    elif isinstance(expected, tuple | list) or getattr(expected, "dtype", None) == np.dtype(object):
        for index, pair in enumerate(zip(actual, expected, strict=True)):
            assert_same(*pair, f"{where}[{index}]")
    elif isinstance(expected, np.ndarray):
        assert actual.dtype == expected.dtype, where
        assert np.array_equal(actual, expected), where
    else:
        assert actual == expected, where
