"""Games recorded from PySolFC. They are not part of the project, so these tests may skip."""

import json
from pathlib import Path

import pytest
from naive import NAMES

from scorpion_env import Game, Rules

FOLDER = Path(__file__).parents[3] / "shared" / "pysolfc"


def as_text(position):
    lines = ["Stock: " + " ".join(position["stock"])]
    for index, column in enumerate(position["columns"]):
        down = position["face_down"][index]
        cards = [f"<{card}>" for card in column[:down]] + column[down:]
        lines.append(f"{index + 1}: " + " ".join(cards))
    return "".join(line.strip() + "\n" for line in lines)


def as_action(game, move):
    """Our action for a recorded move; None for a whole column to a gap, which we do not allow."""
    if move == "deal":
        return 48
    card, column = NAMES.index(move[0]), move[1] - 1
    if game.columns[column]:
        return card
    if any(cards[:1] == (card,) for cards in game.columns):
        return None
    return 49 + 7 * (51 - card) + column


def as_actions(game, moves):
    return sorted({as_action(game, move) for move in moves} - {None})


@pytest.mark.skipif(
    not FOLDER.is_dir(),
    reason="the comparison with PySolFC needs its recorded games, which are not part of the "
    "project, in ../shared/pysolfc",
)
@pytest.mark.parametrize("variant", ["scorpion", "wasp"])
def test_recorded_games_replay(variant):
    rules = Rules(any_card_fills_gap=variant == "wasp")
    records = [json.loads(line) for line in (FOLDER / f"{variant}.jsonl").read_text().splitlines()]
    assert len(records) > 40
    for record in records:
        game = Game.from_text(as_text(record["start"]), rules)
        if record["game_number"].isdigit():
            assert Game.from_deal(int(record["game_number"])).to_text() == game.to_text()
        for step in record["steps"]:
            assert game.legal_actions() == as_actions(game, step["legal"])
            action = as_action(game, step["move"])
            if action is None:
                game = Game.from_text(as_text(step), rules)
            else:
                game.play(action)
            assert game.to_text() == as_text(step)
        assert game.legal_actions() == as_actions(game, record["final_legal"])
        assert game.won == record["won"]
