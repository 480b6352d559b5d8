"""Drawing the layouts whose opening can be won, against a brute force on the naive rules."""

import itertools
import pickle
import random
from collections import Counter
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
from guessing import as_game, hidden_count, layouts, small_ending
from naive import NaiveGame, can_win

from scorpion_env import Game, Positions, Rules, winnable_deals
from scorpion_env._core import check_openings, layouts_of, openings_of

SAMPLES = Path(__file__).parents[1] / "data/environments-v0"
WASP = Rules(any_card_fills_gap=True)


def played(deals, moves, rules=None, seed=0):
    """The openings of `deals`, and the positions after so many random moves."""
    openings, rng = Positions.from_deals(deals, rules), np.random.default_rng(seed)
    positions = openings.copy()
    for _ in range(moves):
        masks = positions.masks()
        chosen = np.where(masks, rng.random(masks.shape), -1).argmax(axis=1)
        positions.play(np.where(positions.over, -1, chosen))
    return openings, positions


def replayed(naive, actions):
    """The game after `actions` from this opening, or None if one of them is illegal there."""
    game = as_game(naive)
    for action in actions:
        if action not in game.legal_actions():
            return None
        game.play(action)
    return game


def cases(count):
    """Games in which a card has turned, with the keys of the layouts whose opening can be won."""
    rng = random.Random(0)
    while count:
        try:
            game = as_game(opening := small_ending(rng, Rules()))
        except ValueError:
            continue
        while not game.over and hidden_count(NaiveGame.like(game)) == hidden_count(opening):
            game.play(rng.choice(game.legal_actions()))
        looks, verdicts = Positions.from_games([game]).keys(visible=True), {}
        for each in layouts(opening):
            if (other := replayed(each, game.actions)) is not None:
                row = Positions.from_games([other])
                if row.keys(visible=True) == looks and same_turned(opening, each, game):
                    verdicts[int(row.keys()[0])] = can_win(each, float("inf"))
        if 2 <= sum(verdicts.values()) < len(verdicts):
            count -= 1
            yield game, {key for key, winnable in verdicts.items() if winnable}


def same_turned(opening, other, game):
    """Whether the cards that have turned up in `game` lie alike in both openings."""
    piles = zip(game.columns, game.face_down, strict=True)
    hidden = {card for cards, down in piles for card in cards[:down]} | set(game.stock)
    cards = (itertools.chain(*each.columns, each.stock) for each in (opening, other))
    return all(one == two or one in hidden for one, two in zip(*cards, strict=True))


def test_the_draws_are_uniform_over_the_layouts_that_a_brute_force_finds():
    statistic = freedom = 0
    for game, expected in cases(8):
        position, opening = Positions.from_games([game]), openings_of([game])
        every, counts, complete = layouts_of(position, opening, 1, 0)
        assert sorted(every.keys().tolist()) == sorted(expected)
        assert (counts.tolist(), complete.tolist()) == ([len(expected)], [True])
        drawn = position.repeat(3000).redraw(1, winnable_from=opening.repeat(3000))
        tally = Counter(drawn.keys().tolist())
        assert set(tally) == expected
        statistic += np.var(list(tally.values())) * len(tally) ** 2 / 3000  # chi-squared
        freedom += len(tally) - 1
    assert abs(statistic - freedom) < 3 * (2 * freedom) ** 0.5


def test_real_games_are_winnable_as_often_as_their_layouts():
    openings, positions = played(winnable_deals("validation")[:3000], 8)
    drawn = positions.redraw(0, winnable_from=openings)
    assert (drawn.keys(visible=True) == positions.keys(visible=True)).all()
    assert drawn.solve().mean() == pytest.approx(positions.solve().mean(), abs=0.03)
    assert positions.redraw(0).solve().mean() < positions.solve().mean() - 0.1


