"""`scorpion solve`."""

import io
import sys
from dataclasses import asdict
from pathlib import Path
from typing import BinaryIO

import click

from scorpion_env import Game, Rules
from scorpion_env import solve as solve_game
from scorpion_env._game.text import LONGEST_TEXT, decode_text
from scorpion_env._support.checks import InputError

from .._support.text_table import counted, rules_in_words
from ._options import Count, json_option, parse_count, rules_options
from ._output import print_json

_MOST_BYTES = 4 * LONGEST_TEXT


@click.command()
@click.argument("source", metavar="DEAL_OR_FILE")
@rules_options
@click.option("--max-nodes", type=Count(), help="Give up after this many positions.")
@json_option
def solve(source: str, rules: Rules, max_nodes: int | None, as_json: bool) -> None:
    """Say whether a deal or a position can be won, and how.

    DEAL_OR_FILE is a deal number, a file with a position as text, or - for standard input. The
    solver sees the hidden cards.
    """
    deal = parse_count(source)
    name = f"Deal {deal}" if deal is not None else "The position"
    game = Game.from_deal(deal, rules) if deal is not None else _read_position(source, rules)
    solution = solve_game(game, max_nodes=max_nodes)
    actions = [int(action) for action in solution.actions]
    moves = _in_words(game.copy(), actions)
    if as_json:
        about = {"deal": deal, "rules": asdict(rules), "position": game.to_text()}
        print_json(about | {"winnable": solution.winnable, "actions": actions, "moves": moves})
        return
    verdict = {
        True: f"can be won in {counted(len(moves), 'move')}",
        False: "cannot be won",
        None: f"is undecided after {counted(max_nodes or 0, 'position')}; raise --max-nodes",
    }[solution.winnable]
    lines = [f"{number:3}. {move}" for number, move in enumerate(moves, start=1)]
    click.echo("\n".join([f"{name} ({rules_in_words(rules)}) {verdict}.", *lines]))


def _read_position(source: str, rules: Rules) -> Game:
    try:
        if source == "-":
            return _parse(sys.stdin.buffer if sys.stdin else io.BytesIO(), rules)
        with Path(source).open("rb") as file:
            return _parse(file, rules)
    except FileNotFoundError:
        raise InputError(f"{source!r} is neither a deal number nor a file") from None
    except OSError as error:
        raise InputError(f"cannot read {source!r:.200}: {error.strerror}") from None
    except ValueError as error:
        raise InputError(f"{'standard input' if source == '-' else source}: {error}") from None


def _parse(file: BinaryIO, rules: Rules) -> Game:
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
