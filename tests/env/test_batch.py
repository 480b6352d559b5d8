"""The native batch, held to Gymnasium's `SyncVectorEnv` of single environments."""

import copy
import pickle
import threading

import gymnasium as gym
import numpy as np
import pytest
from env.playing import (
    ACE_OF_CLUBS,
    DEAL,
    IDS,
    ILLEGAL_IN_DEAL_37,
    ONE_MOVE_FROM_A_WIN,
    STUCK,
    assert_same,
    random_legal,
)
from gymnasium.vector import AutoresetMode

from scorpion_env import Game, Positions
from scorpion_env._envs import vector as _vector

ROWS = 11
KEYWORDS = [
    {},
    {"any_card_fills_gap": True, "reward": "progress", "max_episode_steps": 30},
    {"deal_only_when_stuck": True, "observation": "grid", "split": "validation"},
    {"winnable_only": False, "reveal_hidden": True, "on_illegal": "terminate"},
    {"deals": [37, 40_000, 2**40, 10**20 - 1], "max_episode_steps": 1},
    {"face_down": (2, 0, 1), "observation": "compact", "reward": "progress"},
]


def native_and_sync(mode=AutoresetMode.NEXT_STEP, rows=ROWS, **keywords):
    return (
        gym.make_vec("Scorpion-v0", rows, autoreset_mode=mode, **keywords),
        gym.make_vec("Scorpion-v0", rows, "sync", {"autoreset_mode": mode}, **keywords),
    )


def play(envs, steps):
    """Some steps of seeded random legal play, with all that they return."""
    random = np.random.default_rng(0)
    return [envs.step(random_legal(envs.action_masks(), random)) for _ in range(steps)]


@pytest.mark.parametrize("env_id", IDS)
def test_make_vec_gives_the_native_batch_with_the_same_spaces(env_id):
    native, sync = gym.make_vec(env_id, 3), gym.make_vec(env_id, 3, "sync")
    assert isinstance(native, _vector.ScorpionVectorEnv)
    for space in ("observation_space", "action_space"):
        assert getattr(native, space) == getattr(sync, space)
        assert getattr(native, f"single_{space}") == getattr(sync, f"single_{space}")
    assert native.metadata == sync.metadata
    assert_same(gym.make_vec(native.spec).reset(seed=0), sync.reset(seed=0))


@pytest.mark.parametrize("keywords", KEYWORDS)
@pytest.mark.parametrize("mode", AutoresetMode)
def test_the_batch_equals_sync_vector_env_step_for_step(mode, keywords):
    native, sync = native_and_sync(mode, **keywords)
    random, endings = np.random.default_rng(0), 0
    assert_same(native.reset(seed=4), sync.reset(seed=4))
    for _ in range(120):
        masks = native.action_masks()
        assert_same(masks, np.array(sync.call("action_masks")))
        actions = random_legal(masks | (random.random((ROWS, 1)) < 0.05), random)
        result = native.step(actions)
        assert_same(result, sync.step(actions))
        ended = result[2] | result[3]
        endings += ended.sum()
        if mode is AutoresetMode.DISABLED and ended.any():
            assert_same(*[envs.reset(options={"reset_mask": ended}) for envs in (native, sync)])
    assert endings > ROWS


def test_every_kind_of_reset_equals_sync_vector_env():
    native, sync = native_and_sync(rows=3)
    some = np.array([False, True, True])
    for arguments in (
        {"seed": [5, 9, 2]},
        {},
        {"seed": [None, 1, None]},
        {"options": {"deal": 37}},
        {"seed": 8, "options": {"layout": ONE_MOVE_FROM_A_WIN}},
        {"options": {"deal": 10**20 - 1, "reset_mask": some}},
        {"options": {"layout": ONE_MOVE_FROM_A_WIN, "reset_mask": some}},
        {"options": {"positions": Positions.from_deals([8]), "reset_mask": some}},
        {"seed": 6, "options": {"reset_mask": ~some}},
        {},
    ):
        assert_same(native.reset(**arguments), sync.reset(**copy.deepcopy(arguments)))
        for action in (DEAL, ACE_OF_CLUBS):
            assert_same(native.step([action] * 3), sync.step([action] * 3))


@pytest.mark.parametrize("deals", [[37, 1, 2**63], np.array([37, 1, 50_000]), range(7, 10)])
def test_a_batch_takes_one_deal_a_row(deals):
    envs = gym.make_vec("Scorpion-v0", 3)
    _, infos = envs.reset(options={"deal": deals})
    assert infos["deal"].tolist() == [deal if deal < 2**63 else -1 for deal in deals]
    for row, deal in enumerate(deals):
        assert envs.game(row).to_text() == Game.from_deal(deal).to_text()


