import collections
import random
import re

import numpy as np
import pytest
from positions import ALL_RULES, late_position, random_ending

from scorpion_env import Game, observe, sample_game

KINDS = ["cards", "grid", "compact"]


def visible(game):
    return re.sub(r"<..>", "?", game.to_text().split("\n", 1)[1]), len(game.stock)


def some_games(rules):
    rng = random.Random(3)
    for _ in range(20):
        yield random_ending(rng, rules, hidden=8)
        yield late_position(rng, rules, rng.randrange(40))


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("rules", ALL_RULES, ids=str)
def test_the_visible_position_is_rebuilt_and_the_hidden_cards_leave_no_trace(kind, rules):
    for seed, game in enumerate(some_games(rules)):
        drawn = sample_game(observe(game, kind), rules, seed)
        assert visible(drawn) == visible(game)
        assert drawn.legal_actions() == game.legal_actions()
        assert drawn._states.tobytes() == Game.from_text(drawn.to_text(), rules)._states.tobytes()
        for other in KINDS:
            np.testing.assert_array_equal(observe(drawn, other), observe(game, other))


@pytest.mark.parametrize("kind", KINDS)
def test_a_revealing_observation_gives_the_very_game(kind):
    for game in some_games(ALL_RULES[0]):
        assert sample_game(observe(game, kind, reveal_hidden=True)).to_text() == game.to_text()


def test_hidden_cards_are_drawn_uniformly():
    text = "1: <AS> <2S> <3S> 4S\n2: KS QS JS TS 9S 8S 7S 6S 5S\n3:\n4:\n5:\n6:\n7:"
    seen, rng = observe(Game.from_text(text)), np.random.default_rng(0)
    counts = collections.Counter(sample_game(seen, seed=rng).columns[0] for _ in range(1200))
    assert len(counts) == 6
    assert all(150 < count < 250 for count in counts.values())


def test_a_seed_fixes_the_draw():
    seen = observe(Game.from_deal(37))
    first, again, other = (sample_game(seen, seed=seed).to_text() for seed in (1, 1, 2))
    assert first == again != other


@pytest.mark.parametrize("kind", KINDS)
def test_an_observation_that_no_position_gives_is_refused(kind):
    seen, rng = observe(Game.from_deal(37), kind), np.random.default_rng(0)
    for value in [np.nan, -1, 1e9, *[0.3] * 50]:
        damaged = seen.astype(np.float32)
        damaged.flat[rng.integers(seen.size)] = value
        with pytest.raises(ValueError, match="no position gives"):
            sample_game(damaged)
    with pytest.raises(ValueError, match="no position gives"):
        sample_game(np.zeros_like(seen))
    with pytest.raises(ValueError, match="shape"):
        sample_game(seen[None])
