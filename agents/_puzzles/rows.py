"""The stored form of a puzzle, and the score of a reply to it. Scoring needs no solver."""

import re
from collections.abc import Iterable, Mapping, Sequence
from numbers import Real
from typing import Any, NamedTuple, TypeGuard

import numpy as np

from scorpion_env import Game
from scorpion_env._core import InputError, TextOptions, game_text, line_of_moves, one_of

VERSION = 1
KINDS = ("move", "line")
Row = dict[str, Any]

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
    "move": "Which move gives the best chance to win? Mark just one move, on your last line, as in "
    '"Move: 9H onto TH" or, for a move to a gap, "Move: KS to column 3".',
    "line": "Every card is shown. Give all the moves that win the game, in order, on your last "
    'line, as in "Answer: 9H onto TH, deal, KS to column 3", whose last move is to a gap.',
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
    """Return 1.0 if the reply solves the puzzle and 0.0 if not. Any text gets a score.

    A "move" puzzle is solved by a sound move, and a "line" puzzle by any line of moves that wins.

    Args:
        reply: The model's text, its message, or a list, tuple or array of messages, of which the
            assistant's last is read. A message's content is text, or a list of parts.
        row: A row of `make_puzzles`, of this release or an earlier one.

    Raises:
        ValueError: `reply` or `row` is none of these.
    """
    needed = ("version", "kind", "position", "sound")
    if not isinstance(row, Mapping) or not all(key in row for key in needed):
        raise InputError(f"row must be a row of make_puzzles, with the keys {', '.join(needed)}")
    sound = row["sound"]
    if not (_is_list(sound) and all(isinstance(n, Real) for n in (row["version"], *sound))):
        raise InputError(
            f"the row's version must be a number and its sound a list of numbers, not "
            f"{row['version']!r:.20} and {sound!r:.40}: store rows as JSON or Parquet, not as CSV"
        )
    if row["version"] != VERSION:
        raise InputError(f"the puzzle has version {row['version']}; this release reads {VERSION}")
    kind, game = one_of("the puzzle's kind", row["kind"], KINDS), Game.from_text(row["position"])
    text = reply if isinstance(reply, str) else _last_said(reply)
    try:
        if kind == "move":
            return float(game.parse_move(text) in sound)
        for move in line_of_moves(text):
            game.play(game.parse_move(move))
    except InputError:
        return 0.0
    return float(game.won)


def _last_said(chat: Any) -> str:
    """Return the text of the assistant's last message, without parts such as its reasoning."""
    messages: list[Any] = list(chat) if _is_list(chat) else [chat]
    for message in messages:
        if not (isinstance(message, Mapping) and message.keys() & {"role", "content"}):
            raise InputError(f"a reply is text or chat messages, and {message!r:.40} is neither")
    said: list[Any] = [m for m in messages if m.get("role") in ("assistant", "model", None)]
    if not said:
        raise InputError("the reply has no message whose role is 'assistant'")
    content, texts = said[-1].get("content"), []
    for part in content if _is_list(content) else [] if content is None else [content]:
        if isinstance(part, Mapping) and part.get("type"):
            part = part.get("text") if part["type"] in ("text", "output_text") else ""
        if not isinstance(part, str):
            raise InputError(f"a message holds text or parts with a type, and not {part!r:.40}")
        texts.append(part)
    return "\n".join(texts)


def _is_list(value: object) -> TypeGuard[Iterable[Any]]:
    return isinstance(value, list | tuple) or (isinstance(value, np.ndarray) and value.ndim == 1)
