"""`scorpion advise`."""

import math
import re
from dataclasses import asdict
from typing import Any

import click

from scorpion_env import Game, Positions, solve
from scorpion_env._core import game_from_table, value_moves, whole_number

from .._agents.move_values import MOST_DRAWS, check_listable
from .._support.statistics import percent_range, wilson_interval
from .._support.text_table import counted, text_table
from ._games import describe_line, name_of, numbered, read_game
from ._options import Count, game_options
from ._output import json_option, show

_LAYOUTS_A_DRAW = 10


@click.command()
@click.argument("source", metavar="DEAL_OR_FILE")
@click.option(
    "--draws",
    type=Count(),
    default=1_000,
    show_default=True,
    help="Winnable layouts of the hidden cards to value the moves on.",
)
@click.option("--seed", type=Count(), default=0, show_default=True, help="Fixes the samples.")
@game_options
@json_option
def advise(source: str, draws: int, seed: int, as_json: bool, **options: Any) -> None:
    """Say what each move is worth, without seeing the hidden cards.

    DEAL_OR_FILE is a deal number, a file with a table as text, or - for standard input. Write ??
    for each hidden card, as in '1: ?? ?? 7S 4D' and 'Stock: ?? ?? ??', and leave lifted suits out.
    """
    game, deal = read_game(source, game_from_table, **options)
    check_listable(game.rules, "are no move values")
    advice = _advice(game, whole_number("--draws", draws, 1, MOST_DRAWS), seed)
    table = f"{name_of(game, deal)}, with {counted(advice['hidden'], 'hidden card')}:"
    ending = "The game is won." if game.won else "No move is left, so the game is lost."
    words = f"{table}\n\n{advice['position']}\n{ending if game.over else _in_words(advice)}"
    show(as_json, {"deal": deal, "rules": asdict(game.rules)} | advice, words)


def _advice(game: Game, draws: int, seed: int) -> dict[str, Any]:
    position, hidden = Positions.from_games([game]), sum(game.face_down) + len(game.stock)
    values, line, winnable, exact = value_moves(position, draws, whole_number("--seed", seed, 0))
    layouts = math.factorial(hidden) if exact else _LAYOUTS_A_DRAW * draws
    won = winnable if exact else int((position.repeat(layouts).redraw(seed).solve() > 0).sum())
    line = line if hidden else [int(action) for action in solve(game).actions]
    actions = sorted(game.legal_actions(), key=lambda a: (-values[a], [a] != line[:1]))
    shares = [None if math.isnan(value) else value for value in values.tolist()]
    stock, columns = game.to_text().split("\n", 1)
    return {
        "position": re.sub(r" \w\w", " ??", stock) + "\n" + re.sub(r"<\w\w>", "??", columns),
        "hidden": hidden,
        "exact": exact,
        "winnable": won / layouts,
        "winnable_interval": [won / layouts] * 2 if exact else wilson_interval(won, layouts),
        "layouts": layouts,
        "draws": winnable,
        "moves": [{"action": a, "move": game.describe(a), "value": shares[a]} for a in actions],
        "line": {"actions": line, "moves": describe_line(game, line)},
    }


def _in_words(advice: dict[str, Any]) -> str:
    if advice["exact"] and not advice["draws"]:
        return "It is lost however the hidden cards lie, so every move has the value 0."
    layouts, draws = (
        counted(advice["layouts"], "layout"),
        counted(advice["draws"], "winnable layout"),
    )
    if advice["exact"]:
        source = f"counted over {layouts} of the hidden cards"
        meaning = f"the share of the {draws} that the best play wins after the move"
    else:
        source = f"95% interval {percent_range(advice['winnable_interval'])}, from {layouts}"
        meaning = (
            f"the share of {draws} that stay winnable along the move's best line\n"
            "to the next turned card. Later guesses may lose more"
        )
    chance = f"The probability that it can be won at all is {advice['winnable']:.1%} ({source})."
    if not advice["draws"]:
        return f"{chance}\nThe search gave up, so the moves have no values. It is not proved lost."
    rows = [
        ["move", "value"],
        *([move["move"], f"{move['value']:.1%}"] for move in advice["moves"]),
    ]
    heading = "The best line to the next card:" if advice["hidden"] else "A winning line:"
    lines = [chance, "", text_table(rows), f"A value is {meaning}.", "", heading]
    return "\n".join(lines + numbered(advice["line"]["moves"]))
