"""`scorpion train`."""

import atexit
import gc
import shlex

import click

from .._support.imports import import_named, require
from ._options import Count


@click.command()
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
def train(
    config: str,
    out: str | None,
    env: str | None,
    settings: tuple[str, ...],
    resume: bool,
    network: str | None,
    algorithm: str | None,
    workers: int | None,
) -> None:
    """Train an agent from a YAML file or a shipped config.

    The shipped configs are quickstart, quickstart-wasp, long, graph, moves, mlp, dqn, teacher,
    network-small, network, wasp-small, wasp and wasp-value. With --resume, CONFIG may be the run's
    folder. Ctrl-C or SIGTERM saves the run before it stops.
    """
    require("pydantic", "train")
    from .._training import config_file, runs

    atexit.register(gc.freeze)  # Or Python spends a second on collecting torch as it exits.
    overrides = dict(map(config_file.parse_override, settings))
    given = {"network": network, "algorithm": algorithm}
    names = {option: name for option, name in given.items() if name is not None}
    code = {option: import_named(name) for option, name in names.items()}
    try:
        result = runs.train(
            config, out, env=env, overrides=overrides, resume=resume, workers=workers, **code
        )
    except (KeyboardInterrupt, OSError) as error:
        notes = getattr(error, "__notes__", [])
        for option, name in names.items():  # The note on how to go on cannot know the code's name.
            vague, exact = f"--{option} module:name", f"--{option} {shlex.quote(name)}"
            notes[:] = [note.replace(vague, exact) for note in notes]
        raise
    click.echo(result)
