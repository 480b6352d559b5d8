"""The true values of a policy, against a brute force and against the games that are really won."""

import dataclasses
import functools
import tracemalloc

import numpy as np
import pytest
from guessing import as_game, endings, layouts, seen
from naive import NaiveGame

from scorpion_agents import Agent, evaluate, load_agent, policy_values
from scorpion_env import Game, Positions, Rules, solve, winnable_deals
from scorpion_env._core import IDS, game_of

HERE = {"workers": 1, "progress": False}
WASP = Rules(any_card_fills_gap=True)


def first_legal(observation, mask):
    return mask.argmax()


class FirstLegal(Agent):
    def choose_actions(self, observations, masks):
        return masks.argmax(axis=1)


class OwnLuck(Agent):
    """Plays at random by a generator of its own, with the stock for last."""

    observation = "compact"

    def reseed(self, seed):
        self.random = np.random.default_rng(seed)

    def score_actions(self, observations, masks):
        return self.random.random(masks.shape) - (np.arange(masks.shape[1]) == 48)


def same(first, second, rows=slice(None)):
    pairs = zip(dataclasses.astuple(first), dataclasses.astuple(second), strict=True)
    return all(np.array_equal(one[rows], other, equal_nan=True) for one, other in pairs)


def midgames(count, moves=6, rules=None, face_down=None, name="greedy"):
    """Positions after some moves of an agent in winnable train deals, and their openings."""
    agent = load_agent(name, rules=rules)
    openings = Positions.from_deals(winnable_deals("train", rules)[: 2 * count], rules, face_down)
    openings = openings[openings.solve(20_000) == 1][:count]
    positions = openings.copy()
    for _ in range(moves):
        actions, on = np.full(len(positions), -1), ~positions.over
        actions[on] = agent.act(positions[on].observe(), positions[on].masks())
        positions.play(actions)
    return positions, openings


def naive_first_wins(game, steps=299):
    for _ in range(steps):
        if not (moves := game.moves()):
            break
        game = game.after(moves[min(moves)])
    return game.won


@pytest.mark.parametrize("rules", [Rules(), Rules(deal_only_when_stuck=True)], ids=str)
def test_with_few_hidden_cards_a_deterministic_agent_gets_the_brute_forces_values(rules):
    truths = list(endings(1, rules, 8))
    games = [truth.game for truth in truths]
    values = policy_values(FirstLegal(rules), games, draws=2, **HERE)
    plain = policy_values(FirstLegal(rules), games, draws=2, winnable_only=False, **HERE)
    for row, truth in enumerate(truths):
        naive = NaiveGame.like(truth.game)
        winnable = [NaiveGame.like(game) for game in truth.winnable]
        for found, worlds in (values, winnable), (plain, list(layouts(naive))):
            expected = np.full(77, np.nan)
            for action, move in naive.moves().items():
                expected[action] = np.mean([naive_first_wins(each.after(move)) for each in worlds])
            np.testing.assert_allclose(found.actions[row], expected)
            assert found.states[row] == found.actions[row, min(naive.moves())]
        assert values.states[row] <= truth.wins / len(winnable) + 1e-12
    assert not np.nanmax([values.action_errors, values.advantage_errors])
    assert not values.state_errors.any()
    assert (values.states > plain.states).any()
    np.testing.assert_array_equal(values.advantages, values.actions - values.states[:, None])


def test_a_layout_counts_if_its_opening_can_be_won_whatever_has_been_played_since():
    game = Game.from_deal(120_391, face_down=(1,))
    worlds = [each for each in layouts(NaiveGame.like(game)) if solve(as_game(each)).winnable]
    for _ in range(19):  # The last of these moves loses some layouts, the real one among them.
        game.play(action := game.legal_actions()[0])
        worlds = [world.after(world.moves()[action]) for world in worlds]
    now, values = NaiveGame.like(game), policy_values(FirstLegal(), game, draws=2, **HERE)
    assert {seen(world) for world in worlds} == {seen(now)} and not solve(game).winnable
    for action, move in now.moves().items():
        wins = [naive_first_wins(world.after(move)) for world in worlds]
        assert values.actions[0, action] == np.mean(wins)
    assert 0 < values.states[0] < np.nanmax(values.actions) < 1