@pytest.mark.parametrize("rules", [Rules(), WASP])
def test_the_draws_depend_only_on_the_seed_and_on_what_was_seen(rules):
    openings, positions = played(winnable_deals("validation", rules)[:20], 5, rules)
    keys = positions.redraw(3, winnable_from=openings).keys()
    assert (positions.redraw(9).redraw(3, winnable_from=openings).keys() == keys).all()
    assert (positions[5:9].redraw(3, winnable_from=openings[5:9]).keys() == keys[5:9]).all()
    assert (positions.redraw(4, winnable_from=openings).keys() != keys).all()
    other = openings.redraw(9)
    first, second = (p.redraw(3, winnable_from=p) for p in (openings, other))
    assert (first.keys() == second.keys()).all()
    assert (first.solve(20_000) == 1).all()


@pytest.mark.parametrize("rules", [Rules(), WASP])
@pytest.mark.parametrize("moves", [0, 10, 100])
def test_its_own_opening_is_accepted_and_another_is_refused(rules, moves):
    openings, positions = played(range(1, 300), moves, rules)
    check_openings(positions, openings)
    for row in np.flatnonzero(positions._states["hidden"]):
        with pytest.raises(ValueError, match="row 0: the opening does not lead to this position"):
            positions[[row]].redraw(0, winnable_from=openings[[row - 1]])


def test_openings_of_the_wrong_kind_are_refused():
    openings, positions = played([37, 37], 9)
    for given, message in [
        (openings[:1], "a row for each of the 2 positions, not 1"),
        (Positions.from_deals([37, 37], WASP), "must have the rules"),
        ([37, 37], "must be Positions, not list"),
    ]:
        with pytest.raises(ValueError, match=message):
            positions.redraw(0, winnable_from=given)
    with pytest.raises(ValueError, match="does not lead"):
        openings.redraw(0, winnable_from=positions)


def test_a_row_with_no_layout_is_named():
    deals = Positions.from_deals(range(1, 30))
    hopeless = int(deals.repeat(300).redraw(0).solve().reshape(-1, 300).sum(axis=1).argmin())
    both = Positions.from_deals([37, hopeless + 1])
    with pytest.raises(ValueError, match=r"row 3: none of 65,536 layouts .* \(3 of the 6 rows"):
        both.repeat(3).redraw(0, winnable_from=both.repeat(3))
    drawn, counts, complete = layouts_of(both, both, 7, 0)
    assert (len(drawn), counts.tolist(), complete.any()) == (7, [7, 0], False)
    assert layouts_of(both, None, 7, 0)[1].tolist() == [7, 7]
    assert len(both[:0].redraw(0, winnable_from=both[:0])) == 0


@pytest.mark.parametrize("mode", ["NextStep", "SameStep"])
def test_a_batch_knows_the_opening_of_each_game(mode):
    envs = gym.make_vec("Scorpion-v0", 16, autoreset_mode=mode).unwrapped
    _, infos = envs.reset(seed=0)
    for _ in range(60):
        *_, infos = envs.step(infos["action_mask"].argmax(axis=1))
        assert (envs.openings().keys() == Positions.from_deals(infos["deal"]).keys()).all()
    assert openings_of([envs.game(3).copy()]).keys() == envs.openings().keys()[3]
    starts, kept = played([37] * 16, 2)[1], envs.openings().keys()
    envs.reset(options={"positions": starts, "reset_mask": np.arange(16) < 8})
    envs = pickle.loads(pickle.dumps(envs))
    assert envs.openings().keys().tolist() == [*starts.keys()[:8], *kept[8:]]


def test_a_batch_from_an_old_pickle_knows_its_openings():
    batch = pickle.loads((SAMPLES / "batch.pickle").read_bytes()).unwrapped
    expected = Positions.from_deals(batch._batch.episodes["deal"], batch.rules)
    assert (batch.openings().keys() == expected.keys()).all()


def test_a_game_knows_its_opening():
    game = Game.from_deal(37)
    game.play(game.legal_actions()[0])
    game.opening().play(48)
    assert (game.opening().to_text(), game.opening().moves) == (Game.from_deal(37).to_text(), 0)


def test_an_opening_that_an_old_pickle_did_not_keep_is_refused():
    game = pickle.loads((SAMPLES / "batch-row.pickle").read_bytes())
    with pytest.raises(ValueError, match="did not keep its opening"):
        game.opening()
