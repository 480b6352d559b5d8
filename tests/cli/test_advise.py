"""`scorpion advise` on the product's own tables, and where it has no values to give."""

import json
import re
from pathlib import Path

import gymnasium as gym
import pytest
from click.testing import CliRunner

from scorpion_agents._cli import main
from scorpion_env import Game, solve
from scorpion_env.wrappers import TextGame

# No card can be turned: the only move takes the 2C onto the 3C.
STUCK = """\
1: ?? ?? ?? ?? ?? ?? AC
2: 4C 3C
3: 5C 6C 2C AS
4: 2S 3S 4S 5S 6S 7S AH
5: 2H 3H 4H 5H 6H 7H 8H 9H TH JH QH KH AD
6: 2D 3D 4D 5D 6D 7D 8D 9D TD JD QD KD 8S
7: 9S TS JS QS KS 7C
"""


def advise(source, *options, table=None):
    result = CliRunner().invoke(main, ["advise", source, "--draws=5", *options], input=table)
    assert result.exit_code == 0, result.output
    return json.loads(result.stdout) if "--json" in options else result.stdout


@pytest.mark.parametrize("lifted", [False, True])
def test_the_table_of_a_text_game_is_read_as_it_is_shown(lifted):
    env = TextGame(gym.make("Scorpion-v0"))
    text, game = env.reset(options={"deal": 37})[0], env.unwrapped.game
    for action in solve(game).actions:
        if not lifted or "Lifted: none" not in text:
            break
        text = env.step(game.describe(action))[0]
    assert not game.over
    expected = advise("-", "--json", table=game.to_text())
    for table in text, re.search(r"Stock:(?s:.*)Lifted: .*", text)[0]:
        assert advise("-", "--json", table=table) == expected


def test_the_table_of_a_puzzle_is_read():
    rows = (Path(__file__).parents[1] / "data" / "puzzles-v1.jsonl").read_text(encoding="utf-8")
    prompt = json.loads(rows.splitlines()[0])["prompt"]
    advice = advise("-", "--json", table=re.search(r"Stock:(?s:.*)Lifted: .*", prompt)[0])
    assert len(advice["moves"]) > 1 and all(move["move"] in prompt for move in advice["moves"])


def test_a_proved_loss_is_told_from_a_search_that_gave_up(monkeypatch):
    assert {move["value"] for move in advise("-", "--json", table=STUCK)["moves"]} == {0}
    assert "It is lost however the hidden cards lie" in advise("-", table=STUCK)
    monkeypatch.setattr("scorpion_env._search.values.patience_for", lambda _: 0)
    assert {move["value"] for move in advise("37", "--json")["moves"]} == {None}
    assert "not proved lost" in advise("37")


@pytest.mark.parametrize("face_down", [(4, 4, 4), (1, 1, 1, 1)])
def test_no_hidden_card_is_shown(face_down):
    game = Game.from_deal(37, face_down=face_down)
    advice = advise("-", "--json", table=game.to_text())
    assert advice["position"].count("??") == advice["hidden"] == sum(face_down) + 3
    assert advise("-", "--json", table=advice["position"]) == advice
