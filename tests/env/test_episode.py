"""One episode of the single environment: steps, endings, rewards and `info`."""

import copy
import pickle

import gymnasium as gym
import numpy as np
import pytest
from env.playing import (
    ACE_OF_CLUBS,
    ALL_RULES,
    DEAL,
    IDS,
    ILLEGAL_IN_DEAL_37,
    KINDS,
    ONE_MOVE_FROM_A_WIN,
    ONE_MOVE_FROM_STUCK,
    assert_same,
    make,
    play_out,
    random_legal,
    winning_line,
)

from scorpion_env import Game, observe, sample_game

INFO_TYPES = {
    "action_mask": np.ndarray,
    "is_success": bool,
    "illegal_action": bool,
    "moves": int,
    "deal": int,
}


@pytest.mark.parametrize("observation", KINDS)
@pytest.mark.parametrize("reveal_hidden", [False, True])
@pytest.mark.parametrize("rules", ALL_RULES)
def test_episodes_follow_the_game(rules, observation, reveal_hidden):
    env = make(rules, observation=observation, reveal_hidden=reveal_hidden)
    random = np.random.default_rng(0)
    for seed in range(5):
        seen, info = env.reset(seed=seed)
        game, terminated, truncated = Game.from_deal(info["deal"], rules), False, False
        while True:
            assert seen in env.observation_space
            assert_same(seen, observe(game, observation, reveal_hidden))
            assert {key: type(value) for key, value in info.items()} == INFO_TYPES
            assert info["action_mask"].dtype == np.int8
            assert info["action_mask"].nonzero()[0].tolist() == (game.legal_actions() or [DEAL])
            assert_same(env.unwrapped.action_masks(), info["action_mask"].astype(bool))
            assert (info["moves"], info["is_success"]) == (game.moves, game.won)
            assert terminated is game.over
            if terminated or truncated:
                break
            action = random_legal(info["action_mask"], random)
            game.play(action)
            seen, reward, terminated, truncated, info = env.step(action)
            assert_same(reward, float(game.won))


@pytest.mark.parametrize(
    ("keywords", "options", "action", "reward"),
    [
        ({}, {"layout": ONE_MOVE_FROM_A_WIN}, ACE_OF_CLUBS, 1.0),
        ({"on_illegal": "raise"}, {"layout": ONE_MOVE_FROM_A_WIN}, ACE_OF_CLUBS, 1.0),
        ({"reward": "progress"}, {"layout": ONE_MOVE_FROM_A_WIN}, ACE_OF_CLUBS, 2 / 64),
        ({}, {"layout": ONE_MOVE_FROM_STUCK}, ACE_OF_CLUBS, 0.0),
        ({"on_illegal": "terminate"}, {"deal": 37}, ILLEGAL_IN_DEAL_37, 0.0),
    ],
)
def test_after_termination_only_48_is_set_and_nothing_changes(keywords, options, action, reward):
    env = make(**keywords)
    env.reset(options=options)
    seen, *outcome, info = env.step(action)
    assert outcome == [reward, True, False]
    assert info["is_success"] is (reward > 0)
    assert info["action_mask"].nonzero()[0].tolist() == [DEAL]
    assert env.unwrapped.action_masks().nonzero()[0].tolist() == [DEAL]
    for further in (DEAL, action, 76):
        assert_same(env.step(further), (seen, 0.0, True, False, info | {"illegal_action": False}))


@pytest.mark.parametrize("env_id", IDS)
@pytest.mark.parametrize("reward", ["win", "progress"])
def test_ignored_actions_are_steps_and_not_moves_until_the_limit_of_300(env_id, reward):
    env = gym.make(env_id, reward=reward)
    seen, info = env.reset(options={"deal": 37})
    for step in range(1, 301):
        expected = (seen, 0.0, False, step == 300, info | {"illegal_action": True})
        assert_same(env.step(ILLEGAL_IN_DEAL_37), expected)
    assert env.reset()[1]["illegal_action"] is False


def test_an_illegal_action_can_raise_with_its_reason_and_the_game_goes_on():
    env = make(on_illegal="raise")
    env.reset(options={"deal": 37})
    with pytest.raises(ValueError, match=r"action 0 is illegal: .*AC"):
        env.step(ILLEGAL_IN_DEAL_37)
    assert env.unwrapped.game.to_text() == Game.from_deal(37).to_text()
    assert env.step(DEAL)[-1]["moves"] == 1


