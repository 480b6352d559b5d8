"""Keywords and `reset`: which games an environment starts, and what it refuses."""

import collections
import subprocess
import sys

import gymnasium as gym
import numpy as np
import pytest
from env.playing import ALL_RULES, DEAL, STUCK, assert_same, deals_drawn, make

from scorpion_env import Game, Positions, Rules, solve, winnable_deals

SPLITS = {"test": (1, 100_000), "validation": (100_001, 120_000), "train": (120_001, 2**53 - 1)}


def test_the_ids_need_no_import_and_no_training_library():
    code = (
        "import sys, gymnasium as gym\n"
        "for name in 'Scorpion', 'Wasp':\n"
        "    print(gym.make(f'scorpion_env:{name}-v0').action_space.n)\n"
        "print({'torch', 'stable_baselines3', 'scorpion_agents'} & set(sys.modules))"
    )
    output = subprocess.check_output([sys.executable, "-W", "error", "-c", code], text=True)
    assert output.split() == ["77", "413", "set()"]


def test_wasp_is_scorpion_with_any_card_filling_a_gap():
    assert_same(gym.make("Wasp-v0").reset(seed=5), make(Rules(True)).reset(seed=5))


def test_a_seed_fixes_the_whole_sequence_however_the_games_are_played():
    env, expected = make(), deals_drawn(make(), 10, seed=7)
    env.reset(seed=np.int64(7))
    for deal in expected:
        env.step(DEAL)
        env.reset(options={"deal": 37})
        assert env.reset()[1]["deal"] == deal
    assert deals_drawn(env, 10, seed=7) == expected
    assert deals_drawn(env, 10, seed=8) != expected


def test_one_raw_draw_starts_the_generator():
    env, reference = make(), np.random.default_rng(7)
    expected = deals_drawn(env, 10, seed=7)
    reference.bit_generator.random_raw()
    assert env.np_random.bit_generator.state == reference.bit_generator.state
    env.np_random = np.random.default_rng(7)
    assert deals_drawn(env, 10, seed=None) == expected


def test_unseeded_environments_draw_different_deals():
    assert deals_drawn(make(), 5, seed=None) != deals_drawn(make(), 5, seed=None)


@pytest.mark.parametrize("split", SPLITS)
@pytest.mark.parametrize("rules", ALL_RULES)
def test_winnable_only_draws_from_all_the_splits_proved_wins(split, rules):
    drawn, wins = deals_drawn(make(rules, split=split), 400), winnable_deals(split, rules)
    assert np.isin(drawn, wins).all()
    assert SPLITS[split][0] <= min(drawn) < wins[len(wins) // 20]
    assert SPLITS[split][1] >= max(drawn) > wins[-len(wins) // 20]


def test_the_default_deals_are_winnable_training_deals():
    for deal in deals_drawn(make(), 20):
        assert deal > 120_000
        assert solve(Game.from_deal(deal)).winnable


@pytest.mark.parametrize("split", SPLITS)
def test_without_winnable_only_the_whole_split_is_drawn(split):
    first, last = SPLITS[split]
    drawn = deals_drawn(make(split=split, winnable_only=False), 400)
    margin = (last - first) // 20
    assert first <= min(drawn) < first + margin
    assert last >= max(drawn) > last - margin


@pytest.mark.parametrize(
    "deals",
    [
        [2, 5, 8],
        (2, 5, 8),
        {8, 5, 2},
        range(2, 9, 3),
        np.array([2, 5, 8], np.int16),
        np.array([2, 5, 8], np.uint64),
    ],
)
def test_given_deals_are_drawn_evenly_in_place_of_the_split(deals):
    drawn = deals_drawn(make(deals=deals), 600)
    counts = collections.Counter(drawn)
    assert sorted(counts) == [2, 5, 8]
    assert min(counts.values()) > 160
    assert drawn[:20] == deals_drawn(make(deals=[2, 5, 8]), 20)


@pytest.mark.parametrize(
    "deals",
    [range(99_990, 130_000, 997), range(10**18, 0, -(10**18 - 110_000)), range(130_000, 9, -999)],
)
@pytest.mark.parametrize("form", [lambda deals: deals, lambda deals: [*deals, 2**64 + 110_001]])
def test_a_split_beside_deals_keeps_those_that_are_in_it(deals, form):
    fitting = [deal for deal in deals if 100_000 < deal <= 120_000]
    drawn = deals_drawn(make(deals=form(deals), split="validation"), 50)
    assert drawn == deals_drawn(make(deals=fitting), 50)


@pytest.mark.parametrize(
    ("first", "face_down"), [(120_001, None), (120_001, (1, 1, 1, 1)), (10**19, None)]
)
def test_winnable_only_beside_deals_keeps_those_that_can_be_won(first, face_down):
    deals = range(first, first + 40)
    fitting = [deal for deal in deals if solve(Game.from_deal(deal, None, face_down)).winnable]
    env, twin = (
        make(deals=deals, face_down=face_down, winnable_only=True),
        make(deals=fitting, face_down=face_down),
    )
    for seed in range(30):
        assert_same(env.reset(seed=seed), twin.reset(seed=seed))
    assert 0 < len(fitting) < len(deals)


@pytest.mark.parametrize("keywords", [{}, {"winnable_only": False}])
def test_listed_deals_alone_are_dealt_winnable_or_not(keywords):
    assert make(deals=[2], **keywords).reset()[1]["deal"] == 2


@pytest.mark.parametrize(
    "keywords",
    [
        {"deals": range(10**18, 5, -3)},
        {"deals": np.array([2, 5, 8]), "reveal_hidden": np.True_},
        {"deals": {8, 5, 2}, "face_down": np.array([1, 2])},
        {"deals": [np.int64(2), 5]},
    ],
)
@pytest.mark.parametrize("maker", [gym.make, gym.make_vec])
def test_a_spec_is_written_as_json_whatever_form_its_keywords_have(keywords, maker):
    env = maker("Scorpion-v0", **keywords)
    assert type(env.spec.kwargs["deals"]) is type(keywords["deals"])
    remade = maker(gym.envs.registration.EnvSpec.from_json(env.spec.to_json()))
    for seed in range(5):
        assert_same(remade.reset(seed=seed), env.reset(seed=seed))


def test_a_huge_range_of_deals_is_not_listed():
    assert max(deals_drawn(make(deals=range(1, 10**18)), 20)) > 10**17


@pytest.mark.parametrize(
    ("number", "logged"), [(37, 37), (2**63 - 1, 2**63 - 1), (2**63, -1), (10**20 - 1, -1)]
)
def test_any_deal_can_be_chosen_or_drawn(number, logged):
    for env, options in ((make(), {"deal": number}), (make(deals=[number]), None)):
        assert env.reset(options=options)[1]["deal"] == logged
        assert env.unwrapped.game.to_text() == Game.from_deal(number).to_text()


def test_a_position_text_is_played_like_its_deal():
    env = make()
    seen, info = env.reset(options={"deal": 37})
    assert_same(
        env.reset(options={"layout": Game.from_deal(37).to_text()}), (seen, info | {"deal": -1})
    )


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"options": {"deal": 37, "layout": STUCK}}, "cannot be used together"),
        ({"options": {"deal": 37, "positions": None}}, "cannot be used together"),
        ({"options": {"positions": [Game.from_deal(37)]}}, "must be scorpion_env.Positions"),
        ({"options": {"positions": Positions.from_deals([1, 2])}}, "must have one row, not 2"),
        (
            {"options": {"positions": Positions.from_deals([1], Rules(True))}},
            "positions have Rules",
        ),
        ({"options": {"positions": Positions.from_games([Game.from_text(STUCK)])}}, "it is stuck"),
        ({"options": {"dael": 37}}, "unknown reset option 'dael'"),
        ({"options": [37]}, "options must be a dict"),
        ({"options": {"deal": 0}, "seed": 1}, "deal number must be from 1"),
        ({"options": {"deal": 10**20}}, "deal number must be from 1"),
        ({"options": {"deal": "37"}}, "deal number must be a whole number"),
        ({"options": {"layout": STUCK}, "seed": 1}, "already over: it is stuck"),
        ({"options": {"layout": STUCK.replace("AC", "XC")}}, "XC"),
        ({"options": {"layout": 37}}, "text"),
        ({"options": {"deal": 37}, "seed": -1}, "seed must be"),
        ({"seed": 1.5}, "seed must be a whole number"),
    ],
)
@pytest.mark.parametrize("batch", [False, True])
def test_a_bad_reset_names_its_cause_and_changes_nothing(arguments, cause, batch):
    envs = [gym.make_vec("Scorpion-v0", 1) if batch else make() for _ in range(2)]
    for env in envs:
        env.reset(seed=0)
    with pytest.raises(ValueError, match=cause):
        envs[0].reset(**arguments)
    assert_same(*[(env.step([DEAL] if batch else DEAL), env.reset()) for env in envs])


