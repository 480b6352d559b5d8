"""`scorpion solve`."""

from dataclasses import asdict

import click

from scorpion_env import Game, Rules, Solution
from scorpion_env import solve as solve_game
from scorpion_env._core import InputError

from .._support.text_table import counted, rules_in_words
from ._games import describe_line, read_game
from ._options import Count, face_down_option, json_option, optional_rules_options
from ._output import print_json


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
    cards; for a table whose hidden cards you do not know, use advise.
    """
    game, deal = read_game(source, rules, face_down, _read_whole)
    solution = solve_game(game, max_nodes=max_nodes)
    actions = [int(action) for action in solution.actions]
    moves = describe_line(game, actions)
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
