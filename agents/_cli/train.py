"""`scorpion train`."""

import click

from .._support.extras import require


@click.command()
@click.argument("config")
@click.option("--out", metavar="DIR", help="A new or empty folder.  [default: runs/NAME]")
@click.option(
    "--set",
    "settings",
    metavar="KEY=VALUE",
    multiple=True,
    help="Replace a setting, as in --set ppo.epochs=4. May be repeated.",
)
@click.option("--resume", is_flag=True, help="Go on from the run's last checkpoint.")
def train(config: str, out: str | None, settings: tuple[str, ...], resume: bool) -> None:
    """Train an agent from a YAML file or a shipped config.

    The shipped configs are quickstart, mlp, dqn, teacher, network and wasp. With --resume, CONFIG
    may be the run's folder. Ctrl-C saves the run before it stops.
    """
    for module in ("yaml", "pydantic"):
        require(module, "train")
    from .._training import config_file, runs

    overrides = dict(map(config_file.parse_override, settings))
    click.echo(runs.train(config, out, overrides=overrides, resume=resume))
