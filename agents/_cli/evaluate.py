"""`scorpion evaluate`."""

from pathlib import Path
from typing import Any

import click

from .._evaluation.evaluate import evaluate as evaluate_agents
from .._support.figures import check_plot_path
from ._options import Count, job_options, json_option, rules_options
from ._output import prepare_file, print_json

_FILE = click.Path(path_type=Path)


@click.command()
@click.argument("agents", metavar="AGENT...", nargs=-1, required=True)
@click.option("--deals", type=Count(), default=2000, show_default=True, help="Deals to play.")
@click.option(
    "--split",
    type=click.Choice(["test", "validation", "train"]),
    default="test",
    show_default=True,
    help="Tune on validation; keep test for figures to report.",
)
@click.option("--seed", type=Count(), default=0, show_default=True, help="The agents' seed.")
@rules_options
@json_option
@click.option("--out", type=_FILE, metavar="FILE", help="Also save the results as JSON.")
@click.option("--plot", type=_FILE, metavar="FILE", help="Also save a chart (PNG, SVG or PDF).")
@job_options
def evaluate(
    agents: tuple[str, ...], as_json: bool, out: Path | None, plot: Path | None, **settings: Any
) -> None:
    """Compare agents with the solver on the same winnable deals.

    AGENT is random, greedy, network, search or a run folder. Options follow a colon, as in
    search:effort=2.
    """
    if plot:
        check_plot_path(plot)
    for path in filter(None, (out, plot)):
        prepare_file(path)
    evaluation = evaluate_agents(*agents, **settings)
    try:
        if out:
            evaluation.save(out)
            click.echo(f"Saved the results to {out}", err=True)
        if plot:
            evaluation.plot(plot)
            click.echo(f"Saved the plot to {plot}", err=True)
    finally:  # A full disk must not cost the figures as well.
        if as_json:
            print_json(evaluation.to_dict())
        else:
            click.echo(evaluation)
