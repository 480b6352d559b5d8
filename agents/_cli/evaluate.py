"""`scorpion evaluate`."""

from pathlib import Path
from typing import Any

import click

from .._evaluation.deals import ALL_SPLITS
from .._evaluation.evaluate import evaluate as evaluate_agents
from .._evaluation.games import BATCH
from .._support.figures import check_plot_path
from .._support.imports import import_named
from ._options import (
    Count,
    Deal,
    face_down_option,
    job_options,
    json_option,
    optional_rules_options,
)
from ._output import prepare_file, print_json

_FILE = click.Path(path_type=Path)


@click.command()
@click.argument("agents", metavar="AGENT...", nargs=-1, required=True)
@click.option("--deals", type=Count(), help="How many winnable deals to play.  [default: 2000]")
@click.option(
    "--deal", "listed", type=Deal(), multiple=True, help="Play this deal instead; repeat for more."
)
@click.option(
    "--split",
    type=click.Choice(ALL_SPLITS),
    help="Tune on validation; keep test for results to report. Fresh deals are drawn by --seed."
    "  [default: test]",
)
@click.option("--seed", type=Count(), default=0, show_default=True, help="The agents' seed.")
@optional_rules_options
@face_down_option
@click.option("--network", metavar="MODULE:NAME", help="What made a run's network, if it is yours.")
@click.option(
    "--batch", type=Count(), default=BATCH, show_default=True, help="Games played side by side."
)
@json_option
@click.option("--out", type=_FILE, metavar="FILE", help="Also save the results (JSON or CSV).")
@click.option("--plot", type=_FILE, metavar="FILE", help="Also save a chart (PNG, SVG or PDF).")
@job_options
def evaluate(
    agents: tuple[str, ...],
    deals: int | None,
    listed: tuple[int, ...],
    network: str | None,
    as_json: bool,
    out: Path | None,
    plot: Path | None,
    **settings: Any,
) -> None:
    """Compare agents with the solver on the same winnable deals.

    AGENT is random, stock-last, greedy, network, search, a run folder or a folder of seeds. Options
    follow a colon, as in search:effort=2 or runs/mlp:weights=final. The rules and --face-down are
    by default those that the runs were trained on.
    """
    if listed and (deals is not None or settings["split"]):
        raise click.UsageError("--deal names the games, so it takes neither --deals nor --split")
    if listed or deals is not None:
        settings["deals"] = listed or deals
    if network is not None:
        settings["network"] = import_named(network)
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
    finally:  # A full disk must not cost the results as well.
        if as_json:
            print_json(evaluation.to_dict())
        else:
            click.echo(evaluation)
