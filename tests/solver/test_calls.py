import multiprocessing
import signal
import subprocess
import sys
import time
import tracemalloc

import numpy as np
import pytest
from positions import ALL_RULES, wins

from scorpion_env import Game, Positions, Rules, Solution, solve, solve_many
from scorpion_env._solver import batch
from scorpion_env._solver.best_first import shorten
from scorpion_env._solver.verdicts import LOST, WON

WASP = Rules(any_card_fills_gap=True)


def test_solving_leaves_the_game_as_it_was():
    game = Game.from_deal(37)
    game.play(game.legal_actions()[0])
    before = game.to_text()
    assert wins(game, solve(game).actions)
    assert (game.to_text(), game.moves) == (before, 1)


@pytest.mark.parametrize("rules", ALL_RULES, ids=str)
def test_a_won_game_is_winnable_with_no_move(rules):
    assert solve(Game.from_text("1:\n2:\n3:\n4:\n5:\n6:\n7:", rules)) == Solution(True, [], 0)


@pytest.mark.parametrize("rules", ALL_RULES, ids=str)
@pytest.mark.parametrize("max_nodes", [1, 2, 30])
def test_a_spent_budget_is_undecided_and_never_a_loss(rules, max_nodes):
    solution = solve(Game.from_deal(37, rules), max_nodes)
    assert (solution.winnable, solution.actions) == (None, [])
    assert solution.nodes <= max_nodes + 1


@pytest.mark.parametrize("rules", ALL_RULES, ids=str)
def test_many_at_once_equal_one_at_a_time_on_any_number_of_threads(rules):
    deals = [*range(200_001, 200_120), 2**63, 10**20 - 1]
    expected = [solve(Game.from_deal(deal, rules), 20_000) for deal in deals]
    for threads in (1, 3):
        assert solve_many(iter(deals), rules, max_nodes=20_000, threads=threads) == expected


def test_a_game_keeps_its_rules_among_deal_numbers():
    assert [s.winnable for s in solve_many([2, Game.from_deal(2, WASP)])] == [False, True]
    assert solve_many([]) == []


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: solve(37), "must be a scorpion_env.Game"),
        (lambda: solve(Game.from_deal(1), 0), "max_nodes must be at least 1"),
        (lambda: solve(Game.from_deal(1), 1e6), "max_nodes must be a whole number"),
        (lambda: solve_many(37), "list of Games or deals"),
        (lambda: solve_many([1, 0]), "deal number"),
        (lambda: solve_many([1], threads=0), "threads"),
        (lambda: Positions.from_deals([]).solve_actions(0), "max_nodes"),
    ],
)
def test_bad_arguments_are_named(call, cause):
    with pytest.raises(ValueError, match=cause):
        call()


def test_verdicts_after_each_action():
    game = Game.from_deal(33)
    expected = np.full(77, LOST)
    for action in game.legal_actions():
        game.play(action)
        expected[action] = WON if solve(game).winnable else LOST
        game.undo()
    assert Positions.from_games([game]).solve_actions()[0].tolist() == [*expected]


@pytest.mark.parametrize("call", [Positions.solve, Positions.solve_actions])
def test_a_long_batch_takes_little_memory_beyond_its_result(call, monkeypatch):
    positions = Positions.from_deals(range(1, 20_001))
    expected = call(positions, 100, threads=1)
    monkeypatch.setattr(batch, "_BLOCK_STATES", 300)
    monkeypatch.setattr("scorpion_env._positions.positions._BLOCK_ACTIONS", 2_000)
    monkeypatch.setattr(batch, "_FEW", 9_000)  # A new thread would allocate its workspace.
    call(positions[:1], 100)
    tracemalloc.start()
    verdicts = call(positions, 100, threads=1)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert np.array_equal(verdicts, expected)
    assert peak < verdicts.nbytes + 120_000


def test_a_detour_through_a_gap_is_taken_out_of_a_line():
    text = "1: KS QS JS TS 9S 8S 7S 6S 5S 4S 3S 2S\n2: AS\n3:\n4:\n5:\n6:\n7:"
    game, queen_to_gap, queen_back, ace = Game.from_text(text, WASP), 49 + 7 * 4 + 2, 47, 3
    line = np.array([queen_to_gap, queen_back] * 3 + [ace], np.int16)
    assert wins(game, line)
    assert line[: shorten(game._states[0], line, len(line))].tolist() == [ace]


def count_wins(deals):
    sys.exit(sum(solution.winnable for solution in solve_many(deals, threads=2)))


@pytest.mark.skipif(sys.platform != "linux", reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_process_that_has_used_the_threads_can_fork():
    solve_many(range(1, 101), threads=2)
    child = multiprocessing.get_context("fork").Process(target=count_wins, args=(range(1, 101),))
    child.start()
    child.join(120)
    assert child.exitcode == 11


@pytest.mark.skipif(sys.platform == "win32", reason="needs signals")
def test_ctrl_c_stops_a_long_search():
    program = (
        "import signal; signal.signal(signal.SIGINT, signal.default_int_handler)\n"
        "from scorpion_env import *\n"
        "game = Game.from_deal(87459, Rules(deal_only_when_stuck=True))\n"
        "solve(game, 20_000); print('ready', flush=True)\n"
        "solve_many([game] * 10_000, threads=1); print('finished')"
    )
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", program], **pipes) as process:
        assert process.stdout.readline() == "ready\n"
        time.sleep(0.5)
        process.send_signal(signal.SIGINT)
        try:
            output, errors = process.communicate(timeout=60)  # The whole work would take hours.
        finally:
            process.kill()
    assert output == ""
    assert "KeyboardInterrupt" in errors
