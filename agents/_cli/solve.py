"""`scorpion solve`."""

import io
import sys
from dataclasses import asdict
from pathlib import Path
from typing import BinaryIO

import click

from scorpion_env import Game, Rules, Solution
from scorpion_env import solve as solve_game
from scorpion_env._core import LONGEST_TEXT, InputError

from .._support.numbers import read_deal
from .._support.text_files import decode_text
from .._support.text_table import counted, rules_in_words
from ._options import Count, face_down_option, json_option, optional_rules_options, parse_count
from ._output import print_json

_MOST_BYTES = 4 * LONGEST_TEXT
_STANDARD_BY_ROWS = (4, 4, 4, 0, 0, 0, 0)
_BY_ROWS_WARNING = (
    "Warning: each numbered line was read as a column, but the face-down cards lie as in a "
    "standard deal typed row by row. If the lines are rows, take their numbers away."
)


@click.command()
@click.argument("source", metavar="DEAL_OR_FILE")
@optional_rules_options
@face_down_option
@click.option("--max-nodes", type=Count(), help="Give up after this many positions.")
@json_option
def solve(
    source: str,
    rules: Rules | None,
    face_down: tuple[int, ...] | None,
    max_nodes: int | None,
    as_json: bool,
) -> None:
    """Say whether a deal or a position can be won, and how.

    DEAL_OR_FILE is a deal number, a file with a position as text, or - for standard input. A
    position is shown as it was read, and keeps any rules that it names. The solver sees the hidden
    cards.
    """
    deal = parse_count(source, read_deal)
    if deal is not None:
        game = Game.from_deal(deal, rules, face_down)
    elif face_down is None:
        game = _read_position(source, rules)
    else:
        raise InputError("--face-down is for a deal number; a position marks its own, as in <AS>")
    if deal is None and game.face_down == _STANDARD_BY_ROWS:
        click.echo(_BY_ROWS_WARNING, err=True)
    solution = solve_game(game, max_nodes=max_nodes)
    actions = [int(action) for action in solution.actions]
    moves = _in_words(game.copy(), actions)
    if as_json:
        about = {"deal": deal, "rules": asdict(game.rules), "position": game.to_text()}
        print_json(about | {"winnable": solution.winnable, "actions": actions, "moves": moves})
        return
    setting = rules_in_words(game.rules)
    if face_down is not None:
        setting += f"; face down {','.join(map(str, face_down))}"
    name = "The position" if deal is None else f"Deal {deal}"
    lines = [f"{name} ({setting}) {_verdict(solution, max_nodes)}."]
    if deal is None:
        down = counted(sum(game.face_down), "card")
        lines.append(f"It was read as follows, with {down} face down:\n\n{game.to_text()}")
    lines += [f"{number:3}. {move}" for number, move in enumerate(moves, start=1)]
    click.echo("\n".join(lines).rstrip())


def _verdict(solution: Solution, max_nodes: int | None) -> str:
    if solution.winnable is not None:
        moves = counted(len(solution.actions), "move")
        return f"can be won in {moves}" if solution.winnable else "cannot be won"
    if max_nodes is not None and solution.nodes >= max_nodes:
        return f"is undecided after {counted(max_nodes, 'position')}; raise --max-nodes"
    return f"is undecided after {counted(solution.nodes, 'position')}: the solver's memory is full"


def _read_position(source: str, rules: Rules | None) -> Game:
    try:
        if source == "-":
            return _parse(sys.stdin.buffer if sys.stdin else io.BytesIO(), rules)
        with Path(source).open("rb") as file:
            return _parse(file, rules)
    except FileNotFoundError:
        raise InputError(f"{source!r} is neither a deal number nor a file") from None
    except OSError as error:
        raise InputError(f"cannot read {source!r:.200}: {error.strerror}") from None
    except InputError as error:
        raise InputError(f"{'standard input' if source == '-' else source}: {error}") from None


def _parse(file: BinaryIO, rules: Rules | None) -> Game:
    data = file.read(_MOST_BYTES + 1)
    if len(data) > _MOST_BYTES:
        raise InputError(f"a position has at most {LONGEST_TEXT:,} characters, and this has more")
    return Game.from_text(decode_text(data), rules)


def _in_words(game: Game, actions: list[int]) -> list[str]:
    moves = []
    for action in actions:
        moves.append(game.describe(action))
        game.play(action)
    return moves
