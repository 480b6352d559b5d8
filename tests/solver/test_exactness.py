"""Every pruning rule, held to a search that prunes nothing."""

import random
from pathlib import Path

import numpy as np
import pytest
from naive import NaiveGame, can_win
from positions import ALL_RULES, late_position, random_ending, wins

from scorpion_env import Game, Rules, solve, solve_many
from scorpion_env._game.moves import MOST_MOVES
from scorpion_env._solver.deadlock import BAN, ends, is_hopeless, look_ahead, moves_left
from scorpion_env._solver.pruning import may_win_by_parking, most_dead_ends, useful_actions

VERDICTS = Path(__file__).parents[3] / "shared" / "baseline" / "verdicts.txt"
WASP_RULES = [rules for rules in ALL_RULES if rules.any_card_fills_gap]
SLOW_RULES = [
    pytest.param(rules, marks=pytest.mark.slow) for rules in ALL_RULES if rules != Rules()
]


def endings(rules, count):
    rng = random.Random(4)
    for index in range(count):
        if index % 4:
            yield random_ending(rng, rules, pieces=rng.randint(7, 20), hidden=rng.randint(0, 8))
        else:
            yield late_position(rng, rules, 22)


@pytest.mark.parametrize("rules", [Rules(), *SLOW_RULES], ids=str)
def test_every_line_wins_and_no_loss_is_won_by_an_unpruned_search(rules):
    won = lost = lost_by_search = 0
    for game in endings(rules, 4000):
        solution = solve(game, 500)
        if solution.winnable:
            assert wins(game, solution.actions)
            won += 1
        elif solution.winnable is False and (
            lost < 100 or (solution.nodes > 2 and lost_by_search < 40)
        ):
            assert solution.actions == []
            verdict = can_win(NaiveGame.like(game), most_positions=400)
            assert not verdict, game.to_text()
            lost += verdict is False
            lost_by_search += verdict is False and solution.nodes > 2
    assert won > 200
    assert lost >= 100
    assert lost_by_search >= 5


@pytest.mark.parametrize("rules", ALL_RULES, ids=str)
def test_no_proof_of_loss_holds_anywhere_on_a_game_that_random_play_wins(rules):
    rng, checked = random.Random(5), 0
    for game in endings(rules, 300):
        path = []
        while not game.over and game.moves < 60:
            path.append(game._states.copy()[0])
            game.play(rng.choice(game.legal_actions()[: rng.choice([1, 1, 2, 400])]))
        for state in path if game.won else ():
            left = moves_left(state)
            outlook = look_ahead(state, np.zeros(0, BAN), left, left, ends(state))
            assert not is_hopeless(state, *outlook)
            assert may_win_by_parking(state)
            checked += 1
    assert checked > 300


@pytest.mark.parametrize("rules", WASP_RULES, ids=str)
def test_a_split_that_is_left_out_never_wins_a_lost_position(rules):
    actions, tried = np.empty(MOST_MOVES, np.int16), 0
    for game in endings(rules, 1500):
        useful = actions[: useful_actions(game._states[0], actions)].tolist()
        left_out = [action for action in game.legal_actions() if action not in useful]
        if left_out and solve(game, 2_000).winnable is False:
            for action in left_out:
                game.play(action)
                assert not solve(game, 2_000).winnable
                game.undo()
                tried += 1
    assert tried > 10


def test_play_never_makes_more_dead_ends_than_were_thought_possible():
    rules, rng = Rules(True, True), random.Random(8)
    reached_by_a_knot = 0
    for _ in range(600):
        game, most = random_ending(rng, rules, pieces=rng.randint(7, 12), hidden=4), 7
        while game.stock and game.moves < 20:
            most = min(most, most_dead_ends(game._states[0]))
            joins = [action for action in game.legal_actions() if action < 48]
            dead = [pile for pile in game.columns if pile and pile[-1] - 4 not in joins]
            assert len(dead) <= most, game.to_text()
            reached_by_a_knot += len(dead) == most < 7 and any(p[-1] - 4 in p for p in dead)
            game.play(rng.choice(game.legal_actions()[: rng.choice([1, 400])]))
    assert reached_by_a_knot > 50


@pytest.mark.parametrize(("last_column", "winnable"), [("3S 2S", False), ("2S 3S", True)])
def test_being_stuck_takes_seven_ends_that_take_no_card(last_column, winnable):
    """The Aces, 7H and 4D are six. A card that rides on its own child can be the seventh."""
    text = f"""Stock: 6H 3D KS
        1: <KH> QH JH TH 9H 8H 7H
        2: KD QD JD TD 9D 8D 7D 6D 5D 4D
        3: 5H 4H 3H 2H AH
        4: QC JC TC 9C 8C 7C 6C 5C 4C 3C 2C AC
        5: KC 2D AD
        6: QS JS TS 9S 8S 7S 6S 5S 4S AS
        7: {last_column}"""
    assert solve(Game.from_text(text, Rules(True, True)), 5_000).winnable is winnable
    assert solve(Game.from_text(text, Rules(True, False))).winnable


@pytest.mark.parametrize("rules", ALL_RULES[:2], ids=str)
def test_a_position_is_winnable_just_if_a_move_keeps_it_so(rules):
    """Learned bans differ from one starting point to the next, so a wrong one shows here."""
    rng = random.Random(6)
    for deal in range(130_000, 130_800):
        game = Game.from_deal(deal, rules)
        while (solution := solve(game)).nodes > 2 and not game.over:
            following = [game.copy() for _ in game.legal_actions()]
            for other, action in zip(following, game.legal_actions(), strict=True):
                other.play(action)
            assert solution.winnable == any(s.winnable for s in solve_many(following))
            game = rng.choice(following)


@pytest.mark.skipif(
    not VERDICTS.is_file(),
    reason="the comparison with a second solver needs its verdicts, which are not part of the "
    "project, in ../shared/baseline/verdicts.txt",
)
@pytest.mark.parametrize("when_stuck", [False, pytest.param(True, marks=pytest.mark.slow)])
def test_verdicts_equal_the_baseline_and_every_line_wins(when_stuck):
    rules, listed = Rules(deal_only_when_stuck=when_stuck), np.loadtxt(VERDICTS, dtype=int)
    solutions = dict(enumerate(solve_many(range(1, 100_001), rules), start=1))
    winnable = [deal for deal, solution in solutions.items() if solution.winnable is not False]
    assert winnable == listed[listed[:, 1] >= when_stuck, 0].tolist()
    assert all(wins(Game.from_deal(deal, rules), solutions[deal].actions) for deal in winnable)