@pytest.mark.slow
def test_a_random_agents_values_are_the_shares_that_it_wins_of_all_layouts():
    positions, openings = midgames(16, 0, face_down=())
    values = policy_values("random", positions, 200, openings=openings, **HERE)
    scores = []
    for row in range(len(positions)):
        worlds = Positions.from_games(map(as_game, layouts(NaiveGame.like(positions.game(row)))))
        worlds = worlds[worlds.solve() == 1].repeat(50)
        won = evaluate("random", deals=worlds, seed=row, solver=False, **HERE)["random"].won
        if error := np.hypot(values.state_errors[row], won.std() / np.sqrt(len(won))):
            scores.append((values.states[row] - won.mean()) / error)
    assert len(scores) > 10 and max(np.abs(scores)) < 3.5 and 0.5 < np.std(scores) < 1.5


@pytest.mark.parametrize("name", ["stock-last", pytest.param("greedy", marks=pytest.mark.slow)])
def test_the_mean_value_of_real_positions_is_the_share_that_is_won(name):
    positions, openings = midgames(600, name=name)
    won = evaluate(name, deals=positions, solver=False, **HERE)[name].won
    values = policy_values(name, positions, 4, openings=openings, **HERE).states
    uniform = policy_values(name, positions[:200], 4, winnable_only=False, **HERE).states
    assert abs(values.mean() - won.mean()) < 3 * (values - won).std() / np.sqrt(600)
    assert np.corrcoef(values, won)[0, 1] > 0.2
    assert uniform.mean() < 0.75 * won.mean()


def test_errors_are_the_spread_between_seeds_and_common_numbers_narrow_it():
    positions, openings = midgames(8, moves=12)
    runs = [
        policy_values("stock-last", positions, 40, seed, openings=openings, **HERE)
        for seed in range(16)
    ]

    def variances(field, error):
        found, errors = (np.array([getattr(run, key) for run in runs]) for key in (field, error))
        return np.nansum(found.var(axis=0, ddof=1)), np.nansum((errors**2).mean(axis=0))

    for field in "state", "action", "advantage":
        spread, stated = variances(f"{field}s", f"{field}_errors")
        assert spread == pytest.approx(stated, rel=0.3)
    apart = [a.actions - b.states[:, None] for a, b in zip(runs, runs[1:] + runs[:1], strict=True)]
    assert spread < 0.5 * np.nansum(np.var(apart, axis=0, ddof=1))


def test_a_rows_random_numbers_stay_its_own_while_other_games_end():
    class Watched(OwnLuck):
        def score_actions(self, observations, masks):
            widths.add(len(masks))
            return super().score_actions(observations, masks)

    widths, (positions, openings) = set(), midgames(1)
    policy_values(Watched(), positions, 12, openings=openings, **HERE)
    assert widths == {12}


def test_moves_to_two_gaps_that_are_alike_meet_the_same_luck():
    game = Game.from_text(
        """Stock:
        1: <9C> <2H> 5H KC QC
        2: <6C> KH JC 4H AC
        3: 3H QH 8C 7H TC 4C
        4: AH JH 9H 8H 2C 3C
        5: TH 7C 6H 5C
        6:
        7:"""
    )
    values = policy_values("random", game, winnable_only=False, **HERE).actions[0]
    assert np.array_equal(values[54::7], values[55::7], equal_nan=True)
    assert 0 < np.nanmax(values[54::7]) < 1


@pytest.mark.parametrize(
    "agent", ["stock-last", "moves/seed-0", OwnLuck()], ids=["ours", "run", "own"]
)
def test_values_follow_from_what_was_seen_and_the_seed_alone(agent, monkeypatch):
    positions, openings = midgames(4)
    value = functools.partial(policy_values, agent, draws=12, **HERE)
    values = value(positions, openings=openings)
    assert same(values, value(positions.redraw(5), openings=openings))
    assert same(values, value(positions[[3, 1, 1]], openings=openings[[3, 1, 1]]), [3, 1, 1])
    assert not same(values, value(positions, openings=openings, seed=1))
    monkeypatch.setattr("scorpion_agents._evaluation.policy_values._SHARD_LAYOUTS", 1)
    monkeypatch.setattr("scorpion_agents._evaluation.policy_values.WIDE", 5)
    assert same(values, value(positions, openings=openings))


@pytest.mark.slow
def test_workers_change_nothing():
    positions, openings = midgames(21)
    value = functools.partial(policy_values, OwnLuck(), positions, 2, openings=openings)
    assert same(value(workers=1), value(workers=2))


def after_moves(count, deal=100_026):
    game = Game.from_deal(deal)
    for action in solve(game).actions[:count]:
        game.play(action)
    return game


