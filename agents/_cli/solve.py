"""`scorpion solve`."""

from dataclasses import asdict
from typing import Any

import click

from scorpion_env import Game, Rules, Solution
from scorpion_env import solve as solve_game
from scorpion_env._core import InputError

from .._support.text_table import counted
from ._games import describe_line, name_of, numbered, read_game
from ._options import Count, game_options
from ._output import json_option, show


@click.command()
@click.argument("source", metavar="DEAL_OR_FILE")
@click.option("--max-nodes", type=Count(), help="Give up after this many positions.")
@game_options
@json_option
def solve(source: str, max_nodes: int | None, as_json: bool, **options: Any) -> None:
    """Say whether a deal or a position can be won, and how.

    DEAL_OR_FILE is a deal number, a file with a position text, or - for standard input. A
    position is shown as it was read, and keeps any rules that it names. The solver sees the hidden
    cards; for a table whose hidden cards you do not know, use advise.
    """
    game, deal = read_game(source, _read_whole, **options)
    solution = solve_game(game, max_nodes=max_nodes)
    actions = [int(action) for action in solution.actions]
    moves = describe_line(game, actions)
    about = {"deal": deal, "rules": asdict(game.rules), "position": game.to_text()}
    figures = about | {"winnable": solution.winnable, "actions": actions, "moves": moves}
    lines = [f"{name_of(game, deal)} {_verdict(solution, max_nodes)}."]
    if deal is None:
        down = counted(sum(game.face_down), "card")
        lines.append(f"It was read as follows, with {down} face down:\n\n{game.to_text()}")
    show(as_json, figures, "\n".join(lines + numbered(moves)).rstrip())


def _read_whole(text: str, rules: Rules | None) -> Game:
    try:
        return Game.from_text(text, rules)
    except InputError as error:
        advice = "; if you cannot fill in the '??', use 'scorpion advise'" * ("??" in text)
        raise InputError(f"{error}{advice}") from None


def _verdict(solution: Solution, max_nodes: int | None) -> str:
    if solution.winnable is not None:
        moves = counted(len(solution.actions), "move")
        return f"can be won in {moves}" if solution.winnable else "cannot be won"
    if max_nodes is not None and solution.nodes >= max_nodes:
        return f"is undecided after {counted(max_nodes, 'position')}; raise --max-nodes"
    return f"is undecided after {counted(solution.nodes, 'position')}: the solver's memory is full"
