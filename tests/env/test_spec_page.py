"""docs/environment.md says what the code does."""

import ast
import inspect
import re
from fractions import Fraction
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
from env.playing import ALL_RULES, IDS, KINDS, make, play_out, winning_line

from scorpion_env import Rules, observe, wrappers
from scorpion_env._envs import settings as _settings
from scorpion_env._envs import vector as _vector
from scorpion_env._game import card_rows as _card_rows
from scorpion_env._game import grid as _grid
from scorpion_env._game import move_list as _move_list
from scorpion_env._solver import tables as _splits

PAGE = (Path(__file__).parents[2] / "docs" / "environment.md").read_text(encoding="utf-8")


def table(heading, number=0):
    """The rows of a table under a heading, as lists of cells without their backticks."""
    section = PAGE.split(f"# {heading}\n")[1].replace("`", "")
    rows = re.findall(r"(?:^\|.*\n)+", section, re.MULTILINE)[number].splitlines()[2:]
    return [[cell.strip() for cell in row.strip("|").split("|")] for row in rows]


def test_spaces_and_limits():
    expected = [
        [
            env_id,
            str(gym.make(env_id).action_space),
            str(gym.spec(env_id).kwargs.get("face_down", (3, 3, 3, 3))),
            str(gym.spec(env_id).max_episode_steps),
        ]
        for env_id in IDS
    ]
    assert [row[:4] for row in table("Spec")] == expected
    spaces = {kind: make(observation=kind).observation_space for kind in [*KINDS, "moves"]}
    expected = [[kind, str(space.dtype), str(space.shape)] for kind, space in spaces.items()]
    assert [row[:3] for row in table("Observations")] == expected


def test_keywords_with_their_defaults_and_values():
    listed = {name: ast.literal_eval(f"[{values}]") for name, values, _ in table("Keywords")}
    parameters = inspect.signature(_settings.Settings).parameters
    assert {name: values[0] for name, values in listed.items()} == {
        name: parameter.default for name, parameter in parameters.items() if name[0] != "_"
    }
    for name, choices in _settings._CHOICES.items():
        assert set(listed[name]) - {None} == set(choices)
    assert listed["render_mode"] == [None, *make().metadata["render_modes"]]


def test_the_batchs_keywords():
    parameters = inspect.signature(_vector.ScorpionVectorEnv).parameters.values()
    defaults = {
        parameter.name: getattr(parameter.default, "value", parameter.default)
        for parameter in parameters
        if parameter.kind is parameter.KEYWORD_ONLY
    }
    assert {name: ast.literal_eval(value) for name, value, _ in table("The batch")} == defaults
    assert f"at least {_vector._LEAST_ROWS_A_THREAD:,} games" in PAGE


def test_info_and_wrappers():
    _, info = make(observation="moves").reset()
    assert [row[:2] for row in table("Info")] == [[key, type(info[key]).__name__] for key in info]
    assert sorted(row[0].split("(")[0] for row in table("Wrappers")) == wrappers.__all__
    _, labelled = wrappers.PrivilegedSolverLabels(make(observation="moves")).reset(seed=0)
    assert [*info, *(row[0] for row in table("Wrappers", 1))] == list(labelled)


def test_splits():
    assert {row[0]: row[1:3] for row in table("Deals")} == {
        name: [f"{deals[0]:,}", f"{deals[-1]:,}"] for name, deals in _splits.SPLITS.items()
    }


def test_the_features_places_and_bounds():
    space = make().observation_space
    assert not space.low.any()
    assert (space.high.reshape(52, -1) == [Fraction(row[2]) for row in table("`cards`")]).all()
    for index, name, *_ in table("`cards`"):
        assert getattr(_card_rows, name) == int(index)
    for index, name, _ in table("`grid`"):
        assert getattr(_grid, f"{name}_PLANE") == int(index.split("–")[0])