def test_a_game_knows_its_opening_and_a_function_plays_as_its_agent():
    game = after_moves(5)
    position, opening = Positions.from_games([game]), Positions.from_deals([100_026])
    values = policy_values(FirstLegal(), position, 10, openings=opening, batch=3, **HERE)
    assert same(values, policy_values(first_legal, game, 10, **HERE))
    assert np.flatnonzero(~np.isnan(values.actions[0])).tolist() == game.legal_actions()
    assert game.moves == 5


@pytest.mark.parametrize("env", IDS)
def test_every_id_has_values(env):
    positions, openings = midgames(6, 3, *game_of(env))
    values = policy_values("greedy", positions, 8, openings=openings, env=env, **HERE)
    assert np.array_equal(np.isfinite(values.advantages), positions.masks())
    assert 0 < values.states.mean() < 1


def test_an_agent_with_memory_is_shown_the_moves_so_far():
    class Remembering:
        def __init__(self):
            self.seen = {}

        def act(self, observations, masks, games):
            for game, observation in zip(games.tolist(), observations, strict=True):
                self.seen.setdefault(game, []).append(observation.copy())
            return masks.argmax(axis=1)

    agent, game = Remembering(), after_moves(4)
    assert same(policy_values(agent, game, 3, **HERE), policy_values(first_legal, game, 3, **HERE))
    history = Positions.from_games(map(after_moves, range(5))).observe()
    assert len(agent.seen) == 3 * len(game.legal_actions())
    assert all(np.array_equal(seen[:5], history) for seen in agent.seen.values())
    with pytest.raises(ValueError, match=r"Remembering has memory.*pass Games"):
        policy_values(agent, Positions.from_games([game]), winnable_only=False, **HERE)


def test_the_solver_has_seen_the_hidden_cards_so_its_values_are_its_verdicts():
    positions, openings = midgames(10)
    values = policy_values("solver", positions, 2, openings=openings, **HERE)
    assert np.array_equal(np.nan_to_num(values.actions), positions.solve_actions())
    assert np.array_equal(values.states, positions.solve())


def test_a_finished_game_has_its_result_and_one_with_no_layout_has_no_value():
    lost = next(g for n in range(1, 99) if not solve(g := Game.from_deal(n, None, ())).winnable)
    values = policy_values("greedy", [after_moves(300), lost], **HERE)
    assert (values.states[0], values.state_errors[0]) == (1, 0)
    assert np.isnan(values.states[1]) and np.isnan(values.actions).all()
    assert policy_values("greedy", lost, winnable_only=False, **HERE).states.tolist() == [0]
    assert policy_values("greedy", [], **HERE).actions.shape == (0, 77)


@pytest.mark.slow
def test_memory_stays_flat_at_ten_times_the_positions():
    positions, openings = midgames(200)
    peaks = []
    for size in 20, 20, 200:  # The first loads the compiled code.
        tracemalloc.start()
        policy_values("random", positions[:size], 50, openings=openings[:size], **HERE)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] < 1.5 * peaks[1]


TWO = Positions.from_deals([37, 38])


@pytest.mark.parametrize(
    ("agent", "positions", "keywords", "message"),
    [
        ("greedy", TWO, {}, "pass openings, or Games"),
        ("greedy", TWO, {"openings": TWO[:1]}, "a row for each of the 2 positions, not 1"),
        ("greedy", TWO.repeat(30), {"openings": TWO.repeat([31, 29])}, "row 30: the opening does"),
        ("greedy", TWO, {"openings": Positions.from_deals([37, 38], WASP)}, "must have the rules"),
        ("greedy", TWO.game(0), {"openings": TWO}, "Games know their own"),
        ("greedy", [37], {}, "must be a Game, not int"),
        ("greedy", 37, {}, "must be Games or Positions"),
        ("greedy", TWO.game(0), {"draws": 1}, "draws must be from 2"),
        ("greedy", TWO.game(0), {"env": "Wasp-v0"}, "Wasp-v0 is played under"),
        (FirstLegal(WASP), TWO.game(0), {}, "FirstLegal was made for"),
        ("moves", TWO.game(0), {}, "name one of moves/seed-0"),
        (lambda o, m: -1, TWO.game(0), {"draws": 2}, "action -1 at move 1 of a game from position"),
    ],
)
def test_bad_input_is_named(agent, positions, keywords, message):
    with pytest.raises(ValueError, match=message):
        policy_values(agent, positions, **HERE | keywords)
