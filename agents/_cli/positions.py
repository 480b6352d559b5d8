"""`scorpion solve` and `scorpion advise`, which are asked about one deal or position."""

import io
import math
import re
import sys
from collections.abc import Callable, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any, BinaryIO

import click

from scorpion_env import Game, Positions, Rules, Solution, solve
from scorpion_env._core import (
    InputError,
    check_face_down,
    game_from_table,
    game_of,
    value_moves,
    whole_number,
)

from .._agents.move_values import MOST_DRAWS, check_listable
from .._evaluation.deals import game_in_words
from .._support.numbers import RoundedDealError, read_deal
from .._support.statistics import percent_range, wilson_interval
from .._support.text_files import decode_text
from .._support.text_table import counted, text_table
from .options import Count, game_options, json_option, show

_LAYOUTS_A_DRAW = 10
_MOST_BYTES = 1 << 18


@click.command("solve")
@click.argument("source", metavar="DEAL_OR_FILE")
@click.option("--max-nodes", type=Count(), help="Give up after this many positions.")
@game_options
@json_option
def solve_command(source: str, max_nodes: int | None, as_json: bool, **options: Any) -> None:
    """Say whether a deal or a position can be won, and how.

    DEAL_OR_FILE is a deal number, a file with a position text, or - for standard input. A
    position is shown as it was read, and keeps any rules that it names. The solver sees the hidden
    cards; for a table whose hidden cards you do not know, use advise.
    """
    game, deal = _read_game(source, _read_whole, **options)
    solution = solve(game, max_nodes=max_nodes)
    actions = [int(action) for action in solution.actions]
    moves = _describe_line(game, actions)
    about = {"deal": deal, "rules": asdict(game.rules), "position": game.to_text()}
    figures = about | {"winnable": solution.winnable, "actions": actions, "moves": moves}
    lines = [f"{_name_of(game, deal)} {_verdict(solution, max_nodes)}."]
    if deal is None:
        down = counted(sum(game.face_down), "card")
        lines.append(f"It was read as follows, with {down} face down:\n\n{game.to_text()}")
    show(as_json, figures, "\n".join(lines + _numbered(moves)).rstrip())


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


@click.command("advise")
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
def advise_command(source: str, draws: int, seed: int, as_json: bool, **options: Any) -> None:
    """Say what each move is worth, without seeing the hidden cards.

    DEAL_OR_FILE is a deal number, a file with a table as text, or - for standard input. Write ??
    for each hidden card, as in '1: ?? ?? 7S 4D' and 'Stock: ?? ?? ??', and leave lifted suits out.
    """
    game, deal = _read_game(source, game_from_table, **options)
    check_listable(game.rules, "are no move values")
    advice = _advice(game, whole_number("--draws", draws, 1, MOST_DRAWS), seed)
    table = f"{_name_of(game, deal)}, with {counted(advice['hidden'], 'hidden card')}:"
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
        "line": {"actions": line, "moves": _describe_line(game, line)},
    }


def _in_words(advice: dict[str, Any]) -> str:
    if advice["exact"] and not advice["draws"]:
        return "It is lost however the hidden cards lie, so every move has the value 0."
    layouts = counted(advice["layouts"], "layout")
    draws = counted(advice["draws"], "winnable layout")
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
    rows = [["move", "value"]]
    rows += [[move["move"], f"{move['value']:.1%}"] for move in advice["moves"]]
    heading = "The best line to the next card:" if advice["hidden"] else "A winning line:"
    lines = [chance, "", text_table(rows), f"A value is {meaning}.", "", heading]
    return "\n".join(lines + _numbered(advice["line"]["moves"]))


def _read_game(
    source: str,
    parse: Callable[[str, Rules | None], Game],
    env: str | None,
    rules: Rules | None,
    face_down: tuple[int, ...] | None,
) -> tuple[Game, int | None]:
    """Return the game of a deal number, a file or `-`, and the number if it was one."""
    rules, pattern = game_of(env, rules, face_down)
    try:
        deal = read_deal(source)
    except RoundedDealError:
        raise
    except InputError:
        pass  # It names a file.
    else:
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


def _read(file: BinaryIO) -> str:
    data = file.read(_MOST_BYTES + 1)
    if len(data) > _MOST_BYTES:
        most = f"{_MOST_BYTES // 4:,} characters"
        raise InputError(f"a position has at most {most}, and this has more")
    return decode_text(data)


def _name_of(game: Game, deal: int | None) -> str:
    """Name what was asked about, as in `Deal 37 (standard rules)`."""
    if deal is None:
        return f"The position ({game_in_words(game.rules, None)})"
    return f"Deal {deal} ({game_in_words(game.rules, check_face_down(game.face_down))})"


def _numbered(moves: Sequence[str]) -> list[str]:
    """Number the moves of a line."""
    return [f"{number:3}. {move}" for number, move in enumerate(moves, start=1)]


def _describe_line(game: Game, actions: Sequence[int]) -> list[str]:
    """Return each of `actions` in words, as they are played in turn on a copy of `game`."""
    game, moves = game.copy(), []
    for action in actions:
        moves.append(game.describe(action))
        game.play(action)
    return moves