@pytest.mark.parametrize(
    ("keywords", "cause"),
    [
        ({"rewad": "win"}, r"unknown keyword 'rewad' \(did you mean 'reward'\?\)"),
        ({"colour": 1}, r"unknown keyword 'colour' \(known: any_card_fills_gap, "),
        ({"any_card_fills_gap": "false"}, "any_card_fills_gap must be True or False"),
        ({"deal_only_when_stuck": None}, "deal_only_when_stuck must be True or False"),
        ({"winnable_only": "no"}, "winnable_only must be True or False"),
        ({"reveal_hidden": 2}, "reveal_hidden must be True or False"),
        ({"split": "dev"}, "split must be one of"),
        ({"observation": "pixels"}, "observation must be one of 'cards', 'grid'"),
        ({"reward": ["win"]}, "reward must be one of"),
        ({"on_illegal": "skip"}, "on_illegal must be one of"),
        ({"render_mode": "svg"}, "render_mode must be one of"),
        ({"deals": []}, "deals is empty"),
        ({"deals": range(5, 5)}, "deals is empty"),
        ({"deals": [2, 5], "split": "validation"}, "none of the listed deals is in the validation"),
        ({"deals": range(2, 5), "split": "train"}, "none of the listed deals is in the train"),
        ({"deals": [2], "winnable_only": True}, "none of the listed deals can be won"),
        ({"deals": [10**6], "winnable_only": True, "any_card_fills_gap": True}, "up to 300,000"),
        ({"deals": 37}, "deals must be a list"),
        ({"deals": "37"}, "deals must be a list"),
        ({"deals": np.ones((2, 2), int)}, "deals must be a list"),
        ({"deals": range(10)}, "deal number must be from 1"),
        ({"deals": np.arange(10)}, "deal number must be from 1"),
        ({"deals": [1.5]}, "deal number must be a whole number"),
        ({"deals": np.ones(2)}, "deal number must be a whole number"),
        ({"deals": range(1, 10**20)}, "deals has more than"),
    ],
)
@pytest.mark.parametrize("maker", [gym.make, gym.make_vec])
@pytest.mark.filterwarnings("ignore:.*not in the possible render_modes")
def test_a_bad_keyword_names_its_cause(keywords, cause, maker):
    with pytest.raises(ValueError, match=cause):
        maker("Scorpion-v0", **keywords)