def test_a_batch_gives_its_positions_and_starts_each_row_from_one_of_its_own():
    envs, others = gym.make_vec("Scorpion-v0", 3), gym.make_vec("Scorpion-v0", 3)
    envs.reset(seed=0)
    seen, *_, infos = play(envs, 2)[-1]
    positions = envs.unwrapped.positions()
    again, first = others.reset(options={"positions": positions})
    assert_same((again, first["action_mask"]), (seen, infos["action_mask"]))
    assert (first["deal"].tolist(), first["moves"].tolist()) == ([-1] * 3, [0] * 3)
    assert_same(play(others, 2)[-1][:4], play(envs, 2)[-1][:4])
    assert_same(positions.observe(), seen)


def test_only_the_rows_that_are_reset_need_a_position_that_is_in_play():
    envs = gym.make_vec("Scorpion-v0", 3)
    envs.reset(options={"deal": 37})
    games = [Game.from_deal(5), Game.from_text(STUCK), Game.from_text(ONE_MOVE_FROM_A_WIN)]
    positions = Positions.from_games(games)
    with pytest.raises(ValueError, match="row 1 of the positions is already over"):
        envs.reset(options={"positions": positions})
    envs.reset(options={"positions": positions, "reset_mask": ~positions.over})
    games[1] = Game.from_deal(37)
    assert [str(envs.game(row)) for row in range(3)] == list(map(str, games))


def test_make_vec_takes_the_keyword_that_disables_the_checker():
    assert_same(*(envs.reset(seed=0) for envs in native_and_sync(disable_env_checker=True)))


def test_unseeded_rows_draw_different_deals():
    assert len(set(gym.make_vec("Scorpion-v0", 20).reset()[1]["deal"])) > 15


def test_without_autoreset_a_terminated_row_stays_as_it_is():
    envs = gym.make_vec("Scorpion-v0", 1, autoreset_mode="Disabled", on_illegal="raise")
    envs.reset(options={"layout": ONE_MOVE_FROM_A_WIN})
    seen, reward, *rest = envs.step([ACE_OF_CLUBS])
    assert reward[0] == 1
    assert_same(envs.step([DEAL]), (seen, 0 * reward, *rest))


@pytest.mark.parametrize(
    ("actions", "cause"),
    [
        ([DEAL, DEAL], r"shape \(3,\), one a row, not \(2,\)"),
        ([[DEAL]] * 3, r"not \(3, 1\)"),
        (DEAL, r"not \(\)"),
        (None, r"not \(\)"),
        ([DEAL, DEAL, [DEAL]], "must be an array"),
        ([48.0, 48.0, 48.0], "must be integers, not float64"),
        ([True] * 3, "must be integers, not bool"),
        (["48"] * 3, "must be integers"),
        ([DEAL, DEAL, 2**70], "must be integers"),
        ([DEAL, DEAL, 77], r"from 0 to 76, not 77 \(row 2\)"),
        ([DEAL, -1, DEAL], r"from 0 to 76, not -1 \(row 1\)"),
        (np.array([DEAL, DEAL, 2**64 - 1], np.uint64), "from 0 to 76"),
        ([DEAL, DEAL, ILLEGAL_IN_DEAL_37], "row 2: action 0 is illegal"),
    ],
)
def test_bad_actions_are_refused_before_any_game_changes(actions, cause):
    envs = gym.make_vec("Scorpion-v0", 3, on_illegal="raise")
    envs.reset(options={"deal": 37})
    with pytest.raises(ValueError, match=cause):
        envs.step(actions)
    assert envs.step(np.full(6, DEAL, np.uint8)[::2])[-1]["moves"].tolist() == [1, 1, 1]


def test_an_action_for_a_row_that_restarts_is_not_illegal():
    envs = gym.make_vec("Scorpion-v0", 1, on_illegal="raise", max_episode_steps=1)
    envs.reset(seed=0)
    assert envs.step([DEAL])[3][0]
    assert envs.step([DEAL])[-1]["moves"][0] == 0