@pytest.mark.parametrize("action", [-1, 77, 2**70, np.int64(77), 48.0, "48", None, True, [48]])
def test_an_action_outside_the_space_is_refused(action):
    env = make()
    env.reset(options={"deal": 37})
    with pytest.raises(ValueError, match="the action must be"):
        env.step(action)
    assert env.unwrapped.game.moves == 0


@pytest.mark.parametrize("action", [DEAL, np.int64(DEAL), np.uint8(DEAL), np.array(DEAL)])
def test_any_integer_is_an_action(action):
    env = make()
    env.reset(options={"deal": 37})
    assert env.step(action)[-1]["moves"] == 1


def potential(game):
    """The documented potential, from plain lists."""
    face_up = [cards[down:] for cards, down in zip(game.columns, game.face_down, strict=True)]
    joined = sum(cards[i - 1] == cards[i] + 4 for cards in face_up for i in range(1, len(cards)))
    lifted = 52 - sum(map(len, game.columns)) - len(game.stock)
    return (12 - sum(game.face_down) + joined + lifted) / 64


@pytest.mark.parametrize("rules", ALL_RULES)
def test_progress_is_the_change_in_the_potential(rules):
    env, random = make(rules, reward="progress"), np.random.default_rng(1)
    for seed in range(20):
        _, info = env.reset(seed=seed)
        total = potential(env.unwrapped.game)
        for _, reward, *_ in play_out(env, info, random):
            total += reward
            assert total == potential(env.unwrapped.game)


def test_a_won_game_returns_one_less_its_first_potential():
    env = make(reward="progress")
    deal = env.reset(seed=0)[1]["deal"]
    total = sum(env.step(action)[1] for action in winning_line(deal))
    assert total == 1 - potential(Game.from_deal(deal))


@pytest.mark.parametrize("rules", ALL_RULES)
@pytest.mark.parametrize("observation", KINDS)
def test_shuffling_the_hidden_cards_changes_nothing_that_is_returned(rules, observation):
    modes = {"cards": "rgb_array", "grid": "ansi", "compact": "ansi"}
    env = make(rules, observation=observation, render_mode=modes[observation], reward="progress")

    def shown(game, action):
        first = env.reset(options={"layout": game.to_text()}), env.render()
        second = env.step(action), env.render(), env.unwrapped.action_masks()
        turned = env.unwrapped.game.face_down != game.face_down or action == DEAL
        return first, None if turned else second

    random, differing = np.random.default_rng(2), 0
    game = Game.from_deal(120_037, rules)
    while not game.over and game.moves < 20:
        shuffled = sample_game(observe(game), rules, random)
        differing += shuffled.to_text() != game.to_text()
        action = random.choice(game.legal_actions())
        assert_same(shown(shuffled, action), shown(game, action))
        game.play(action)
    assert differing > 0


@pytest.mark.parametrize("observation", KINDS)
def test_returned_arrays_are_never_written_to_again(observation):
    env, kept = make(observation=observation), []
    for seed in range(3):
        first = env.reset(seed=seed)
        kept.append((first, copy.deepcopy(first)))
        for result in play_out(env, first[1], np.random.default_rng(seed)):
            both = result, env.unwrapped.action_masks()
            kept.append((both, copy.deepcopy(both)))
    for now, then in kept:
        assert_same(now, then)


@pytest.mark.parametrize("env_id", IDS)
@pytest.mark.parametrize("clone", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
def test_a_copy_carries_on_with_the_same_game_and_deals(env_id, clone):
    env = gym.make(env_id, reward="progress", max_episode_steps=40)
    env.reset(seed=3)
    info = env.step(DEAL)[-1]
    twin = clone(env)
    futures = [
        (list(play_out(one, info, np.random.default_rng(0))), one.reset(), one.reset())
        for one in (env, twin)
    ]
    assert_same(*futures)
    assert len(pickle.dumps(env.unwrapped)) < 50_000, "a copy must not carry the table of deals"


def test_the_live_game_follows_the_episode_and_outlives_it():
    env = make()
    env.reset(options={"deal": 37})
    game = env.unwrapped.game
    env.step(DEAL)
    assert (game.moves, game.stock) == (1, ())
    twin = game.copy()
    twin.undo()
    assert twin.to_text() == Game.from_deal(37).to_text()
    assert env.unwrapped.game.moves == 1
    text = game.to_text()
    env.reset()
    assert game.to_text() == text


def test_there_is_no_game_before_a_reset():
    env = make(render_mode="ansi").unwrapped
    for use in (lambda: env.step(DEAL), env.action_masks, env.render, lambda: env.game):
        with pytest.raises(gym.error.ResetNeeded, match="reset"):
            use()