def test_the_slots_and_features_of_moves():
    for row, wasp in zip(table("`moves`"), (False, True), strict=True):
        made = (make(Rules(wasp), observation="moves", reveal_hidden=r) for r in (False, True))
        sizes = [size for env in made for size in (env.action_space.n, env.observation_space.shape)]
        assert row[1:] == list(map(str, sizes))
    for number, size in ((1, _move_list.TABLE_FEATURES), (2, _move_list.SLOT_FEATURES)):
        rows = table("`moves`", number)
        assert [getattr(_move_list, row[1]) for row in rows] == list(range(size))
        assert [int(row[0]) for row in rows] == list(range(size))


def cards_as_documented(game, reveal):
    rows = [[0, 0, 1, (card // 4 + 1) / 16, 8, 0, 52, 52] + [0] * 8 for card in range(52)]
    for place, card in enumerate(game.stock):
        rows[card][1:3] = 1, 0
        rows[card][4:6] = (7, place / 16) if reveal else (8, 0)
    for column, (cards, down) in enumerate(zip(game.columns, game.face_down, strict=True)):
        seen = [52, *(card if reveal or at >= down else 52 for at, card in enumerate(cards)), 52]
        for depth, card in enumerate(cards):
            rows[card][:3] = depth >= down, depth < down, 0
            below, above, riders = seen[depth], seen[depth + 2], len(cards) - 1 - depth
            if reveal or depth >= down:
                rows[card][4:10] = column, depth / 16, below, above, riders == 0, depth == 0
                on_parent = depth > down and below == card + 4
                rows[card][10:14] = on_parent, 0 < depth <= down, down / 4, riders / 16
    for row in rows:
        row[14:] = bool(game.stock), game.columns.count(()) / 4
    return np.ravel(rows)


def grid_as_documented(game, reveal):
    grid, present = np.zeros((11, 7, 52)), set(game.stock)
    for column, (cards, down) in enumerate(zip(game.columns, game.face_down, strict=True)):
        present |= set(cards)
        for depth, card in enumerate([*cards, *game.stock[column : column + 1]]):
            cell, face_up = grid[:, column, depth], down <= depth < len(cards)
            cell[:3] = face_up, depth < down, depth == len(cards)
            if face_up or reveal:
                cell[3], cell[4 + card % 4] = (card // 4 + 1) / 16, 1
            cell[8] = face_up and depth > down and cards[depth - 1] == card + 4
            cell[9] = card < 48 and card in game.legal_actions()
    grid[10, [suit for suit in range(4) if suit not in present]] = 1
    return grid


def compact_as_documented(game, reveal):
    values = [59] * 52 + [*game.face_down, len(game.stock)]
    for place, card in enumerate(game.stock):
        values[card] = 61 + place if reveal else 60
    for column, (cards, down) in enumerate(zip(game.columns, game.face_down, strict=True)):
        first = 0 if reveal else down
        for depth, card in enumerate(cards):
            values[card] = (
                60 if depth < first else cards[depth - 1] if depth > first else 52 + column
            )
    return values


def positions(rules):
    """Those of a random game, and of a won one, in which runs are lifted."""
    env = make(rules, max_episode_steps=30)
    _, info = env.reset(seed=1)
    for _ in play_out(env, info, np.random.default_rng(0)):
        yield env.unwrapped.game
    for action in winning_line(env.reset()[1]["deal"], rules):
        yield env.unwrapped.game
        env.step(action)
    yield env.unwrapped.game


@pytest.mark.parametrize("rules", ALL_RULES)
@pytest.mark.parametrize("reveal", [False, True])
def test_each_feature_means_what_the_page_says(rules, reveal):
    for game in positions(rules):
        assert np.array_equal(observe(game, "cards", reveal), cards_as_documented(game, reveal))
        assert np.array_equal(observe(game, "grid", reveal), grid_as_documented(game, reveal))
        assert observe(game, "compact", reveal).tolist() == compact_as_documented(game, reveal)
    assert game.won