@pytest.mark.parametrize(
    ("use", "cause"),
    [
        (lambda envs: envs.reset(seed=[1, 2]), r"seed must have the shape \(3,\)"),
        (lambda envs: envs.reset(options={"deal": [1, 2]}), "one number or 3, one a row, not 2"),
        (lambda envs: envs.reset(options={"deal": [1, 2, 0]}), "deal number must be from 1"),
        (lambda envs: envs.reset(options={"reset_mask": [1, 0, 1]}), "must be of dtype bool"),
        (lambda envs: envs.reset(options={"reset_mask": [True]}), "reset_mask must have the"),
        (lambda envs: envs.game(3), "row must be from 0 to 2"),
        (lambda _: gym.make_vec("Scorpion-v0", 0), "num_envs must be"),
        (lambda _: gym.make_vec("Scorpion-v0", threads=0), "threads must be"),
        (lambda _: gym.make_vec("Scorpion-v0", max_episode_steps=0), "max_episode_steps must be"),
        (lambda _: gym.make_vec("Scorpion-v0", autoreset_mode="next"), "'NextStep', 'SameStep'"),
    ],
)
def test_bad_batch_arguments_name_their_cause(use, cause):
    envs = gym.make_vec("Scorpion-v0", 3)
    envs.reset(options={"deal": 37})
    with pytest.raises(ValueError, match=cause):
        use(envs)
    assert envs.step([DEAL] * 3)[-1]["deal"].tolist() == [37] * 3


def test_there_are_no_games_before_a_full_reset():
    envs = gym.make_vec("Scorpion-v0", 2)
    partly = {"reset_mask": np.array([True, False])}
    for use in (
        lambda: envs.step([0, 0]),
        envs.action_masks,
        envs.positions,
        lambda: envs.reset(options=partly),
    ):
        with pytest.raises(gym.error.ResetNeeded):
            use()


@pytest.mark.parametrize("mode", ["NextStep", "SameStep"])
def test_results_do_not_depend_on_the_number_of_threads(mode, monkeypatch):
    monkeypatch.setattr(_vector, "_LEAST_ROWS_A_THREAD", 1)
    results = []
    for threads in (1, 2, 7):
        envs = gym.make_vec("Scorpion-v0", 50, threads=threads, autoreset_mode=mode)
        results.append([envs.reset(seed=0), *play(envs, 50)])
    assert_same(results[1], results[0])
    assert_same(results[2], results[0])


def test_a_large_batch_is_shared_among_threads(monkeypatch):
    parts, step_rows = [], _vector.step_rows

    def spy(start, stop, *arguments):
        parts.append((start, stop, threading.current_thread() is threading.main_thread()))
        step_rows(start, stop, *arguments)

    monkeypatch.setattr(_vector, "step_rows", spy)
    envs = gym.make_vec("Scorpion-v0", 4096, threads=2)
    envs.reset()
    play(envs, 1)
    assert sorted(parts) == [(0, 2048, False), (2048, 4096, False)]


@pytest.mark.parametrize("mode", AutoresetMode)
def test_returned_arrays_are_never_written_to_again(mode):
    envs = gym.make_vec("Scorpion-v0", 4, autoreset_mode=mode, max_episode_steps=5)
    results = [envs.reset(seed=0)]
    copies = copy.deepcopy(results)
    for _ in range(20):
        results += play(envs, 1)
        copies.append(copy.deepcopy(results[-1]))
    envs.reset()
    assert_same(results, copies)


@pytest.mark.parametrize("part", [lambda seen: seen[1, 5:], np.ravel, memoryview, np.from_dlpack])
def test_any_view_of_an_observation_keeps_its_memory_from_reuse(part):
    envs = gym.make_vec("Scorpion-v0", 2)
    view = part(envs.reset(seed=0)[0])
    expected = np.array(view)
    for _ in range(5):
        play(envs, 1)
    assert np.array_equal(view, expected)


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda envs: pickle.loads(pickle.dumps(envs))])
def test_a_copy_carries_on_with_the_same_games_and_deals(clone):
    envs = gym.make_vec("Scorpion-v0", 8)
    envs.reset(seed=0)
    play(envs, 25)
    twin = clone(envs)
    assert_same((play(twin, 50), twin.reset()), (play(envs, 50), envs.reset()))


@pytest.mark.parametrize("render_mode", ["ansi", "rgb_array"])
def test_the_batch_renders_as_sync_vector_env_does(render_mode):
    both = native_and_sync(rows=2, render_mode=render_mode)
    for envs in both:
        envs.reset(seed=0)
        envs.step([DEAL, DEAL])
    assert_same(both[0].render(), both[1].render())


def test_a_rows_game_is_a_copy():
    envs = gym.make_vec("Scorpion-v0", 2)
    envs.reset(options={"deal": 37})
    envs.step([DEAL, DEAL])
    game = envs.game(1).copy()
    game.play(game.legal_actions()[0])
    assert (game.moves, envs.game(1).moves) == (2, 1)
    assert (len(game.actions), envs.game(1).actions) == (1, ())
    assert envs.game(1).to_text() == envs.game(0).to_text()
