"""The stored form of a puzzle, and the score of a reply to it. Scoring needs no solver."""

import re
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from scorpion_env import Game
from scorpion_env._core import InputError, TextOptions, final_answer, game_text, one_of

VERSION = 1
KINDS = ("move", "line")
Row = dict[str, Any]

# No card is named here, so that no part of a prompt but its list of moves can be played.
_RULES = """\
Scorpion is a solitaire with 52 cards in seven columns.
- A card is a rank (A, 2 to 9, T, J, Q, K) and a suit (C, D, H, S). Its parent is the next higher \
card of its suit.
- A column is listed from its head to its end. Cards in <> are face down, and turn up at an end.
- Any face-up card may move onto its parent if that is the end of another column. The cards after \
it, its riders, go with it.
- A face-up King that does not head a column may move to an empty one, a gap, with its riders.
- The stock is dealt once, at any time: its cards go onto columns 1, 2 and 3 in order.
- A face-up suit from King down to Ace at the end of a column is lifted. Lift all four to win."""
_QUESTIONS = {
    "move": 'Which move gives the best chance to win? End with a line like "Move: CARD onto CARD".',
    "line": "Every card is shown. Give all the moves that win the game, in order, on a last line "
    'like "Answer: CARD onto CARD, deal, CARD to column N".',
}


class Puzzle(NamedTuple):
    """A position that was chosen as a puzzle."""

    deal: int
    difficulty: int
    game: Game
    values: list[float]  # one for each legal action
    sound: list[int]  # the actions that are as good as the best
    answer: list[int]  # a sound action, or a whole winning line


def as_row(puzzle: Puzzle, kind: str, split: str) -> Row:
    """Return the puzzle as a dictionary of plain values. Both kinds have the same keys."""
    options = TextOptions("shuffled" if kind == "move" else "omitted")
    table = game_text(puzzle.game, options, reveal_hidden=kind == "line")
    label = "Move" if kind == "move" else "Answer"
    return {
        "version": VERSION,
        "kind": kind,
        "difficulty": puzzle.difficulty,
        "split": split,
        "deal": puzzle.deal,
        "prompt": f"{_RULES}\n\n{table}\n\n{_QUESTIONS[kind]}",
        "answer": f"{label}: {_in_words(puzzle.game.copy(), puzzle.answer)}",
        "position": puzzle.game.to_text(),
        "actions": puzzle.game.legal_actions(),
        "values": [round(value, 4) for value in puzzle.values],
        "sound": puzzle.sound,
    }


def _in_words(game: Game, actions: Sequence[int]) -> str:
    moves = []
    for action in actions:
        move = re.sub(r"the gap \(column \d to (\d)\)", r"column \1", game.describe(action))
        moves.append(re.sub(r" with \d+ riders?| \(.*| the stock", "", move))
        game.play(action)
    return ", ".join(moves)


def score_reply(reply: object, row: Mapping[str, Any]) -> float:
    """Return 1.0 if the reply solves the puzzle and 0.0 if not. No reply raises an error.

    A "move" puzzle is solved by a sound move, and a "line" puzzle by any line of moves that wins.

    Args:
        reply: The model's text; or its chat messages, of which the last is read.
        row: A row of `make_puzzles`, of this release or an earlier one.

    Raises:
        ValueError: `row` is not such a row.
    """
    needed = ("version", "kind", "position", "sound")
    if not isinstance(row, Mapping) or not all(key in row for key in needed):
        raise InputError(f"row must be a row of make_puzzles, with the keys {', '.join(needed)}")
    if row["version"] != VERSION:
        raise InputError(f"the puzzle has version {row['version']}; this release reads {VERSION}")
    kind, game = one_of("the puzzle's kind", row["kind"], KINDS), Game.from_text(row["position"])
    try:
        if kind == "move":
            return float(game.parse_move(_text_of(reply)) in row["sound"])
        for move in _moves_of(_text_of(reply)):
            game.play(game.parse_move(move))
    except InputError:
        return 0.0
    return float(game.won)


def _text_of(reply: object) -> str:
    if isinstance(reply, list) and reply:
        reply = reply[-1]
    if isinstance(reply, Mapping):
        reply = reply.get("content")
    return reply if isinstance(reply, str) else ""


def _moves_of(reply: str) -> list[str]:
    answer, _ = final_answer(re.sub(r"(?i)\b(?:moves|line|solution):", "Answer:", reply))
    moves = re.split(r"[,;\n](?: and\b)?|(?:\band )?\bthen\b|```\w*", answer)
    return [move for move in moves if re.search(r"\w", move)]
