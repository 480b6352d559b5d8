"""The dictionary observation, and the solver's privileged labels."""

import copy

import gymnasium as gym
import numpy as np
import pytest
from env.playing import (
    ACE_OF_CLUBS,
    ALL_RULES,
    DEAL,
    IDS,
    ILLEGAL_IN_DEAL_37,
    ONE_MOVE_FROM_A_WIN,
    assert_same,
    make,
    play_out,
    random_legal,
)
from gymnasium.vector import AutoresetMode

from scorpion_env import Positions, solve
from scorpion_env.wrappers import (
    ActionMaskObservation,
    PrivilegedSolverLabels,
    VectorActionMaskObservation,
    VectorPrivilegedSolverLabels,
)

WINNABLE, WINNING = "privileged_winnable", "privileged_winning_actions"


@pytest.mark.parametrize("env_id", IDS)
def test_the_dictionary_holds_the_observation_and_the_mask(env_id):
    plain, wrapped = gym.make(env_id), ActionMaskObservation(gym.make(env_id))
    episodes = []
    for env in (plain, wrapped):
        first = env.reset(seed=0)
        episodes.append([first, *play_out(env, first[1], np.random.default_rng(0))])
    for (seen, *rest), result in zip(*episodes, strict=True):
        assert_same(result, ({"observation": seen, "action_mask": rest[-1]["action_mask"]}, *rest))
        assert result[0] in wrapped.observation_space


@pytest.mark.parametrize("mode", AutoresetMode)
def test_the_batchs_dictionary_equals_that_of_wrapped_single_environments(mode):
    native = VectorActionMaskObservation(gym.make_vec("Scorpion-v0", 5, autoreset_mode=mode))
    sync = gym.make_vec("Scorpion-v0", 5, "sync", {"autoreset_mode": mode}, [ActionMaskObservation])
    assert native.observation_space == sync.observation_space
    random, result = np.random.default_rng(0), native.reset(seed=0)
    assert_same(result, sync.reset(seed=0))
    for _ in range(80):
        actions = random_legal(result[0]["action_mask"], random)
        result = native.step(actions)
        assert_same(result, sync.step(actions))
        if mode is AutoresetMode.DISABLED and (ended := result[2]).any():
            result = native.reset(options={"reset_mask": ended})
            assert_same(result, sync.reset(options={"reset_mask": ended}))


def test_a_wrapped_environment_is_made_again_from_its_spec_or_copied():
    env = ActionMaskObservation(PrivilegedSolverLabels(make(), max_nodes=5000))
    remade = gym.make(gym.envs.registration.EnvSpec.from_json(env.spec.to_json()))
    assert_same(remade.reset(seed=0), env.reset(seed=0))
    assert_same(copy.deepcopy(env).step(DEAL), env.step(DEAL))


@pytest.mark.parametrize("rules", ALL_RULES)
def test_labels_equal_the_solvers_verdicts(rules):
    env, random, seen = PrivilegedSolverLabels(make(rules)), np.random.default_rng(0), set()
    for seed in range(2 if rules.any_card_fills_gap else 8):
        _, info = env.reset(seed=seed)
        assert info[WINNABLE] == 1
        for *_, info in play_out(env, env.reset()[1], random):
            game = env.unwrapped.game
            expected = np.zeros(env.action_space.n, np.int8)
            for action in game.legal_actions():
                after = game.copy()
                after.play(action)
                expected[action] = solve(after).winnable
            assert_same(info[WINNING], expected)
            assert_same(info[WINNABLE], int(solve(game).winnable))
            seen.add(info[WINNABLE])
            if game.moves == 30:
                break
    assert seen == {0, 1} or rules.any_card_fills_gap


