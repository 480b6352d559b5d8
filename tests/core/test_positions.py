"""`Positions`, held to the naive rules and to single games."""

import collections
import copy
import pickle
import random
import tracemalloc

import numpy as np
import pytest
from naive import NaiveGame, can_win
from positions import ALL_RULES, late_position, random_ending, wins

from scorpion_env import (
    Game,
    Positions,
    Rules,
    observe,
    sample_game,
    solve,
    solve_many,
    winnable_deals,
)

KINDS = ["cards", "grid", "compact"]
DEAL = 48
FOUR_HIDDEN = "Stock: AS 2S 3S\n1: <4S> 5S\n2: KS QS JS TS 9S 8S 7S 6S\n3:\n4:\n5:\n6:\n7:"


def mixed_games(rules, count=30):
    rng = random.Random(5)
    games = [random_ending(rng, rules, hidden=rng.choice([0, 4, 9])) for _ in range(count)]
    games += [late_position(rng, rules, rng.randrange(30)) for _ in range(count // 3)]
    return [*games, Game.from_deal(9, rules, [6] * 7), Game.from_deal(9, rules, [])]


def texts(positions):
    return [positions.game(row).to_text() for row in range(len(positions))]


def sight(game):
    """What a player sees, from plain lists."""
    face_up = tuple(cards[down:] for cards, down in zip(game.columns, game.face_down, strict=True))
    present = {card for pile in (*game.columns, game.stock) for card in pile}
    return face_up, game.face_down, len(game.stock), frozenset(present)


@pytest.mark.parametrize("rules", ALL_RULES, ids=str)
def test_random_play_equals_the_naive_rules(rules):
    rng, games = random.Random(1), mixed_games(rules, 15)
    positions, naive = Positions.from_games(games), [NaiveGame.like(game) for game in games]
    for _ in range(40):
        masks, won, over, actions = positions.masks(), positions.won, positions.over, []
        for row, game in enumerate(naive):
            moves = game.moves()
            assert NaiveGame.like(positions.game(row)).position() == game.position()
            assert masks[row].nonzero()[0].tolist() == sorted(moves)
            assert (won[row], over[row]) == (game.won, not moves)
            joins = [action for action in moves if action < DEAL and rng.random() < 0.8]
            actions.append(
                rng.choice(joins or sorted(moves)) if moves and rng.random() < 0.9 else -1
            )
            if actions[-1] >= 0:
                naive[row] = game.after(moves[actions[-1]])
        positions.play(actions)
    assert positions.won.any()
    assert (masks.dtype, won.dtype, over.dtype, positions.rules) == (bool, bool, bool, rules)


def test_deals_of_every_size_equal_the_naive_shuffle():
    numbers = [1, 31_999, 32_000, 2**32 - 1, 2**32, 2**63, 2**64 - 1, 2**64, 10**20 - 1] * 4
    positions = Positions.from_deals(numbers)
    for row, number in enumerate(numbers):
        expected = NaiveGame.from_deal(number, Rules()).position()
        assert NaiveGame.like(positions.game(row)).position() == expected


@pytest.mark.parametrize("rules", ALL_RULES, ids=str)
def test_verdicts_equal_a_naive_search_and_the_single_solver(rules):
    rng = random.Random(2)
    games = [random_ending(rng, rules, pieces=6) for _ in range(12)]
    positions = Positions.from_games(games)
    verdicts, after = positions.solve(300), positions.solve_actions(300)
    assert (verdicts.dtype, after.dtype, after.shape) == (np.int8, np.int8, positions.masks().shape)
    assert 1 in verdicts
    assert not after[~positions.masks()].any()
    for row, game in enumerate(games):
        if verdicts[row] == 1:  # Under Wasp the naive search finds no win in time.
            assert wins(game, solve(game, 300).actions)
        elif verdicts[row] == 0:
            assert not can_win(NaiveGame.like(game), 60)
        for action in game.legal_actions():
            following = game.copy()
            following.play(action)
            winnable = solve(following, 300).winnable
            assert after[row, action] == {True: 1, False: 0, None: -1}[winnable]


def test_a_spent_budget_is_undecided():
    positions = Positions.from_deals([37])
    assert positions.solve(max_nodes=1).tolist() == [-1]
    assert -1 in positions.solve_actions(max_nodes=1)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("rules", ALL_RULES, ids=str)
def test_observations_are_those_of_single_games_and_lead_back(rules, kind):
    games = mixed_games(rules, 12)
    positions = Positions.from_games(games)
    for reveal in (False, True):
        seen = positions.observe(kind, reveal)
        expected = np.array([observe(game, kind, reveal) for game in games])
        assert seen.dtype == expected.dtype and np.array_equal(seen, expected)
    assert texts(Positions.from_observations(seen, rules)) == texts(positions)
    drawn = Positions.from_observations(positions.observe(kind), rules, seed=4)
    assert texts(drawn) == texts(positions.redraw(4))
    assert texts(drawn)[0] == sample_game(observe(games[0], kind), rules, 4).to_text()


def test_a_won_position_is_read_back():
    positions = Positions.from_deals([37])
    for action in solve(Game.from_deal(37)).actions:
        positions.play([action])
    for kind in KINDS:
        assert Positions.from_observations(positions.observe(kind)).won.all()


def test_changed_bytes_are_refused_or_are_another_true_position():
    rng, read = np.random.default_rng(0), 0
    positions = Positions.from_games(mixed_games(Rules(), 9))
    for seen in np.concatenate([positions.observe("compact", r) for r in (False, True)] * 25):
        first, second = rng.integers(len(seen), size=2)
        seen[[first, second]] = seen[[second, first]] if first % 2 else rng.integers(70, size=2)
        try:
            game = Positions.from_observations([seen]).game(0)
        except ValueError as error:
            assert "row 0: no position gives" in str(error)
        else:
            typed, read = Game.from_text(game.to_text()), read + 1
            assert any(np.array_equal(observe(typed, "compact", r), seen) for r in (False, True))
    assert read > 20


@pytest.mark.parametrize("rules", ALL_RULES, ids=str)
def test_nothing_visible_depends_on_a_hidden_card(rules):
    games = mixed_games(rules)
    real = Positions.from_games(games)
    other = real.redraw(seed=1)
    assert (other.keys() != real.keys()).sum() > 20
    assert [sight(other.game(row)) for row in range(len(other))] == list(map(sight, games))
    for kind in KINDS:
        assert np.array_equal(other.observe(kind), real.observe(kind))
    assert np.array_equal(other.masks(), real.masks())
    assert np.array_equal(other.keys(visible=True), real.keys(visible=True))
    assert texts(other.redraw(seed=2)) == texts(real.redraw(seed=2))
    typed = Positions.from_games(Game.from_text(text, rules) for text in texts(other))
    assert np.array_equal(typed.masks(), other.masks())


def test_redraw_gives_each_order_of_the_hidden_cards_equally_often():
    one = Positions.from_games([Game.from_text(FOUR_HIDDEN)])
    by_row = one.repeat(4800).redraw(seed=0).keys()
    by_seed = [one.redraw(seed).keys()[0] for seed in range(4800)]
    for keys in (by_row, by_seed):
        counts = np.unique(keys, return_counts=True)[1]
        assert len(counts) == 24
        assert ((counts - 200) ** 2 / 200).sum() < 49.7  # the 99.9th percentile of chi-squared


def test_redraw_puts_each_of_fifteen_cards_in_each_place_equally_often():
    drawn = Positions.from_deals([37]).repeat(1500).redraw(np.random.default_rng(0))
    counts = collections.Counter()
    for game in map(drawn.game, range(len(drawn))):
        counts.update(enumerate(sum((cards[:3] for cards in game.columns[:4]), game.stock)))
    assert len(counts) == 15 * 15
    assert sum((count - 100) ** 2 / 100 for count in counts.values()) * 14 / 15 < 263


def test_keys_are_equal_just_for_equal_positions():
    rng = random.Random(0)
    games = [Game.from_deal(37 + index % 2) for index in range(300)]
    for game in games:
        for _ in range(rng.randrange(5)):
            if not game.over:
                game.play(rng.choice(game.legal_actions()))
    games += [sample_game(observe(game), seed=0) for game in games[:50]]
    games += [Game.from_text(game.to_text()) for game in games[:50]]
    positions = Positions.from_games(games)
    for visible, truth in ((False, Game.to_text), (True, sight)):
        keys, truths = positions.keys(visible), list(map(truth, games))
        assert keys.dtype == np.uint64
        assert len(set(keys)) == len(set(truths)) == len(set(zip(keys, truths, strict=True))) < 300


@pytest.mark.parametrize(
    "rows",
    [slice(None, None, -2), [4, -1, 0], np.array([3], np.uint8), [True] * 2 + [False] * 3, []],
)
def test_rows_are_chosen_as_in_numpy(rows):
    numbers = np.arange(1, 6)
    assert texts(Positions.from_deals(numbers)[rows]) == texts(Positions.from_deals(numbers[rows]))


@pytest.mark.parametrize("n", [0, 2, [1, 0, 3]])
def test_rows_are_repeated_as_in_numpy(n):
    expected = Positions.from_deals(np.repeat([1, 2, 3], n))
    assert texts(Positions.from_deals([1, 2, 3]).repeat(n)) == texts(expected)


@pytest.mark.parametrize(
    "rows", [slice(None, None, -1), [4, -1, 0], [True, False] * 2 + [True], []]
)
@pytest.mark.parametrize("broadcast", [False, True])
def test_rows_are_assigned_as_in_numpy(rows, broadcast):
    numbers = np.arange(1, 6)
    positions, new = Positions.from_deals(numbers), [9] if broadcast else numbers[rows] + 10
    positions[rows], numbers[rows] = Positions.from_deals(new), new
    assert texts(positions) == texts(Positions.from_deals(numbers))


def test_positions_can_be_assigned_to_themselves():
    positions = Positions.from_deals([1, 2, 3])
    for _ in range(3):
        positions[::-1] = positions
    assert texts(positions) == texts(Positions.from_deals([3, 2, 1]))


def test_a_pool_of_nodes_is_not_copied_at_each_assignment():
    pool, node = Positions.from_deals([1]).repeat(10_000), Positions.from_deals([2])
    pool[[0]] = node
    tracemalloc.start()
    for row in range(1, 4):
        pool[[row]] = pool[[row - 1]]
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 50_000
    assert texts(pool[:5]) == texts(Positions.from_deals([2, 2, 2, 2, 1]))


def test_parts_are_concatenated_in_order():
    parts = (Positions.from_deals(deals, Rules(True)) for deals in ([1, 2], [], [3]))
    both = Positions.concatenate(parts)
    assert (both.rules, texts(both)) == (Rules(True), texts(Positions.from_deals([1, 2, 3])))


@pytest.mark.parametrize("rules", ALL_RULES)
def test_children_are_the_games_after_each_legal_action(rules):
    games = mixed_games(rules, count=9)
    games.insert(1, ended := games[0].copy())
    while not ended.over and not rules.any_card_fills_gap:
        ended.play(ended.legal_actions()[0])
    expected = []
    for row, game in enumerate(games):
        for action in sorted(game.legal_actions()):
            (child := game.copy()).play(action)
            expected.append((child.to_text(), row, action))
    children, parents, actions = Positions.from_games(games).children()
    assert list(zip(texts(children), parents, actions, strict=True)) == expected


@pytest.mark.parametrize(
    "derive",
    [
        Positions.copy,
        copy.copy,
        copy.deepcopy,
        lambda p: p[:],
        lambda p: p.repeat(1),
        lambda p: Positions.concatenate([p]),
        lambda p: p.redraw(0),
        lambda p: pickle.loads(pickle.dumps(p)),
    ],
)
def test_new_positions_are_independent(derive):
    game = Game.from_deal(37)
    first = Positions.from_games([game])
    second, third = derive(first), derive(first)
    first[:] = Positions.from_deals([38])
    assert texts(third) != texts(first) and third.keys(True) != first.keys(True)
    first[:] = Positions.from_games([game])
    second.play([DEAL])
    first.game(0).play(DEAL)
    assert texts(first) == [game.to_text()] != texts(second)
    first.play([DEAL])
    assert third.game(0).stock and game.stock


@pytest.mark.parametrize(
    "read",
    [
        *(lambda p: p.won, lambda p: p.over, lambda p: p.solve(1), lambda p: p.redraw(0)),
        *(Positions.masks, Positions.keys, Positions.children, Positions.copy, pickle.dumps),
    ],
)
def test_an_assignment_costs_only_its_rows_whatever_was_read_before(read):
    pool, leaf = Positions.from_deals([37]).repeat(5_000), Positions.from_deals([38])
    read(pool)
    tracemalloc.start()
    pool[[7]] = leaf
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 20_000
    assert texts(pool[6:8]) == texts(Positions.from_deals([37, 38]))


def test_positions_unpickled_from_read_only_memory_can_be_assigned_to():
    buffers = []
    stored = pickle.dumps(Positions.from_deals([37]), 5, buffer_callback=buffers.append)
    pool = pickle.loads(stored, buffers=[bytes(buffer.raw()) for buffer in buffers])
    pool[:] = Positions.from_deals([38])
    assert texts(pool) == [Game.from_deal(38).to_text()]


@pytest.mark.parametrize(
    ("env", "rules", "face_down"),
    [("Wasp-v0", Rules(any_card_fills_gap=True), None), ("ScorpionII-v0", Rules(), (3, 3, 3))],
)
def test_an_id_stands_for_its_rules_and_its_face_down_pattern(env, rules, face_down):
    game = Game.from_deal(37, rules, face_down)
    text, seen = game.to_text(), observe(game)
    for made in Game.from_deal(37, env=env), Positions.from_deals([37], env=env).game(0):
        assert (made.rules, made.to_text()) == (rules, text)
    assert Game.from_text(text, env=env).rules == sample_game(seen, env=env).rules == rules
    assert Positions.from_observations([seen], env=env).rules == rules
    deals = range(100_001, 100_041)
    solutions = [solve(Game.from_deal(deal, rules, face_down), 50_000) for deal in deals]
    assert solve_many(deals, env=env, max_nodes=50_000) == solutions
    won = [deal for deal, solution in zip(deals, solutions, strict=True) if solution.winnable]
    assert winnable_deals("validation", env=env)[: len(won)].tolist() == won
    with pytest.raises(ValueError, match="give env or rules"):
        Game.from_deal(37, Rules(deal_only_when_stuck=True), env=env)
    with pytest.raises(ValueError, match="env must be one of"):
        Positions.from_deals([37], env="Wasp")


def test_no_rows_are_positions_too():
    for none in (
        Positions.from_deals([]),
        Positions.from_games([]),
        Positions.from_observations([]),
    ):
        none.play([])
        assert [len(part) for part in none.children()] == [0, 0, 0]
        assert len(none.redraw(0)) == len(none.solve()) == len(none.keys()) == len(none.over) == 0
        assert none.solve_actions().shape == none.masks().shape == (0, 77)
        assert none.observe("grid").shape == (0, 11, 7, 52)


@pytest.mark.parametrize(
    ("use", "cause"),
    [
        (lambda p: p.play([DEAL, 0]), "row 1: action 0 is illegal: .*AC"),
        (lambda p: p.play([DEAL, 77]), r"from -1 to 76, not 77 \(row 1\)"),
        (lambda p: p.play([DEAL, -2]), "not -2"),
        (lambda p: p.play(np.array([DEAL, 2**64 - 1], np.uint64)), "from -1 to 76"),
        (lambda p: p.play([DEAL]), r"shape \(2,\)"),
        (lambda p: p.play([48.0, 48.0]), "must be integers"),
        (lambda p: p[0], r"for one row use p\[\[row\]\]"),
        (lambda p: p[[2]], "no row 2 among 2"),
        (lambda p: p[[True]], "one value for each of 2 rows"),
        (lambda p: p[[0.5]], "must be integers"),
        (lambda p: p.__setitem__([0], p), "cannot assign 2 positions to 1 rows"),
        (lambda p: p.__setitem__([0], p.game(0)), "the value must be Positions, not Game"),
        (lambda p: p.__setitem__([0], Positions.from_deals([1], Rules(True))), "have the rules"),
        (lambda p: Positions.concatenate([p, Positions.from_deals([1], Rules(True))]), "part 1"),
        (lambda p: Positions.concatenate(p), "must be a list of Positions"),
        (lambda p: Positions.concatenate([]), "no Positions to concatenate"),
        (lambda p: p.game(2), "row must be from -2 to 1"),
        (lambda p: p.repeat(-1), "n must be at least 0"),
        (lambda p: p.repeat([1, 2, 3]), "one count or 2"),
        (lambda p: p.redraw(-1), "seed must be"),
        (lambda p: p.observe("pixels"), "observation must be one of"),
        (lambda p: p.keys("yes"), "visible must be True or False"),
        (lambda p: p.solve(0), "max_nodes must be"),
        (lambda p: Positions.from_deals(37), "numbers must be a list"),
        (lambda p: Positions.from_deals([0]), "deal number must be from 1"),
        (lambda p: Positions.from_deals([1], "wasp"), "rules must be"),
        (lambda p: Positions.from_games(p.game(0)), "must be a list of Games"),
        (lambda p: Positions.from_games([37]), "row 0 must be a Game"),
        (lambda p: Positions.from_games([p.game(0), Game.from_deal(1, Rules(True))]), "same rules"),
        (lambda p: Positions.from_observations(p.observe()[0]), "put a single one in a list"),
        (lambda p: Positions.from_observations(p.observe() * [[1], [2]]), "row 1: no position"),
        (lambda p: Positions.from_observations(p.observe("compact") + 256.0), "row 0: no position"),
        (lambda p: Positions.from_observations([["x"]]), "array of numbers"),
        (lambda p: winnable_deals("dev"), "split must be one of"),
    ],
)
def test_bad_input_names_its_cause_and_changes_nothing(use, cause):
    positions = Positions.from_deals([37, 37])
    with pytest.raises(ValueError, match=cause):
        use(positions)
    assert texts(positions) == [Game.from_deal(37).to_text()] * 2


def test_winnable_deals_are_those_that_the_solver_wins_and_are_the_callers_own():
    deals, numbers = winnable_deals("validation"), np.arange(100_001, 100_500)
    won = numbers[Positions.from_deals(numbers).solve() == 1]
    assert deals.dtype == np.int64 and (np.diff(deals) > 0).all()
    assert np.array_equal(deals[deals < 100_500], won)
    deals[:] = 0
    assert winnable_deals("validation", Rules())[0] == won[0]


def test_a_games_actions_follow_its_moves():
    game = Game.from_deal(37)
    first = game.legal_actions()[0]
    game.play(first)
    game.play(DEAL)
    assert game.actions == game.copy().actions == (first, DEAL)
    game.undo()
    assert (game.actions, Positions.from_games([game]).game(0).actions) == ((first,), ())
