"""Read the game that a command is asked about, and put its moves in words."""

import io
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import BinaryIO

import click

from scorpion_env import Game, Rules
from scorpion_env._core import InputError

from .._support.numbers import read_deal
from .._support.text_files import decode_text
from ._options import parse_count

_MOST_BYTES = 1 << 18
_STANDARD_BY_ROWS = (4, 4, 4, 0, 0, 0, 0)
_BY_ROWS_WARNING = (
    "Warning: each numbered line was read as a column, but the face-down cards lie as in a "
    "standard deal typed row by row. If the lines are rows, take their numbers away."
)


def read_game(
    source: str,
    rules: Rules | None,
    face_down: tuple[int, ...] | None,
    parse: Callable[[str, Rules | None], Game],
) -> tuple[Game, int | None]:
    """Return the game of a deal number, a file or `-`, and the number if it was one."""
    if (deal := parse_count(source, read_deal)) is not None:
        return Game.from_deal(deal, rules, face_down), deal
    if face_down is not None:
        raise InputError("--face-down is for a deal number; a position marks its own, as in <AS>")
    try:
        if source == "-":
            text = _read(sys.stdin.buffer if sys.stdin else io.BytesIO())
        else:
            with Path(source).open("rb") as file:
                text = _read(file)
        game = parse(text, rules)
    except FileNotFoundError:
        raise InputError(f"{source!r} is neither a deal number nor a file") from None
    except OSError as error:
        raise InputError(f"cannot read {source!r:.200}: {error.strerror}") from None
    except InputError as error:
        raise InputError(f"{'standard input' if source == '-' else source}: {error}") from None
    if game.face_down == _STANDARD_BY_ROWS:
        click.echo(_BY_ROWS_WARNING, err=True)
    return game, None


def _read(file: BinaryIO) -> str:
    data = file.read(_MOST_BYTES + 1)
    if len(data) > _MOST_BYTES:
        most = f"{_MOST_BYTES // 4:,} characters"
        raise InputError(f"a position has at most {most}, and this has more")
    return decode_text(data)


def describe_line(game: Game, actions: Sequence[int]) -> list[str]:
    """Return each of `actions` in words, as they are played in turn on a copy of `game`."""
    game, moves = game.copy(), []
    for action in actions:
        moves.append(game.describe(action))
        game.play(action)
    return moves
