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
from scorpion_env._solver.parking import may_win_by_parking
from scorpion_env._solver.useful_moves import useful_actions

VERDICTS = Path(__file__).parents[3] / "shared" / "baseline" / "verdicts.txt"
WASP_RULES = [rules for rules in ALL_RULES if rules.any_card_fills_gap]


def endings(rules, count):
    rng = random.Random(4)
    for index in range(count):
        if index % 4:
            yield random_ending(rng, rules, pieces=rng.randint(7, 20), hidden=rng.randint(0, 8))
        else:
            yield late_position(rng, rules, 22)


@pytest.mark.parametrize("rules", ALL_RULES, ids=str)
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


@pytest.mark.skipif(not VERDICTS.is_file(), reason="the baseline's verdicts are absent")
@pytest.mark.parametrize("when_stuck", [False, True])
def test_verdicts_equal_the_baseline_and_every_line_wins(when_stuck):
    rules, listed = Rules(deal_only_when_stuck=when_stuck), np.loadtxt(VERDICTS, dtype=int)
    solutions = dict(enumerate(solve_many(range(1, 100_001), rules), start=1))
    winnable = [deal for deal, solution in solutions.items() if solution.winnable is not False]
    assert winnable == listed[listed[:, 1] >= when_stuck, 0].tolist()
    assert all(wins(Game.from_deal(deal, rules), solutions[deal].actions) for deal in winnable)
