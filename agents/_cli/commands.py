"""The commands that only pass their options on to a function of the package."""

import atexit
import contextlib
import gc
import json
import shlex
import threading
import webbrowser
from pathlib import Path
from typing import Any

import click

from scorpion_env._core import IDS, write_atomically

from .. import Evaluation, Suite, ceiling, evaluate, evaluate_suite, make_puzzles, train
from .._evaluation.deals import ALL_SPLITS
from .._puzzles.rows import KINDS
from .._support.imports import import_named, require
from .._support.numbers import read_number
from .._support.text_table import counted
from .options import (
    FILE,
    Count,
    Deal,
    Typed,
    deals_option,
    game_options,
    given,
    job_options,
    json_option,
    play_options,
    prepare_file,
    prints_and_saves,
    show,
    split_options,
)


@click.command("evaluate")
@click.argument("agents", metavar="AGENT...", nargs=-1, required=True)
@deals_option(2_000)
@click.option(
    "--deal",
    "listed",
    type=Deal(),
    multiple=True,
    help="Play this deal instead, winnable or not; repeat it for more.",
)
@game_options
@play_options
@job_options
@prints_and_saves
def evaluate_command(
    agents: tuple[str, ...], listed: tuple[int, ...], **options: Any
) -> Evaluation:
    """Compare agents with the solver on the same winnable deals.

    AGENT is random, stock-last, greedy, network, search, a shipped baseline, a run folder or a
    folder of seeds. Its options follow a colon, as in search:effort=2 or runs/mlp:weights=final.
    The game is by default the one that the runs were trained on.
    """
    if listed and (options["deals"] is not None or options["split"]):
        raise click.UsageError("--deal names the games, so it takes neither --deals nor --split")
    options["deals"] = listed or options["deals"]
    return evaluate(*agents, **given(options))


@click.command("suite")
@click.argument("agent", required=False)
@click.option(
    "--on",
    "others",
    type=(click.Choice(IDS), str),
    metavar="ID AGENT",
    multiple=True,
    help="Let another agent play this ID; repeat it for more.",
)
@deals_option(1_000)
@play_options
@job_options
@prints_and_saves
def suite_command(agent: str | None, others: tuple[tuple[str, str], ...], **options: Any) -> Suite:
    """Give an agent one normalised score over the five IDs.

    On each ID, stock-last scores 0 and search scores 1. AGENT is as for evaluate, and plays every
    ID for which --on names no other.
    """
    if len(dict(others)) < len(others):
        raise click.UsageError("--on names the same ID twice")
    return evaluate_suite(
        dict.fromkeys(IDS if agent else (), agent) | dict(others), **given(options)
    )


@click.command("ceiling")
@deals_option(2_000)
@click.option(
    "--effort",
    type=Typed("number", read_number),
    help="More takes longer, and tightens the bound.  [default: 1]",
)
@game_options
@split_options
@job_options
@json_option
def ceiling_command(as_json: bool, **options: Any) -> None:
    """Bound the win rate of any player that does not see hidden cards.

    A deal takes about two seconds of one core. There is no bound when any card fills a gap.
    """
    result = ceiling(**given(options))
    show(as_json, result.to_dict(), result)


@click.command("puzzles")
@click.option(
    "--out",
    type=FILE,
    required=True,
    metavar="FILE.jsonl",
    help="The file to write, with a puzzle on each line.",
)
@click.option("--count", type=Count(), default=1_000, show_default=True, help="How many.")
@click.option(
    "--kind",
    type=click.Choice(KINDS),
    default="move",
    show_default=True,
    help="The best move as a player sees the table, or a winning line with every card shown.",
)
@click.option("--split", type=click.Choice(ALL_SPLITS), default="train", show_default=True)
@click.option("--seed", type=Count(), default=0, show_default=True, help="Fixes the puzzles.")
@click.option(
    "--difficulty", type=Count(), help="1 to 3 for a move, and 1 to 5 for a line.  [default: a mix]"
)
@click.option("--threads", type=Count(), help="Cores to use.  [default: all]")
def puzzles_command(out: Path, **settings: Any) -> None:
    """Write puzzles with exact scores, for training language models."""
    prepare_file(out)
    rows = make_puzzles(**settings)
    write_atomically(out, "".join(f"{json.dumps(row)}\n" for row in rows))
    click.echo(f"Wrote {counted(len(rows), 'puzzle')} to {out}")


@click.command("train")
@click.argument("config")
@click.option("--out", metavar="DIR", help="A new or empty folder.  [default: runs/NAME]")
@click.option(
    "--env",
    metavar="ID",
    help="The game, in place of the config's. On Wasp-v0, quickstart stands for quickstart-wasp.",
)
@click.option(
    "--set",
    "settings",
    metavar="KEY=VALUE",
    multiple=True,
    help="Replace a setting, as in --set ppo.epochs=4. May be repeated.",
)
@click.option("--resume", is_flag=True, help="Go on from the run's last checkpoint.")
@click.option("--network", metavar="MODULE:NAME", help="Train the network that this code makes.")
@click.option("--algorithm", metavar="MODULE:NAME", help="Train with this generator function.")
@click.option("--workers", type=Count(), help="Seeds to train at once.  [default: all cores]")
def train_command(config: str, settings: tuple[str, ...], **options: Any) -> None:
    """Train an agent from a YAML file or a shipped config.

    The shipped configs are quickstart, quickstart-wasp, long, graph, moves, mlp, dqn, teacher,
    network-small, network, wasp-small, wasp and wasp-value. With --resume, CONFIG may be the run's
    folder. Ctrl-C or SIGTERM saves the run before it stops.
    """
    require("pydantic", "train")
    from .._training import config_file

    atexit.register(gc.freeze)  # Or Python spends a second on collecting torch as it exits.
    overrides = dict(map(config_file.parse_override, settings))
    names = given({option: options[option] for option in ("network", "algorithm")})
    options |= {option: import_named(name) for option, name in names.items()}
    try:
        result = train(config, overrides=overrides, **options)
    except (KeyboardInterrupt, OSError) as error:
        notes = getattr(error, "__notes__", [])
        for option, name in names.items():  # The note on how to go on cannot know the code's name.
            vague, exact = f"--{option} module:name", f"--{option} {shlex.quote(name)}"
            notes[:] = [note.replace(vague, exact) for note in notes]
        raise
    click.echo(result)


@click.command("play")
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    default=8752,
    show_default=True,
    help="The port on 127.0.0.1; 0 takes any free one.",
)
@click.option("--no-browser", is_flag=True, help="Only print the address.")
@click.option(
    "--data-dir",
    type=click.Path(file_okay=False, path_type=Path),
    default=lambda: click.get_app_dir("scorpion-env"),
    show_default="your configuration folder",
    help="Where games, statistics and settings are kept.",
)
def play_command(port: int, no_browser: bool, data_dir: Path) -> None:
    """Play Scorpion in a browser, with hints from the solver and agents to watch."""
    for module in ("flask", "waitress", "filelock", "pydantic"):
        require(module, "play")
    from .._play.hints import Adviser
    from .._play.save_file import SaveFile
    from .._play.server import HOST, open_server

    file = SaveFile(data_dir)
    with open_server(port, file, Adviser()) as server, contextlib.suppress(KeyboardInterrupt):
        address = f"http://{HOST}:{server.effective_port}/"
        click.echo(f"Scorpion is at {address} (Ctrl-C stops the server)")
        if not no_browser:  # Some browsers return only when they are closed.
            threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
        server.run()
    click.echo(f"Stopped. {file.warning or f'Games and statistics are in {file.path}.'}", err=True)
