"""Read the game that a command is asked about, and put its moves in words."""

import io
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import BinaryIO

from scorpion_env import Game, Rules
from scorpion_env._core import (
    STANDARD_FACE_DOWN,
    InputError,
    check_face_down,
    game_of,
    rules_in_words,
)

from .._support.numbers import RoundedDealError, read_deal
from .._support.text_files import decode_text

_MOST_BYTES = 1 << 18


def read_game(
    source: str,
    parse: Callable[[str, Rules | None], Game],
    env: str | None,
    rules: Rules | None,
    face_down: tuple[int, ...] | None,
) -> tuple[Game, int | None]:
    """Return the game of a deal number, a file or `-`, and the number if it was one."""
    rules, pattern = game_of(env, rules, face_down)
    if (deal := _deal_number(source)) is not None:
        return Game.from_deal(deal, rules, pattern), deal
    if face_down is not None:
        raise InputError("--face-down is for a deal number; a position marks its own, as in <AS>")
    try:
        if source == "-":
            return parse(_read(sys.stdin.buffer if sys.stdin else io.BytesIO()), rules), None
        with Path(source).open("rb") as file:
            return parse(_read(file), rules), None
    except FileNotFoundError:
        raise InputError(f"{source!r} is neither a deal number nor a file") from None
    except OSError as error:
        raise InputError(f"cannot read {source!r:.200}: {error.strerror}") from None
    except InputError as error:
        raise InputError(f"{'standard input' if source == '-' else source}: {error}") from None


def _deal_number(source: str) -> int | None:
    try:
        return read_deal(source)
    except RoundedDealError:
        raise
    except InputError:
        return None


def _read(file: BinaryIO) -> str:
    data = file.read(_MOST_BYTES + 1)
    if len(data) > _MOST_BYTES:
        most = f"{_MOST_BYTES // 4:,} characters"
        raise InputError(f"a position has at most {most}, and this has more")
    return decode_text(data)


def name_of(game: Game, deal: int | None) -> str:
    """Name what was asked about, as in `Deal 37 (standard rules)`."""
    words = rules_in_words(game.rules)
    if deal is not None and (pattern := check_face_down(game.face_down)) != STANDARD_FACE_DOWN:
        words += f", face down {','.join(map(str, pattern or [0]))}"
    return f"{'The position' if deal is None else f'Deal {deal}'} ({words})"


def numbered(moves: Sequence[str]) -> list[str]:
    """Number the moves of a line."""
    return [f"{number:3}. {move}" for number, move in enumerate(moves, start=1)]


def describe_line(game: Game, actions: Sequence[int]) -> list[str]:
    """Return each of `actions` in words, as they are played in turn on a copy of `game`."""
    game, moves = game.copy(), []
    for action in actions:
        moves.append(game.describe(action))
        game.play(action)
    return moves
