"""The section `env` of a config: which games a run trains on, and what it sees of them."""

import re

import numpy as np
import pytest

from scorpion_agents import evaluate, load_agent, read_curves, train
from scorpion_agents._training.config_file import load_config
from scorpion_agents.sb3 import ScorpionVecEnv
from scorpion_env import Positions, winnable_deals

BASE = {"algorithm": "ppo", "steps": 1}


def keywords(**env):
    return load_config(BASE | {"env": env}).env.keywords


def test_a_count_is_the_first_train_deals():
    assert keywords(deals="1e2")["deals"] == winnable_deals("train")[:100].tolist()
    assert keywords(deals=2, winnable_only=False)["deals"] == [120_001, 120_002]
    easy = Positions.from_deals(range(120_001, 120_101), face_down=(1, 1, 1, 1))
    expected = 120_001 + np.flatnonzero(easy.solve() == 1)[:10]
    assert keywords(deals=10, face_down="1,1,1,1")["deals"] == expected.tolist()


def test_deals_are_listed_in_any_form(tmp_path):
    (file := tmp_path / "deals.txt").write_bytes("#200,000\r\n\r\n200001\r\n".encode("utf-8-sig"))
    numbers = range(200_000, 200_002)
    for deals in (numbers, set(numbers), np.array(numbers), ["2e5", "200_001"], file):
        assert keywords(deals=deals)["deals"] == list(numbers)


def test_a_run_draws_from_its_deals_and_resumes_with_a_long_list(tiny_config, tmp_path):
    deals = winnable_deals("train")[-5000:]
    train(tiny_config(), tmp_path, overrides={"env.deals": deals, "steps": 64})
    train(tmp_path, resume=True, overrides={"steps": 128})
    stored = load_config(tmp_path / "config.yaml").env.keywords
    assert stored["deals"] == deals.tolist()
    envs = ScorpionVecEnv(8, **stored)
    envs.reset()
    assert {info["deal"] for info in envs.reset_infos} <= set(deals)


@pytest.mark.parametrize(
    ("env", "message"),
    [
        ({"deals": [120_001, 37]}, "env.deals holds deal 37, which is a test deal"),
        ({"split": "test"}, "env.split should be 'train'"),
        ({"deals": []}, "env.deals should list from 1 to"),
        ({"deals": range(120_001, 2**53)}, "env.deals should list from 1 to"),
        ({"deals": [120_001.5]}, "env.deals is not a list of deals"),
        ({"deals": "120001, 120002"}, "env.deals should be a count, a list of deal numbers"),
        ({"deals": "nowhere.txt"}, "nowhere.txt, which cannot be read"),
        ({"deals": 900_000}, "env.deals is too large"),
        ({"deals": range(120_001, 120_050), "winnable_only": True}, "which cannot be won"),
        ({"face_down": [7]}, "env.face_down should be up to seven counts"),
        ({"face_down": [6] * 7, "winnable_only": False}, "no validation deal can be won with env."),
        ({"face_down": [1], "any_card_fills_gap": True}, "winnable_only=False"),
    ],
)
def test_bad_games_are_refused_before_any_work(tiny_config, tmp_path, env, message):
    with pytest.raises(ValueError, match=re.escape(message)):
        train(tiny_config(), tmp_path / "run", overrides={"env": env})
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("algorithm", ["ppo", "dqn"])
def test_a_run_that_saw_the_hidden_cards_is_marked(tiny_config, tmp_path, algorithm):
    overrides = {"env.reveal_hidden": True, "steps": 64, "validation.deals": 30}
    result = train(tiny_config(algorithm), tmp_path, overrides=overrides)
    assert "seeing the hidden cards" in str(result)
    (played,) = evaluate(tmp_path, deals=30, split="validation", solver=False, workers=1).agents
    assert played.sees_hidden
    assert played.win_rate == result.mean


def test_a_run_validates_on_its_own_face_down_and_plays_any(tiny_config, tmp_path):
    overrides = {"env.face_down": [1, 1, 1, 1], "steps": 64, "validation.deals": 30}
    result = train(tiny_config(), tmp_path, overrides=overrides)
    assert load_agent(tmp_path).face_down == (1, 1, 1, 1)
    options = {"deals": 30, "split": "validation", "solver": False, "workers": 1}
    assert evaluate(tmp_path, **options).agents[0].win_rate == result.mean
    assert evaluate(tmp_path, face_down=(3, 3, 3), **options).face_down == (3, 3, 3)


def test_wasp_trains_on_another_face_down(tiny_config, tmp_path):
    env = {"any_card_fills_gap": True, "face_down": [1], "winnable_only": False}
    train(tiny_config(), tmp_path, overrides={"env": env, "steps": 64, "validation.deals": 2})
    assert read_curves(tmp_path)["steps"].tolist() == [0, 64]
