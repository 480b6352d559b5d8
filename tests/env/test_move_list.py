"""The observation `moves`: its slots, its features, and what its actions do."""

import gymnasium as gym
import numpy as np
import pytest
from env import naive_moves
from env.playing import ALL_RULES, DEAL, ONE_MOVE_FROM_A_WIN, make, random_legal

from scorpion_env import Game, Positions, Rules, observe, sample_game, solve
from scorpion_env.wrappers import PrivilegedSolverLabels, TextGame, VectorPrivilegedSolverLabels

WASP = Rules(any_card_fills_gap=True)
every_rule = pytest.mark.parametrize("rules", ALL_RULES, ids=str)
hidden_or_not = pytest.mark.parametrize("reveal", [False, True])


def played(rules, games=12, face_down=None):
    """The positions of random games, and of a third as many won ones, in which runs are lifted."""
    random, found = np.random.default_rng(0), []
    positions = Positions.from_deals(range(120_001, 120_001 + games), rules, face_down)
    while len(positions) and len(found) < 40:
        found.append(positions.copy())
        positions.play(random_legal(positions.masks(), random))
        positions = positions[~positions.over]
    deals = (Game.from_deal(deal, rules, face_down) for deal in range(120_001, 10**6))
    solved = ((game, solve(game, 2000)) for game in deals)
    won = ((game, solution) for game, solution in solved if solution.winnable)
    for _, (game, solution) in zip(range(games // 3), won, strict=False):
        for action in solution.actions:
            game.play(action)
            found.append(Positions.from_games([game]))
    return Positions.concatenate(found)


@every_rule
@hidden_or_not
def test_slots_and_features_are_those_of_a_naive_version(rules, reveal):
    positions = played(rules, 3 if rules.any_card_fills_gap else 18)
    seen, actions = positions.observe("moves", reveal), positions.slot_actions(reveal)
    for row in range(len(positions)):
        game = positions.game(row)
        listed = naive_moves.listed_actions(game, reveal)
        assert actions[row].tolist() == listed + [-1] * (actions.shape[1] - len(listed))
        expected = naive_moves.observation(game, reveal, actions.shape[1])
        np.testing.assert_allclose(seen[row], expected, atol=1e-6, err_msg=game.to_text())


@every_rule
@pytest.mark.parametrize("face_down", [(3, 3, 3, 3), (1, 1, 1, 1)])
def test_redrawing_the_hidden_cards_changes_no_feature_and_no_slot(rules, face_down):
    positions = played(rules, 30, face_down)
    for seed in range(3):
        other = positions.redraw(seed)
        assert (other.keys() != positions.keys()).any()
        assert np.array_equal(other.observe("moves"), positions.observe("moves"))
        assert np.array_equal(other.slot_actions(), positions.slot_actions())


def game_with(*columns, rules):
    """These columns, with three Aces in the stock and all other cards under the last of them."""
    named = " ".join(columns).split()
    deck = [rank + suit for rank in "A23456789TJQK" for suit in "CDHS"][3:]
    rest = " ".join(card for card in deck if card not in named)
    columns = [*columns[:-1], f"{rest} {columns[-1]}"]
    lines = (f"{number}: {cards}" for number, cards in enumerate(columns, 1))
    return Game.from_text("Stock: AC AD AH\n" + "\n".join(lines), rules)


@pytest.mark.parametrize(
    ("columns", "rules", "reveal", "slots"),
    [
        (["", "2C 5H", "9C KC 3C", "", "8D KD TC", "JS KH 9D", "KS QS"], Rules(), False, 14),
        (["", "", "", "", "2C KC KD TC", "JS KH 3C", "KS QS"], Rules(), True, 20),
        (["", "", "", "", "", "", ""], WASP, False, 97),
        (["", "", "", "", "", "", ""], WASP, True, 193),
    ],
)
def test_the_fullest_positions_fill_every_slot(columns, rules, reveal, slots):
    game = game_with(*columns, rules=rules)
    actions = Positions.from_games([game]).slot_actions(reveal)[0].tolist()
    assert actions == naive_moves.listed_actions(game, reveal)
    assert len(actions) == slots


@every_rule
def test_a_move_is_left_out_only_if_a_listed_one_differs_in_nothing_but_its_column(rules):
    def look(game):
        """The columns with their face-down cards unnamed, in no order within each group."""
        columns = [(n, cards[n:]) for cards, n in zip(game.columns, game.face_down, strict=True)]
        groups = (columns[:3], columns[3:]) if game.stock else (columns,)
        return tuple(tuple(sorted(group)) for group in groups)

    positions, left_out = played(rules, 6), 0
    children, parents, actions = positions.children()
    listed = (positions.slot_actions()[parents] == actions[:, None]).any(axis=1)
    for row in np.unique(parents[~listed])[:25]:
        looks = {n: look(children.game(n)) for n in np.flatnonzero(parents == row).tolist()}
        assert set(looks.values()) == {looks[n] for n in looks if listed[n]}
        left_out += 1
    assert left_out


@every_rule
@hidden_or_not
def test_a_slot_plays_the_action_that_info_names(rules, reveal):
    env, plain = make(rules, observation="moves", reveal_hidden=reveal), make(rules)
    random, ended = np.random.default_rng(0), False
    (seen, info), _ = env.reset(seed=3), plain.reset(seed=3)
    while not ended:
        assert np.array_equal(seen, observe(plain.unwrapped.game, "moves", reveal))
        assert seen in env.observation_space
        assert np.array_equal(info["action_mask"], info["slot_actions"] >= 0)
        assert np.array_equal(info["action_mask"], env.unwrapped.action_masks())
        slot = random_legal(info["action_mask"], random)
        expected = plain.step(info["slot_actions"][slot])
        seen, *outcome, info = env.step(slot)
        assert outcome == list(expected[1:4])
        ended = any(outcome[1:])
    assert env.unwrapped.game.actions == plain.unwrapped.game.actions


def test_an_ended_episode_offers_the_first_slot_which_changes_nothing():
    env = make(observation="moves")
    env.reset(options={"layout": ONE_MOVE_FROM_A_WIN})
    for reward in (1, 0):
        seen, *outcome, info = env.step(0)
        assert (outcome, info["illegal_action"]) == ([reward, True, False], False)
        assert info["slot_actions"].tolist() == [DEAL] + [-1] * 13
        assert info["action_mask"].tolist() == [1] + [0] * 13
        assert not seen.any()


def test_by_default_an_empty_slot_plays_the_first_move_and_is_flagged():
    env, twin = make(observation="moves"), make(observation="moves")
    assert env.reset(seed=0)[1]["deal"] == twin.reset(seed=0)[1]["deal"]
    ended = False
    while not ended:
        (seen, *outcome, info), expected = env.step(13), twin.step(0)
        assert np.array_equal(seen, expected[0])
        assert (outcome, info["illegal_action"]) == (list(expected[1:4]), True)
        ended = any(outcome[1:])
    assert env.unwrapped.game.actions == twin.unwrapped.game.actions
    with pytest.raises(ValueError, match="first slot of observation='moves'"):
        make(on_illegal="first")


def test_an_empty_slot_can_be_ignored_end_the_episode_or_raise():
    for on_illegal in ("ignore", "terminate"):
        env = make(observation="moves", on_illegal=on_illegal)
        first, _ = env.reset(options={"deal": 37})
        seen, reward, terminated, _, info = env.step(13)
        assert (reward, terminated, info["moves"]) == (0, on_illegal == "terminate", 0)
        assert info["illegal_action"]
        assert np.array_equal(seen, first)
    env = make(observation="moves", on_illegal="raise")
    env.reset(options={"deal": 37})
    with pytest.raises(ValueError, match="slot 13 is empty"):
        env.step(13)
    with pytest.raises(ValueError, match="13"):
        env.step(14)
    envs = gym.make_vec("Scorpion-v0", 2, observation="moves", on_illegal="raise")
    envs.reset(seed=0)
    with pytest.raises(ValueError, match="row 1: slot 13 is empty"):
        envs.step([0, 13])
    assert envs.game(0).moves == 0


def test_the_solvers_labels_are_over_the_slots():
    env = PrivilegedSolverLabels(make(observation="moves"))
    envs = gym.make_vec("Scorpion-v0", 1, observation="moves", autoreset_mode="SameStep")
    envs, losing = VectorPrivilegedSolverLabels(envs, threads=1), 0
    (_, info), (_, infos) = env.reset(seed=0), envs.reset(seed=0)
    while not info["is_success"]:
        labels, actions = info["privileged_winning_actions"], info["slot_actions"]
        verdicts = Positions.from_games([env.unwrapped.game]).solve_actions()[0]
        assert labels.tolist() == [verdicts[a] if a >= 0 else 0 for a in actions]
        assert np.array_equal(infos["privileged_winning_actions"][0], labels)
        losing += (labels < info["action_mask"]).any()
        *_, info = env.step(labels.argmax())
        *_, infos = envs.step([labels.argmax()])
    assert losing
    assert infos["final_info"]["privileged_winning_actions"].tolist() == [[0] * 14]


@pytest.mark.parametrize("rules", [Rules(), WASP], ids=str)
@hidden_or_not
def test_calls_that_need_a_position_refuse_it(rules, reveal):
    seen = observe(Game.from_deal(37, rules), "moves", reveal)
    for call in (lambda: sample_game(seen, rules), lambda: Positions.from_observations([seen])):
        with pytest.raises(ValueError, match="no position can be rebuilt from the observation"):
            call()


def test_text_refuses_an_environment_whose_actions_are_slots():
    with pytest.raises(ValueError, match="whose actions are slots"):
        TextGame(make(observation="moves"))