@pytest.mark.parametrize("mode", AutoresetMode)
@pytest.mark.parametrize("keywords", [{"max_episode_steps": 9}, {"on_illegal": "terminate"}])
def test_the_batchs_labels_equal_those_of_wrapped_single_environments(mode, keywords):
    native = gym.make_vec("Scorpion-v0", 5, autoreset_mode=mode, **keywords)
    native, random = VectorPrivilegedSolverLabels(native), np.random.default_rng(0)
    wrappers = [PrivilegedSolverLabels]
    sync = gym.make_vec("Scorpion-v0", 5, "sync", {"autoreset_mode": mode}, wrappers, **keywords)
    result, verdicts = native.reset(seed=0), set()
    assert_same(result, sync.reset(seed=0))
    for _ in range(60):
        masks = native.unwrapped.action_masks() | (random.random((5, 1)) < 0.02)
        actions = random_legal(masks, random)
        result = native.step(actions)
        assert_same(result, sync.step(actions))
        verdicts.update(result[-1][WINNABLE].tolist())
        if mode is AutoresetMode.DISABLED and (ended := result[2] | result[3]).any():
            assert_same(*[envs.reset(options={"reset_mask": ended}) for envs in (native, sync)])
    assert verdicts == {0, 1}


@pytest.mark.parametrize(
    "inner", [gym.wrappers.Autoreset, lambda env: gym.wrappers.Autoreset(TwoMovesAStep(env))]
)
def test_labels_follow_a_wrapper_that_resets_or_moves_by_itself(inner):
    env, random = PrivilegedSolverLabels(inner(make())), np.random.default_rng(0)
    (_, info), deals = env.reset(seed=0), set()
    for _ in range(150):
        info = env.step(random_legal(info["action_mask"], random))[-1]
        assert_same(info[WINNING], Positions.from_games([env.unwrapped.game]).solve_actions()[0])
        deals.add(info["deal"])
    assert len(deals) > 2


class TwoMovesAStep(gym.Wrapper):
    def step(self, action):
        return self.env.step(self.env.step(action)[-1]["action_mask"].argmax())


def test_following_the_labels_wins():
    env, random = PrivilegedSolverLabels(make()), np.random.default_rng(0)
    for seed in range(10):
        (_, info), terminated = env.reset(seed=seed), False
        while not terminated:
            _, reward, terminated, _, info = env.step(random_legal(info[WINNING] == 1, random))
        assert (reward, info[WINNABLE]) == (1, 1)


def test_a_spent_budget_is_undecided_and_never_a_loss():
    _, info = PrivilegedSolverLabels(make(), max_nodes=1).reset(seed=0)
    assert info[WINNABLE] == -1
    assert -1 in info[WINNING]


def test_labels_after_an_ignored_action_and_after_termination():
    env = PrivilegedSolverLabels(make())
    _, first = env.reset(options={"layout": ONE_MOVE_FROM_A_WIN})
    assert first[WINNING].nonzero()[0].tolist() == [ACE_OF_CLUBS]
    assert_same(env.step(DEAL)[-1], first | {"illegal_action": True})
    for action in (ACE_OF_CLUBS, DEAL):
        info = env.step(action)[-1]
        assert (info[WINNABLE], info[WINNING].any()) == (1, False)
    assert first[WINNING].any()

    env = PrivilegedSolverLabels(make(on_illegal="terminate"))
    env.reset(options={"deal": 37})
    info = env.step(ILLEGAL_IN_DEAL_37)[-1]
    assert (info[WINNABLE], info[WINNING].any()) == (0, False)


@pytest.mark.parametrize(
    ("wrap", "cause"),
    [
        (lambda: ActionMaskObservation(gym.make_vec("Wasp-v0")), "needs VectorActionMask"),
        (lambda: VectorActionMaskObservation(make()), "needs ActionMaskObservation"),
        (lambda: PrivilegedSolverLabels(gym.make_vec("Wasp-v0")), "wraps a single"),
        (lambda: PrivilegedSolverLabels(gym.make("CartPole-v1")), "wraps a single"),
        (lambda: VectorPrivilegedSolverLabels(make()), "wraps a native batch"),
        (lambda: VectorPrivilegedSolverLabels(gym.make_vec("Wasp-v0"), 0), "max_nodes must be"),
        (lambda: PrivilegedSolverLabels(make(), max_nodes=0), "max_nodes must be"),
    ],
)
def test_a_misused_wrapper_names_the_cause(wrap, cause):
    with pytest.raises(ValueError, match=cause):
        wrap()
